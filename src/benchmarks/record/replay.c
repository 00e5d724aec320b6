/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* replay CAPTURE: gives the recorder's converter the samples of 128 CPUs at 1 kHz, as fast as it
 * takes them, and prints how many that is in a second. They are copies of this program's own
 * stacks.
 */

#include <signal.h>
#include <stdio.h>
#include <sys/time.h>
#include <ucontext.h>

#include "sources/perf/sp-perf-converter-private.h"

#define N_CPUS 128
#define MS_PER_BATCH 100
#define N_BATCHES 20
#define N_COPIES 200
#define STACK_SIZE 32768

static SpThreadCopy *copies[N_COPIES];
static volatile sig_atomic_t n_copies;

static void
take_copy (int number, siginfo_t *info, void *data)
{
  const mcontext_t *context = &((ucontext_t *) data)->uc_mcontext;
  struct user_regs_struct registers = { 0 };

  if (n_copies == N_COPIES)
    return;

#ifdef __x86_64__
  registers.rip = context->gregs[REG_RIP];
  registers.rsp = context->gregs[REG_RSP];
  registers.rbp = context->gregs[REG_RBP];
  registers.rbx = context->gregs[REG_RBX];
#else
  memcpy (&registers, context->regs, sizeof registers);
#endif
  sp_thread_copy_set_registers (copies[n_copies], &registers);
  sp_thread_copy_read_stack (copies[n_copies++], getpid (), getpid (), STACK_SIZE);
}

/* Parsing nested values gives stacks of some tens of frames, in two libraries. */
static void
take_copies (void)
{
  for (guint i = 0; i < N_COPIES; i++)
    copies[i] = sp_thread_copy_new (STACK_SIZE);

  sigaction (SIGPROF, &(struct sigaction){ .sa_sigaction = take_copy, .sa_flags = SA_SIGINFO },
             NULL);
  setitimer (ITIMER_PROF, &(struct itimerval){ { 0, 1000 }, { 0, 1000 } }, NULL);
  while (n_copies < N_COPIES)
    g_variant_unref (g_variant_parse (
        NULL, "[<[<{'a': <(1, [<[[[[2, 3], [4]]]]>, <('b', [[[[[[[[5.0, 6]]]]]]]])>])>}>]>]", NULL,
        NULL, NULL));
  setitimer (ITIMER_PROF, &(struct itimerval){ 0 }, NULL);
}

static void
append_word (GByteArray *bytes, guint64 word)
{
  g_byte_array_append (bytes, (const guint8 *) &word, sizeof word);
}

static struct perf_event_header *
make_record (const SpThreadCopy *copy, guint64 mask, guint64 tid)
{
  GByteArray *bytes = g_byte_array_new ();
  gsize size = copy->size & ~(gsize) 7;

  /* The header, the thread, the time, the event, and an empty chain. */
  for (guint i = 0; i < 5; i++)
    append_word (bytes, i == 1 ? tid << 32 | getpid () : i == 3);

  append_word (bytes, PERF_SAMPLE_REGS_ABI_64);
  for (; mask != 0; mask &= mask - 1)
    append_word (bytes, copy->registers.values[__builtin_ctzll (mask)]);

  append_word (bytes, size);
  g_byte_array_append (bytes, copy->bytes, size);
  append_word (bytes, size);

  memcpy (bytes->data,
          &(struct perf_event_header){ PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, bytes->len }, 8);
  return (gpointer) g_byte_array_free (bytes, FALSE);
}

int
main (int argc, char **argv)
{
  const SpSamplerConfig config = { "cpu-clock:u", 1000, .stack_size = STACK_SIZE };
  SpCaptureWriter *writer = sp_capture_writer_new (argv[1]);
  SpRecording *recording = sp_recording_new (writer, NULL);
  static SpPerfRing rings[2 * N_CPUS];
  static SpPerfEvents events = { .n_cpus = N_CPUS, .rings = rings, .n_rings = 2 * N_CPUS };
  static SpPerfBatch batch;
  SpPerfConverter *converter;
  gint64 start = 0, time;

  if (!sp_perf_setup_init (&events.setup, &config, recording, NULL))
    return 1;

  take_copies ();
  batch.entries = g_array_new (FALSE, FALSE, sizeof (SpPerfEntry));
  for (guint i = 0; i < N_CPUS * MS_PER_BATCH; i++)
    g_array_append_vals (
        batch.entries,
        &(SpPerfEntry){ 0,
                        make_record (copies[g_random_int_range (0, N_COPIES)],
                                     events.setup.sampler.sample_regs_user, 1 + i % N_CPUS),
                        i % N_CPUS },
        1);

  sp_perf_setup_describe (&events.setup, &config, recording);
  converter = sp_perf_converter_new (&events, recording);
  time = sp_tracker_scan (sp_recording_lock_tracker (recording), sp_capture_current_time (),
                          getpid ());
  sp_recording_unlock_tracker (recording);

  /* The first batch is not timed, since it decodes the rules and starts the naming. */
  for (guint round = 0; round <= N_BATCHES; round++)
    {
      for (guint i = 0; i < batch.entries->len; i++)
        g_array_index (batch.entries, SpPerfEntry, i).time = batch.time = time += 1000000 / N_CPUS;

      sp_perf_converter_add_batch (converter, &batch);
      if (round == 0)
        {
          g_usleep (300000);
          start = g_get_monotonic_time ();
        }
    }

  printf ("%.0f\n",
          N_BATCHES * 1e6 * batch.entries->len / (double) (g_get_monotonic_time () - start));
  sp_perf_converter_free (converter);
  sp_recording_unref (recording);
  sp_capture_writer_unref (writer);
  return 0;
}
