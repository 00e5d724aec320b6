/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "sources/sp-record-options-private.h"

#include <errno.h>

#include "base/sp-broker-private.h"
#include "base/sp-limits.h"
#include "base/sp-regular-file-private.h"
#include "binary/sp-symbol-options.h"
#include "record/profiler/sp-local-profiler-private.h"
#include "record/sp-source-private.h"
#include "sources/helper/sp-helper-source-private.h"
#include "sources/instrument/sp-instrument-source.h"
#include "sources/instrument/sp-service-source.h"
#include "sources/instrument/sp-trace-fd-source.h"
#include "sources/perf/sp-perf-setup-private.h"
#include "sources/remote/sp-remote-options-private.h"
#include "sources/sp-proc-source.h"
#include "sources/sp-sampler-source-private.h"
#include "sources/system/sp-bus-source.h"
#include "sources/system/sp-counter-source-private.h"
#include "sources/system/sp-journal-source.h"

/**
 * SpRecordOptions:
 *
 * What to record and how, as a user chooses it. It builds the profiler and its sources, so that
 * each option means the same in every program that offers it.
 *
 * | Property | Meaning |
 * |---|---|
 * | `command` | A program and its arguments, to spawn and record with all its descendants |
 * | `environment` | `KEY=VALUE` strings to add to the command's environment |
 * | `directory` | Where the command runs |
 * | `host` | `[USER@]HOST`, to record on that machine through `ssh`. See [class@Host] |
 * | `whole-system` | Record every process. Off by default |
 * | `cgroup`, `delay`, `duration`, `keep-secrets`, `symbol-options` | As in [class@LocalProfiler] |
 * | `event`, `frequency`, `period`, `stack-size`, `ring-size` | As in [class@SamplerSource] |
 * | `unwind` | `auto`, or `fp` for frame pointers only |
 * | `sampler` | As in [class@SamplerSource] |
 * | `authorize` | Ask polkit, once for these options, if the targets need root. Off by default |
 * | `always-authorize` | Ask for the user's own too: it adds the kernel and short processes |
 * | `scheduler`, `off-cpu` | As in [class@SamplerSource] |
 * | `trace-functions`, `trace-depth`, `trace-min-duration` | As in [class@InstrumentSource] |
 * | `memprof` | As in [class@InstrumentSource], and with [property@SamplerSource:resident] |
 * | `use-trace-fd` | Add a [class@TraceFdSource] |
 * | `trace-fd-variables` | Add one more for each of these variables, such as `GJS_TRACE_FD` |
 * | `counters` | The kinds for [class@CounterSource], or `none` |
 * | `journal`, `session-bus`, `system-bus` | Record those too |
 * | `bus-addresses` | Further buses to record |
 * | `services` | Names on the session bus, each for a [class@ServiceSource] |
 */

enum
{
  PROP_COMMAND = 1,
  PROP_ENVIRONMENT,
  PROP_DIRECTORY,
  PROP_HOST,
  PROP_WHOLE_SYSTEM,
  PROP_CGROUP,
  PROP_DELAY,
  PROP_DURATION,
  PROP_KEEP_SECRETS,
  PROP_SYMBOL_OPTIONS,
  PROP_EVENT,
  PROP_FREQUENCY,
  PROP_PERIOD,
  PROP_STACK_SIZE,
  PROP_RING_SIZE,
  PROP_SCHEDULER,
  PROP_OFF_CPU,
  PROP_UNWIND,
  PROP_SAMPLER,
  PROP_AUTHORIZE,
  PROP_ALWAYS_AUTHORIZE,
  PROP_TRACE_FUNCTIONS,
  PROP_TRACE_DEPTH,
  PROP_TRACE_MIN_DURATION,
  PROP_MEMPROF,
  PROP_USE_TRACE_FD,
  PROP_COUNTERS,
  PROP_JOURNAL,
  PROP_SESSION_BUS,
  PROP_SYSTEM_BUS,
  PROP_SERVICES,
  PROP_TRACE_FD_VARIABLES,
  PROP_BUS_ADDRESSES,
  N_PROPS
};

struct _SpRecordOptions
{
  GObject parent_instance;

