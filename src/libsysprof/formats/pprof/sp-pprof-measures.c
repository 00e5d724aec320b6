/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "base/sp-room-private.h"
#include "formats/pprof/sp-pprof-measures-private.h"

#define MAX_MEASURES 64

typedef struct
{
  const char *name;
  SpUnit unit;
  gint64 factor;
} Measure;

struct _SpPprofMeasures
{
  SpPprofFile *file;
  Measure measures[MAX_MEASURES];
  guint n_measures;
  guint preferred;

  /* Per sample: its thread, its stack, and a weight for each measure. */
  GArray *rows;
};

static const Measure units[] = {
  { "samples", SP_UNIT_SAMPLES, 1 },       { "nanoseconds", SP_UNIT_NANOSECONDS, 1 },
  { "ns", SP_UNIT_NANOSECONDS, 1 },        { "microseconds", SP_UNIT_NANOSECONDS, 1000 },
  { "us", SP_UNIT_NANOSECONDS, 1000 },     { "milliseconds", SP_UNIT_NANOSECONDS, 1000000 },
  { "ms", SP_UNIT_NANOSECONDS, 1000000 },  { "seconds", SP_UNIT_NANOSECONDS, 1000000000 },
  { "bytes", SP_UNIT_BYTES, 1 },           { "kilobytes", SP_UNIT_BYTES, 1 << 10 },
  { "megabytes", SP_UNIT_BYTES, 1 << 20 },
};

static Measure
make_measure (const char *name, const char *unit)
{
  if (name == NULL)
    name = "value";

  for (gsize i = 0; unit != NULL && i < G_N_ELEMENTS (units); i++)
    if (g_ascii_strcasecmp (unit, units[i].name) == 0)
      return (Measure){ name, units[i].unit, units[i].factor };

  if (g_str_equal (name, "samples") || g_str_equal (name, "sample"))
    return (Measure){ name, SP_UNIT_SAMPLES, 1 };

  return (Measure){ name, SP_UNIT_COUNT, 1 };
}

SpPprofMeasures *
sp_pprof_measures_new (SpPprofFile *file, GError **error)
{
  guint n_measures = sp_pprof_file_get_length (file, SP_PPROF_MEASURES);
  const char *preferred =
      sp_pprof_file_get_string (file, sp_pprof_file_get_number (file, SP_PPROF_DEFAULT_MEASURE));
  SpPprofMeasures *self;

  if (n_measures == 0 || n_measures > MAX_MEASURES)
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                   "it has %u sample types, where 1 to %d can be read", n_measures, MAX_MEASURES);
      return NULL;
    }

  self = g_new0 (SpPprofMeasures, 1);
  self->file = file;
  self->n_measures = n_measures;
  self->preferred = n_measures - 1;
  self->rows = g_array_new (FALSE, FALSE, (2 + n_measures) * sizeof (gint64));

  for (guint i = 0; i < n_measures; i++)
    {
      sp_pprof_auto SpPprof__Measure *item = sp_pprof_file_unpack (file, SP_PPROF_MEASURES, i);

      self->measures[i] =
          make_measure (sp_pprof_file_get_string (file, item != NULL ? item->name_index : 0),
                        sp_pprof_file_get_string (file, item != NULL ? item->unit_index : 0));

      if (g_strcmp0 (preferred, self->measures[i].name) == 0)
        self->preferred = i;
    }

  return self;
}

void
sp_pprof_measures_free (SpPprofMeasures *self)
{
  g_array_unref (self->rows);
  g_free (self);
}

