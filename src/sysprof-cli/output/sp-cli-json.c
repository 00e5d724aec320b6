/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <stdio.h>

#include "output/sp-cli-json.h"
#include "sp-json.h"

/* Members of the outermost object, and their elements, get a line each. Deeper values stay on their
 * parent's line.
 */
#define MAX_INDENTED_DEPTH 2

static void
print_string (const char *text)
{
  g_autoptr (GString) json = g_string_new (NULL);

  sp_json_append_string (json, text);
  fputs (json->str, stdout);
}

static void
begin_value (SpCliJson *self, const char *key)
{
  if (self->needs_comma)
    putchar (',');

  if (self->depth > MAX_INDENTED_DEPTH && self->needs_comma)
    putchar (' ');
  else if (self->depth > 0 && self->depth <= MAX_INDENTED_DEPTH)
    printf ("\n%*s", 2 * self->depth, "");

  if (key != NULL)
    {
      print_string (key);
      fputs (": ", stdout);
    }
  self->needs_comma = TRUE;
}

static void
begin_container (SpCliJson *self, const char *key, const char brackets[2])
{
  g_assert (self->depth < (int) sizeof self->closers);

  begin_value (self, key);
  putchar (brackets[0]);
  self->closers[self->depth++] = brackets[1];
  self->needs_comma = FALSE;
}

void
sp_cli_json_begin_object (SpCliJson *self, const char *key)
{
  begin_container (self, key, "{}");
}

void
sp_cli_json_begin_array (SpCliJson *self, const char *key)
{
  begin_container (self, key, "[]");
}

void
sp_cli_json_end (SpCliJson *self)
{
  if (self->depth-- <= MAX_INDENTED_DEPTH && self->needs_comma)
    printf ("\n%*s", 2 * self->depth, "");

  putchar (self->closers[self->depth]);
  self->needs_comma = TRUE;
  if (self->depth == 0)
    putchar ('\n');
}

void
sp_cli_json_string (SpCliJson *self, const char *key, const char *value)
{
  begin_value (self, key);
  if (value != NULL)
    print_string (value);
  else
    fputs ("null", stdout);
}

void
sp_cli_json_integer (SpCliJson *self, const char *key, gint64 value)
{
  begin_value (self, key);
  printf ("%" G_GINT64_FORMAT, value);
}

void
sp_cli_json_double (SpCliJson *self, const char *key, double value)
{
  g_autoptr (GString) json = g_string_new (NULL);

  sp_json_append_double (json, value, 9);
  begin_value (self, key);
  fputs (json->str, stdout);
}

void
sp_cli_json_boolean (SpCliJson *self, const char *key, gboolean value)
{
  begin_value (self, key);
  fputs (value ? "true" : "false", stdout);
}
