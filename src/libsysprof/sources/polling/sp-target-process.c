/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "sources/polling/sp-targets-private.h"

#include "process/sp-cpu-clock-private.h"

#define MS G_GINT64_CONSTANT (1000000)

/* A young process maps its libraries, and may be gone soon, so it is rescanned at every tick. */
#define YOUTH_NS (30 * MS)
#define MIN_RESCAN_INTERVAL_NS (10 * MS)
/* A process with many mappings is rescanned less often, to keep that to this part of the time. */
#define RESCAN_DUTY 20
/* The tracer sends the mappings by itself when it finds a thread in new code. */
#define TRACED_RESCAN_FACTOR 5

static void
emit (SpTargetProcess *self, SpPollerEvent event)
{
  event.pid = self->pid;
  sp_event_writer_add (self->tree->event_writer, &event);
}

static SpTargetProcess *
find_process (SpTargetTree *tree, gint32 pid)
{
  return g_hash_table_lookup (tree->processes, GINT_TO_POINTER (pid));
}

static SpTargetProcess *
add_process (SpTargetTree *tree, gint64 now, gint32 pid)
{
  SpTargetProcess *self = g_new0 (SpTargetProcess, 1);

  self->tree = tree;
  self->pid = pid;
  self->threads = g_ptr_array_new_with_free_func ((GDestroyNotify) sp_target_thread_free);
  self->held = g_array_new (FALSE, FALSE, sizeof (SpPollerEvent));
  self->rescanned_at = self->found_at = now;
  self->has_run = TRUE;
  g_hash_table_insert (tree->processes, GINT_TO_POINTER (pid), self);
  if (tree->descriptors != NULL)
    sp_descriptors_add_process (tree->descriptors, pid);
  return self;
}

gboolean
sp_target_tree_add_root (SpTargetTree *tree, gint64 now, gint32 pid, GError **error)
{
  g_autoptr (GError) failure = NULL;
  SpTargetProcess *self =
      find_process (tree, pid) == NULL ? sp_target_process_new (tree, now, pid, 0) : NULL;

  if (self == NULL)
    return TRUE;

  sp_recording_count_cpu_time (tree->recording, pid);
  if (tree->tracer == NULL)
    return TRUE;

  self->is_traced = sp_tracer_link_attach (tree->tracer, pid, self->is_held, &failure);
  if (self->is_traced || sp_procfs_find_living_thread (pid) == 0)
    return TRUE;

  g_propagate_error (error, g_steal_pointer (&failure));
  return FALSE;
}

SpTargetProcess *
sp_target_process_new_traced (SpTargetTree *tree, gint64 time, gint32 pid, gint32 parent_pid)
{
  SpTargetProcess *parent = find_process (tree, parent_pid), *self = add_process (tree, time, pid);

  self->is_traced = TRUE;
  self->next_rescan = time + TRACED_RESCAN_FACTOR * MIN_RESCAN_INTERVAL_NS;

  /* A child can be given its creator's parent, and an orphan gets a new one at once. */
  if (parent == NULL)
    {
      sp_recording_count_cpu_time (tree->recording, pid);
      emit (self, (SpPollerEvent){ SP_POLLER_EVENT_SCAN, .time = time });
      return self;
    }

  self->image = parent->image;
  emit (self, (SpPollerEvent){ SP_POLLER_EVENT_FORK, .time = time, .parent_pid = parent_pid });
  return self;
}

SpTargetProcess *
sp_target_process_new (SpTargetTree *tree, gint64 now, gint32 pid, gint32 parent_pid)
{
  SpTargetProcess *parent = find_process (tree, parent_pid);
  SpTargetProcess *self;
  SpProcStat stat;

  if (!sp_procfs_read_stat (NULL, pid, 0, &stat, NULL) || stat.kernel_thread ||
      (stat.state == 'Z' && stat.n_threads <= 1))
    return NULL;

  self = add_process (tree, now, pid);
  self->start_time = stat.start_time;
  self->is_held = pid == sp_recording_get_targets (tree->recording)->spawned;

  /* The first rescan shows whether a child still runs its parent's program. */
  if (parent != NULL)
    {
      sp_target_process_rescan (parent, now);
      self->image = parent->image;
      emit (self, (SpPollerEvent){ SP_POLLER_EVENT_FORK, .time = now, .parent_pid = parent_pid });
    }
  else
    {
      self->image = stat.image;
      emit (self, (SpPollerEvent){ SP_POLLER_EVENT_SCAN, .time = now });
    }

  sp_target_process_list_threads (self);
  sp_target_process_rescan (self, now);
  return self;
}

