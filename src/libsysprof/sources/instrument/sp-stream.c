/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "sources/instrument/sp-stream-private.h"

void
sp_stream_context_init (SpStreamContext *self, SpRecording *recording)
{
  *self = (SpStreamContext){
    .recording = sp_recording_ref (recording),
    .forks =
        g_hash_table_new_full (g_int64_hash, g_int64_equal, g_free, (GDestroyNotify) g_bytes_unref),
    .counters = g_hash_table_new_full (g_int64_hash, g_int64_equal, g_free, NULL),
    .mappings = g_hash_table_new_full (g_int64_hash, g_int64_equal, g_free, NULL),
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

void
sp_stream_write_block (SpStream *self, SpBlockEncoder *encoder)
{
  sp_block_encoder_write (encoder, sp_recording_get_writer (self->context->recording), self->pid,
                          &self->context->n_blocks);
}
