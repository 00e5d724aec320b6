/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "sources/instrument/sp-instrument-source.h"
#include "base/sp-limits.h"
#include "record/sp-source-private.h"
#include "record/sp-timer-private.h"
#include "sources/instrument/sp-attacher-private.h"
#include "sources/instrument/sp-preloading-private.h"
#include "sources/instrument/sp-ring-server-private.h"

/**
 * SpInstrumentSource:
 *
 * Records what a spawned command and its descendants report from inside: marks, counters, logs
 * and samples from `sp_collector_*()` or over GNOME Sysprof's `SYSPROF_CONTROL_FD`, and on request
 * every traced call and every allocation. Allocations are recorded in attached processes too, and
 * each process is searched for blocks that it has lost.
 *
 * It records from the command's first instruction, whatever [property@LocalProfiler:delay] is. The
 * stacks get their names only beside a [class@SamplerSource], which follows the mappings.
 */
struct _SpInstrumentSource
{
  GObject parent_instance;

  gboolean trace_functions;
  guint trace_depth;
  double trace_min_duration;
  gboolean memprof;

  GArray *pids; /* that wait for the attacher */
  SpAttacher *attacher;
  SpRingServer *server;
  GError *error;
  /* Whether our preloaded modules should have loaded, so that the user is told if they report
   * nothing.
   */
  gboolean expects_modules;
  gboolean started;
  gboolean is_searching;
  gboolean has_searched;
};

enum
{
  PROP_TRACE_FUNCTIONS = 1,
  PROP_TRACE_DEPTH,
  PROP_TRACE_MIN_DURATION,
  PROP_MEMPROF,
};

static void source_iface_init (SpSourceInterface *iface);

G_DEFINE_FINAL_TYPE_WITH_CODE (SpInstrumentSource,
                               sp_instrument_source,
                               G_TYPE_OBJECT,
                               G_IMPLEMENT_INTERFACE (SP_TYPE_SOURCE, source_iface_init))

static void
reset (SpInstrumentSource *self)
{
  sp_source_set_last_look (SP_SOURCE (self), NULL);
  g_clear_pointer (&self->attacher, sp_attacher_free);
  g_clear_pointer (&self->server, sp_ring_server_free);
  g_clear_error (&self->error);
  g_array_set_size (self->pids, 0);
  self->expects_modules = self->started = self->is_searching = self->has_searched = FALSE;
}

static void
sp_instrument_source_set_writer (SpSource *source, SpCaptureWriter *writer)
{
  reset (SP_INSTRUMENT_SOURCE (source));
}

static void
sp_instrument_source_modify_spawn (SpSource *source, SpSpawnable *spawnable)
{
  SpInstrumentSource *self = SP_INSTRUMENT_SOURCE (source);
  SpRecording *recording = sp_source_require_recording (source);
  gboolean is_foreign = FALSE;
  const char *obstacle;

  if (recording == NULL)
    return;

  if (self->trace_functions || self->memprof)
    {
      obstacle = sp_preloading_find_obstacle (spawnable, &is_foreign);
      self->expects_modules = obstacle == NULL;
      sp_recording_get_targets (recording)->is_instrumented = TRUE;
      if (obstacle != NULL)
        sp_recording_add_notice (recording,
                                 "%s %s, so its own calls and allocations cannot be recorded",
                                 sp_spawnable_get_argv (spawnable)[0], obstacle);
    }

  if (!is_foreign &&
      ((self->trace_functions && !sp_preloading_add (spawnable, "trace", &self->error)) ||
       (self->memprof && !sp_preloading_add (spawnable, "memprof", &self->error))))
    return;

  self->server = sp_ring_server_new (recording, spawnable, self->trace_depth,
                                     self->trace_min_duration * 1e9, &self->error);
}

static gboolean
on_attacher_idle (gpointer user_data)
{
  sp_source_emit_ready (user_data);
  return G_SOURCE_CONTINUE;
}