  GValue values[N_PROPS];
  GArray *pids;
  SpHelperLink *helper;
};

static GParamSpec *properties[N_PROPS];

G_DEFINE_FINAL_TYPE (SpRecordOptions, sp_record_options, G_TYPE_OBJECT)

static void
sp_record_options_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  g_value_copy (&SP_RECORD_OPTIONS (object)->values[id], value);
}

static void
sp_record_options_set_property (GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  g_value_copy (value, &SP_RECORD_OPTIONS (object)->values[id]);
}

static void
sp_record_options_finalize (GObject *object)
{
  SpRecordOptions *self = SP_RECORD_OPTIONS (object);

  for (guint id = 1; id < N_PROPS; id++)
    g_value_unset (&self->values[id]);
  g_array_unref (self->pids);
  sp_helper_link_unref (self->helper);

  G_OBJECT_CLASS (sp_record_options_parent_class)->finalize (object);
}

static void
sp_record_options_class_init (SpRecordOptionsClass *klass)
{
  const GParamFlags flags = G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS;
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  object_class->finalize = sp_record_options_finalize;
  object_class->get_property = sp_record_options_get_property;
  object_class->set_property = sp_record_options_set_property;

  properties[PROP_COMMAND] = g_param_spec_boxed ("command", NULL, NULL, G_TYPE_STRV, flags);
  properties[PROP_ENVIRONMENT] = g_param_spec_boxed ("environment", NULL, NULL, G_TYPE_STRV, flags);
  properties[PROP_DIRECTORY] = g_param_spec_string ("directory", NULL, NULL, NULL, flags);
  properties[PROP_HOST] = g_param_spec_string ("host", NULL, NULL, NULL, flags);
  properties[PROP_WHOLE_SYSTEM] = g_param_spec_boolean ("whole-system", NULL, NULL, FALSE, flags);
  properties[PROP_CGROUP] = g_param_spec_string ("cgroup", NULL, NULL, NULL, flags);
  properties[PROP_DELAY] = g_param_spec_double ("delay", NULL, NULL, 0, G_MAXDOUBLE, 0, flags);
  properties[PROP_DURATION] =
      g_param_spec_double ("duration", NULL, NULL, 0, G_MAXDOUBLE, 0, flags);
  properties[PROP_KEEP_SECRETS] = g_param_spec_boolean ("keep-secrets", NULL, NULL, FALSE, flags);
  properties[PROP_SYMBOL_OPTIONS] =
      g_param_spec_object ("symbol-options", NULL, NULL, SP_TYPE_SYMBOL_OPTIONS, flags);
  properties[PROP_EVENT] = g_param_spec_string ("event", NULL, NULL, "cpu-clock", flags);
  properties[PROP_FREQUENCY] = g_param_spec_uint (
      "frequency", NULL, NULL, 1, SP_SAMPLER_MAX_FREQUENCY, SP_SAMPLER_DEFAULT_FREQUENCY, flags);
  properties[PROP_PERIOD] = g_param_spec_uint64 ("period", NULL, NULL, 0, G_MAXINT64, 0, flags);
  properties[PROP_STACK_SIZE] =
      g_param_spec_uint ("stack-size", NULL, NULL, SP_SAMPLER_MIN_STACK_SIZE,
                         SP_SAMPLER_MAX_STACK_SIZE, SP_SAMPLER_DEFAULT_STACK_SIZE, flags);
  properties[PROP_RING_SIZE] =
      g_param_spec_uint ("ring-size", NULL, NULL, 0, SP_SAMPLER_MAX_RING_SIZE, 0, flags);
  properties[PROP_UNWIND] = g_param_spec_string ("unwind", NULL, NULL, "auto", flags);
  properties[PROP_SAMPLER] = g_param_spec_string ("sampler", NULL, NULL, "auto", flags);
  properties[PROP_SCHEDULER] = g_param_spec_boolean ("scheduler", NULL, NULL, FALSE, flags);
  properties[PROP_AUTHORIZE] = g_param_spec_boolean ("authorize", NULL, NULL, FALSE, flags);
  properties[PROP_ALWAYS_AUTHORIZE] =
      g_param_spec_boolean ("always-authorize", NULL, NULL, FALSE, flags);
  properties[PROP_OFF_CPU] = g_param_spec_boolean ("off-cpu", NULL, NULL, TRUE, flags);
  properties[PROP_TRACE_FUNCTIONS] =
      g_param_spec_boolean ("trace-functions", NULL, NULL, FALSE, flags);
  properties[PROP_MEMPROF] = g_param_spec_boolean ("memprof", NULL, NULL, FALSE, flags);
  properties[PROP_USE_TRACE_FD] = g_param_spec_boolean ("use-trace-fd", NULL, NULL, FALSE, flags);
  properties[PROP_JOURNAL] = g_param_spec_boolean ("journal", NULL, NULL, FALSE, flags);
  properties[PROP_SESSION_BUS] = g_param_spec_boolean ("session-bus", NULL, NULL, FALSE, flags);
  properties[PROP_SYSTEM_BUS] = g_param_spec_boolean ("system-bus", NULL, NULL, FALSE, flags);
  properties[PROP_TRACE_DEPTH] =
      g_param_spec_uint ("trace-depth", NULL, NULL, 0, SP_MAX_STACK_DEPTH, 0, flags);
  properties[PROP_TRACE_MIN_DURATION] =
      g_param_spec_double ("trace-min-duration", NULL, NULL, 0, G_MAXINT, 0, flags);
  properties[PROP_COUNTERS] =
      g_param_spec_string ("counters", NULL, NULL, SP_COUNTER_DEFAULT_KINDS, flags);
  properties[PROP_SERVICES] = g_param_spec_boxed ("services", NULL, NULL, G_TYPE_STRV, flags);
  properties[PROP_TRACE_FD_VARIABLES] =
      g_param_spec_boxed ("trace-fd-variables", NULL, NULL, G_TYPE_STRV, flags);
  properties[PROP_BUS_ADDRESSES] =
      g_param_spec_boxed ("bus-addresses", NULL, NULL, G_TYPE_STRV, flags);
  g_object_class_install_properties (object_class, N_PROPS, properties);
}

