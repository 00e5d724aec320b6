/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "record/sp-source-private.h"
#include "sources/system/sp-counter-source-private.h"
#include "sources/system/sp-probes-private.h"

/* The kernel counts CPU time in hundredths of a second, so this gives steps of 5%. */
#define INTERVAL_USEC (200 * G_GINT64_CONSTANT (1000))

/**
 * SpCounterSource:
 *
 * Records counters of the machine five times a second. Those of hardware that is missing are left
 * out.
 */
struct _SpCounterSource
{
  GObject parent_instance;

  guint kinds; /* a bit for each of the probes */
  SpRecording *recording;
  GThread *thread;
  GAsyncQueue *stop;
};

static const struct
{
  const char *name;
  void (*read) (SpCounterSet *set);
} probes[] = {
  { "cpu", sp_probe_cpu },         { "memory", sp_probe_memory },   { "disk", sp_probe_disk },
  { "network", sp_probe_network }, { "battery", sp_probe_battery }, { "energy", sp_probe_energy },
};

static void source_iface_init (SpSourceInterface *iface);

G_DEFINE_FINAL_TYPE_WITH_CODE (SpCounterSource,
                               sp_counter_source,
                               G_TYPE_OBJECT,
                               G_IMPLEMENT_INTERFACE (SP_TYPE_SOURCE, source_iface_init))

static void
read_resident (SpCounterSource *self, SpCounterSet *set)
{
  g_autoptr (GArray) pids = sp_recording_list_running (self->recording);

  sp_probe_resident (set, pids);
}

static gpointer
counter_thread (gpointer data)
{
  SpCounterSource *self = data;
  SpCounterSet *set = sp_counter_set_new (sp_recording_get_writer (self->recording), "/");

  do
    {
      sp_counter_set_begin (set, sp_capture_current_time ());
      for (guint i = 0; i < G_N_ELEMENTS (probes); i++)
        if (self->kinds & (1 << i))
          {
            probes[i].read (set);
            if (probes[i].read == sp_probe_memory &&
                !sp_recording_get_targets (self->recording)->whole_system)
              read_resident (self, set);
          }
      sp_counter_set_commit (set);
    }
  while (g_async_queue_timeout_pop (self->stop, INTERVAL_USEC) == NULL);

  sp_counter_set_free (set);
  return NULL;
}

static void
sp_counter_source_start (SpSource *source)
{
  SpCounterSource *self = SP_COUNTER_SOURCE (source);
  SpRecording *recording = sp_source_require_recording (source);
  g_autoptr (GError) error = NULL;

  if (recording == NULL)
    return;

  self->recording = sp_recording_ref (recording);
  self->thread = g_thread_try_new ("sp-counters", counter_thread, self, &error);
  if (self->thread == NULL)
    sp_source_emit_failed (source, error);
}

static void
end_thread (SpCounterSource *self)
{
  if (self->thread != NULL)
    {
      g_async_queue_push (self->stop, self);
      g_thread_join (g_steal_pointer (&self->thread));
    }

  g_clear_pointer (&self->recording, sp_recording_unref);
}

static void
sp_counter_source_stop (SpSource *source)
{
  end_thread (SP_COUNTER_SOURCE (source));
  sp_source_emit_finished (source);
}

static void
source_iface_init (SpSourceInterface *iface)
{
  iface->start = sp_counter_source_start;
  iface->stop = sp_counter_source_stop;
}

static void
sp_counter_source_finalize (GObject *object)
{
  SpCounterSource *self = SP_COUNTER_SOURCE (object);

  end_thread (self);
  g_async_queue_unref (self->stop);

  G_OBJECT_CLASS (sp_counter_source_parent_class)->finalize (object);
}

static void
sp_counter_source_class_init (SpCounterSourceClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = sp_counter_source_finalize;
}

static void
sp_counter_source_init (SpCounterSource *self)
{
  self->stop = g_async_queue_new ();
}

/**
 * sp_counter_source_new:
 * @kinds: (nullable): some of `cpu`, `memory`, `disk`, `network`, `battery` and `energy`, joined by
 *   commas; %NULL for all but `energy`, which only root may read
 * @error: %G_IO_ERROR_INVALID_ARGUMENT for an unknown kind
 *
 * Returns: (transfer full) (nullable): a source of those counters
 */
SpSource *
sp_counter_source_new (const char *kinds, GError **error)
{
  g_autoptr (SpCounterSource) self = g_object_new (SP_TYPE_COUNTER_SOURCE, NULL);
  g_auto (GStrv) names = g_strsplit (kinds != NULL ? kinds : SP_COUNTER_DEFAULT_KINDS, ",", -1);

  for (guint n = 0; names[n] != NULL; n++)
    {
      guint i = 0;

      while (i < G_N_ELEMENTS (probes) && !g_str_equal (g_strstrip (names[n]), probes[i].name))
        i++;

      if (i == G_N_ELEMENTS (probes))
        {
          g_set_error (
              error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
              "there are no counters named “%s”. Use cpu, memory, disk, network, battery or energy",
              names[n]);
          return NULL;
        }

      self->kinds |= 1 << i;
    }

  return SP_SOURCE (g_steal_pointer (&self));
}