static void
sp_instrument_source_add_pid (SpSource *source, GPid pid)
{
  SpInstrumentSource *self = SP_INSTRUMENT_SOURCE (source);
  SpRecording *recording = sp_source_get_recording (source);

  if (!self->memprof || recording == NULL || pid == sp_recording_get_targets (recording)->spawned)
    return;

  if (self->attacher != NULL)
    sp_attacher_add (self->attacher, pid);
  else
    g_array_append_val (self->pids, pid);
}

static gboolean
on_searched (gpointer user_data)
{
  SP_INSTRUMENT_SOURCE (user_data)->has_searched = TRUE;
  sp_source_emit_ready (user_data);
  return G_SOURCE_REMOVE;
}

static gboolean
search_for_leaks (SpSource *source)
{
  SpInstrumentSource *self = SP_INSTRUMENT_SOURCE (source);

  if (!self->is_searching)
    sp_ring_server_search (self->server, sp_wakeup_add (on_searched, self));
  self->is_searching = TRUE;
  return self->has_searched;
}

static void
prepare_allocations (SpInstrumentSource *self, SpRecording *recording)
{
  if (self->server == NULL &&
      (self->server = sp_ring_server_new (recording, NULL, 0, 0, &self->error)) == NULL)
    return;

  sp_source_set_last_look (SP_SOURCE (self), search_for_leaks);
  self->attacher = sp_attacher_new (recording, sp_ring_server_get_address (self->server),
                                    sp_wakeup_add (on_attacher_idle, self), &self->error);
  for (guint i = 0; self->attacher != NULL && i < self->pids->len; i++)
    sp_attacher_add (self->attacher, g_array_index (self->pids, GPid, i));
}

static void
sp_instrument_source_prepare (SpSource *source)
{
  SpInstrumentSource *self = SP_INSTRUMENT_SOURCE (source);

  if (self->error == NULL && self->server == NULL &&
      (self->trace_functions || (self->memprof && self->pids->len == 0)))
    self->error = g_error_new_literal (
        G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
        self->trace_functions
            ? "calls can only be recorded in a command that is spawned"
            : "allocations can only be recorded in a command or in given processes");

  if (self->error == NULL && self->memprof)
    prepare_allocations (self, sp_source_get_recording (source));

  if (self->error != NULL)
    sp_source_emit_failed (source, self->error);
  else if (self->server == NULL)
    sp_source_emit_finished (source);
}

static gboolean
sp_instrument_source_get_is_ready (SpSource *source)
{
  SpInstrumentSource *self = SP_INSTRUMENT_SOURCE (source);

  return self->attacher == NULL || sp_attacher_is_idle (self->attacher);
}

static void
sp_instrument_source_start (SpSource *source)
{
  SP_INSTRUMENT_SOURCE (source)->started = TRUE;
}

static void
explain_silence (SpInstrumentSource *self, SpRecording *recording)
{
  if (self->trace_functions && !sp_ring_server_has_seen (self->server, SP_RING_CALLS))
    sp_recording_add_notice (
        recording, "No function was traced. Build the program with -finstrument-functions");

  if (self->memprof && !sp_ring_server_has_seen (self->server, SP_RING_HEAP))
    sp_recording_add_notice (
        recording, "No allocation was seen. The program made none, or has an allocator of its own");
}

static gboolean
on_server_done (gpointer user_data)
{
  SpInstrumentSource *self = user_data;
  SpRecording *recording = sp_source_get_recording (user_data);

  self->expects_modules |= self->attacher != NULL && sp_attacher_has_attached (self->attacher);
  if (self->expects_modules && self->started && recording != NULL)
    explain_silence (self, recording);

  reset (self);
  sp_source_emit_finished (user_data);
  return G_SOURCE_REMOVE;
}

static void
sp_instrument_source_stop (SpSource *source)
{
  SpInstrumentSource *self = SP_INSTRUMENT_SOURCE (source);

  if (self->server != NULL)
    sp_ring_server_stop (self->server, sp_wakeup_add (on_server_done, self));
  else
    sp_source_emit_finished (source);
}

static void
source_iface_init (SpSourceInterface *iface)
{
  iface->set_writer = sp_instrument_source_set_writer;
  iface->add_pid = sp_instrument_source_add_pid;
  iface->modify_spawn = sp_instrument_source_modify_spawn;
  iface->prepare = sp_instrument_source_prepare;
  iface->get_is_ready = sp_instrument_source_get_is_ready;
  iface->start = sp_instrument_source_start;
  iface->stop = sp_instrument_source_stop;
}

