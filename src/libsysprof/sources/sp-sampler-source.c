/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "record/sp-source-private.h"
#include "record/sp-timer-private.h"
#include "sources/resident/sp-resident-private.h"
#include "sources/sp-sampler-source-private.h"

/**
 * SpSamplerSource:
 *
 * Samples stacks, unwinds them as they come, and records the forks, exits, names and mappings that
 * give their addresses a meaning. It needs no privilege for the user's own processes.
 *
 * The sampler `suspend` has its stops reported to this process as those of its children are. So
 * while that one records, no thread may wait for just any child, or for a target.
 */
typedef struct
{
  char *name;
  SpSamplerConfig config;
  GArray *pids;

  const SpSampler *sampler;
  gpointer state;       /* the sampler's, during a recording */
  SpResident *resident; /* nullable */
} SpSamplerSourcePrivate;

enum
{
  PROP_SAMPLER = 1,
  PROP_EVENT,
  PROP_FREQUENCY,
  PROP_PERIOD,
  PROP_FRAME_POINTERS,
  PROP_STACK_SIZE,
  PROP_RING_SIZE,
  PROP_SCHEDULER,
  PROP_OFF_CPU,
  PROP_RESIDENT,
};

static void source_iface_init (SpSourceInterface *iface);

G_DEFINE_TYPE_WITH_CODE (SpSamplerSource,
                         sp_sampler_source,
                         G_TYPE_OBJECT,
                         G_ADD_PRIVATE (SpSamplerSource)
                             G_IMPLEMENT_INTERFACE (SP_TYPE_SOURCE, source_iface_init))

static SpSamplerSourcePrivate *
get_private (gpointer source)
{
  return sp_sampler_source_get_instance_private (SP_SAMPLER_SOURCE (source));
}

static void
clear_state (SpSamplerSourcePrivate *self)
{
  if (self->state != NULL)
    self->sampler->free (g_steal_pointer (&self->state));
  g_clear_pointer (&self->resident, sp_resident_free);
}

static void
sp_sampler_source_set_writer (SpSource *source, SpCaptureWriter *writer)
{
  g_array_set_size (get_private (source)->pids, 0);
  clear_state (get_private (source));
}

static void
sp_sampler_source_add_pid (SpSource *source, GPid pid)
{
  SpSamplerSourcePrivate *self = get_private (source);

  if (self->resident != NULL)
    sp_resident_add_target (self->resident, pid);

  if (self->state != NULL)
    self->sampler->add_pid (self->state, pid);
  else
    g_array_append_val (self->pids, pid);
}

static void
sp_sampler_source_prepare (SpSource *source)
{
  SpSamplerSourcePrivate *self = get_private (source);
  SpRecording *recording = sp_source_require_recording (source);
  g_autoptr (GError) error = NULL;
  g_autofree char *reason = NULL;

  if (recording == NULL)
    return;

  if (self->config.resident)
    self->resident = sp_resident_new (recording);
  for (guint i = 0; self->resident != NULL && i < self->pids->len; i++)
    sp_resident_add_target (self->resident, g_array_index (self->pids, GPid, i));

  if (sp_sampler_check (self->name, &self->config, &error))
    {
      self->sampler = sp_sampler_choose (self->name, &self->config, &reason);
      self->state = self->sampler->create (&self->config, recording, self->pids, &error);
    }

  if (error != NULL && reason != NULL)
    g_prefix_error (&error, "%s, and the %s sampler ", reason, self->sampler->name);
  if (error != NULL)
    sp_source_emit_failed (source, error);
}

static void
sp_sampler_source_start (SpSource *source)
{
  SpSamplerSourcePrivate *self = get_private (source);
  SpRecording *recording = sp_source_get_recording (source);

  if (self->state != NULL && self->resident != NULL)
    sp_resident_start (self->resident);
  if (self->state == NULL || self->config.follows_only)
    return;

  sp_cpu_account_start (sp_recording_lock_account (recording));
  sp_recording_unlock_tracker (recording);
  self->sampler->start (self->state);
}

static gboolean
on_sampler_done (gpointer user_data)
{
  clear_state (get_private (user_data));
  sp_source_emit_finished (user_data);
  return G_SOURCE_REMOVE;
}