static void
sp_record_options_init (SpRecordOptions *self)
{
  for (guint id = 1; id < N_PROPS; id++)
    g_param_value_set_default (properties[id],
                               g_value_init (&self->values[id], properties[id]->value_type));
  self->pids = g_array_new (FALSE, FALSE, sizeof (GPid));
  self->helper = sp_helper_link_new ();
}

/**
 * sp_record_options_new:
 *
 * Returns: (transfer full): the default options, with no target
 */
SpRecordOptions *
sp_record_options_new (void)
{
  return g_object_new (SP_TYPE_RECORD_OPTIONS, NULL);
}

/**
 * sp_record_options_add_pid:
 * @self: the options
 * @pid: a running process
 *
 * Adds a target.
 */
void
sp_record_options_add_pid (SpRecordOptions *self, GPid pid)
{
  g_return_if_fail (SP_IS_RECORD_OPTIONS (self));
  g_return_if_fail (pid > 0);

  g_array_append_val (self->pids, pid);
}

static const char *
get_string (SpRecordOptions *self, guint id)
{
  const char *text = g_value_get_string (&self->values[id]);

  return text != NULL && text[0] != 0
             ? text
             : g_value_get_string (g_param_spec_get_default_value (properties[id]));
}

/* Never NULL. */
static const char *const *
get_list (SpRecordOptions *self, guint id)
{
  static const char *const empty[] = { NULL };
  const char *const *list = g_value_get_boxed (&self->values[id]);

  return list != NULL ? list : empty;
}

static gboolean
is_on (SpRecordOptions *self, guint id)
{
  return g_value_get_boolean (&self->values[id]);
}

/* Sets @source to NULL if no counters are wanted. */
static gboolean
create_counter_source (SpRecordOptions *self, SpSource **source, GError **error)
{
  const char *kinds = get_string (self, PROP_COUNTERS);

  *source = NULL;
  return g_str_equal (kinds, "none") || (*source = sp_counter_source_new (kinds, error)) != NULL;
}

static gboolean
has_command (SpRecordOptions *self)
{
  return get_list (self, PROP_COMMAND)[0] != NULL;
}

