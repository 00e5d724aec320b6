/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <math.h>

#include "output/sp-cli-number.h"

SpCliNumber
sp_cli_count (gint64 count)
{
  SpCliNumber number = { 0 };
  char digits[24];
  int left = g_snprintf (digits, sizeof digits, "%" G_GINT64_FORMAT, count);
  char *to = number.text;

  for (const char *from = digits; left-- > 0; from++)
    {
      *to++ = *from;
      if (left > 0 && left % 3 == 0 && *from != '-')
        *to++ = ',';
    }

  return number;
}

/* Formats @value with three digits, in the largest of @units in which it is at least 1. Each unit
 * is @step times the one before it.
 */
static SpCliNumber
scaled (double value, double step, const char *const *units)
{
  SpCliNumber number;
  gboolean whole = TRUE;

  for (; fabs (value) >= 999.5 && units[1] != NULL; units++, whole = FALSE)
    value /= step;

  g_snprintf (number.text, sizeof number.text, "%.*f %s",
              whole || fabs (value) >= 99.95 ? 0
              : fabs (value) >= 9.995        ? 1
                                             : 2,
              value, *units);
  return number;
}

SpCliNumber
sp_cli_duration (double nanoseconds)
{
  return scaled (nanoseconds, 1000, (const char *const[]){ "ns", "µs", "ms", "s", NULL });
}

SpCliNumber
sp_cli_weight (gint64 weight, SpUnit unit)
{
  if (unit == SP_UNIT_NANOSECONDS)
    return sp_cli_duration ((double) weight);
  if (unit == SP_UNIT_BYTES)
    return scaled ((double) weight, 1024,
                   (const char *const[]){ "B", "KiB", "MiB", "GiB", "TiB", NULL });
  return sp_cli_count (weight);
}

SpCliNumber
sp_cli_id (int id)
{
  SpCliNumber number = { "" };

  if (id != 0)
    g_snprintf (number.text, sizeof number.text, "%d", id);
  return number;
}

SpCliNumber
sp_cli_percent (double part, double whole)
{
  double percent = whole > 0 ? 100 * part / whole : 0;
  SpCliNumber number = { "<0.1%" };

  if (percent > 99.9 && percent < 100 - 1e-9)
    percent = 99.9;
  if (percent <= 0 || percent >= 0.05)
    g_snprintf (number.text, sizeof number.text, "%.1f%%", percent);
  return number;
}

const char *
sp_cli_plural (gint64 count)
{
  return count == 1 ? "" : "s";
}

const char *
sp_cli_unit_heading (SpUnit unit)
{
  switch (unit)
    {
    case SP_UNIT_SAMPLES:
      return "Samples";
    case SP_UNIT_NANOSECONDS:
      return "Time";
    case SP_UNIT_BYTES:
      return "Size";
    case SP_UNIT_COUNT:
    default:
      return "Count";
    }
}

char *
sp_cli_describe_weight (gint64 weight, const SpDocumentMetric *metric)
{
  GString *text = g_string_new (sp_cli_weight (weight, metric->unit).text);

  if (metric->unit == SP_UNIT_SAMPLES)
    g_string_append_printf (text, " sample%s", sp_cli_plural (weight));
  if (metric->unit != SP_UNIT_NANOSECONDS && metric->period > 0 && weight > 0)
    g_string_append_printf (text, " (%s)",
                            sp_cli_duration ((double) weight * (double) metric->period).text);
  return g_string_free (text, FALSE);
}

char *
sp_cli_describe_metric (const SpDocumentMetric *metric)
{
  g_autofree char *weight = sp_cli_describe_weight (metric->total, metric);
  gint64 calls = (gint64) metric->n_calls;

  if (metric->calls == NULL)
    return g_steal_pointer (&weight);

  return g_strdup_printf ("%s in %s call%s", weight, sp_cli_count (calls).text,
                          sp_cli_plural (calls));
}
