/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* What the tracker does with the stacks of samples, page faults and instruments. */

#include "record/tracking/sp-tracker-state-private.h"

#include "base/sp-waits-private.h"

typedef struct
{
  gint64 time;
  gint32 pid;
  guint n_addresses;
  guint64 addresses[];
} WaitingStack;

/* The first @n_labels of @addresses are labels such as `[kernel]`, which need no symbol lookup. */
static void
write_sample (SpTracker *self,
              SpProcess *process,
              gint64 time,
              int cpu,
              gint32 tid,
              guint64 *addresses,
              guint n_labels,
              guint n_addresses,
              gboolean truncated)
{
  gint32 pid = sp_process_get_pid (process);

  if (truncated)
    {
      if (self->truncated_token == 0)
        self->truncated_token = sp_capture_writer_add_jitmap (self->writer, "[truncated]");
      addresses[n_addresses++] = self->truncated_token;
    }

  if (!sp_targets_are_paused (self->targets, time))
    sp_capture_writer_add_sample (self->writer, time, cpu, pid, tid, addresses, n_addresses);
  sp_name_recorder_add_stack (self->names, process, time, addresses + n_labels,
                              n_addresses - n_labels);
  sp_cpu_account_add_sample (self->account, time, pid,
                             n_labels > 0 ||
                                 (n_addresses > 0 && addresses[0] == SP_CAPTURE_CONTEXT_KERNEL));
}

void
sp_tracker_add_sample (SpTracker *self,
                       SpProcess *process,
                       gint64 time,
                       int cpu,
                       gint32 tid,
                       guint64 *addresses,
                       guint n_addresses,
                       gboolean truncated)
{
  write_sample (self, process, time, cpu, tid, addresses, 0, n_addresses, truncated);
}

void
sp_tracker_add_kernel_sample (SpTracker *self,
                              SpProcess *process,
                              gint64 time,
                              gint32 tid,
                              guint64 *addresses,
                              guint n_addresses,
                              gboolean truncated)
{
  if (self->kernel_token == 0)
    self->kernel_token = sp_capture_writer_add_jitmap (self->writer, SP_LABEL_KERNEL);

  addresses[0] = self->kernel_token;
  write_sample (self, process, time, -1, tid, addresses, 1, 1 + n_addresses, truncated);
}

static gboolean
is_in_preload_module (const SpProcess *process, gint64 time, guint64 address)
{
  const SpMapping *mapping = sp_process_lookup (process, time, address);

  return mapping != NULL && sp_is_preload_module (mapping->module->path);
}

/* Our module also calls libunwind, on a stack of its own where it is the frame after the root. */
static gboolean
is_own_work (const SpProcess *process, const SpTouch *touch, const guint64 *addresses, guint n)
{
  guint second = n > 2 ? n - 2 - SP_CAPTURE_IS_CONTEXT (addresses[n - 2]) : 0;

  return is_in_preload_module (process, touch->time,
                               addresses[SP_CAPTURE_IS_CONTEXT (addresses[0])]) ||
         (!touch->truncated && is_in_preload_module (process, touch->time, addresses[second]));
}

/* While our module changes stacks, a walk cannot get out of the C library to show whose work it is.
 */
static gboolean
is_only_in_libc (const SpProcess *process, gint64 time, const guint64 *addresses, guint n)
{
  for (guint i = 0; i < n; i++)
    {
      const SpMapping *mapping = sp_process_lookup (process, time, addresses[i]);

      if (!SP_CAPTURE_IS_CONTEXT (addresses[i]) &&
          (mapping == NULL || !g_str_has_suffix (mapping->module->path, "/libc.so.6")))
        return FALSE;
    }

  return TRUE;
}

void
sp_tracker_add_touch (SpTracker *self,
                      SpProcess *process,
                      const SpTouch *touch,
                      const guint64 *addresses,
                      guint n_addresses)
{
  gboolean is_recorders;
  SpTouch *copy;

  if (self->listener == NULL || touch->weight <= 0)
    return;

  if (n_addresses > 0 && addresses[0] == SP_CAPTURE_CONTEXT_KERNEL)
    for (; n_addresses > 0 && addresses[0] != SP_CAPTURE_CONTEXT_USER; n_addresses--)
      addresses++;
  if (n_addresses == 0 || (n_addresses == 1 && SP_CAPTURE_IS_CONTEXT (addresses[0])))
    return;

  /* Our own code mostly touches its rings, whose pages are known by their mapping. */
  is_recorders = is_own_work (process, touch, addresses, n_addresses);
  if (touch->kind != SP_TOUCH_ADDRESS &&
      (is_recorders || is_only_in_libc (process, touch->time, addresses, n_addresses)))
    return;

  copy = g_rc_box_alloc (sizeof *copy + n_addresses * sizeof *addresses);
  *copy = *touch;
  copy->is_recorders = is_recorders;
  copy->program = sp_process_get_id (process);
  copy->epoch = sp_process_get_epoch (process, touch->time);
  copy->n_addresses = n_addresses;
  memcpy (copy->addresses, addresses, n_addresses * sizeof *addresses);

  sp_tracker_name_stack (self, touch->time, sp_process_get_pid (process), addresses, n_addresses);
  self->listener->touch (self->listener, sp_process_get_pid (process), copy);
  sp_touch_unref (copy);
}

void
sp_tracker_name_stack (SpTracker *self,
                       gint64 time,
                       gint32 pid,
                       const guint64 *addresses,
                       guint n_addresses)
{
  WaitingStack *stack = g_malloc (sizeof *stack + (2 + n_addresses) * sizeof *addresses);

  /* Put a placeholder in the innermost frame, so that this stack does not count towards the hottest
   * functions.
   */
  *stack = (WaitingStack){ time, pid, 2 + n_addresses };
  stack->addresses[0] = SP_CAPTURE_JITMAP_BASE;
  stack->addresses[1] = SP_CAPTURE_CONTEXT_USER;
  memcpy (stack->addresses + 2, addresses, n_addresses * sizeof *addresses);
  g_ptr_array_add (self->waiting_stacks, stack);
}

void
sp_tracker_name_stacks_until (SpTracker *self, gint64 time)
{
  for (guint i = self->waiting_stacks->len; i-- > 0;)
    {
      const WaitingStack *stack = self->waiting_stacks->pdata[i];
      SpProcess *process;

      if (stack->time > time)
        continue;

      process = sp_process_model_lookup (self->model, stack->time, stack->pid);
      if (process != NULL)
        sp_name_recorder_add_stack (self->names, process, stack->time, stack->addresses,
                                    stack->n_addresses);
      g_ptr_array_remove_index_fast (self->waiting_stacks, i);
    }
}
