/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "base/sp-waits-private.h"
#include "process/sp-process-edit-private.h"

#include <string.h>

#include "process/sp-history-private.h"
#include "process/sp-map-tree-private.h"

#define MAX_FRAGMENTS 32

/* The kernel truncates the name of a task to this many bytes. */
#define COMM_LENGTH 15

/* How long a new thread may take to be scheduled and name itself. */
#define NAMING_NS (20 * 1000 * 1000)

/* All the threads that had one id. */
typedef struct
{
  SpHistory names; /* A value may be NULL. The serial is the thread's generation. */
  gint64 end_time;
  gboolean has_creators_name;
} Thread;

struct _SpProcess
{
  guint32 id;
  gint32 pid;
  gint32 parent_pid;
  guint began_with_exec : 1;
  guint name_is_inherited : 1;
  guint command_line_is_inherited : 1;
  gint64 start_time;
  gint64 end_time;

  char *name;      /* as the kernel has it */
  char *full_name; /* NULL unless @name is known to be cut */
  char *command_line;
  char *command_name;

  Thread main_thread;
  GHashTable *other_threads; /* tid → Thread; NULL while there are none */
  guint n_running_threads;

  /* An SpMapTree for each epoch. A mapping that replaces nothing is added to the tree of the
   * current epoch. Lookups for an earlier time skip it by its @time.
   */
  SpHistory epochs;
  SpHistory versions;
};

static void
thread_free (gpointer data)
{
  Thread *thread = data;

  sp_history_clear (&thread->names, g_free);
  g_free (thread);
}

static Thread *
find_thread (const SpProcess *self, gint32 tid)
{
  if (tid == self->pid)
    return (Thread *) &self->main_thread;

  return self->other_threads != NULL
             ? g_hash_table_lookup (self->other_threads, GINT_TO_POINTER (tid))
             : NULL;
}

SpProcess *
sp_process_new (guint32 id, gint32 pid, gint64 start_time, guint32 *serial)
{
  SpProcess *self = g_new0 (SpProcess, 1);

  self->id = id;
  self->pid = pid;
  self->parent_pid = -1;
  self->start_time = start_time;
  self->end_time = SP_TIME_LATEST;
  self->main_thread.end_time = SP_TIME_LATEST;
  self->n_running_threads = 1;

  ++*serial;
  sp_history_add (&self->epochs, start_time, NULL, *serial);
  sp_history_add (&self->versions, start_time, NULL, *serial);

  return self;
}

void
sp_process_init_forked (SpProcess *self, const SpProcess *parent)
{
  self->parent_pid = parent->pid;
  self->command_line = g_strdup (parent->command_line);
  self->command_name = g_strdup (parent->command_name);
  self->name = g_strdup (parent->name);
  self->full_name = g_strdup (parent->full_name);
  self->name_is_inherited = self->command_line_is_inherited = TRUE;
  sp_process_set_thread (self, self->start_time, self->pid,
                         sp_process_get_thread_name (parent, parent->pid, self->start_time));

  sp_history_last (&self->epochs)->value =
      sp_map_tree_copy (sp_history_at (&parent->epochs, self->start_time)->value);
}

void
sp_process_init_executed (SpProcess *self, const SpProcess *previous)
{
  self->began_with_exec = TRUE;
  self->parent_pid = previous != NULL ? previous->parent_pid : -1;
}

void
sp_process_free (SpProcess *self)
{
  for (guint i = 0; i < self->epochs.n_entries; i++)
    g_clear_pointer (&self->epochs.entries[i].value, sp_map_tree_free);

  sp_history_clear (&self->epochs, NULL);
  sp_history_clear (&self->versions, NULL);
  sp_history_clear (&self->main_thread.names, g_free);
  g_clear_pointer (&self->other_threads, g_hash_table_unref);
  g_free (self->name);
  g_free (self->full_name);
  g_free (self->command_line);
  g_free (self->command_name);
  g_free (self);
}

guint32
sp_process_get_id (const SpProcess *self)
{
  return self->id;
}

gint32
sp_process_get_pid (const SpProcess *self)
{
  return self->pid;
}