void
sp_target_process_free (SpTargetProcess *self)
{
  if (self->tree->descriptors != NULL)
    sp_descriptors_remove_process (self->tree->descriptors, self->pid);
  g_ptr_array_unref (self->threads);
  g_array_set_clear_func (self->held, sp_poller_event_clear);
  g_array_unref (self->held);
  g_clear_pointer (&self->maps, g_array_unref);
  g_free (self);
}

void
sp_target_process_list_threads (SpTargetProcess *self)
{
  g_autoptr (GArray) tids = sp_procfs_list_threads (NULL, self->pid, NULL);

  for (guint i = 0; tids != NULL && i < tids->len; i++)
    sp_target_thread_add (self, g_array_index (tids, gint32, i), 0);
}

void
sp_target_process_hold (SpTargetProcess *self, SpPollerEvent event)
{
  event.pid = self->pid;
  if (self->is_previewed && event.copy != NULL &&
      !sp_event_writer_is_overloaded (self->tree->event_writer))
    {
      emit (self, (SpPollerEvent){
                      SP_POLLER_EVENT_PREVIEW, .time = event.time,
                      .copy = g_memdup2 (event.copy, sp_thread_copy_get_size (event.copy)) });
      self->tree->has_previews = TRUE;
    }

  if (self->is_held)
    sp_poller_event_clear (&event);
  else
    g_array_append_val (self->held, event);
}

/* Stacks that are @in_doubt could be named after the wrong code, and so count as lost. */
static void
release_held (SpTargetProcess *self, gint64 now, gboolean in_doubt)
{
  guint n_lost = 0;

  for (guint i = 0; i < self->held->len; i++)
    {
      SpPollerEvent *event = &g_array_index (self->held, SpPollerEvent, i);

      if (in_doubt)
        g_clear_pointer (&event->copy, g_free);

      if (event->type == SP_POLLER_EVENT_SAMPLE && event->copy == NULL)
        n_lost += event->count;
      else
        emit (self, *event);
    }

  if (n_lost > 0)
    emit (self, (SpPollerEvent){ SP_POLLER_EVENT_LOST, .time = self->rescanned_at, .end = now,
                                 .count = n_lost });
  g_array_set_size (self->held, 0);
}

static GArray *
read_code_maps (gint32 pid)
{
  GArray *maps = sp_procfs_read_maps (NULL, pid, NULL);

  for (guint i = maps != NULL ? maps->len : 0; i-- > 0;)
    if (!g_array_index (maps, SpProcMap, i).executable)
      g_array_remove_index (maps, i);

  return maps;
}

static gboolean
show_the_same (const SpProcMap *a, const SpProcMap *b)
{
  return a->inode == b->inode && a->major == b->major && a->minor == b->minor &&
         (a->inode == 0 || a->start - a->offset == b->start - b->offset);
}

/* Adds those of @maps that are new to @fresh. Returns whether one took the place of other code.
 * Both lists are in order of address.
 */
static gboolean
compare_maps (const GArray *before, const GArray *maps, GPtrArray *fresh)
{
  const SpProcMap *old = before != NULL ? (const SpProcMap *) before->data : NULL;
  guint n_old = before != NULL ? before->len : 0, first = 0;
  gboolean replaced = FALSE;

  for (guint i = 0; i < maps->len; i++)
    {
      SpProcMap *map = &g_array_index (maps, SpProcMap, i);
      gboolean is_known = FALSE;

      while (first < n_old && old[first].end <= map->start)
        first++;

      for (guint j = first; j < n_old && old[j].start < map->end; j++)
        if (!show_the_same (&old[j], map))
          replaced = TRUE;
        else
          is_known |= old[j].start <= map->start && old[j].end >= map->end;

      if (!is_known)
        g_ptr_array_add (fresh, map);
    }

  return replaced;
}

