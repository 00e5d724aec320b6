/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* `report --view lines`. */

#include <string.h>

#include "commands/sp-cli-report.h"
#include "output/sp-cli-message.h"

#define MAX_FILE_WIDTH 32
#define MAX_FUNCTION_WIDTH 40

static int
compare_totals (gconstpointer a, gconstpointer b)
{
  const SpLineCost *left = a, *right = b;

  return (left->total < right->total) - (left->total > right->total);
}

static void
write_lines (const SpCliReport *self, const SpLineCost *lines, guint n_lines)
{
  sp_cli_json_begin_array (self->json, "lines");
  for (const SpLineCost *line = lines; line < lines + n_lines; line++)
    {
      sp_cli_json_begin_object (self->json, NULL);
      sp_cli_json_string (self->json, "file", line->file);
      sp_cli_json_integer (self->json, "line", line->line);
      sp_cli_json_string (self->json, "function",
                          sp_document_get_function (self->document, line->function)->name);
      sp_cli_json_string (self->json, "module",
                          sp_cli_get_module_name (self->document, line->function));
      sp_cli_json_string (self->json, "text", line->text);
      sp_cli_json_integer (self->json, "self", line->self);
      sp_cli_json_integer (self->json, "total", line->total);
      sp_cli_json_end (self->json);
    }
  sp_cli_json_end (self->json);
}

/* Returns the shortest end of @path, in whole parts, that none of the other @files has. */
static const char *
shorten_path (const char *path, GHashTable *files)
{
  const char *tail = path + strlen (path);
  GHashTableIter iter;
  gpointer other;

  while (tail > path && *tail != '/')
    tail--;

  g_hash_table_iter_init (&iter, files);
  while (g_hash_table_iter_next (&iter, &other, NULL))
    while (tail > path && other != path && g_str_has_suffix (other, tail))
      while (--tail > path && *tail != '/')
        ;

  return tail + (*tail == '/');
}

/* Maps the file of each line to the name under which it is shown. */
static GHashTable *
name_files (const SpCliReport *self, const SpLineCost *lines, guint n_lines)
{
  GHashTable *names = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  g_autoptr (GHashTable) files = g_hash_table_new (NULL, NULL);

  for (guint i = 0; i < n_lines; i++)
    if (lines[i].file != NULL)
      g_hash_table_add (files, (gpointer) lines[i].file);

  for (guint i = 0; i < n_lines; i++)
    if (lines[i].file != NULL && !g_hash_table_contains (names, lines[i].file))
      g_hash_table_insert (names, (gpointer) lines[i].file,
                           self->full_names
                               ? g_strdup (lines[i].file)
                               : sp_cli_fit (shorten_path (lines[i].file, files), MAX_FILE_WIDTH));

  return names;
}

/* The source gets most of the room. The end of a closure's name tells nothing, so the function that
 * it is written in stands for it.
 */
static char *
fit_function (const char *name)
{
  g_auto (GStrv) hosts = sp_list_closure_hosts (name);
  g_autofree char *bare = sp_shorten_name (hosts[0] != NULL ? hosts[0] : name, SP_SHORTENING_BARE);

  return sp_cli_fit_name (bare, MIN (sp_cli_get_width (stdout) / 5, MAX_FUNCTION_WIDTH));
}

static void
add_row (const SpCliReport *self,
         SpCliTable *table,
         const SpLineCost *line,
         GHashTable *files,
         gboolean has_text)
{
  const char *name = sp_document_get_function (self->document, line->function)->name;
  double whole = (double) sp_callgraph_get_total (self->callgraph);
  gint64 first = self->by_total ? line->total : line->self;
  gint64 second = self->by_total ? line->self : line->total;
  g_autofree char *place = NULL, *function = NULL, *text = NULL;

  if (line->file != NULL)
    place = g_strdup_printf ("%s:%u", (const char *) g_hash_table_lookup (files, line->file),
                             line->line);

  sp_cli_table_add (table, SP_CLI_STYLE_PLAIN, sp_cli_percent ((double) first, whole).text);
  sp_cli_table_add (table, SP_CLI_STYLE_DIM,
                    sp_cli_weight (first, sp_callgraph_get_metric (self->callgraph)->unit).text);
  sp_cli_table_add (table, SP_CLI_STYLE_PLAIN, sp_cli_percent ((double) second, whole).text);
  sp_cli_table_add (table, SP_CLI_STYLE_PLAIN, place != NULL ? place : "");

  if (!has_text)
    {
      sp_cli_table_add_name (table, SP_CLI_STYLE_PLAIN, NULL, name);
      return;
    }

  function = self->full_names ? g_strdup (name) : fit_function (name);
  text = g_strdelimit (g_strdup (line->text != NULL ? line->text : ""), "\t", ' ');
  sp_cli_table_add (table, SP_CLI_STYLE_DIM, function);
  sp_cli_table_add_line (table, SP_CLI_STYLE_PLAIN, g_strstrip (text));
}

static void
print_lines (const SpCliReport *self, const SpLineCost *lines, guint n_lines)
{
  g_autoptr (SpCliTable) table = sp_cli_table_new (self->full_names);
  g_autoptr (GHashTable) files = name_files (self, lines, n_lines);
  gboolean has_text = FALSE;

  for (guint i = 0; i < n_lines; i++)
    has_text |= lines[i].text != NULL;

  sp_cli_table_add_number_column (table, self->by_total ? "Total" : "Self");
  sp_cli_table_add_number_column (
      table, sp_cli_unit_heading (sp_callgraph_get_metric (self->callgraph)->unit));
  sp_cli_table_add_number_column (table, self->by_total ? "Self" : "Total");
  sp_cli_table_add_number_column (table, "Line");
  sp_cli_table_add_text_column (table, "Function");
  if (has_text)
    sp_cli_table_add_text_column (table, "Source");

  for (guint i = 0; i < n_lines; i++)
    add_row (self, table, &lines[i], files, has_text);

  sp_cli_table_print (table, stdout);
}

/* Whether most of the cost is in functions of the user's own that have no line. */
static gboolean
lacks_lines (const SpCliReport *self, GArray *lines)
{
  gint64 sum = 0;

  for (guint i = 0; i < lines->len; i++)
    {
      const SpLineCost *line = &g_array_index (lines, SpLineCost, i);

      if (line->file == NULL && sp_document_is_own_function (self->document, line->function))
        sum += line->self;
    }

  return sum > sp_callgraph_get_total (self->callgraph) / 2;
}

void
sp_cli_report_lines (const SpCliReport *self)
{
  g_autoptr (GArray) lines = sp_callgraph_list_lines (self->callgraph, self->symbols,
                                                      self->by_total ? G_MAXUINT : self->limit);

  if (self->by_total)
    g_array_sort (lines, compare_totals);

  if (self->json != NULL)
    {
      write_lines (self, (const SpLineCost *) lines->data, MIN (lines->len, self->limit));
      return;
    }

  print_lines (self, (const SpLineCost *) lines->data, MIN (lines->len, self->limit));
  sp_cli_report_print_remainder (self, lines->len);
  if (lacks_lines (self, lines))
    sp_cli_notice (
        "most of the cost has no source line. Lines come from debug info: build with -g, "
        "or install the debug package. If it is there already, `sysprof-cli symbolize` "
        "adds the lines");
}
