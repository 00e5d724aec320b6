/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "formats/json/sp-json-tree-private.h"

typedef struct
{
  const char *name;
  SpUnit unit;
  double factor;
} Unit;

/* The last is for any other, including `none`. */
static const Unit units[] = {
  { "nanoseconds", SP_UNIT_NANOSECONDS, 1 },
  { "microseconds", SP_UNIT_NANOSECONDS, 1e3 },
  { "milliseconds", SP_UNIT_NANOSECONDS, 1e6 },
  { "seconds", SP_UNIT_NANOSECONDS, 1e9 },
  { "bytes", SP_UNIT_BYTES, 1 },
  { NULL, SP_UNIT_SAMPLES, 1 },
};

typedef struct
{
  SpNamedProfile *profile;
  GArray *frames;
  const Unit *unit;
  guint32 thread;
} Reader;

static guint32
get_frame (Reader *self, const SpJsonValue *index)
{
  gint64 position = sp_json_integer (index);

  if (position >= 0 && position < self->frames->len)
    return g_array_index (self->frames, guint32, position);

  sp_named_profile_fail (self->profile,
                         "it uses frame %" G_GINT64_FORMAT ", which it does not define", position);
  return SP_FRAME_NO_STACK;
}

/* The weights are rounded so that their sum stays right. */
static void
add_weight (Reader *self, guint32 stack, double from, double to)
{
  SpUnit unit = self->unit->unit;
  gint64 start = sp_round (from * self->unit->factor);

  sp_named_profile_add_row (self->profile,
                            sp_named_profile_add_metric (
                                self->profile, unit == SP_UNIT_BYTES ? "memory" : "cpu", unit, 0),
                            unit == SP_UNIT_NANOSECONDS ? start : 0, self->thread, stack,
                            sp_round (to * self->unit->factor) - start);
}

static void
read_samples (Reader *self, const SpJsonValue *json)
{
  const SpJsonValue *weights = sp_json_get (json, "weights");
  double sum = sp_json_get_number (json, "startValue");
  guint n = 0;

  SP_JSON_FOREACH (sample, sp_json_get (json, "samples"), self->profile)
    {
      double weight = sp_json_number (sp_json_at (weights, n++), 0);
      guint32 stack = SP_NO_ID;

      SP_JSON_FOREACH (index, sample, self->profile)
        stack = sp_named_profile_push (self->profile, stack, get_frame (self, index));
      add_weight (self, stack, sum, sum + weight);
      sum += weight;
    }
}

/* Only times make spans. Other units are weights, from one event to the next. */
static void
read_events (Reader *self, const SpJsonValue *json)
{
  SpNamedProfile *profile = self->profile;
  gboolean is_timed = self->unit->unit == SP_UNIT_NANOSECONDS;
  SpNamedCalls calls = { self->thread, SP_NO_ID };
  double last = sp_json_get_number (json, "startValue");

  SP_JSON_FOREACH (event, sp_json_get (json, "events"), profile)
    {
      double at = MAX (sp_json_get_number (event, "at"), last);
      gint64 time = is_timed ? sp_round (at * self->unit->factor) : 0;

      if (!is_timed && calls.stack != SP_NO_ID)
        add_weight (self, calls.stack, last, at);
      last = at;

      if (g_strcmp0 (sp_json_get_text (event, "type"), "O") == 0)
        sp_named_calls_enter (&calls, profile, time,
                              get_frame (self, sp_json_get (event, "frame")));
      else
        sp_named_calls_leave (&calls, profile, time);
    }

  if (calls.stack != SP_NO_ID)
    sp_named_profile_fail (profile, "some of its frames are opened and never closed");
}

void
sp_read_speedscope (SpNamedProfile *profile, const SpJsonValue *root)
{
  g_autoptr (GArray) frames = g_array_new (FALSE, FALSE, sizeof (guint32));
  gboolean has_times = FALSE;
  int n_profiles = 0;

  SP_JSON_FOREACH (frame, sp_json_get (sp_json_get (root, "shared"), "frames"), profile)
    {
      guint32 id = sp_named_profile_add_frame (
          profile, (SpNamedFrame){ sp_json_get_text (frame, "name") ?: "",
                                   .file = sp_json_get_text (frame, "file"),
                                   .line = sp_json_get_integer (frame, "line") });

      g_array_append_val (frames, id);
    }

  /* The format has no ids, so each of its profiles is a thread with a number of ours. */
  SP_JSON_FOREACH (json, sp_json_get (root, "profiles"), profile)
    {
      Reader self = { profile, frames, units,
                      sp_named_profile_add_thread (profile, 0, NULL, ++n_profiles,
                                                   sp_json_get_text (json, "name")) };

      while (self.unit->name != NULL &&
             g_strcmp0 (self.unit->name, sp_json_get_text (json, "unit")) != 0)
        self.unit++;
      has_times |= self.unit->unit == SP_UNIT_NANOSECONDS;

      read_samples (&self, json);
      read_events (&self, json);
    }

  if (!has_times)
    sp_document_builder_set_timeless (profile->builder, 0);
}