static gboolean
samples (SpRecordOptions *self)
{
  return !g_str_equal (get_string (self, PROP_SAMPLER), "none");
}

/* The helper has only perf_event, and no other sampler that was asked for by name. */
static gboolean
helper_has_sampler (SpRecordOptions *self)
{
  const char *name = get_string (self, PROP_SAMPLER);

  return g_str_equal (name, "auto") || g_str_equal (name, "perf");
}

/* Calls and allocations are named by the process that reads them, from its own mappings. */
static gboolean
needs_own_mappings (SpRecordOptions *self)
{
  return is_on (self, PROP_TRACE_FUNCTIONS) || is_on (self, PROP_MEMPROF);
}

/* The options that each object takes as properties of the same name. A list ends with 0. */
static const guint profiler_options[] = {
  PROP_DELAY, PROP_DURATION, PROP_KEEP_SECRETS, PROP_SYMBOL_OPTIONS, 0,
};
static const guint sampler_options[] = {
  PROP_FREQUENCY, PROP_PERIOD, PROP_STACK_SIZE, PROP_RING_SIZE, PROP_SCHEDULER, PROP_OFF_CPU, 0,
};
static const guint instrument_options[] = {
  PROP_TRACE_FUNCTIONS, PROP_TRACE_DEPTH, PROP_TRACE_MIN_DURATION, PROP_MEMPROF, 0,
};

static void
copy_properties (SpRecordOptions *self, const guint *ids, gpointer object)
{
  for (const guint *id = ids; *id != 0; id++)
    g_object_set_property (object, properties[*id]->name, &self->values[*id]);
}

static SpSamplerSource *
create_sampler (SpRecordOptions *self)
{
  SpSamplerSource *source =
      g_object_new (SP_TYPE_SAMPLER_SOURCE, "sampler", get_string (self, PROP_SAMPLER), "event",
                    get_string (self, PROP_EVENT), "frame-pointers",
                    g_str_equal (get_string (self, PROP_UNWIND), "fp"), "resident",
                    is_on (self, PROP_MEMPROF), NULL);

  copy_properties (self, sampler_options, source);
  return source;
}

#define INVALID(...) \
  (g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT, __VA_ARGS__), FALSE)

/**
 * sp_record_options_validate:
 * @self: the options
 * @error: %G_IO_ERROR_INVALID_ARGUMENT, naming what is wrong
 *
 * Checks the options among themselves. Whether the targets exist is found out at the start.
 *
 * Returns: whether a profiler can be made of them
 */
