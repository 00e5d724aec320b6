/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "sp-cli-units.h"

#include <math.h>

/* A number in this range, with no unit, is taken as seconds since 1970. */
#define MIN_UNIX_TIME 1e8
#define MAX_UNIX_TIME 1e11

typedef struct
{
  const char *names; /* the unit's spellings, each between spaces */
  double factor;
} Unit;

static const Unit times[] = {
  { "  s sec second seconds ", 1 },
  { " ms ", 1e-3 },
  { " m min minute minutes ", 60 },
  { " h hour hours ", 3600 },
  { " d day days ", 86400 },
  { " w week weeks ", 7 * 86400 },
  { NULL },
};

static const Unit sizes[] = {
  { "  b ", 1 },
  { " k kb kib ", 0x1p10 },
  { " m mb mib ", 0x1p20 },
  { " g gb gib ", 0x1p30 },
  { " t tb tib ", 0x1p40 },
  { NULL },
};

/* Parses a number followed by one of @units. Returns NAN if @text is not such an amount. */
static double
parse_amount (const char *text, const Unit *units)
{
  gsize length = strspn (text, G_CSET_DIGITS ".");
  g_autofree char *number = g_strndup (text, length);
  g_autofree char *unit = g_strstrip (g_ascii_strdown (text + length, -1));
  g_autofree char *word = g_strconcat (" ", unit, " ", NULL);
  char *end;
  double value = g_ascii_strtod (number, &end);

  for (; end != number && *end == 0 && strchr (unit, ' ') == NULL && units->names != NULL; units++)
    if (strstr (units->names, word) != NULL)
      return value * units->factor;

  return NAN;
}

static gboolean
refuse (const char *option, const char *text, const char *wanted, GError **error)
{
  g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, "%s takes %s, not “%s”", option,
               wanted, text);
  return FALSE;
}

gboolean
sp_cli_parse_seconds (const char *option, const char *text, double *seconds, GError **error)
{
  *seconds = parse_amount (text, times);
  return (*seconds >= 0.001 && *seconds <= G_MAXINT) ||
         refuse (option, text, "a positive time, such as 60, 0.5, 15m or 14d", error);
}

gboolean
sp_cli_parse_size (const char *option, const char *text, guint64 *bytes, GError **error)
{
  double size = parse_amount (text, sizes);

  if (!(size >= 1 && size < 0x1p62))
    return refuse (option, text, "a positive size, such as 512M or 2G", error);

  *bytes = (guint64) size;
  return TRUE;
}

static GDateTime *
parse_calendar (const char *text)
{
  g_autoptr (GDateTime) now = g_date_time_new_now_local ();
  g_autoptr (GTimeZone) zone = g_time_zone_new_local ();
  g_autoptr (GRegex) minutes =
      g_regex_new ("^(\\d{4}-\\d\\d-\\d\\d[T ]\\d\\d:\\d\\d)(?!:)", 0, 0, NULL);
  g_autofree char *full = NULL;

  if (g_str_equal (text, "now"))
    return g_steal_pointer (&now);

  if (g_str_equal (text, "today") || g_str_equal (text, "yesterday"))
    {
      g_autoptr (GDateTime) day = g_date_time_add_days (now, text[0] == 'y' ? -1 : 0);

      full = g_date_time_format (day, "%FT00:00:00");
    }
  else if (strlen (text) == strlen ("YYYY-MM-DD"))
    full = g_strconcat (text, "T00:00:00", NULL);
  else
    full = g_regex_replace (minutes, text, -1, 0, "\\1:00", 0, NULL);

  return full != NULL ? g_date_time_new_from_iso8601 (full, zone) : NULL;
}

gboolean
sp_cli_parse_date (const char *option, const char *text, gint64 *time, GError **error)
{
  g_autofree char *amount =
      g_strndup (text, strlen (text) - (g_str_has_suffix (text, " ago") ? strlen (" ago") : 0));
  double seconds = parse_amount (amount + (*amount == '@' || *amount == '-'), times);
  gboolean is_bare = *text != 0 && !g_ascii_isalpha (text[strlen (text) - 1]);
  g_autoptr (GDateTime) date = NULL;

  if (seconds < MAX_UNIX_TIME && is_bare && (*text == '@' || seconds >= MIN_UNIX_TIME))
    *time = (gint64) (seconds * G_USEC_PER_SEC);
  else if (seconds < MAX_UNIX_TIME && !is_bare)
    *time = g_get_real_time () - (gint64) (seconds * G_USEC_PER_SEC);
  else if (g_str_is_ascii (text) && (date = parse_calendar (text)) != NULL)
    *time = g_date_time_to_unix (date) * G_USEC_PER_SEC + g_date_time_get_microsecond (date);
  else
    return refuse (
        option, text,
        "a time such as 2031-05-17, \"2031-05-17 22:00\", yesterday, or 12h for that long ago",
        error);

  return TRUE;
}