static void
sp_instrument_source_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  SpInstrumentSource *self = SP_INSTRUMENT_SOURCE (object);

  switch (id)
    {
    case PROP_TRACE_FUNCTIONS:
      g_value_set_boolean (value, self->trace_functions);
      break;
    case PROP_TRACE_DEPTH:
      g_value_set_uint (value, self->trace_depth);
      break;
    case PROP_TRACE_MIN_DURATION:
      g_value_set_double (value, self->trace_min_duration);
      break;
    case PROP_MEMPROF:
      g_value_set_boolean (value, self->memprof);
      break;
    default:
      G_OBJECT_WARN_INVALID_PROPERTY_ID (object, id, pspec);
    }
}

static void
sp_instrument_source_set_property (GObject *object,
                                   guint id,
                                   const GValue *value,
                                   GParamSpec *pspec)
{
  SpInstrumentSource *self = SP_INSTRUMENT_SOURCE (object);

  switch (id)
    {
    case PROP_TRACE_FUNCTIONS:
      self->trace_functions = g_value_get_boolean (value);
      break;
    case PROP_TRACE_DEPTH:
      self->trace_depth = g_value_get_uint (value);
      break;
    case PROP_TRACE_MIN_DURATION:
      self->trace_min_duration = g_value_get_double (value);
      break;
    case PROP_MEMPROF:
      self->memprof = g_value_get_boolean (value);
      break;
    default:
      G_OBJECT_WARN_INVALID_PROPERTY_ID (object, id, pspec);
    }
}

static void
sp_instrument_source_finalize (GObject *object)
{
  reset (SP_INSTRUMENT_SOURCE (object));
  g_array_unref (SP_INSTRUMENT_SOURCE (object)->pids);

  G_OBJECT_CLASS (sp_instrument_source_parent_class)->finalize (object);
}

static void
sp_instrument_source_class_init (SpInstrumentSourceClass *klass)
{
  const GParamFlags flags = G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS;
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  object_class->finalize = sp_instrument_source_finalize;
  object_class->get_property = sp_instrument_source_get_property;
  object_class->set_property = sp_instrument_source_set_property;

  /**
   * SpInstrumentSource:trace-functions:
   *
   * Whether to record each call in code that was built with `-finstrument-functions`.
   */
  g_object_class_install_property (
      object_class, PROP_TRACE_FUNCTIONS,
      g_param_spec_boolean ("trace-functions", NULL, NULL, FALSE, flags));

  /**
   * SpInstrumentSource:trace-depth:
   *
   * Calls nested deeper than this are charged to their callers. 0 is no limit.
   */
  g_object_class_install_property (
      object_class, PROP_TRACE_DEPTH,
      g_param_spec_uint ("trace-depth", NULL, NULL, 0, SP_MAX_STACK_DEPTH, 0, flags));

  /**
   * SpInstrumentSource:trace-min-duration:
   *
   * Calls shorter than this many seconds are charged to their callers.
   */
  g_object_class_install_property (
      object_class, PROP_TRACE_MIN_DURATION,
      g_param_spec_double ("trace-min-duration", NULL, NULL, 0, G_MAXINT, 0, flags));

  /**
   * SpInstrumentSource:memprof:
   *
   * Whether to record each call of the malloc family, with its stack.
   */
  g_object_class_install_property (object_class, PROP_MEMPROF,
                                   g_param_spec_boolean ("memprof", NULL, NULL, FALSE, flags));
}

static void
sp_instrument_source_init (SpInstrumentSource *self)
{
  self->pids = g_array_new (FALSE, FALSE, sizeof (GPid));
}

/**
 * sp_instrument_source_new:
 *
 * Returns: (transfer full): a source for the marks, counters, logs and samples of a command
 */
SpSource *
sp_instrument_source_new (void)
{
  return g_object_new (SP_TYPE_INSTRUMENT_SOURCE, NULL);
}
