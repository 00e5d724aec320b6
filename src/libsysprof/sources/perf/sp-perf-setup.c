/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <errno.h>

#include "base/sp-regular-file-private.h"
#include "sources/perf/sp-perf-event-name-private.h"
#include "sources/perf/sp-perf-period-private.h"
#include "sources/perf/sp-perf-ring-private.h"
#include "sources/perf/sp-perf-setup-private.h"
#include "unwind/sp-unwinder-private.h"

/* A prime just under SP_CHUNK_PAGES, so that a run of new pages gets a sample in each chunk. */
#define FAULT_PERIOD 61

static gint64
read_sysctl (const char *name, gint64 fallback)
{
  g_autofree char *path = g_strconcat ("/proc/sys/kernel/", name, NULL);
  g_autofree char *text = NULL;

  return g_file_get_contents (path, &text, NULL, NULL) ? g_ascii_strtoll (text, NULL, 10)
                                                       : fallback;
}

/* Returns 0, or why the event cannot be opened. */
static int
probe_on (const struct perf_event_attr *attr, int cpu)
{
  struct perf_event_attr disabled = *attr;
  sp_autofd int fd = -1;

  disabled.disabled = 1;
  fd = sp_perf_event_open (&disabled, 0, cpu, 0);
  return fd >= 0 ? 0 : errno;
}

static int
probe (const struct perf_event_attr *attr)
{
  return probe_on (attr, -1);
}

static gboolean
set_probe_error (int code, const char *event, GError **error)
{
  gint64 paranoid = read_sysctl ("perf_event_paranoid", 2);

  if (code == EACCES && paranoid > 2)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_PERMISSION_DENIED,
                 "cannot sample: kernel.perf_event_paranoid is %d, which keeps sampling for root.\n"
                 "Run with sudo, or allow it for everyone's own programs: sudo sysctl "
                 "kernel.perf_event_paranoid=2",
                 (int) paranoid);
  else if (code == EACCES || code == EPERM || code == ENOSYS)
    g_set_error (
        error, G_IO_ERROR, G_IO_ERROR_PERMISSION_DENIED,
        "cannot sample: perf_event_open is denied here (%s).\n"
        "In a container, add the capability PERFMON, or allow the call in its seccomp profile",
        g_strerror (code));
  else if (code == ENOENT || code == EOPNOTSUPP || code == ENODEV)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
                 "cannot sample %s: this machine has no counter for it, as is usual in a virtual "
                 "one. cpu-clock works everywhere",
                 event);
  else
    sp_set_errno_error (error, code, "cannot sample %s", event);

  return FALSE;
}

static void
init_attrs (SpPerfSetup *self, const SpSamplerConfig *config, const SpPerfEventKind *kind)
{
  const guint64 identity = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID;
  guint64 registers = sp_machine_get_register_mask (sp_machine_get_host ());

  self->side_band = (struct perf_event_attr){
    .type = PERF_TYPE_SOFTWARE,
    .config = PERF_COUNT_SW_DUMMY,
    .sample_type = identity,
    .exclude_kernel = 1,
    .exclude_hv = 1,
    .mmap = 1,
    .comm = 1,
    .task = 1,
    .sample_id_all = 1,
    .mmap2 = 1,
    .comm_exec = 1,
    .build_id = 1,
  };

  /* The period is fixed, because samples have no weight. If the kernel varied it to hold a rate,
   * a phase with few events would look as costly as one with many.
   */
  self->sampler = (struct perf_event_attr){
    .type = kind->type,
    .config = kind->config,
    .sample_period = config->period != 0
                         ? config->period
                         : sp_perf_choose_event_period (self->frequency, kind->per_second),
    .sample_type = identity | PERF_SAMPLE_CALLCHAIN,
    .read_format = PERF_FORMAT_TOTAL_TIME_RUNNING | PERF_FORMAT_LOST,
    .disabled = 1,
    .exclude_user = kind->kernel_only,
    .exclude_kernel = kind->user_only,
    .exclude_callchain_kernel = kind->user_only,
    .exclude_idle = kind->is_clock,
    .sample_id_all = 1,
  };

  self->switches = (struct perf_event_attr){
    .type = PERF_TYPE_SOFTWARE,
    .config = PERF_COUNT_SW_DUMMY,
    .sample_type = identity,
    .disabled = 1,
    .exclude_kernel = 1,
    .exclude_hv = 1,
    .sample_id_all = 1,
    .context_switch = config->scheduler || (config->off_cpu && !config->follows_only),
  };

  self->thread_clock = (struct perf_event_attr){
    .type = PERF_TYPE_SOFTWARE,
    .config = PERF_COUNT_SW_CPU_CLOCK,
    .sample_type = identity,
    .disabled = 1,
    .exclude_kernel = 1,
    .exclude_hv = 1,
    .inherit_stat = 1,
    .sample_id_all = 1,
  };

  if (!config->frame_pointers && registers != 0)
    {
      self->sampler.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
      self->sampler.sample_regs_user = registers;
      self->sampler.sample_stack_user = config->stack_size & ~7u;
    }
}

