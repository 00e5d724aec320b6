/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <math.h>
#include <string.h>

#include "sp-cli-query.h"

static gboolean
parse_metric (const char *option, const char *value, gpointer query, GError **error)
{
  sp_query_set_metric (query, value);
  return TRUE;
}

static gboolean
parse_ids (const char *option, const char *value, gpointer query, GError **error)
{
  SpFilterKind kind = g_str_equal (option, "--pid") ? SP_FILTER_KIND_PID : SP_FILTER_KIND_TID;
  g_auto (GStrv) parts = g_strsplit (value, ",", -1);
  guint64 id;
  guint i;

  for (i = 0;
       parts[i] != NULL && g_ascii_string_to_unsigned (parts[i], 10, 0, G_MAXINT32, &id, NULL); i++)
    sp_query_add_number (query, kind, (gint64) id);

  if (i > 0 && parts[i] == NULL)
    return TRUE;

  g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
               "%s: “%s” is not an id, or a list of them like 410,412", option, value);
  return FALSE;
}

static gboolean
parse_pattern (const char *option, const char *value, gpointer query, GError **error)
{
  static const struct
  {
    const char *option;
    SpFilterKind kind;
  } kinds[] = {
    { "--thread", SP_FILTER_KIND_THREAD_NAME }, { "--mark", SP_FILTER_KIND_MARK },
    { "--focus", SP_FILTER_KIND_FOCUS },        { "--ignore", SP_FILTER_KIND_IGNORE },
    { "--hide", SP_FILTER_KIND_HIDE },
  };
  g_autofree char *pattern = g_utf8_make_valid (value, -1);

  for (guint i = 0; i < G_N_ELEMENTS (kinds); i++)
    if (g_str_equal (option, kinds[i].option) &&
        !sp_query_add_pattern (query, kinds[i].kind, pattern, error))
      {
        g_prefix_error (error, "%s: ", option);
        return FALSE;
      }

  return TRUE;
}

/* An empty @text leaves @time as it is. */
static gboolean
parse_instant (const char *text, gint64 *time)
{
  static const struct
  {
    const char *suffix;
    double nanoseconds;
  } units[] = { { "", 1e9 },   { "s", 1e9 }, { "ms", 1e6 },  { "us", 1e3 },
                { "µs", 1e3 }, { "ns", 1 },  { "min", 60e9 } };
  char *suffix;
  double value = g_ascii_strtod (text, &suffix);

  for (guint i = 0; i < G_N_ELEMENTS (units) && suffix != text; i++)
    if (g_str_equal (suffix, units[i].suffix) && value >= 0 && value * units[i].nanoseconds < 9e18)
      {
        *time = llround (value * units[i].nanoseconds);
        return TRUE;
      }

  return *text == 0;
}

static gboolean
parse_time (const char *option, const char *value, gpointer query, GError **error)
{
  g_auto (GStrv) ends = g_strsplit (value, "..", -1);
  gint64 from = G_MININT64, to = G_MAXINT64;

  if (g_strv_length (ends) != 2 || !parse_instant (ends[0], &from) || !parse_instant (ends[1], &to))
    {
      g_set_error (
          error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
          "%s: “%s” is not a range of time from the start, such as 1.5..4, 200ms..350ms or 2..",
          option, value);
      return FALSE;
    }

  if (from >= to)
    {
      g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                   "%s: the range “%s” must end after it begins", option, value);
      return FALSE;
    }

  sp_query_set_time_range (query, from, to);
  return TRUE;
}

static gboolean
parse_collapse_recursion (const char *option, const char *value, gpointer query, GError **error)
{
  sp_query_set_collapse_recursion (query, TRUE);
  return TRUE;
}

static gboolean
parse_no_inline (const char *option, const char *value, gpointer query, GError **error)
{
  sp_query_set_inlines (query, FALSE);
  return TRUE;
}

static gboolean
parse_mine (const char *option, const char *value, gpointer query, GError **error)
{
  sp_query_set_own_code_only (query, TRUE);
  return TRUE;
}

/* G_OPTION_FLAG_FILENAME keeps GLib from converting the value, so a UTF-8 pattern works in the C
 * locale too.
 */
#define VALUE(name, parser, help, placeholder)                                        \
  {                                                                                   \
    name, 0, G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK, parser, help, placeholder \
  }
#define FLAG(name, parser, help)                                       \
  {                                                                    \
    name, 0, G_OPTION_FLAG_NO_ARG, G_OPTION_ARG_CALLBACK, parser, help \
  }

static const GOptionEntry entries[] = {
  VALUE ("metric", parse_metric, "What to count; `info` lists the metrics", "NAME"),
  VALUE ("pid", parse_ids, "Keep this process", "N"),
  VALUE ("tid", parse_ids, "Keep this thread", "N"),
  VALUE ("thread", parse_pattern, "Keep the threads whose name matches", "REGEX"),
  VALUE ("time", parse_time, "Keep this range, in seconds from the start", "FROM..TO"),
  VALUE ("mark", parse_pattern, "Keep the time during matching marks", "REGEX"),
  VALUE ("focus", parse_pattern, "Keep the stacks with a matching function", "REGEX"),
  VALUE ("ignore", parse_pattern, "Drop the stacks with a matching function", "REGEX"),
  VALUE ("hide", parse_pattern, "Charge matching functions to their callers", "REGEX"),
  FLAG ("mine", parse_mine, "Charge libraries and the kernel to your own code"),
  FLAG ("collapse-recursion", parse_collapse_recursion, "Show a recursive call once"),
  FLAG ("no-inline", parse_no_inline, "Charge inlined functions to their hosts"),
  { NULL },
};

GOptionGroup *
sp_cli_query_create_option_group (SpQuery *query)
{
  GOptionGroup *group =
      g_option_group_new ("query", "Query Options:", "Show the query options", query, NULL);

  g_option_group_add_entries (group, entries);
  return group;
}
