/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "sources/instrument/sp-stream-private.h"

#include "process/sp-procfs-private.h"

/* Searching for threads in vain takes at most this part of the time, after the first so much. */
#define SEARCH_PRICE 10
#define SEARCH_BURST_NS G_GINT64_CONSTANT (500000000)

void
sp_stream_context_init (SpStreamContext *self, SpRecording *recording)
{
  *self = (SpStreamContext){
    .recording = sp_recording_ref (recording),
    .forks =
        g_hash_table_new_full (g_int64_hash, g_int64_equal, g_free, (GDestroyNotify) g_bytes_unref),
    .counters = g_hash_table_new_full (g_int64_hash, g_int64_equal, g_free, NULL),
    .mappings = g_hash_table_new_full (g_int64_hash, g_int64_equal, g_free, NULL),
    .tid_searches = sp_allowance_make (SEARCH_PRICE, SEARCH_BURST_NS),
  };
  sp_tick_clock_init (&self->clock);
}

void
sp_stream_context_clear (SpStreamContext *self)
{
  sp_tick_clock_clear (&self->clock);
  g_hash_table_unref (self->forks);
  g_hash_table_unref (self->counters);
  g_hash_table_unref (self->mappings);
  sp_recording_unref (self->recording);
}

guint32
sp_stream_translate_tid (SpStream *self, guint32 inner_tid)
{
  SpAllowance *searches = &self->context->tid_searches;
  gint64 start = sp_capture_current_time ();
  SpProcStatus status;
  gint32 tid;

  if (inner_tid != 0 && self->inner_pid == 0)
    self->inner_pid =
        sp_procfs_read_status (NULL, self->pid, &status, NULL) ? status.inner_tid : self->pid;
  if (self->inner_pid == self->pid && self->header != NULL)
    __atomic_store_n (&self->header->shares_ids, TRUE, __ATOMIC_RELAXED);
  if (inner_tid == 0 || self->inner_pid == self->pid || sp_allowance_get (searches, start) <= 0)
    return inner_tid;

  if ((tid = sp_procfs_find_outer_tid (self->pid, (gint32) inner_tid, 0)) != 0)
    return tid;

  sp_allowance_spend (searches, start, sp_capture_current_time () - start);
  return inner_tid;
}

void
sp_stream_write_block (SpStream *self, SpBlockEncoder *encoder)
{
  if (self->context->tally != NULL)
    self->context->tally->n_blocks[encoder->kind] += sp_block_encoder_is_open (encoder);
  sp_block_encoder_write (encoder, sp_recording_get_writer (self->context->recording), self->pid,
                          &self->context->n_blocks);
}