static void
set_clock_period (SpPerfSetup *self, const SpSamplerConfig *config, SpRecording *recording)
{
  guint max_rate = CLAMP (read_sysctl ("perf_event_max_sample_rate", 100000), 1, 100000);
  guint64 wanted = config->period != 0 ? 1000000000 / config->period : config->frequency;

  if (!self->is_clock)
    return;

  self->frequency = CLAMP (wanted, 1, max_rate);
  if (config->period == 0 || wanted > max_rate)
    self->sampler.sample_period = sp_perf_choose_clock_period (self->frequency);

  if (wanted > max_rate)
    sp_recording_add_notice (
        recording, "Sampling at %u Hz, the most that kernel.perf_event_max_sample_rate allows",
        max_rate);
}

struct perf_event_attr
sp_perf_setup_get_sampler (const SpPerfSetup *self, int cpu)
{
  struct perf_event_attr attr = self->sampler;

  for (guint i = 0; i < self->n_core_kinds; i++)
    if (CPU_ISSET (cpu, &self->core_kinds[i].cpus))
      {
        attr.type = self->core_kinds[i].type;
        attr.config = self->core_kinds[i].config;
      }

  return attr;
}

static int
probe_core_kind (SpPerfSetup *self, SpPerfCoreKind *kind)
{
  struct perf_event_attr attr = sp_perf_setup_get_sampler (self, kind->first_cpu);
  int code = probe_on (&attr, kind->first_cpu);

  /* Older kernels for Arm do not accept a PMU type in config. They choose the PMU by the CPU
   * instead.
   */
  if (code == ENOENT && probe_on (&self->sampler, kind->first_cpu) == 0)
    {
      kind->type = self->sampler.type;
      kind->config = self->sampler.config;
      return 0;
    }

  return code;
}

/* Returns 0 if any kind of core can count the event, or else an errno. Kinds that cannot count it
 * get a dummy event that never fires.
 */
static int
probe_core_kinds (SpPerfSetup *self, const char *event, SpRecording *recording)
{
  g_autoptr (GString) lacking = g_string_new (NULL);
  gboolean any = FALSE;
  int code = 0;

  for (guint i = 0; i < self->n_core_kinds; i++)
    {
      SpPerfCoreKind *kind = &self->core_kinds[i];

      if ((code = probe_core_kind (self, kind)) == 0)
        {
          any = TRUE;
          continue;
        }

      g_string_append_printf (lacking, "%s%s", lacking->len > 0 ? " and " : "", kind->name);
      kind->type = PERF_TYPE_SOFTWARE;
      kind->config = PERF_COUNT_SW_DUMMY;
    }

  if (any && lacking->len > 0)
    sp_recording_add_notice (recording,
                             "What runs on the %s cores is left out: they cannot count %s",
                             lacking->str, event);
  return any ? 0 : code;
}

/* Asks for the cgroup id in each sample, if the kernel has PERF_SAMPLE_CGROUP (Linux 5.7). */
static void
ask_for_cgroups (SpPerfSetup *self)
{
  struct perf_event_attr side_band = self->side_band;

  side_band.sample_type |= PERF_SAMPLE_CGROUP;
  if (probe (&side_band) != 0)
    return;

  self->side_band = side_band;
  self->sampler.sample_type |= PERF_SAMPLE_CGROUP;
  self->knows_cgroups = TRUE;
}

/* Switches happen in the kernel, so without privilege this event would give no samples. */
static void
init_switcher (SpPerfSetup *self)
{
  self->switcher = self->sampler;
  self->switcher.type = PERF_TYPE_SOFTWARE;
  self->switcher.config = PERF_COUNT_SW_CONTEXT_SWITCHES;
  self->switcher.sample_period = 1;
  self->switcher.exclude_user = self->switcher.exclude_kernel = 0;
  self->switcher.exclude_callchain_kernel = 0;
  self->has_switcher = probe (&self->switcher) == 0;
}

/* This event is not tried first, because closing the last event of a tracepoint takes the kernel
 * tens of milliseconds. Whoever may read its format and sample the kernel may open it.
 */
static void
init_waker (SpPerfSetup *self)
{
  self->has_waker = self->has_switcher && sp_waking_format_read (&self->waking);
  self->waker = self->switcher;
  self->waker.type = PERF_TYPE_TRACEPOINT;
  self->waker.config = self->waking.id;
  self->waker.sample_type |= PERF_SAMPLE_RAW;
  sp_perf_layout_init (&self->waker_layout, &self->waker, sp_machine_get_host ());
}