gint32
sp_process_get_parent_pid (const SpProcess *self)
{
  return self->parent_pid;
}

gint64
sp_process_get_start_time (const SpProcess *self)
{
  return self->start_time;
}

gint64
sp_process_get_end_time (const SpProcess *self)
{
  return self->end_time;
}

gboolean
sp_process_began_with_exec (const SpProcess *self)
{
  return self->began_with_exec;
}

void
sp_process_end (SpProcess *self, gint64 time)
{
  self->end_time = CLAMP (time, self->start_time, self->end_time);
}

const char *
sp_process_get_name (const SpProcess *self)
{
  if (self->full_name != NULL)
    return self->full_name;

  return self->name != NULL ? self->name : self->command_name;
}

const char *
sp_process_get_command_line (const SpProcess *self)
{
  return self->command_line != NULL ? self->command_line : sp_process_get_name (self);
}

/* The base name of the first argument, which GNOME Sysprof may have quoted for a shell. */
static char *
name_from_command_line (const char *line)
{
  g_autofree char *program = NULL;
  const char *slash;

  if (line[0] == '\'')
    program = g_strndup (line + 1, strcspn (line + 1, "'"));
  else
    program = g_strndup (line, strcspn (line, " "));

  /* Kernel threads have names such as "ksoftirqd/0" and "kworker/u8:1". */
  slash = strrchr (program, '/');
  if (slash == NULL || slash[1] == '\0')
    return g_strdup (program[0] != '\0' ? program : line);
  if (program[0] != '/' && program[0] != '.' && g_ascii_isdigit (slash[1 + (slash[1] == 'u')]))
    return g_steal_pointer (&program);

  return g_strdup (slash + 1);
}

/* Looks in the command line for the full form of a name that the kernel truncated. It is the first
 * argument for a program. For a script it comes after the interpreter and at most one option.
 */
static void
complete_name (SpProcess *self)
{
  const char *word = self->command_line;

  g_clear_pointer (&self->full_name, g_free);
  if (word == NULL || self->name == NULL || strlen (self->name) != COMM_LENGTH)
    return;

  for (guint i = 0; i < 3 && *word != '\0' && self->full_name == NULL; i++)
    {
      const char *end = word + strcspn (word, " ");
      const char *slash = memrchr (word, '/', end - word);
      const char *base = slash != NULL ? slash + 1 : word;

      if (end - base > COMM_LENGTH && g_str_has_prefix (base, self->name))
        self->full_name = g_strndup (base, end - base);
      word = end + (*end == ' ');
    }
}

void
sp_process_set_command_line (SpProcess *self, const char *command_line)
{
  self->command_line_is_inherited = FALSE;
  if (command_line[0] == '\0' || g_strcmp0 (command_line, self->command_line) == 0)
    return;

  /* A name that was inherited from the parent is dropped in favour of the child's own command line.
   */
  if (self->name_is_inherited && self->command_line != NULL)
    {
      sp_history_clear (&self->main_thread.names, g_free);
      g_clear_pointer (&self->name, g_free);
    }

  g_free (self->command_line);
  g_free (self->command_name);
  self->command_line = g_strdup (command_line);
  self->command_name = name_from_command_line (command_line);
  complete_name (self);
}

SpThreadIdentity
sp_process_identify_thread (const SpProcess *self, gint32 tid, gint64 time)
{
  const Thread *thread = find_thread (self, tid);
  SpThreadIdentity identity = { .until = SP_TIME_LATEST };

  if (thread != NULL && thread->names.n_entries > 0)
    {
      const SpHistory *names = &thread->names;
      const SpHistoryEntry *entry = sp_history_at (names, MAX (time, names->entries[0].time));

      identity.name = entry->value;
      identity.generation = entry->serial;
      if (entry != sp_history_last (names))
        identity.until = entry[1].time;
    }

  if (tid == SP_UNKNOWN_TID)
    identity.name = "[unknown thread]";
  else if (identity.name == NULL ? tid == self->pid : g_strcmp0 (identity.name, self->name) == 0)
    identity.name = sp_process_get_name (self);

  return identity;
}

