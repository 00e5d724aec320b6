/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#include "core/sp-format-private.h"

#define MAX_NAME_CHARS 240

char *
sp_ui_format_count (guint64 count)
{
  return g_strdup_printf ("%'" G_GUINT64_FORMAT, count);
}

char *
sp_ui_format_percent (double fraction)
{
  double percent = 100 * fraction;

  /* Rounding must not show a small share as 0%, nor a large one as 100%. */
  if (percent > 0 && percent < 0.05)
    /* Translators: less than a percentage */
    return g_strdup_printf (_("<%.1f%%"), 0.1);
  if (percent < 100 && percent > 99.9)
    percent = 99.9;

  /* Translators: a percentage */
  return g_strdup_printf (_("%.*f%%"), percent == 100 || percent == 0 ? 0 : 1, percent);
}

/* How many decimals show three significant digits of @value, whose magnitude is at least 1. */
static int
count_decimals (double value)
{
  value = fabs (value);

  return value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
}

static char *
format_scaled_time (double value, int decimals, double unit)
{
  g_autofree char *number = g_strdup_printf ("%'.*f", decimals, value);

  if (unit == 1e9)
    /* Translators: seconds */
    return g_strdup_printf (_("%s s"), number);
  if (unit == 1e6)
    return g_strdup_printf (_("%s ms"), number);
  if (unit == 1e3)
    return g_strdup_printf (_("%s µs"), number);
  return g_strdup_printf (_("%s ns"), number);
}

char *
sp_ui_format_duration (gint64 nanoseconds)
{
  double size = fabs ((double) nanoseconds);
  double unit = size >= 999.5e6 || size == 0 ? 1e9 : size >= 999.5e3 ? 1e6 : size >= 1e3 ? 1e3 : 1;

  return format_scaled_time (nanoseconds / unit, size < 1e3 ? 0 : count_decimals (size / unit),
                             unit);
}

char *
sp_ui_format_time (gint64 nanoseconds, gint64 step)
{
  int decimals = 9;

  for (; step >= 10 && decimals > 0; step /= 10)
    decimals--;

  return format_scaled_time (nanoseconds / 1e9, decimals, 1e9);
}

char *
sp_ui_format_number (double value)
{
  double size = fabs (value);

  if (size >= 1e15 || (size < 0.01 && size > 0))
    return g_strdup_printf ("%.3g", value);
  if (size >= 999.5e6)
    /* Translators: giga, for thousands of millions */
    return g_strdup_printf (_("%'.*f G"), count_decimals (value / 1e9), value / 1e9);
  if (size >= 1e6)
    /* Translators: mega, for millions */
    return g_strdup_printf (_("%.*f M"), count_decimals (value / 1e6), value / 1e6);

  return g_strdup_printf ("%'.*f", value == floor (value) ? 0 : count_decimals (value), value);
}

char *
sp_ui_format_weight (SpUnit unit, guint64 weight)
{
  if (unit == SP_UNIT_NANOSECONDS)
    return sp_ui_format_duration (weight);
  if (unit == SP_UNIT_BYTES)
    return g_format_size_full (weight, G_FORMAT_SIZE_IEC_UNITS);
  return sp_ui_format_count (weight);
}

char *
sp_ui_format_amount (SpUnit unit, guint64 weight)
{
  g_autofree char *text = sp_ui_format_weight (unit, weight);

  if (unit != SP_UNIT_SAMPLES)
    return g_steal_pointer (&text);

  return g_strdup_printf (g_dngettext (GETTEXT_PACKAGE, "%s sample", "%s samples", weight), text);
}

const char *
sp_ui_unit_title (SpUnit unit)
{
  switch (unit)
    {
    case SP_UNIT_SAMPLES:
      return _("Samples");
    case SP_UNIT_NANOSECONDS:
      return _("Time");
    case SP_UNIT_BYTES:
      return _("Size");
    default:
      return _("Count");
    }
}