static void
init_faulter (SpPerfSetup *self)
{
  self->faulter = self->sampler;
  self->faulter.type = PERF_TYPE_SOFTWARE;
  self->faulter.config = PERF_COUNT_SW_PAGE_FAULTS;
  self->faulter.sample_period = FAULT_PERIOD;
  self->faulter.sample_type |= PERF_SAMPLE_ADDR;
  self->faulter.exclude_user = 0;
  self->faulter.exclude_callchain_kernel = 1;
  self->has_faulter = probe (&self->faulter) == 0;
  sp_perf_layout_init (&self->faulter_layout, &self->faulter, sp_machine_get_host ());
}

static int
probe_clock (gboolean in_kernel)
{
  return probe (&(struct perf_event_attr){ .type = PERF_TYPE_SOFTWARE,
                                           .config = PERF_COUNT_SW_CPU_CLOCK,
                                           .exclude_kernel = !in_kernel,
                                           .exclude_hv = 1 });
}

char *
sp_perf_explain_denial (void)
{
  gint64 paranoid = read_sysctl ("perf_event_paranoid", 2);
  int code = probe_clock (FALSE);

  if (code == EACCES && paranoid > 2)
    return g_strdup_printf ("kernel.perf_event_paranoid is %d", (int) paranoid);

  return code == EACCES || code == EPERM || code == ENOSYS || code == ENODEV || code == ENOENT
             ? g_strdup ("perf_event_open is denied here")
             : NULL;
}

gboolean
sp_perf_is_privileged (void)
{
  return probe_clock (TRUE) == 0;
}

gboolean
sp_perf_setup_init (SpPerfSetup *self,
                    const SpSamplerConfig *config,
                    SpRecording *recording,
                    GError **error)
{
  SpPerfEventKind kind;
  int code;

  if (!sp_perf_event_name_parse (config->event, &kind, error))
    return FALSE;

  *self = (SpPerfSetup){ .frequency = config->frequency,
                         .is_clock = kind.is_clock,
                         .scheduler = config->scheduler };
  init_attrs (self, config, &kind);
  set_clock_period (self, config, recording);

  /* Build IDs came with Linux 5.12, and the count of lost samples with 6.0. */
  if ((code = probe (&self->side_band)) == EINVAL)
    self->side_band.build_id = 0;
  else if (code != 0)
    return set_probe_error (code, config->event, error);

  if ((code = probe (&self->sampler)) == EINVAL)
    {
      self->sampler.read_format &= ~PERF_FORMAT_LOST;
      code = probe (&self->sampler);
    }

  if ((code == EACCES || code == EPERM) && kind.kernel_only)
    {
      g_set_error (
          error, G_IO_ERROR, G_IO_ERROR_PERMISSION_DENIED,
          "cannot sample %s: that happens in the kernel, which needs privilege. Run with sudo",
          config->event);
      return FALSE;
    }

  if (code == EACCES || code == EPERM)
    {
      self->sampler.exclude_kernel = self->sampler.exclude_hv =
          self->sampler.exclude_callchain_kernel = 1;
      self->misses_kernel = !kind.user_only;
      code = probe (&self->sampler);
    }

  if ((self->n_core_kinds = sp_perf_list_core_kinds (&self->sampler, self->core_kinds)) > 0)
    code = probe_core_kinds (self, config->event, recording);
  if (code != 0)
    return set_probe_error (code, config->event, error);

  /* Events for a cgroup need the same privilege as sampling the kernel. */
  if (sp_recording_get_targets (recording)->spawned != 0 && sp_perf_is_privileged ())
    ask_for_cgroups (self);

  if (config->off_cpu && !config->follows_only)
    {
      init_switcher (self);
      init_waker (self);
    }

  if (config->resident && !config->follows_only)
    init_faulter (self);

  self->counts_cpu_time =
      kind.is_clock && !kind.user_only && !kind.kernel_only && !config->follows_only;
  self->has_thread_clock = self->counts_cpu_time && !self->knows_cgroups;

  sp_perf_layout_init (&self->sampler_layout, &self->sampler, sp_machine_get_host ());
  sp_perf_layout_init (&self->side_band_layout, &self->side_band, sp_machine_get_host ());
  return TRUE;
}

void
sp_perf_setup_describe (const SpPerfSetup *self,
                        const SpSamplerConfig *config,
                        SpRecording *recording)
{
  g_autoptr (GString) text = g_string_new ("sampler=perf\n");

  g_string_append_printf (text, "event=%s\nfrequency=%u\n", config->event, self->frequency);
  g_string_append_printf (text, "%s=%" G_GUINT64_FORMAT "\n",
                          self->is_clock ? "period-ns" : "period",
                          (guint64) self->sampler.sample_period);
  g_string_append_printf (text, "unwind=%s\nstack-size=%u\n",
                          self->sampler.sample_stack_user > 0 ? "auto" : "fp",
                          self->sampler.sample_stack_user);
  g_string_append_printf (text, "kernel=%s\n", self->sampler.exclude_kernel ? "false" : "true");
  if (config->off_cpu)
    g_string_append (text, "waits=timed\n");
  sp_recording_describe (recording, text->str);
}
