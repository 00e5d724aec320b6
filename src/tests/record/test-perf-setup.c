/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* The period that events are opened with, and their PMU on a hybrid CPU. */

#include <errno.h>
#include <math.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <sysprof.h>

#include "base/sp-broker-private.h"
#include "sources/perf/sp-perf-events-private.h"
#include "sources/perf/sp-perf-period-private.h"
#include "support/sp-test-recording.h"

#define CORE_PMU 4
#define ATOM_PMU 10
#define UNCORE_PMU 11

/* A loop spends the first 30% of each turn in one function. */
static void
test_round_loops_are_swept (void)
{
  static const guint frequencies[] = { 10, 50, 60, 99, 100, 250, 500, 999, 1000, 4000, 10000 };
  static const double turns_per_sample[] = { 0.1, 0.25, 0.5, 1, 2, 4, 5, 10, 20, 100 };

  for (guint f = 0; f < G_N_ELEMENTS (frequencies); f++)
    for (guint t = 0; t < G_N_ELEMENTS (turns_per_sample); t++)
      for (guint start = 0; start < 20; start++)
        {
          double period = sp_perf_choose_clock_period (frequencies[f]);
          double turn = 1e9 / (frequencies[f] + frequencies[f] % 2) / turns_per_sample[t];
          guint hits = 0;

          for (guint i = 0; i < 600; i++)
            hits += fmod (start / 20.0 + i * period / turn, 1) < 0.3;
          sp_assert_share (hits, 600, 0.3);
        }
}

static void
test_periods_are_prime (void)
{
  g_assert_cmpuint (sp_perf_choose_clock_period (1000), ==, 1016201);
  g_assert_cmpuint (sp_perf_choose_event_period (999, 1), ==, 1);
  g_assert_cmpuint (sp_perf_choose_event_period (1000, 3000000000), ==, 3000017);
}

static void
assert_period (const char *nanoseconds)
{
  g_autoptr (SpDocument) document = sp_document_new_from_file ("c", NULL, NULL, NULL, NULL, NULL);

  g_assert_cmpstr (sp_document_lookup_metadata (document, "period-ns"), ==, nanoseconds);
}

/* perf_event's clock is the wall's. A thread's own leaves out interrupts, and so runs slower. */
static void
test_loop_in_step (void)
{
  sp_test_sh ("gcc -O2 -o frames \"$WORKLOADS/frames.c\"");
  for (guint run = 0; run < 5; run++)
    {
      g_autofree char *folded = record ("", "-F 1000 -- ./frames 1000 300 wall");

      sp_assert_share (weigh (folded, ";physics"), weigh (folded, ";physics|;drawing"), 0.3);
      assert_period ("1016201");
    }

  g_free (record ("", "--period 1000000 -- ./frames 1000 10"));
  assert_period ("1000000");
}

/* At this rate the samples come in batches that several threads unwind. */
static void
test_many_samples (void)
{
  g_autofree char *folded = NULL;

  sp_test_sh ("gcc -O2 -o shares \"$WORKLOADS/shares.c\"");
  folded = record ("", "-F 12000 --stack-size 8K -- ./shares 1000");
  g_assert_cmpfloat (weigh (folded, ";main;first;sixty"), ==, weigh (folded, ";sixty"));
  g_assert_cmpfloat (weigh (folded, ";main;second;thirty"), ==, weigh (folded, ";thirty"));
  g_assert_cmpfloat_with_epsilon (weigh (folded, ";sixty") / weigh (folded, ";main;"), 0.6, 0.05);
}

/* A kernel whose CPU 0 is of one kind, and CPU 1 of another. */
static struct
{
  gboolean takes_pmu_in_config;
  gboolean atom_lacks_cache_events;
  struct perf_event_attr opened[2];
} kernel;

static int
open_event (const struct perf_event_attr *attr, int target, int cpu, gulong flags)
{
  gboolean generic = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
  guint32 named = generic ? attr->config >> PERF_PMU_TYPE_SHIFT : attr->type;
  guint32 there = cpu == 1 ? ATOM_PMU : CORE_PMU;
  struct perf_event_attr dummy = *attr;

  if (attr->type != PERF_TYPE_SOFTWARE &&
      ((kernel.takes_pmu_in_config || !generic ? (named ?: CORE_PMU) != there : named != 0) ||
       (kernel.atom_lacks_cache_events && cpu == 1 && attr->type == PERF_TYPE_HW_CACHE)))
    {
      errno = ENOENT;
      return -1;
    }

  if (attr->inherit && attr->sample_period != 0)
    kernel.opened[cpu] = *attr;

  dummy.type = PERF_TYPE_SOFTWARE;
  dummy.config = PERF_COUNT_SW_DUMMY;
  return syscall (SYS_perf_event_open, &dummy, target, MIN (cpu, 0), -1, PERF_FLAG_FD_CLOEXEC);
}

/* Returns the notice, if there is one. */
static char *
open_on_hybrid (const char *event)
{
  static const SpBroker broker = { .open_event = open_event };
  const SpSamplerConfig config = { (char *) event, 1000, .frame_pointers = TRUE };
  g_autoptr (SpCaptureWriter) writer = sp_capture_writer_new (NULL);
  g_autoptr (SpRecording) recording = sp_recording_new (writer, NULL);
  g_autoptr (GArray) cpus = sp_procfs_list_online_cpus (NULL, NULL);
  g_autoptr (GError) error = NULL;
  SpPerfEvents *events;
  SpPerfSetup setup;

  sp_broker = &broker;
  sp_perf_setup_init (&setup, &config, recording, &error);
  g_assert_no_error (error);
  events = sp_perf_events_new (&setup, cpus, 0, recording, NULL);
  sp_perf_events_add_process (events, getpid (), &error);
  g_assert_no_error (error);
  sp_perf_events_free (events);
  sp_broker = NULL;
  return sp_recording_take_notice (recording);
}