const char *
sp_process_get_thread_name (const SpProcess *self, gint32 tid, gint64 time)
{
  return sp_process_identify_thread (self, tid, time).name;
}

gint64
sp_process_date_thread_name (const SpProcess *self, gint32 tid, gint64 time)
{
  const Thread *thread = find_thread (self, tid);
  gint64 start;

  if (thread == NULL)
    return time;

  /* The tid was reused. A polling sampler knows only that the name is newer than its previous poll,
   * so do not date it before the old thread's end.
   */
  if (thread->end_time != SP_TIME_LATEST)
    return MAX (time, thread->end_time);

  if (!thread->has_creators_name || thread->names.n_entries == 0)
    return time;

  start = sp_history_last (&thread->names)->time;
  return time >= start && (guint64) time - start <= NAMING_NS ? start : time;
}

/* The main thread has the new @name. It becomes the name of the process, unless that has one of its
 * own already.
 */
static void
offer_name (SpProcess *self, gint64 time, const char *name)
{
  /* A child starts with the name of the thread that forked it. That does not count as a name of its
   * own.
   */
  if (self->command_line_is_inherited && time == self->start_time)
    return;

  if (self->name == NULL || self->name_is_inherited)
    {
      g_free (self->name);
      self->name = g_strdup (name);
      self->name_is_inherited = FALSE;
      complete_name (self);
    }
}

void
sp_process_set_thread (SpProcess *self, gint64 time, gint32 tid, const char *name)
{
  Thread *thread = find_thread (self, tid);
  const SpHistoryEntry *known;
  gboolean is_reused = FALSE;

  if (thread == NULL)
    {
      if (self->other_threads == NULL)
        self->other_threads = g_hash_table_new_full (NULL, NULL, NULL, thread_free);

      thread = g_new0 (Thread, 1);
      thread->end_time = SP_TIME_EARLIEST;
      g_hash_table_insert (self->other_threads, GINT_TO_POINTER (tid), thread);
    }

  if (thread->end_time != SP_TIME_LATEST && thread->end_time <= time)
    {
      is_reused = thread->end_time != SP_TIME_EARLIEST && tid != self->pid;
      thread->end_time = SP_TIME_LATEST;
      self->n_running_threads++;
    }

  if (is_reused && thread->names.n_entries == 0)
    sp_history_add (&thread->names, SP_TIME_EARLIEST, NULL, 0);

  known = thread->names.n_entries > 0 ? sp_history_at (&thread->names, time) : NULL;
  if (!is_reused && (name == NULL || (known == NULL && name[0] == '\0')))
    return;

  if (name != NULL && name[0] == '\0')
    name = NULL;

  /* A name that is given at the start of a process counts as its own, even if it equals the
   * inherited one.
   */
  if (tid == self->pid && name != NULL &&
      (known == NULL || time == self->start_time || g_strcmp0 (name, known->value) != 0))
    offer_name (self, time, name);

  if (is_reused || known == NULL || g_strcmp0 (name, known->value) != 0)
    {
      sp_history_add (&thread->names, time, g_strdup (name),
                      known != NULL ? known->serial + is_reused : 0);
      thread->has_creators_name = FALSE;
    }
}

void
sp_process_begin_thread (SpProcess *self, gint64 time, gint32 tid, const char *name)
{
  sp_process_set_thread (self, time, tid, name);
  find_thread (self, tid)->has_creators_name = tid != self->pid;
}

gboolean
sp_process_end_thread (SpProcess *self, gint64 time, gint32 tid)
{
  Thread *thread = find_thread (self, tid);

  if (thread == NULL || thread->end_time != SP_TIME_LATEST)
    return FALSE;

  thread->end_time = MIN (time, SP_TIME_LATEST - 1);
  return --self->n_running_threads == 0;
}

const SpMapping *
sp_process_lookup (const SpProcess *self, gint64 time, guint64 address)
{
  const SpMapping *found =
      sp_map_tree_find_from (sp_history_at (&self->epochs, time)->value, address);

  return found != NULL && found->start <= address && found->time <= MAX (time, self->start_time)
             ? found
             : NULL;
}