gboolean
sp_record_options_validate (SpRecordOptions *self, GError **error)
{
  g_autoptr (SpSource) counters = NULL;
  g_autoptr (SpSamplerSource) sampler = NULL;
  const char *unwind;
  guint n_kinds;

  g_return_val_if_fail (SP_IS_RECORD_OPTIONS (self), FALSE);

  n_kinds = is_on (self, PROP_WHOLE_SYSTEM) + (get_string (self, PROP_CGROUP) != NULL) +
            (self->pids->len > 0);
  if (n_kinds == 0 && !has_command (self))
    return INVALID (
        "there is nothing to record. Give a command, processes, a cgroup or the whole system");
  if (n_kinds > 1)
    return INVALID ("record only one of: processes, a cgroup, the whole system");

  for (const char *const *item = get_list (self, PROP_ENVIRONMENT); *item != NULL; item++)
    if (**item == '=' || strchr (*item, '=') == NULL)
      return INVALID ("the environment variable “%s” is not of the form KEY=VALUE", *item);

  if (get_string (self, PROP_HOST) != NULL && is_on (self, PROP_ALWAYS_AUTHORIZE))
    return INVALID ("authorization cannot be asked for on another machine. Log in there as root");

  unwind = get_string (self, PROP_UNWIND);
  if (!g_str_equal (unwind, "auto") && !g_str_equal (unwind, "fp"))
    return INVALID ("there is no way to unwind named “%s”. Use auto or fp", unwind);

  sampler = create_sampler (self);
  if (!sp_sampler_check (get_string (self, PROP_SAMPLER), sp_sampler_source_get_config (sampler),
                         error))
    return FALSE;

  if ((is_on (self, PROP_TRACE_FUNCTIONS) || is_on (self, PROP_USE_TRACE_FD) ||
       get_list (self, PROP_TRACE_FD_VARIABLES)[0] != NULL) &&
      !has_command (self))
    return INVALID (
        "traced calls and trace files need a command to run; they cannot attach to a process");
  if (is_on (self, PROP_MEMPROF) && !has_command (self) && self->pids->len == 0)
    return INVALID ("allocations are recorded in a command or in given processes, and not in a "
                    "cgroup or the whole system");

  if (is_on (self, PROP_ALWAYS_AUTHORIZE) && !helper_has_sampler (self))
    return INVALID ("authorization is for the sampler perf, and not for “%s”",
                    get_string (self, PROP_SAMPLER));
  if (is_on (self, PROP_ALWAYS_AUTHORIZE) && needs_own_mappings (self))
    return INVALID ("tracing and allocations cannot be recorded with authorization");

  for (const char *const *item = get_list (self, PROP_SERVICES); *item != NULL; item++)
    if (!g_dbus_is_name (*item))
      return INVALID ("“%s” is not a name on a bus, such as org.gnome.Shell", *item);
  for (const char *const *item = get_list (self, PROP_BUS_ADDRESSES); *item != NULL; item++)
    if (!g_dbus_is_address (*item))
      return INVALID ("“%s” is not the address of a bus, such as unix:path=/run/bus", *item);
  for (const char *const *item = get_list (self, PROP_TRACE_FD_VARIABLES); *item != NULL; item++)
    if (**item == 0 || strchr (*item, '=') != NULL)
      return INVALID ("“%s” is not the name of an environment variable", *item);

  return create_counter_source (self, &counters, error);
}

static void
take_source (SpProfiler *profiler, SpSource *source)
{
  sp_profiler_add_source (profiler, source);
  g_object_unref (source);
}

const char *
sp_record_options_choose_sampler (SpRecordOptions *self)
{
  g_autoptr (SpSamplerSource) source = create_sampler (self);
  const char *name = get_string (self, PROP_SAMPLER);

  return samples (self)
             ? sp_sampler_choose (name, sp_sampler_source_get_config (source), NULL)->name
             : "none";
}

const GArray *
sp_record_options_get_pids (SpRecordOptions *self)
{
  return self->pids;
}

static gboolean
helper_adds_privilege (SpRecordOptions *self)
{
  return helper_has_sampler (self) && !needs_own_mappings (self) && geteuid () != 0 &&
         !sp_perf_is_privileged ();
}

/**
 * sp_record_options_can_authorize:
 * @self: the options
 *
 * Tells whether to offer `always-authorize`. It is of no use to root, without polkit, or with
 * options that rule it out.
 *
 * Returns: whether a recording with authorization could hold more than one without
 */
gboolean
sp_record_options_can_authorize (SpRecordOptions *self)
{
  g_return_val_if_fail (SP_IS_RECORD_OPTIONS (self), FALSE);

  return get_string (self, PROP_HOST) == NULL && helper_adds_privilege (self) &&
         sp_helper_is_installed ();
}

/* Whether the file @name of any of the processes is closed to us. */
static gboolean
any_pid_denies (SpRecordOptions *self, const char *name)
{
  for (guint i = 0; i < self->pids->len; i++)
    {
      sp_autofd int fd = sp_open_proc (g_array_index (self->pids, GPid, i), 0, name);

      if (fd < 0 && (errno == EACCES || errno == EPERM))
        return TRUE;
    }

  return FALSE;
}

/* Opening `mem` takes the same right as ptrace does. From level 2 on, Yama denies that for a
 * command too.
 */
static gboolean
may_trace (SpRecordOptions *self)
{
  g_autofree char *scope = NULL;

  return !any_pid_denies (self, "mem") &&
         !(g_file_get_contents ("/proc/sys/kernel/yama/ptrace_scope", &scope, NULL, NULL) &&
           scope[0] >= '2');
}

