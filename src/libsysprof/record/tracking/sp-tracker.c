/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "record/tracking/sp-tracker-state-private.h"

#include "base/sp-secrets.h"
#include "blocks/sp-metadata-ids-private.h"
#include "record/tracking/sp-argument-reader-private.h"
#include "record/tracking/sp-copied-code-private.h"

#define NEVER_KNOWN G_MININT64
#define AWAITING_EXEC G_MAXINT64
/* The kernel goes on sampling a task after its exit event, while it frees its memory. */
#define LINGER_NS G_GINT64_CONSTANT (10000000000)

/* A program copies its code before it generates any, so only the first anonymous mappings are
 * looked at. */
#define MAX_POSSIBLE_COPIES 8

typedef struct
{
  /* The time from which the model is right about the process. Earlier events are ignored, because
   * the model includes their effect already or they no longer matter.
   */
  gint64 known_since;
  gint64 exit_time; /* 0 while it runs */
  /* The process was forked, and its inherited name and mappings have not been written to the
   * capture under its own pid.
   */
  gboolean implicit;
  SpArgumentReader arguments;
  guint n_anonymous_mappings;
  GSList *copies; /* SpCopiedCode, which may still turn out to be that */
} PidState;

static void
reset_state (PidState *state, PidState fresh)
{
  sp_argument_reader_clear (&state->arguments);
  g_slist_free_full (state->copies, (GDestroyNotify) sp_copied_code_free);
  *state = fresh;
}

static void
state_free (gpointer data)
{
  reset_state (data, (PidState){ 0 });
  g_free (data);
}

SpTracker *
sp_tracker_new (SpCaptureWriter *writer,
                SpSymbolOptions *options,
                const SpTargets *targets,
                SpNoticeFunc notice_func,
                gpointer notice_data)
{
  SpTracker *self = g_new0 (SpTracker, 1);

  self->writer = sp_capture_writer_ref (writer);
  self->targets = targets;
  self->model = sp_process_model_new ();
  self->names = sp_name_recorder_new (writer, self->model, options);
  self->opener = sp_module_opener_new (self->model, self->names, options);
  self->runtimes = sp_runtime_guide_new (self->model, notice_func, notice_data);
  self->account = sp_cpu_account_new (writer);
  self->states = g_hash_table_new_full (NULL, NULL, NULL, state_free);
  self->waiting_stacks = g_ptr_array_new_with_free_func (g_free);
  return self;
}

void
sp_tracker_free (SpTracker *self)
{
  g_hash_table_unref (self->states);
  g_ptr_array_unref (self->waiting_stacks);
  sp_name_recorder_free (self->names);
  sp_runtime_guide_free (self->runtimes);
  sp_process_model_free (self->model);
  sp_module_opener_free (self->opener);
  sp_cpu_account_free (self->account);
  sp_capture_writer_unref (self->writer);
  g_free (self);
}

void
sp_tracker_set_listener (SpTracker *self, SpTrackerListener *listener)
{
  self->listener = listener;
}

SpCpuAccount *
sp_tracker_get_account (SpTracker *self)
{
  return self->account;
}

SpRuntimeGuide *
sp_tracker_get_runtimes (SpTracker *self)
{
  return self->runtimes;
}

static PidState *
get_state (SpTracker *self, gint32 pid)
{
  PidState *state = g_hash_table_lookup (self->states, GINT_TO_POINTER (pid));

  if (state == NULL)
    {
      state = g_new0 (PidState, 1);
      state->known_since = NEVER_KNOWN;
      g_hash_table_insert (self->states, GINT_TO_POINTER (pid), state);
    }

  return state;
}

/* Tells the name recorder that the program which runs under @pid is ending, by an exit, an exec or
 * a reuse of the pid.
 */
static void
retire (SpTracker *self, gint32 pid)
{
  SpProcess *process = sp_process_model_lookup (self->model, SP_TIME_LATEST, pid);

  if (process != NULL && sp_process_get_end_time (process) == SP_TIME_LATEST)
    sp_name_recorder_end_process (self->names, process);
}

/* A thread name can hold a secret too: a program that sets its process title also gives the start
 * of that title to its main thread.
 */
static char *
mask_name (SpTracker *self, const char *name)
{
  return self->targets->keep_secrets ? g_strdup (name) : sp_mask_secrets (name);
}

