/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* Converts GNOME Sysprof's process frames to our events. Its frames hold less information than
 * ours, and some mean something else. Each pass below infers one of the missing pieces.
 */

#include <string.h>

#include "process/sp-process-edit-private.h"
#include "process/sp-process-event-private.h"

#define EVENT(events, index) (&g_array_index (events, SpProcessEvent, index))

/* GNOME Sysprof writes a fork for a new thread too, and gives the creating thread as the parent.
 * Drop the forks of threads, and make the parent of the others a process.
 */
static void
drop_thread_forks (GArray *events, SpForeignHints *hints)
{
  for (guint i = 0; i < events->len; i++)
    {
      SpProcessEvent *event = EVENT (events, i);
      guint32 owner;

      if (event->kind != SP_PROCESS_EVENT_FORK)
        continue;

      owner = sp_id_map_lookup (&hints->thread_owners, event->pid);
      if (owner != SP_ID_NONE && sp_id_map_lookup (&hints->processes, event->pid) == SP_ID_NONE)
        event->pid = owner;

      if (sp_id_map_lookup (&hints->processes, event->other) == SP_ID_NONE)
        {
          if (event->pid >= 0)
            sp_id_map_insert (&hints->thread_owners, event->other, event->pid);
          event->kind = SP_PROCESS_EVENT_NONE;
        }
    }
}

typedef struct
{
  gboolean has_name;
  gboolean has_threads;
  SpProcessEvent *rename; /* the latest process frame after the first */
  SpProcessEvent *exit;
} Life;

static Life *
get_life (GHashTable *lives, gint32 pid)
{
  Life *life = g_hash_table_lookup (lives, GINT_TO_POINTER (pid));

  if (life == NULL)
    g_hash_table_insert (lives, GINT_TO_POINTER (pid), life = g_new0 (Life, 1));
  return life;
}

static void
begin_life (Life *life)
{
  *life = (Life){ .has_name = TRUE, .has_threads = life->has_threads };
}

/* In GNOME Sysprof's captures, a process frame after the first means either an exec or that some
 * thread was renamed. It was an exec if the vDSO is mapped again afterwards. An exit frame means
 * that the main thread ended, and other threads may outlive it.
 */
static void
find_execs (GArray *events, const SpForeignHints *hints)
{
  g_autoptr (GHashTable) lives = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  const SpIdMap *owners = &hints->thread_owners;

  for (gsize i = 0; owners->slots != NULL && i <= owners->mask; i++)
    if (owners->slots[i].id != SP_ID_NONE)
      get_life (lives, owners->slots[i].id)->has_threads = TRUE;

  for (guint i = 0; i < events->len; i++)
    {
      SpProcessEvent *event = EVENT (events, i);
      Life *life =
          get_life (lives, event->kind == SP_PROCESS_EVENT_FORK ? event->other : event->pid);

      if (event->kind == SP_PROCESS_EVENT_FORK)
        {
          begin_life (life);
        }
      else if (event->kind == SP_PROCESS_EVENT_EXIT)
        {
          life->exit = event;
        }
      else if (event->kind == SP_PROCESS_EVENT_COMMAND_LINE &&
               (life->exit != NULL || !life->has_name))
        {
          begin_life (life);
        }
      else if (event->kind == SP_PROCESS_EVENT_COMMAND_LINE)
        {
          life->rename = event;

          /* This is a command line, not a thread name: the scan of /proc may find a process whose
           * fork was already recorded.
           */
          if (strlen (event->text) > 15 || strchr (event->text, '/') != NULL)
            continue;

          event->other = event->pid;
          event->kind = hints->renames_are_main_thread || !life->has_threads
                            ? SP_PROCESS_EVENT_THREAD
                            : SP_PROCESS_EVENT_NONE;
        }
      else if (event->kind == SP_PROCESS_EVENT_MAP)
        {
          if (life->exit != NULL && life->has_threads)
            g_steal_pointer (&life->exit)->kind = SP_PROCESS_EVENT_NONE;

          if (life->rename != NULL && life->rename->kind != SP_PROCESS_EVENT_COMMAND_LINE &&
              strcmp (event->text, "[vdso]") == 0)
            g_steal_pointer (&life->rename)->kind = SP_PROCESS_EVENT_EXEC;
        }
    }
}

/* GNOME Sysprof also writes data mappings, without their permissions. A frame-pointer walk that
 * goes wrong yields addresses in these, which must not be taken for JIT code.
 */
static void
drop_data_maps (GArray *events)
{
  for (guint i = 0; i < events->len; i++)
    {
      SpProcessEvent *event = EVENT (events, i);

      if (event->kind == SP_PROCESS_EVENT_MAP &&
          (g_str_has_prefix (event->text, "[stack") || g_str_has_prefix (event->text, "[vvar") ||
           strcmp (event->text, "[heap]") == 0))
        event->kind = SP_PROCESS_EVENT_NONE;
    }
}

/* Mappings from GNOME Sysprof's scan of /proc have the time of the scan, although samples may be
 * older. Its first releases even used a different clock for them. So a mapping that replaces no
 * other is moved back to the start of its process.
 */
static void
backdate_maps (GArray *events, gint64 first_time)
{
  g_autoptr (SpProcessModel) model = sp_process_model_new ();

  for (guint i = 0; i < events->len; i++)
    {
      SpProcessEvent *event = EVENT (events, i);
      const SpProcess *process = sp_process_model_lookup (model, event->time, event->pid);
      gboolean is_new =
          event->kind == SP_PROCESS_EVENT_MAP &&
          (process == NULL || !sp_process_overlaps (process, event->start, event->end));
      gboolean is_first_name = event->kind == SP_PROCESS_EVENT_COMMAND_LINE &&
                               (process == NULL || sp_process_get_name (process) == NULL);

      sp_process_event_apply (event, model);

      if (is_new || is_first_name)
        {
          process = sp_process_model_lookup (model, event->time, event->pid);
          event->time = MAX (first_time, sp_process_get_start_time (process));
        }
    }

  sp_process_events_sort (events);
}

void
sp_process_events_convert_foreign (GArray *events, SpForeignHints *hints)
{
  drop_thread_forks (events, hints);
  find_execs (events, hints);
  drop_data_maps (events);
  backdate_maps (events, hints->first_time);
}