gboolean
sp_process_overlaps (const SpProcess *self, guint64 start, guint64 end)
{
  const SpMapping *found = sp_map_tree_find_from (sp_history_last (&self->epochs)->value, start);

  return found != NULL && found->start < end;
}

GArray *
sp_process_list_mappings (const SpProcess *self, gint64 time)
{
  const SpMapTree *tree = sp_history_at (&self->epochs, time)->value;
  GArray *mappings = g_array_new (FALSE, FALSE, sizeof (SpMapping));

  for (const SpMapping *m = sp_map_tree_find_from (tree, 0); m != NULL;
       m = sp_map_tree_find_from (tree, m->end))
    if (m->time <= MAX (time, self->start_time))
      g_array_append_vals (mappings, m, 1);

  return mappings;
}

guint32
sp_process_get_version (const SpProcess *self, gint64 time)
{
  return sp_history_at (&self->versions, time)->serial;
}

guint32
sp_process_get_epoch (const SpProcess *self, gint64 time)
{
  return sp_history_at (&self->epochs, time)->serial;
}

/* Whether @mapping changes the module or offset of an address that is already mapped. It also
 * returns TRUE if @mapping covers many fragments, so that they are merged and need not be walked
 * again.
 */
static gboolean
replaces_any (const SpMapTree *tree, const SpMapping *mapping)
{
  guint n_covered = 0;

  for (const SpMapping *old = sp_map_tree_find_from (tree, mapping->start);
       old != NULL && old->start < mapping->end; old = sp_map_tree_find_from (tree, old->end))
    if (old->module != mapping->module ||
        old->offset - old->start != mapping->offset - mapping->start || ++n_covered > MAX_FRAGMENTS)
      return TRUE;

  return FALSE;
}

/* Adds the parts of @mapping that are not mapped yet. Returns whether there were any. */
static gboolean
fill_gaps (SpMapTree **tree, const SpMapping *mapping)
{
  gboolean added = FALSE;

  for (guint64 at = mapping->start; at < mapping->end;)
    {
      const SpMapping *next = sp_map_tree_find_from (*tree, at);
      SpMapping gap = *mapping;

      if (next != NULL && next->start <= at)
        {
          at = next->end;
          continue;
        }

      gap.start = at;
      gap.offset = sp_mapping_get_offset (mapping, at);
      gap.end = at = next != NULL ? MIN (next->start, mapping->end) : mapping->end;
      sp_map_tree_insert (tree, &gap);
      added = TRUE;
    }

  return added;
}

void
sp_process_map (SpProcess *self, const SpMapping *mapping, guint32 *serial)
{
  SpHistoryEntry *epoch = sp_history_last (&self->epochs);
  SpMapTree *tree = epoch->value;
  SpMapping dated = *mapping;

  dated.time = MAX (mapping->time, sp_history_last (&self->versions)->time);

  if (replaces_any (tree, &dated))
    {
      tree = sp_map_tree_copy (tree);
      sp_map_tree_insert (&tree, &dated);
      sp_history_add (&self->epochs, dated.time, tree, ++*serial);
    }
  else if (fill_gaps (&tree, &dated))
    {
      epoch->value = tree;
      ++*serial;
    }
  else
    {
      return;
    }

  if (sp_history_last (&self->versions)->time == dated.time)
    sp_history_last (&self->versions)->serial = *serial;
  else
    sp_history_add (&self->versions, dated.time, NULL, *serial);
}

static gboolean
forget_thread (gpointer key, gpointer value, gpointer user_data)
{
  Thread *thread = value;
  gint64 time = *(const gint64 *) user_data;

  sp_history_forget (&thread->names, time, g_free);
  return thread->end_time < time;
}

void
sp_process_forget (SpProcess *self, gint64 time)
{
  sp_history_forget (&self->epochs, time, (GDestroyNotify) sp_map_tree_free);
  sp_history_forget (&self->versions, time, NULL);
  sp_history_forget (&self->main_thread.names, time, g_free);

  if (self->other_threads != NULL)
    g_hash_table_foreach_remove (self->other_threads, forget_thread, &time);
}