static void
write_thread (SpTracker *self, gint64 time, gint32 pid, gint32 tid, const char *name)
{
  g_autofree char *value = g_strdup_printf ("%d %s", tid, name != NULL ? name : "");

  sp_capture_writer_add_metadata (self->writer, time, -1, pid, SP_THREAD_ID, value);
}

static void
name_thread (SpTracker *self, gint64 time, gint32 pid, gint32 tid, const char *name)
{
  g_autofree char *masked = mask_name (self, name);

  sp_process_model_set_thread (self->model, time, pid, tid, masked);
  write_thread (self, time, pid, tid, masked);
}

/* Sets the command line of the program that @pid ran at @time. If @arguments is NULL, the program's
 * name is used.
 */
static void
set_arguments (SpTracker *self, gint64 time, gint32 pid, char **arguments)
{
  SpProcess *process = sp_process_model_lookup (self->model, time, pid);
  g_auto (GStrv) masked = NULL;
  g_autofree char *line = NULL;

  if (process == NULL)
    return;

  if (arguments != NULL && !self->targets->keep_secrets)
    arguments = masked = sp_mask_secret_arguments ((const char *const *) arguments);

  line = arguments != NULL ? g_strjoinv (" ", arguments)
                           : g_strdup (sp_process_get_name (process) ?: "");
  time = sp_process_get_start_time (process);
  sp_process_model_set_command_line (self->model, time, pid, line);
  sp_capture_writer_add_process (self->writer, time, -1, pid, line);
}

static void
begin_program (SpTracker *self, gint64 time, gint32 pid, const char *name, char **arguments)
{
  g_autofree char *masked = mask_name (self, name);

  retire (self, pid);
  sp_process_model_exec (self->model, time, pid, masked);
  sp_capture_writer_add_metadata (self->writer, time, -1, pid, SP_EXEC_ID, masked);
  set_arguments (self, time, pid, arguments);
}

/* Tries again for arguments that /proc did not have yet. */
static inline void
catch_up_on_arguments (SpTracker *self, gint32 pid, PidState *state)
{
  if (G_UNLIKELY (sp_argument_reader_is_waiting (&state->arguments)))
    {
      g_auto (GStrv) arguments = sp_argument_reader_read (&state->arguments, pid);

      if (arguments != NULL)
        set_arguments (self, state->known_since, pid, arguments);
    }
}

/* @pid runs another program from @time on. If the previous program's arguments were read after
 * @time, they really belong to the new one, so they are replaced by the previous program's name.
 */
static void
withdraw_late_arguments (SpTracker *self, gint64 time, gint32 pid, const PidState *state)
{
  if (state->arguments.read_at > time)
    set_arguments (self, state->known_since, pid, NULL);
}

static void
write_mapping (SpTracker *self, gint64 time, gint32 pid, const SpMapping *mapping)
{
  const SpModule *module = mapping->module;

  sp_capture_writer_add_map (self->writer, time, -1, pid, mapping->start, mapping->end,
                             mapping->offset, module->inode, module->path, module->build_id);
}

static void
add_mapping (SpTracker *self, gint64 time, gint32 pid, const SpProcMap *map, const char *build_id)
{
  SpModule *module = sp_module_opener_open (self->opener, pid, map, build_id);
  SpProcess *process =
      sp_process_model_map (self->model, time, pid, map->start, map->end, map->offset, module);
  const SpMapping *frames = sp_runtime_guide_add_module (self->runtimes, module);
  PidState *state = get_state (self, pid);
  SpCopiedCode *copy;

  if (frames != NULL && process != NULL && sp_process_lookup (process, time, frames->start) == NULL)
    {
      sp_process_model_map (self->model, time, pid, frames->start, frames->end, 0, frames->module);
      write_mapping (self, time, pid, frames);
    }

  write_mapping (self, time, pid, &(SpMapping){ map->start, map->end, map->offset, time, module });
  if (process != NULL)
    sp_name_recorder_add_mapping (self->names, process, module);

  if (module->kind == SP_MODULE_ANONYMOUS && !g_str_equal (map->path, "[vsyscall]") &&
      state->n_anonymous_mappings++ < MAX_POSSIBLE_COPIES &&
      (copy = sp_copied_code_new (self->opener, pid, map)) != NULL)
    state->copies = g_slist_prepend (state->copies, copy);
}