static void
sp_sampler_source_stop (SpSource *source)
{
  SpSamplerSourcePrivate *self = get_private (source);
  SpRecording *recording = sp_source_get_recording (source);

  if (self->state == NULL)
    {
      clear_state (self);
      sp_source_emit_finished (source);
      return;
    }

  if (self->resident != NULL)
    sp_resident_stop (self->resident);
  self->sampler->stop (self->state, sp_wakeup_add (on_sampler_done, source));
  sp_cpu_account_stop (sp_recording_lock_account (recording));
  sp_recording_unlock_tracker (recording);
}

static void
source_iface_init (SpSourceInterface *iface)
{
  iface->set_writer = sp_sampler_source_set_writer;
  iface->add_pid = sp_sampler_source_add_pid;
  iface->prepare = sp_sampler_source_prepare;
  iface->start = sp_sampler_source_start;
  iface->stop = sp_sampler_source_stop;
}

static void
sp_sampler_source_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  const SpSamplerConfig *config = &get_private (object)->config;

  switch (id)
    {
    case PROP_SAMPLER:
      g_value_set_string (value, get_private (object)->name);
      break;
    case PROP_EVENT:
      g_value_set_string (value, config->event);
      break;
    case PROP_FREQUENCY:
      g_value_set_uint (value, config->frequency);
      break;
    case PROP_PERIOD:
      g_value_set_uint64 (value, config->period);
      break;
    case PROP_FRAME_POINTERS:
      g_value_set_boolean (value, config->frame_pointers);
      break;
    case PROP_STACK_SIZE:
      g_value_set_uint (value, config->stack_size);
      break;
    case PROP_SCHEDULER:
      g_value_set_boolean (value, config->scheduler);
      break;
    case PROP_OFF_CPU:
      g_value_set_boolean (value, config->off_cpu);
      break;
    case PROP_RESIDENT:
      g_value_set_boolean (value, config->resident);
      break;
    case PROP_RING_SIZE:
      g_value_set_uint (value, config->ring_size);
      break;
    default:
      G_OBJECT_WARN_INVALID_PROPERTY_ID (object, id, pspec);
    }
}

static void
sp_sampler_source_set_property (GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  SpSamplerSourcePrivate *self = get_private (object);
  SpSamplerConfig *config = &self->config;

  switch (id)
    {
    case PROP_SAMPLER:
      self->name = g_strdup (SP_SAMPLER_SOURCE_GET_CLASS (object)->sampler
                                 ?: g_value_get_string (value) ?: "auto");
      config->follows_only = g_str_equal (self->name, "none");
      config->is_automatic = g_str_equal (self->name, "auto");
      break;
    case PROP_EVENT:
      g_free (config->event);
      config->event =
          g_strdup (g_value_get_string (value) != NULL ? g_value_get_string (value) : "cpu-clock");
      break;
    case PROP_FREQUENCY:
      config->frequency = g_value_get_uint (value);
      break;
    case PROP_PERIOD:
      config->period = g_value_get_uint64 (value);
      break;
    case PROP_FRAME_POINTERS:
      config->frame_pointers = g_value_get_boolean (value);
      break;
    case PROP_STACK_SIZE:
      config->stack_size = g_value_get_uint (value);
      break;
    case PROP_SCHEDULER:
      config->scheduler = g_value_get_boolean (value);
      break;
    case PROP_OFF_CPU:
      config->off_cpu = g_value_get_boolean (value);
      break;
    case PROP_RESIDENT:
      config->resident = g_value_get_boolean (value);
      break;
    case PROP_RING_SIZE:
      config->ring_size = g_value_get_uint (value);
      break;
    default:
      G_OBJECT_WARN_INVALID_PROPERTY_ID (object, id, pspec);
    }
}

static void
sp_sampler_source_finalize (GObject *object)
{
  SpSamplerSourcePrivate *self = get_private (object);

  clear_state (self);
  g_free (self->name);
  g_array_unref (self->pids);
  g_free (self->config.event);

  G_OBJECT_CLASS (sp_sampler_source_parent_class)->finalize (object);
}