char *
sp_ui_format_metric (const char *name)
{
  static const char *const titles[][2] = {
    { "cpu", N_ ("CPU") },
    { "off-cpu", N_ ("Off-CPU Time") },
    { "wall", N_ ("Wall Time") },
    { "blocking", N_ ("Blocking Time") },
    { "critical-path", N_ ("Critical Path") },
    { "trace", N_ ("Traced Time") },
    { "allocated", N_ ("Allocated Memory") },
    { "allocations", N_ ("Allocations") },
    { "leaked", N_ ("Leaked Memory") },
    { "peak", N_ ("Peak Memory") },
    { "unreachable", N_ ("Unreachable Memory") },
    { "temporary", N_ ("Temporary Blocks") },
    { "resident", N_ ("Resident Memory") },
  };

  for (guint i = 0; i < G_N_ELEMENTS (titles); i++)
    if (g_str_equal (name, titles[i][0]))
      return g_strdup (_(titles[i][1]));

  return sp_ui_format_line (name, 24);
}

char *
sp_ui_format_line (const char *text, guint max_chars)
{
  GString *line = g_string_new (NULL);
  gsize length = g_utf8_strlen (text, -1);
  gsize tail = length > max_chars ? max_chars / 3 : 0;
  gsize head = length > max_chars ? max_chars - tail - 1 : length;

  for (gsize i = 0; i < length; i++, text = g_utf8_next_char (text))
    {
      gunichar c;
      GUnicodeType type;

      if (i == head)
        g_string_append (line, "…");
      if (i >= head && i < length - tail)
        continue;

      /* Unicode format characters, such as bidi overrides, could reorder the text around a name. */
      c = g_utf8_get_char (text);
      type = g_unichar_type (c);
      if (type == G_UNICODE_CONTROL || type == G_UNICODE_FORMAT ||
          type == G_UNICODE_LINE_SEPARATOR || type == G_UNICODE_PARAGRAPH_SEPARATOR)
        c = g_unichar_isspace (c) ? ' ' : 0xfffd;
      g_string_append_unichar (line, c);
    }

  return g_string_free (line, FALSE);
}

char *
sp_ui_format_function (SpDocument *document, guint function)
{
  g_autofree char *name = sp_shorten_name (sp_document_get_function (document, function)->name,
                                           SP_SHORTENING_TEMPLATES);

  return sp_ui_format_line (name, MAX_NAME_CHARS);
}

char *
sp_ui_format_module (SpDocument *document, guint function)
{
  guint module = sp_document_get_function (document, function)->module;

  return sp_ui_format_line (sp_document_get_module (document, module)->name, MAX_NAME_CHARS);
}

/* The capture format stores no units, so they are inferred from the names of the usual counters. */
char *
sp_ui_format_level (const SpDocumentCounter *counter, double value)
{
  gboolean is_size =
      g_str_equal (counter->category, "Memory") ||
      (g_str_equal (counter->category, "Network") && strstr (counter->name, "Bytes") != NULL);

  if (is_size && value >= 0 && value < 1e18)
    return sp_ui_format_weight (SP_UNIT_BYTES, value);
  if ((g_str_equal (counter->category, "CPU Percent") ||
       g_str_equal (counter->category, "CPU Frequency")) &&
      value >= 0 && value <= 1e6)
    return g_strdup_printf (_("%.1f%%"), value);
  return sp_ui_format_number (value);
}

static gboolean
counts_time (const SpDocumentMetric *metric)
{
  return metric->unit == SP_UNIT_SAMPLES && metric->period > 0 &&
         metric->total <= G_MAXINT64 / metric->period;
}

char *
sp_ui_format_cost (const SpDocumentMetric *metric, guint64 weight)
{
  return counts_time (metric) && weight > 0
             ? sp_ui_format_duration ((gint64) weight * metric->period)
             : sp_ui_format_weight (metric->unit, weight);
}

const char *
sp_ui_cost_title (const SpDocumentMetric *metric)
{
  return sp_ui_unit_title (counts_time (metric) ? SP_UNIT_NANOSECONDS : metric->unit);
}

const char *
sp_ui_describe_inlining (SpDocument *document, guint function)
{
  const SpDocumentFunction *item = sp_document_get_function (document, function);
  const char *always = _("inlined");
  const char *partly = _("partly inlined");

  return !item->inlined ? NULL : item->called ? partly : always;
}