static void
check_copies (SpTracker *self, gint64 time, gint32 pid, PidState *state)
{
  g_autoptr (GSList) copies = g_steal_pointer (&state->copies);

  for (const GSList *item = copies; item != NULL; item = item->next)
    {
      const SpProcMap *map = sp_copied_code_check (item->data, pid);

      if (map != NULL)
        add_mapping (self, time, pid, map, NULL);

      if (map != NULL || sp_copied_code_is_hopeless (item->data))
        sp_copied_code_free (item->data);
      else
        state->copies = g_slist_prepend (state->copies, item->data);
    }
}

static void
read_threads (SpTracker *self, gint64 time, gint32 pid)
{
  g_autoptr (GArray) tids = sp_procfs_list_threads (NULL, pid, NULL);

  for (guint i = 0; tids != NULL && i < tids->len; i++)
    {
      gint32 tid = g_array_index (tids, gint32, i);
      SpProcStat stat;

      if (!sp_procfs_read_stat (NULL, pid, tid, &stat, NULL))
        continue;

      if (stat.state == 'Z')
        sp_process_model_end_thread (self->model, time, pid, tid);
      else if (tid != pid)
        name_thread (self, time, pid, tid, stat.name);
    }
}

static void
read_process (SpTracker *self, gint64 time, gint32 pid, PidState *state)
{
  gint64 now = sp_capture_current_time ();
  g_autoptr (GArray) maps = sp_procfs_read_maps (NULL, pid, NULL);
  g_auto (GStrv) arguments = sp_procfs_read_arguments (NULL, pid);
  SpProcStat stat;

  if (sp_procfs_read_stat (NULL, pid, 0, &stat, NULL))
    {
      reset_state (state, (PidState){ .known_since = now });
      if (arguments == NULL && !stat.kernel_thread)
        sp_argument_reader_start (&state->arguments, stat.name);
      begin_program (self, time, pid, stat.name, arguments);
      read_threads (self, time, pid);
    }
  else
    {
      /* The process is gone. Its old mappings may be out of date, so leave its samples unnamed
       * rather than risk wrong names.
       */
      SpProcess *before = sp_process_model_lookup (self->model, time, pid);
      g_autofree char *name = g_strdup (before != NULL ? sp_process_get_name (before) : NULL);

      reset_state (state,
                   (PidState){ .known_since = MAX (time, self->invalid_until), .exit_time = now });
      if (name != NULL)
        begin_program (self, time, pid, name, NULL);
    }

  for (guint i = 0; maps != NULL && i < maps->len; i++)
    if (g_array_index (maps, SpProcMap, i).executable)
      add_mapping (self, time, pid, &g_array_index (maps, SpProcMap, i), NULL);
}

static PidState *
ensure_known (SpTracker *self, gint64 time, gint32 pid)
{
  PidState *state = get_state (self, pid);

  /* The exec that we wait for may be among the events that were lost. */
  if (G_UNLIKELY (state->known_since < self->invalid_until ||
                  (state->known_since == AWAITING_EXEC && self->invalid_until != 0)))
    read_process (self, time, pid, state);
  else
    catch_up_on_arguments (self, pid, state);

  return state;
}

gint64
sp_tracker_scan (SpTracker *self, gint64 time, gint32 pid)
{
  return ensure_known (self, time, pid)->known_since;
}

void
sp_tracker_await_exec (SpTracker *self, gint32 pid)
{
  get_state (self, pid)->known_since = AWAITING_EXEC;
}

void
sp_tracker_invalidate (SpTracker *self, gint64 until)
{
  self->invalid_until = MAX (self->invalid_until, until);
}

