/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* many-waits FILE N: writes a capture with N waits. Eight threads take turns at a lock, so that the
 * critical path changes thread at every wait. Each wake-up is reported, with its stack.
 */

#include "base/sp-capture-boxed.h"
#include "blocks/sp-causes-block-private.h"
#include "blocks/sp-waits-block-private.h"

#define PID 100
#define N_THREADS 8
#define TURN_NS G_GINT64_CONSTANT (20000)

typedef struct
{
  SpCaptureWriter *writer;
  guint serial;
  guint64 addresses[2];
} Output;

/* Makes room for an event of @kind, and returns its stack. */
static SpBlockStack
prepare (Output *self, SpBlockEncoder *encoder, SpBlockKind kind, gint64 time)
{
  if (sp_block_encoder_is_open (encoder) && sp_block_encoder_is_full (encoder))
    sp_block_encoder_write (encoder, self->writer, PID, &self->serial);
  if (!sp_block_encoder_is_open (encoder))
    sp_block_encoder_begin (encoder, kind, time, 0);

  return (SpBlockStack){ 0, encoder->n_stacks == 0, FALSE, 2, self->addresses };
}

static void
add_turns (Output *self, gint64 n_turns)
{
  g_auto (SpBlockEncoder) waits = { 0 };
  g_auto (SpBlockEncoder) causes = { 0 };

  for (gint64 turn = 0; turn < n_turns; turn++)
    {
      gint32 tid = PID + (gint32) (turn % N_THREADS),
             next = PID + (gint32) ((turn + 1) % N_THREADS);
      gint64 end = (turn + 1) * TURN_NS, length = MIN (N_THREADS - 1, n_turns - turn) * TURN_NS;
      guint64 own = sp_block_encode_tid (PID, tid);
      SpBlockStack stack = prepare (self, &waits, SP_BLOCK_WAITS, end - TURN_NS);

      sp_waits_encoder_put (&waits, own, end - TURN_NS, TURN_NS, SP_SPAN_RUNNING, NULL);
      sp_waits_encoder_put (&waits, own, end, length, SP_SPAN_BLOCKED, &stack);

      stack = prepare (self, &causes, SP_BLOCK_CAUSES, end - 1);
      sp_causes_encoder_put_wakeup (&causes, own, end - 1, SP_FACT_WAKEUP, next, &stack);
      if (turn % 101 == 0)
        sp_causes_encoder_put_observation (
            &causes, own, end + 1,
            &(SpObservation){ SP_WAIT_CAUSE_LOCK, TRUE, 0x4000, "turn_lock", 1, { next } });
    }

  sp_block_encoder_write (&waits, self->writer, PID, &self->serial);
  sp_block_encoder_write (&causes, self->writer, PID, &self->serial);
}

int
main (int argc, char **argv)
{
  g_autoptr (SpCaptureWriter) writer = argc == 3 ? sp_capture_writer_new (argv[1]) : NULL;
  gint64 n_turns = argc == 3 ? g_ascii_strtoll (argv[2], NULL, 10) : 0;
  gint64 end = (n_turns + 1) * TURN_NS;
  Output output = { writer };

  if (writer == NULL)
    return 1;

  sp_capture_writer_set_time_range (writer, 0, end);
  sp_capture_writer_add_metadata (writer, 0, -1, -1, "sp.recording.1",
                                  "sampler=perf\ntarget=command\nwaits=timed\n");
  sp_capture_writer_add_process (writer, 0, -1, PID, "turns");
  output.addresses[0] = sp_capture_writer_add_jitmap (writer, "take_turn");
  output.addresses[1] = sp_capture_writer_add_jitmap (writer, "work");
  add_turns (&output, n_turns);
  sp_capture_writer_add_metadata (writer, end, -1, -1, "sp.totals.1", "");
  return !sp_capture_writer_flush (writer);
}