static void
emit_maps (SpTargetProcess *self, gint64 time, const GPtrArray *maps)
{
  for (guint i = 0; i < maps->len; i++)
    {
      SpPollerEvent event = { SP_POLLER_EVENT_MAP, .time = time,
                              .map = *(const SpProcMap *) maps->pdata[i] };

      event.map.path = g_strdup (event.map.path);
      emit (self, event);
    }
}

static void
read_names (SpTargetProcess *self, gint64 time)
{
  for (guint i = 0; i < self->threads->len; i++)
    {
      SpTargetThread *thread = self->threads->pdata[i];
      SpPollerEvent event = { SP_POLLER_EVENT_NAME, .tid = thread->tid, .time = time };
      SpProcStat stat;

      /* The tracer reads the name at each sample, which is closer to the moment. */
      if (self->is_traced && (thread->kind & SP_SPAN_STATE_MASK) != SP_SPAN_BLOCKED)
        continue;

      if (!thread->has_run || !sp_procfs_read_stat (NULL, self->pid, thread->tid, &stat, NULL))
        continue;

      thread->has_run = FALSE;
      if (strncmp (thread->name, stat.name, sizeof thread->name - 1) == 0)
        continue;

      g_strlcpy (thread->name, stat.name, sizeof thread->name);
      g_strlcpy (event.name, stat.name, sizeof event.name);
      emit (self, event);
    }
}

/* Takes what @exec owns. */
static void
begin_program (SpTargetProcess *self, guint64 image, SpPollerEvent exec)
{
  for (guint i = 0; i < self->threads->len; i++)
    {
      SpTargetThread *thread = self->threads->pdata[i];

      sp_target_thread_cut_span (thread);
      thread->seen_at = 0;
    }

  /* A thread may have been looked at after the exec. Only the tracer tells exactly when that was.
   */
  for (guint i = 0; i < self->held->len; i++)
    if (!self->is_traced || g_array_index (self->held, SpPollerEvent, i).time > exec.time)
      g_clear_pointer (&g_array_index (self->held, SpPollerEvent, i).copy, g_free);

  release_held (self, exec.time, FALSE);
  emit (self, exec);

  g_clear_pointer (&self->maps, g_array_unref);
  self->is_held = self->is_previewed = FALSE;
  self->image = image;
  self->rescanned_at = self->found_at = exec.time;
}

void
sp_target_process_exec (SpTargetProcess *self, gint64 time, guint64 image, GBytes *arguments)
{
  begin_program (self, image,
                 (SpPollerEvent){ SP_POLLER_EVENT_EXEC, .time = time, .arguments = arguments });

  g_ptr_array_set_size (self->threads, 0);
  sp_target_thread_add (self, self->pid, time);
  self->next_rescan = time + MIN_RESCAN_INTERVAL_NS;
}

void
sp_target_process_set_maps (SpTargetProcess *self, gint64 time, GArray *maps)
{
  g_autoptr (GPtrArray) fresh = g_ptr_array_new ();

  /* The tracer's may be older than those of the last rescan. */
  if (time < self->rescanned_at)
    {
      g_array_unref (maps);
      return;
    }

  /* Code that has appeared in free space was there for all that was seen since the last rescan. */
  if (compare_maps (self->maps, maps, fresh))
    {
      release_held (self, time, TRUE);
      self->rescanned_at = time;
    }

  emit_maps (self, self->rescanned_at, fresh);
  self->tree->has_new_maps |= fresh->len > 0;
  if (!self->is_traced)
    read_names (self, self->rescanned_at);
  release_held (self, time, FALSE);

  g_clear_pointer (&self->maps, g_array_unref);
  self->maps = maps;
  self->rescanned_at = time;
}