void
sp_tracker_fork (SpTracker *self,
                 gint64 time,
                 gint32 parent_pid,
                 gint32 parent_tid,
                 gint32 pid,
                 gint32 tid)
{
  gboolean parent_known =
      parent_pid > 0 && ensure_known (self, time, parent_pid)->known_since <= time;
  g_autofree char *name =
      g_strdup (sp_tracker_get_thread_name (self, time, parent_pid, parent_tid));
  PidState *state = get_state (self, pid);

  sp_cpu_account_fork (self->account, time, parent_pid, pid);
  if (self->listener != NULL && pid != parent_pid)
    self->listener->fork (self->listener, time, parent_pid, pid);
  if (state->known_since > time)
    return;

  if (pid == parent_pid)
    {
      sp_process_model_begin_thread (self->model, time, pid, tid, name);
      write_thread (self, time, pid, tid, name);
      return;
    }

  withdraw_late_arguments (self, time, pid, state);
  reset_state (state,
               (PidState){ .known_since = parent_known ? time : NEVER_KNOWN, .implicit = TRUE });
  retire (self, pid);
  sp_process_model_fork (self->model, time, parent_pid, pid);
  sp_capture_writer_add_fork (self->writer, time, -1, parent_pid, pid);

  /* The kernel names the child after the thread that forked. */
  if (parent_tid != parent_pid && name != NULL)
    name_thread (self, time, pid, tid, name);
}

void
sp_tracker_exec (SpTracker *self, gint64 time, gint32 pid, const char *name)
{
  sp_tracker_exec_with_arguments (self, time, pid, name, NULL, 0);
}

void
sp_tracker_exec_with_arguments (SpTracker *self,
                                gint64 time,
                                gint32 pid,
                                const char *name,
                                const char *arguments,
                                gsize size)
{
  PidState *state = get_state (self, pid);
  gboolean is_spawned = state->known_since == AWAITING_EXEC;
  g_auto (GStrv) list = NULL;

  sp_cpu_account_exec (self->account, time, pid, is_spawned);
  if (self->listener != NULL)
    self->listener->exec (self->listener, time, pid);
  if (state->known_since > time && !is_spawned)
    return;

  withdraw_late_arguments (self, time, pid, state);
  reset_state (state, (PidState){ .known_since = time });

  list = sp_split_arguments (arguments, size);
  if (list == NULL && is_spawned)
    list = sp_arguments_from_command (self->targets->command, name);
  if (list == NULL)
    {
      sp_argument_reader_start (&state->arguments, name);
      list = sp_argument_reader_read (&state->arguments, pid);
    }

  begin_program (self, time, pid, name, list);
}

void
sp_tracker_rename (SpTracker *self, gint64 time, gint32 pid, gint32 tid, const char *name)
{
  PidState *state = ensure_known (self, time, pid);
  SpProcess *process = sp_process_model_lookup (self->model, time, pid);
  g_auto (GStrv) arguments = NULL;

  if (state->known_since > time)
    return;

  name_thread (self, process != NULL ? sp_process_date_thread_name (process, tid, time) : time, pid,
               tid, name);

  if (tid == pid && (arguments = sp_argument_reader_rename (&state->arguments, name)) != NULL)
    set_arguments (self, state->known_since, pid, arguments);
}

void
sp_tracker_take_thread_name (SpTracker *self,
                             const SpProcess *process,
                             gint64 time,
                             gint32 tid,
                             const SpReadings *readings)
{
  const SpReading *name = sp_readings_find (readings, SP_READING_THREAD_NAME);

  if (name != NULL && g_strcmp0 (name->data, sp_process_get_thread_name (process, tid, time)) != 0)
    sp_tracker_rename (self, time, sp_process_get_pid (process), tid, name->data);
}

const SpProcess *
sp_tracker_lookup (SpTracker *self, gint64 time, gint32 pid)
{
  return sp_process_model_lookup (self->model, time, pid);
}

gboolean
sp_tracker_end_thread (SpTracker *self, gint64 time, gint32 pid, gint32 tid)
{
  char value[16];

  if (get_state (self, pid)->exit_time != 0)
    return TRUE;

  if (sp_process_model_end_thread (self->model, time, pid, tid))
    sp_tracker_exit (self, time, pid);
  else if (tid != pid)
    {
      g_snprintf (value, sizeof value, "%d", tid);
      sp_capture_writer_add_metadata (self->writer, time, -1, pid, SP_THREAD_EXIT_ID, value);
    }

  return get_state (self, pid)->exit_time != 0;
}

void
sp_tracker_exit (SpTracker *self, gint64 time, gint32 pid)
{
  PidState *state = get_state (self, pid);

  sp_cpu_account_exit (self->account, time, pid);
  if (state->exit_time != 0)
    return;

  state->exit_time = time;
  retire (self, pid);
  sp_process_model_exit (self->model, time, pid);
  sp_capture_writer_add_exit (self->writer, time, -1, pid);
}