/* What to ask for authorization for, or NULL to record without. */
static const char *
find_purpose_of_helper (SpRecordOptions *self)
{
  gboolean always = is_on (self, PROP_ALWAYS_AUTHORIZE);
  g_autofree char *denial = NULL;

  if (!(always || is_on (self, PROP_AUTHORIZE)) || !helper_adds_privilege (self))
    return NULL;

  if (is_on (self, PROP_WHOLE_SYSTEM) || get_string (self, PROP_CGROUP) != NULL ||
      any_pid_denies (self, "maps"))
    return "record other users' processes";

  if (always || (!may_trace (self) && (denial = sp_perf_explain_denial ()) != NULL))
    return "sample the kernel and short processes";

  return NULL;
}

static void
add_sampler (SpRecordOptions *self, SpProfiler *profiler)
{
  g_autoptr (SpSamplerSource) sampler = create_sampler (self);
  const char *purpose = find_purpose_of_helper (self);

  if (purpose != NULL)
    {
      take_source (profiler, sp_helper_source_new (self->helper, sampler, purpose));
      return;
    }

  take_source (profiler, sp_proc_source_new ());
  sp_profiler_add_source (profiler, SP_SOURCE (sampler));
}

static void
add_sources (SpRecordOptions *self, SpProfiler *profiler)
{
  SpSource *source;

  add_sampler (self, profiler);

  source = sp_instrument_source_new ();
  copy_properties (self, instrument_options, source);
  take_source (profiler, source);

  if (create_counter_source (self, &source, NULL) && source != NULL)
    take_source (profiler, source);
  if (is_on (self, PROP_USE_TRACE_FD))
    take_source (profiler, sp_trace_fd_source_new (NULL));
  if (is_on (self, PROP_JOURNAL))
    take_source (profiler, sp_journal_source_new ());
  if (is_on (self, PROP_SESSION_BUS))
    take_source (profiler, sp_bus_source_new (G_BUS_TYPE_SESSION));
  if (is_on (self, PROP_SYSTEM_BUS))
    take_source (profiler, sp_bus_source_new (G_BUS_TYPE_SYSTEM));
  for (const char *const *item = get_list (self, PROP_SERVICES); *item != NULL; item++)
    take_source (profiler, sp_service_source_new (G_BUS_TYPE_SESSION, *item));
  for (const char *const *item = get_list (self, PROP_BUS_ADDRESSES); *item != NULL; item++)
    take_source (profiler, sp_bus_source_new_for_address (*item));
  for (const char *const *item = get_list (self, PROP_TRACE_FD_VARIABLES); *item != NULL; item++)
    take_source (profiler, sp_trace_fd_source_new (*item));
}

/**
 * sp_record_options_create_profiler:
 * @self: the options
 * @error: as for [method@RecordOptions.validate]
 *
 * Returns: (transfer full) (nullable): a [class@LocalProfiler] with its sources, ready to start
 */
SpProfiler *
sp_record_options_create_profiler (SpRecordOptions *self, GError **error)
{
  SpProfiler *profiler;

  g_return_val_if_fail (SP_IS_RECORD_OPTIONS (self), NULL);

  if (!sp_record_options_validate (self, error))
    return NULL;

  profiler = sp_local_profiler_new ();
  copy_properties (self, profiler_options, profiler);
  g_object_set (profiler, "cgroup", get_string (self, PROP_CGROUP), NULL);
  sp_profiler_set_whole_system (profiler, is_on (self, PROP_WHOLE_SYSTEM));
  sp_profiler_set_spawn (profiler, has_command (self));
  sp_profiler_set_spawn_argv (profiler, g_value_get_boxed (&self->values[PROP_COMMAND]));
  sp_profiler_set_spawn_env (profiler, g_value_get_boxed (&self->values[PROP_ENVIRONMENT]));
  sp_profiler_set_spawn_cwd (profiler, get_string (self, PROP_DIRECTORY));
  for (guint i = 0; i < self->pids->len; i++)
    sp_profiler_add_pid (profiler, g_array_index (self->pids, GPid, i));

  if (get_string (self, PROP_HOST) != NULL)
    sp_local_profiler_set_host (SP_LOCAL_PROFILER (profiler), get_string (self, PROP_HOST),
                                sp_remote_options_encode (self));
  else
    add_sources (self, profiler);
  return profiler;
}