void
sp_target_process_name_thread (SpTargetProcess *self, gint64 time, gint32 tid, const char *name)
{
  SpTargetThread *thread = g_hash_table_lookup (self->tree->threads, GINT_TO_POINTER (tid));
  SpPollerEvent event = { SP_POLLER_EVENT_NAME, .tid = tid, .time = time };

  if (thread != NULL)
    g_strlcpy (thread->name, name, sizeof thread->name);
  g_strlcpy (event.name, name, sizeof event.name);
  sp_target_process_hold (self, event);
}

void
sp_target_process_end_thread (SpTargetProcess *self, gint64 time, gint32 tid)
{
  SpTargetThread *thread = g_hash_table_lookup (self->tree->threads, GINT_TO_POINTER (tid));

  if (thread != NULL && thread->process == self)
    {
      sp_target_thread_cut_span (thread);
      g_ptr_array_remove_fast (self->threads, thread);
    }

  sp_target_process_hold (self, (SpPollerEvent){ SP_POLLER_EVENT_END, .tid = tid, .time = time });
}

/* The executable mappings, or NULL if they may not belong to the program that @stat is set to. */
static GArray *
read_steady_maps (SpTargetProcess *self, SpProcStat *stat)
{
  g_autoptr (GArray) maps = NULL;
  SpProcStat after;

  if (!sp_procfs_read_stat (NULL, self->pid, 0, stat, NULL) ||
      (self->start_time != 0 && stat->start_time != self->start_time))
    return NULL;

  self->start_time = stat->start_time;

  /* Once the main thread has ended, the image is not shown any more. */
  if (stat->state == 'Z')
    stat->image = self->image;
  if (self->is_traced && self->image == 0)
    self->image = stat->image;

  if (stat->image == 0 || (stat->image == self->image ? self->is_held : self->is_traced) ||
      (maps = read_code_maps (self->pid)) == NULL || maps->len == 0 ||
      !sp_procfs_read_stat (NULL, self->pid, 0, &after, NULL) ||
      (after.image != stat->image && after.state != 'Z'))
    return NULL;

  g_strlcpy (stat->name, after.name, sizeof stat->name);
  return g_steal_pointer (&maps);
}

void
sp_target_process_rescan (SpTargetProcess *self, gint64 now)
{
  gint64 began = sp_read_own_cpu_time (), interval;
  SpProcStat stat;
  GArray *maps = read_steady_maps (self, &stat);

  if (maps == NULL)
    return;

  if (stat.image != self->image)
    begin_program (self, stat.image,
                   (SpPollerEvent){ SP_POLLER_EVENT_EXEC, .time = now,
                                    .arguments = g_bytes_new (stat.name, strlen (stat.name) + 1) });

  sp_target_process_set_maps (self, MAX (now, self->rescanned_at), maps);
  if (self->is_traced)
    read_names (self, now);

  interval = MAX (RESCAN_DUTY * (sp_read_own_cpu_time () - began), MIN_RESCAN_INTERVAL_NS);
  self->has_run = FALSE;
  self->earliest_rescan = now + interval;
  self->next_rescan = now + (self->is_traced                   ? TRACED_RESCAN_FACTOR * interval
                             : now - self->found_at > YOUTH_NS ? interval
                                                               : 0);
}

void
sp_target_process_finish (SpTargetProcess *self, gint64 now, gboolean has_ended)
{
  for (guint i = 0; i < self->threads->len; i++)
    sp_target_thread_cut_span (self->threads->pdata[i]);

  release_held (self, now, FALSE);
  if (has_ended)
    emit (self, (SpPollerEvent){ SP_POLLER_EVENT_EXIT, .time = now });
}

void
sp_target_process_deny (SpTargetProcess *self)
{
  g_autoptr (GError) error = NULL;

  /* The tracer has its own word on what it leaves alone. */
  if (self->is_denied || self->tree->pool == NULL || sp_check_traceable (self->pid, &error) ||
      error->code == G_IO_ERROR_NOT_FOUND)
    return;

  self->is_denied = TRUE;
  if (!self->tree->told_denial)
    sp_recording_add_notice (self->tree->recording, "%s", g_strdelimit (error->message, "\n", ' '));
  self->tree->told_denial = TRUE;
}