SpModule *
sp_tracker_open_module (SpTracker *self, gint32 pid, const SpProcMap *map)
{
  SpModule *module = sp_module_opener_open (self->opener, pid, map, NULL);

  sp_runtime_guide_add_module (self->runtimes, module);
  return module;
}

void
sp_tracker_map (SpTracker *self,
                gint64 time,
                gint32 pid,
                const SpProcMap *map,
                const char *build_id)
{
  if (ensure_known (self, time, pid)->known_since <= time)
    add_mapping (self, time, pid, map, build_id);
}

/* Writes the inherited command line and mappings of a forked process under its own pid, because
 * GNOME Sysprof does not follow forks. This waits for the first sample, since most children exec at
 * once and do not need it.
 */
static void
repeat_for_fork (SpTracker *self, gint64 time, SpProcess *process)
{
  g_autoptr (GArray) mappings = sp_process_list_mappings (process, time);
  const char *command_line = sp_process_get_command_line (process);
  gint32 pid = sp_process_get_pid (process);

  /* The first sample may come after the exit. Frames dated that late would look like a new process
   * to a reader.
   */
  time = MIN (time, sp_process_get_end_time (process) - 1);
  if (time < sp_process_get_start_time (process))
    return;

  if (command_line != NULL)
    sp_capture_writer_add_process (self->writer, time, -1, pid, command_line);

  for (guint i = 0; i < mappings->len; i++)
    write_mapping (self, time, pid, &g_array_index (mappings, SpMapping, i));
}

SpProcess *
sp_tracker_begin_sample (SpTracker *self, gint64 time, gint32 pid, gboolean *lost)
{
  PidState *state = ensure_known (self, time, pid);
  SpProcess *process;

  *lost = state->known_since != AWAITING_EXEC;
  if (time < state->known_since)
    return NULL;

  process = sp_process_model_ensure (self->model, time, pid);
  if (state->implicit)
    repeat_for_fork (self, time, process);
  state->implicit = FALSE;

  if (G_UNLIKELY (state->copies != NULL))
    check_copies (self, time, pid, state);

  return process;
}

const char *
sp_tracker_get_thread_name (SpTracker *self, gint64 time, gint32 pid, gint32 tid)
{
  SpProcess *process = sp_process_model_lookup (self->model, time, pid);

  return process != NULL ? sp_process_get_thread_name (process, tid, time) : NULL;
}

GArray *
sp_tracker_list_running (SpTracker *self)
{
  GArray *pids = g_array_new (FALSE, FALSE, sizeof (gint32));
  gpointer pid, value;
  GHashTableIter iter;

  for (g_hash_table_iter_init (&iter, self->states); g_hash_table_iter_next (&iter, &pid, &value);)
    if (((PidState *) value)->exit_time == 0 && ((PidState *) value)->known_since != AWAITING_EXEC)
      g_array_append_vals (pids, &(gint32){ GPOINTER_TO_INT (pid) }, 1);

  return pids;
}

static void
catch_up (gpointer pid, gpointer state, gpointer self)
{
  catch_up_on_arguments (self, GPOINTER_TO_INT (pid), state);
}

static gboolean
ended_before (gpointer key, gpointer value, gpointer user_data)
{
  const PidState *state = value;

  return state->exit_time != 0 && state->exit_time < *(gint64 *) user_data;
}

void
sp_tracker_flush (SpTracker *self, gint64 time)
{
  gint64 horizon = time - LINGER_NS;

  g_hash_table_foreach (self->states, catch_up, self);
  sp_cpu_account_flush (self->account, time);
  if (self->listener != NULL)
    self->listener->flush (self->listener, time);
  sp_tracker_name_stacks_until (self, time);
  sp_name_recorder_flush (self->names);
  g_hash_table_foreach_remove (self->states, ended_before, &horizon);
  sp_runtime_guide_forget (self->runtimes, horizon);
  sp_process_model_forget (self->model, horizon);
}

void
sp_tracker_finish (SpTracker *self)
{
  g_hash_table_foreach (self->states, catch_up, self);
  sp_tracker_name_stacks_until (self, SP_TIME_LATEST);
  sp_name_recorder_finish (self->names);
}

GVariant *
sp_tracker_list_hottest (SpTracker *self, guint n_functions)
{
  return sp_name_recorder_list_hottest (self->names, n_functions);
}