static void
sp_sampler_source_class_init (SpSamplerSourceClass *klass)
{
  const GParamFlags flags = G_PARAM_READWRITE | G_PARAM_CONSTRUCT | G_PARAM_STATIC_STRINGS;
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  object_class->finalize = sp_sampler_source_finalize;
  object_class->get_property = sp_sampler_source_get_property;
  object_class->set_property = sp_sampler_source_set_property;

  /**
   * SpSamplerSource:sampler:
   *
   * How samples are taken: `perf`, `timer`, `suspend`, or `auto` for the best that is allowed and
   * harmless. `none` records only the processes and their mappings.
   */
  g_object_class_install_property (
      object_class, PROP_SAMPLER,
      g_param_spec_string ("sampler", NULL, NULL, "auto",
                           G_PARAM_READWRITE | G_PARAM_CONSTRUCT_ONLY | G_PARAM_STATIC_STRINGS));

  /**
   * SpSamplerSource:event:
   *
   * What to sample, by the name that perf has for it: `cpu-clock`, `page-faults`, `cycles:u`.
   */
  g_object_class_install_property (object_class, PROP_EVENT,
                                   g_param_spec_string ("event", NULL, NULL, "cpu-clock", flags));

  /**
   * SpSamplerSource:frequency:
   *
   * Samples per second of CPU time. For an event that is not a clock, it picks the period that
   * gives about this rate in a typical program.
   */
  g_object_class_install_property (object_class, PROP_FREQUENCY,
                                   g_param_spec_uint ("frequency", NULL, NULL, 1,
                                                      SP_SAMPLER_MAX_FREQUENCY,
                                                      SP_SAMPLER_DEFAULT_FREQUENCY, flags));

  /**
   * SpSamplerSource:period:
   *
   * How many events one sample stands for, or 0 to go by [property@SamplerSource:frequency].
   */
  g_object_class_install_property (
      object_class, PROP_PERIOD,
      g_param_spec_uint64 ("period", NULL, NULL, 0, G_MAXINT64, 0, flags));

  /**
   * SpSamplerSource:frame-pointers:
   *
   * Whether to follow only frame pointers, instead of unwinding a copy of the stack.
   */
  g_object_class_install_property (
      object_class, PROP_FRAME_POINTERS,
      g_param_spec_boolean ("frame-pointers", NULL, NULL, FALSE, flags));

  /**
   * SpSamplerSource:stack-size:
   *
   * Bytes of stack to copy for each sample. They are unwound at once and never stored.
   */
  g_object_class_install_property (
      object_class, PROP_STACK_SIZE,
      g_param_spec_uint ("stack-size", NULL, NULL, SP_SAMPLER_MIN_STACK_SIZE,
                         SP_SAMPLER_MAX_STACK_SIZE, SP_SAMPLER_DEFAULT_STACK_SIZE, flags));

  /**
   * SpSamplerSource:ring-size:
   *
   * Bytes per CPU in which samples wait to be read, or 0 to go by the rate. It is rounded up to a
   * power of two, and halved until the kernel grants it.
   */
  g_object_class_install_property (
      object_class, PROP_RING_SIZE,
      g_param_spec_uint ("ring-size", NULL, NULL, 0, SP_SAMPLER_MAX_RING_SIZE, 0, flags));

  /**
   * SpSamplerSource:scheduler:
   *
   * Whether to record each time slice of the targets, as a mark in the group `Scheduler`.
   */
  g_object_class_install_property (object_class, PROP_SCHEDULER,
                                   g_param_spec_boolean ("scheduler", NULL, NULL, FALSE, flags));

  /**
   * SpSamplerSource:off-cpu:
   *
   * Whether to record where threads wait, for the metrics `off-cpu`, `wall`, `blocking` and
   * `critical-path`.
   */
  g_object_class_install_property (object_class, PROP_OFF_CPU,
                                   g_param_spec_boolean ("off-cpu", NULL, NULL, TRUE, flags));

  /**
   * SpSamplerSource:resident:
   *
   * Whether to record the metric `resident`: the memory of the command or the added processes at
   * its largest, by the stack that first touched it.
   */
  g_object_class_install_property (object_class, PROP_RESIDENT,
                                   g_param_spec_boolean ("resident", NULL, NULL, FALSE, flags));
}

static void
sp_sampler_source_init (SpSamplerSource *self)
{
  get_private (self)->pids = g_array_new (FALSE, FALSE, sizeof (GPid));
}

/**
 * sp_sampler_source_new:
 *
 * Returns: (transfer full): a source that samples CPU time, in the best way that is allowed
 */
SpSource *
sp_sampler_source_new (void)
{
  return g_object_new (SP_TYPE_SAMPLER_SOURCE, NULL);
}

const SpSamplerConfig *
sp_sampler_source_get_config (SpSamplerSource *self)
{
  return &get_private (self)->config;
}