gboolean
sp_pprof_measures_add_sample (SpPprofMeasures *self,
                              const SpPprof__Sample *sample,
                              guint32 thread,
                              guint32 stack,
                              GError **error)
{
  gint64 row[2 + MAX_MEASURES] = { thread, stack };

  if (sample->n_values != self->n_measures)
    {
      sp_pprof_file_set_damage (self->file, "a sample has %zu values instead of %u",
                                sample->n_values, self->n_measures);
      return TRUE;
    }

  for (guint i = 0; i < self->n_measures; i++)
    {
      if (sample->values[i] < 0)
        {
          g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                               "it has negative values, as the difference of two profiles does. "
                               "Compare the originals with `sysprof-cli diff`");
          return FALSE;
        }

      if (__builtin_mul_overflow (sample->values[i], self->measures[i].factor, &row[2 + i]))
        {
          g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_MESSAGE_TOO_LARGE,
                               "it has a value beyond 2⁶³ nanoseconds or bytes");
          return FALSE;
        }
    }

  if (!sp_array_has_room (self->rows, 1))
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_MESSAGE_TOO_LARGE,
                           "its samples do not fit in memory");
      return FALSE;
    }

  g_array_append_vals (self->rows, row, 1);
  return TRUE;
}

static const gint64 *
get_row (SpPprofMeasures *self, gsize index)
{
  return (const gint64 *) self->rows->data + index * (2 + self->n_measures);
}

/* A sampling profiler gives each stack a count and, as a multiple of that, a time. Returns the
 * multiple, or 0 if this is no such profile.
 */
static gint64
find_period (SpPprofMeasures *self)
{
  gint64 period = 0;

  if (self->n_measures != 2 || self->measures[0].unit != SP_UNIT_SAMPLES ||
      self->measures[1].unit != SP_UNIT_NANOSECONDS)
    return 0;

  for (guint i = 0; i < self->rows->len; i++)
    {
      const gint64 *weights = get_row (self, i) + 2;
      gint64 time;

      if (period == 0 && weights[0] > 0)
        period = weights[1] / weights[0];

      if (__builtin_mul_overflow (weights[0], period, &time) || time != weights[1])
        return 0;
    }

  return period;
}

static void
add_metric (SpPprofMeasures *self,
            SpDocumentBuilder *builder,
            guint index,
            const char *name,
            gint64 period)
{
  SpUnit unit = self->measures[index].unit;
  guint32 metric = sp_document_builder_add_metric (builder, name, unit,
                                                   unit == SP_UNIT_NANOSECONDS ? 1 : period);
  const char *comment = sp_pprof_file_get_string (
      self->file, sp_pprof_file_get_number (self->file, SP_PPROF_COMMENT));

  if (g_strcmp0 (comment, SP_PPROF_EXACT_COMMENT) == 0)
    sp_document_builder_set_exact (builder, metric);

  for (guint i = 0; i < self->rows->len; i++)
    {
      const gint64 *row = get_row (self, i);

      sp_document_builder_add_row (builder, metric, 0, row[0], row[1], row[2 + index]);
    }
}

static gboolean
has_data (SpPprofMeasures *self, guint index)
{
  for (guint i = 0; i < self->rows->len; i++)
    if (get_row (self, i)[2 + index] != 0)
      return TRUE;

  return FALSE;
}

void
sp_pprof_measures_finish (SpPprofMeasures *self, SpDocumentBuilder *builder)
{
  gint64 period = find_period (self);

  for (guint i = self->n_measures; i-- > 0 && !has_data (self, self->preferred);)
    if (has_data (self, i))
      self->preferred = i;

  /* Keep such a profile in samples and not in time, so that a comparison with a capture can allow
   * for sampling noise.
   */
  if (period > 0)
    add_metric (self, builder, 0, self->measures[1].name, period);
  else if (self->n_measures == 1 && g_str_equal (self->measures[0].name, "samples"))
    add_metric (self, builder, 0, "cpu", 0);
  else
    {
      add_metric (self, builder, self->preferred, self->measures[self->preferred].name, 0);

      for (guint i = 0; i < self->n_measures; i++)
        if (i != self->preferred)
          add_metric (self, builder, i, self->measures[i].name, 0);
    }
}