static void
assert_opened (guint cpu, guint32 type, guint64 pmu, guint64 config)
{
  g_assert_cmpuint (kernel.opened[cpu].type, ==, type);
  g_assert_cmphex (kernel.opened[cpu].config, ==, pmu << PERF_PMU_TYPE_SHIFT | config);
}

static void
test_hybrid (void)
{
  const guint64 llc_load_misses = PERF_COUNT_HW_CACHE_LL | 1 << 16;
  g_autofree char *notice = NULL;

  if (!sp_test_require_root ())
    return;

  if (!g_test_subprocess ())
    {
      g_test_trap_subprocess (NULL, 0, G_TEST_SUBPROCESS_INHERIT_STDERR);
      g_test_trap_assert_passed ();
      return;
    }

  sp_test_sh ("echo 0-1 > online; mkdir pmus; cd pmus; mkdir cpu_core cpu_atom uncore offline;"
              "echo %d > cpu_core/type; echo 0 > cpu_core/cpus;"
              "echo %d > cpu_atom/type; echo 1 > cpu_atom/cpus;"
              "echo %d > uncore/type; echo 0 > uncore/cpumask;"
              "echo 12 > offline/type; echo 2-3 > offline/cpus",
              CORE_PMU, ATOM_PMU, UNCORE_PMU);
  g_assert_no_errno (unshare (CLONE_NEWNS));
  g_assert_no_errno (mount ("none", "/", "none", MS_REC | MS_PRIVATE, NULL));
  g_assert_no_errno (mount ("pmus", "/sys/bus/event_source/devices", "none", MS_BIND, NULL));
  g_assert_no_errno (mount ("online", "/sys/devices/system/cpu/online", "none", MS_BIND, NULL));

  kernel.takes_pmu_in_config = TRUE;
  g_assert_null (open_on_hybrid ("instructions"));
  assert_opened (0, PERF_TYPE_HARDWARE, CORE_PMU, PERF_COUNT_HW_INSTRUCTIONS);
  assert_opened (1, PERF_TYPE_HARDWARE, ATOM_PMU, PERF_COUNT_HW_INSTRUCTIONS);

  g_assert_null (open_on_hybrid ("LLC-load-misses"));
  assert_opened (0, PERF_TYPE_HW_CACHE, CORE_PMU, llc_load_misses);
  assert_opened (1, PERF_TYPE_HW_CACHE, ATOM_PMU, llc_load_misses);

  g_assert_null (open_on_hybrid ("r01c2"));
  assert_opened (0, CORE_PMU, 0, 0x1c2);
  assert_opened (1, ATOM_PMU, 0, 0x1c2);

  g_assert_null (open_on_hybrid ("page-faults"));
  assert_opened (1, PERF_TYPE_SOFTWARE, 0, PERF_COUNT_SW_PAGE_FAULTS);

  kernel.atom_lacks_cache_events = TRUE;
  notice = open_on_hybrid ("LLC-load-misses");
  sp_assert_contains (notice, "the cpu_atom cores is left out");
  assert_opened (0, PERF_TYPE_HW_CACHE, CORE_PMU, llc_load_misses);
  assert_opened (1, PERF_TYPE_SOFTWARE, 0, PERF_COUNT_SW_DUMMY);

  /* As on Arm under Linux 6.1. */
  kernel.takes_pmu_in_config = FALSE;
  g_assert_null (open_on_hybrid ("instructions"));
  assert_opened (0, PERF_TYPE_HARDWARE, 0, PERF_COUNT_HW_INSTRUCTIONS);
  assert_opened (1, PERF_TYPE_HARDWARE, 0, PERF_COUNT_HW_INSTRUCTIONS);
}

static int
refuse_event (const struct perf_event_attr *attr, int target, int cpu, gulong flags)
{
  errno = EACCES;
  return -1;
}

static void
assert_attach_error (GPid pid, const char *cause)
{
  static const SpBroker broker = { .open_event = refuse_event };
  SpPerfRing rings[2] = { 0 };
  g_autoptr (GArray) sets = g_array_new (FALSE, FALSE, sizeof (SpPerfSet));
  SpPerfEvents events = { .n_cpus = 1, .rings = rings, .n_rings = 2, .sets = sets };
  g_autoptr (GError) error = NULL;

  sp_broker = &broker;
  g_assert_false (sp_perf_events_add_process (&events, pid, &error));
  sp_broker = NULL;
  sp_assert_contains (error->message, cause);
}

/* A process may end after it was found, and the kernel may then say that access is denied. */
static void
test_zombie_has_ended (void)
{
  siginfo_t info;
  pid_t zombie;

  if ((zombie = fork ()) == 0)
    _exit (0);
  g_assert_no_errno (waitid (P_PID, zombie, &info, WEXITED | WNOWAIT));
  assert_attach_error (zombie, "it has ended");
  waitpid (zombie, NULL, 0);
  assert_attach_error (zombie, "it has ended");
  assert_attach_error (getpid (), "it is privileged");
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);
  g_test_add_func ("/perf-setup/round-loops-are-swept", test_round_loops_are_swept);
  g_test_add_func ("/perf-setup/periods-are-prime", test_periods_are_prime);
  g_test_add_func ("/perf-setup/loop-in-step", test_loop_in_step);
  g_test_add_func ("/perf-setup/many-samples", test_many_samples);
  g_test_add_func ("/perf-setup/hybrid", test_hybrid);
  g_test_add_func ("/perf-setup/zombie-has-ended", test_zombie_has_ended);
  return g_test_run ();
}
