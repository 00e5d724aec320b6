/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <string.h>

#include "commands/sp-cli-commands.h"
#include "output/sp-cli-json.h"
#include "output/sp-cli-number.h"
#include "output/sp-cli-summary.h"
#include "sp-cli-files.h"

#define TAB_WIDTH 8
#define MAX_MATCHES 10
#define HOT_SHARE 0.1

/* A listing longer than MAX_WHOLE_ROWS shows only the rows within CONTEXT_ROWS of a row that has a
 * cost.
 */
#define MAX_WHOLE_ROWS 60
#define CONTEXT_ROWS 4

typedef struct
{
  SpCallgraph *callgraph;
  SpAnnotation *annotation;
  const SpCost *cost;
  gboolean all;
} Listing;

static gboolean
has_rows (SpAnnotation *annotation)
{
  return sp_annotation_get_n_lines (annotation) > 0 ||
         sp_annotation_get_n_instructions (annotation) > 0;
}

static char *
expand_tabs (const char *text)
{
  GString *result = g_string_new (NULL);

  for (glong column = 0; *text != 0; text++)
    if (*text == '\t')
      for (gboolean first = TRUE; first || column % TAB_WIDTH != 0; first = FALSE, column++)
        g_string_append_c (result, ' ');
    else
      {
        g_string_append_c (result, *text);
        column += (*text & 0xc0) != 0x80;
      }

  return g_string_free (result, FALSE);
}

static SpCliTable *
create_table (const char *position, const char *content)
{
  SpCliTable *table = sp_cli_table_new (FALSE);

  sp_cli_table_add_number_column (table, "Self");
  sp_cli_table_add_number_column (table, "Total");
  sp_cli_table_add_number_column (table, position);
  sp_cli_table_add_text_column (table, content);
  return table;
}

/* Shares are of the function's total. */
static void
add_row (const Listing *self,
         SpCliTable *table,
         gint64 own,
         gint64 total,
         const char *position,
         const char *text,
         SpCliStyle style)
{
  double whole = (double) self->cost->total;
  gboolean is_hot = (double) total >= HOT_SHARE * whole;
  g_autofree char *expanded = expand_tabs (text != NULL ? text : "");

  sp_cli_table_add (table, is_hot ? SP_CLI_STYLE_BAD : SP_CLI_STYLE_PLAIN,
                    own > 0 ? sp_cli_percent ((double) own, whole).text : "");
  sp_cli_table_add (table, is_hot ? SP_CLI_STYLE_BAD : SP_CLI_STYLE_PLAIN,
                    total > 0 ? sp_cli_percent ((double) total, whole).text : "");
  sp_cli_table_add (table, SP_CLI_STYLE_DIM, position);
  sp_cli_table_add_line (table, is_hot ? SP_CLI_STYLE_BOLD : style, expanded);
}

static void
add_gap (const Listing *self, SpCliTable *table)
{
  add_row (self, table, 0, 0, "⋮", "", SP_CLI_STYLE_DIM);
}

static gint64
get_line_total (SpAnnotation *annotation, guint index)
{
  return sp_annotation_get_line (annotation, index)->total;
}

static gint64
get_instruction_total (SpAnnotation *annotation, guint index)
{
  return sp_annotation_get_instruction (annotation, index)->total;
}

/* Whether to show row @index of a listing that runs from @first up to, but not including, @end. */
static gboolean
is_shown (const Listing *self,
          gint64 (*get_total) (SpAnnotation *, guint),
          guint index,
          guint first,
          guint end)
{
  if (self->all || end - first <= MAX_WHOLE_ROWS)
    return TRUE;

  for (guint i = index - MIN (index - first, CONTEXT_ROWS); i < end && i <= index + CONTEXT_ROWS;
       i++)
    if (get_total (self->annotation, i) > 0)
      return TRUE;
  return FALSE;
}

static void
print_file (const Listing *self, const SpAnnotatedFile *file)
{
  g_autoptr (SpCliTable) table =
      create_table ("Line", file->found_path != NULL ? file->found_path : file->path);
  guint end = file->first_line + file->n_lines;
  guint32 previous = 0;

  for (guint i = file->first_line; i < end; i++)
    {
      const SpAnnotatedLine *line = sp_annotation_get_line (self->annotation, i);
      char number[16];

      if (line->text == NULL ? line->total == 0
                             : !is_shown (self, get_line_total, i, file->first_line, end))
        continue;
      if (previous != 0 && line->number != previous + 1 && line->text != NULL)
        add_gap (self, table);

      g_snprintf (number, sizeof number, "%u", line->number);
      add_row (self, table, line->self, line->total, number, line->text, SP_CLI_STYLE_PLAIN);
      previous = line->number;
    }

  if (previous != 0)
    {
      putchar ('\n');
      sp_cli_table_print (table, stdout);
    }
}

/* Adds a row with the source line that @instruction and those after it were compiled from. */
static void
add_origin (const Listing *self, SpCliTable *table, const SpAnnotatedInstruction *instruction)
{
  const SpAnnotatedLine *line = sp_annotation_get_line (self->annotation, instruction->line);
  g_autofree char *name =
      g_path_get_basename (sp_annotation_get_file (self->annotation, line->file)->path);
  g_autofree char *source = g_strchug (g_strdup (line->text != NULL ? line->text : ""));
  g_autofree char *text = g_strdup_printf ("%s:%u  %s", name, line->number, source);

  add_row (self, table, 0, 0, "", g_strchomp (text), SP_CLI_STYLE_DIM);
}

static void
print_instructions (const Listing *self)
{
  guint n_instructions = sp_annotation_get_n_instructions (self->annotation);
  g_autoptr (SpCliTable) table = create_table ("Address", "Instruction");
  const char *name =
      sp_document_get_function (sp_callgraph_get_document (self->callgraph), self->cost->id)->name;
  const SpAnnotatedInstruction *previous = NULL;
  const char *host = name;
  gboolean begun = FALSE;

  for (guint i = 0; i < n_instructions; i++)
    {
      const SpAnnotatedInstruction *instruction =
          sp_annotation_get_instruction (self->annotation, i);
      g_autofree char *inlined = NULL, *text = NULL;
      char address[24];

      if (!is_shown (self, get_instruction_total, i, 0, n_instructions))
        {
          previous = NULL;
          continue;
        }

      if (begun && previous == NULL)
        add_gap (self, table);
      if (!g_str_equal (instruction->host, host))
        {
          g_autofree char *shortened =
              sp_shorten_name (instruction->host, SP_SHORTENING_PARAMETERS);
          g_autofree char *label = g_strdup_printf ("in %s:", shortened);

          add_row (self, table, 0, 0, "", label, SP_CLI_STYLE_BOLD);
          host = instruction->host;
          previous = NULL;
        }
      if (instruction->line != SP_NO_ID &&
          (previous == NULL || previous->line != instruction->line))
        add_origin (self, table, instruction);

      if (instruction->inlined != NULL &&
          (previous == NULL || g_strcmp0 (previous->inlined, instruction->inlined) != 0))
        inlined = sp_shorten_name (instruction->inlined, SP_SHORTENING_SCOPES);
      text = inlined != NULL ? g_strdup_printf ("  %-32s  # inlined %s", instruction->text, inlined)
                             : g_strconcat ("  ", instruction->text, NULL);

      g_snprintf (address, sizeof address, "%" G_GINT64_MODIFIER "x", instruction->address);
      add_row (self, table, instruction->self, instruction->total, address, text,
               SP_CLI_STYLE_PLAIN);
      previous = instruction;
      begun = TRUE;
    }

  putchar ('\n');
  sp_cli_table_print (table, stdout);
}

static void
print_text (const Listing *self)
{
  sp_cli_print_functions (stdout, self->callgraph, self->cost, 1, "Function", TRUE, FALSE);
  if (has_rows (self->annotation))
    sp_cli_print_paragraph (stdout, "", SP_CLI_STYLE_DIM, "The shares below are of that total.");

  if (sp_annotation_get_n_instructions (self->annotation) > 0)
    print_instructions (self);
  else
    for (guint i = 0; i < sp_annotation_get_n_files (self->annotation); i++)
      print_file (self, sp_annotation_get_file (self->annotation, i));
}

static void
write_location (const Listing *self, SpCliJson *json, const SpAnnotatedLine *line)
{
  sp_cli_json_string (json, "file", sp_annotation_get_file (self->annotation, line->file)->path);
  sp_cli_json_integer (json, "line", line->number);
}

static void
write_json (const Listing *self, SpCliJson *json)
{
  SpDocument *document = sp_callgraph_get_document (self->callgraph);

  sp_cli_json_begin_object (json, NULL);
  sp_cli_json_string (json, "name", sp_document_get_function (document, self->cost->id)->name);
  sp_cli_json_string (json, "module", sp_cli_get_module_name (document, self->cost->id));
  sp_cli_json_integer (json, "self", self->cost->self);
  sp_cli_json_integer (json, "total", self->cost->total);

  sp_cli_json_begin_array (json, "lines");
  for (guint i = 0; i < sp_annotation_get_n_lines (self->annotation); i++)
    {
      const SpAnnotatedLine *line = sp_annotation_get_line (self->annotation, i);

      sp_cli_json_begin_object (json, NULL);
      write_location (self, json, line);
      sp_cli_json_string (json, "text", line->text);
      sp_cli_json_integer (json, "self", line->self);
      sp_cli_json_integer (json, "total", line->total);
      sp_cli_json_end (json);
    }
  sp_cli_json_end (json);

  sp_cli_json_begin_array (json, "instructions");
  for (guint i = 0; i < sp_annotation_get_n_instructions (self->annotation); i++)
    {
      const SpAnnotatedInstruction *instruction =
          sp_annotation_get_instruction (self->annotation, i);
      char address[24];

      g_snprintf (address, sizeof address, "0x%" G_GINT64_MODIFIER "x", instruction->address);
      sp_cli_json_begin_object (json, NULL);
      sp_cli_json_string (json, "address", address);
      if (instruction->line != SP_NO_ID)
        write_location (self, json, sp_annotation_get_line (self->annotation, instruction->line));
      sp_cli_json_string (json, "text", instruction->text);
      sp_cli_json_integer (json, "self", instruction->self);
      sp_cli_json_integer (json, "total", instruction->total);
      sp_cli_json_end (json);
    }
  sp_cli_json_end (json);
  sp_cli_json_end (json);
}

/* Without source lines, instructions are the next best thing. */
static SpAnnotation *
create_annotation (SpCliOptions *options,
                   SpCallgraph *callgraph,
                   guint32 function,
                   SpAnnotationFlags flags,
                   GError **error)
{
  SpAnnotation *annotation =
      sp_annotation_new (callgraph, function, options->symbols, flags, NULL, error);

  if (annotation == NULL || has_rows (annotation) || (flags & SP_ANNOTATION_FLAGS_DISASSEMBLE))
    return annotation;

  g_object_unref (annotation);
  return sp_annotation_new (callgraph, function, options->symbols, SP_ANNOTATION_FLAGS_DISASSEMBLE,
                            NULL, error);
}

/* Writes to @json if that is not NULL. */
static int
annotate (SpCliOptions *options,
          Listing *listing,
          GArray *functions,
          SpAnnotationFlags flags,
          SpCliJson *json)
{
  guint n_shown = json != NULL || listing->all ? functions->len : MIN (functions->len, MAX_MATCHES);
  int status = SP_CLI_EXIT_ERROR;

  for (guint i = 0; i < n_shown; i++)
    {
      guint32 function = g_array_index (functions, guint32, i);
      g_autoptr (GError) error = NULL;
      g_autoptr (SpAnnotation) annotation =
          create_annotation (options, listing->callgraph, function, flags, &error);

      if (annotation == NULL)
        return sp_cli_fail (error);

      if (has_rows (annotation))
        status = SP_CLI_EXIT_OK;

      listing->annotation = annotation;
      listing->cost =
          sp_callgraph_lookup_cost (listing->callgraph, SP_COST_KIND_FUNCTION, function);
      if (json != NULL)
        write_json (listing, json);
      else
        {
          fputs (i > 0 ? "\n────────\n\n" : "", stdout);
          print_text (listing);
        }

      for (const char *const *notice = sp_annotation_get_notices (annotation); *notice != NULL;
           notice++)
        sp_cli_notice ("%s", *notice);
    }

  if (n_shown < functions->len)
    sp_cli_notice ("%u lighter functions have that name too; --all shows them",
                   functions->len - n_shown);
  return status;
}

int
sp_cli_annotate (int argc, char **argv)
{
  gboolean disassemble = FALSE, as_json = FALSE;
  g_auto (GStrv) source_maps = NULL;
  Listing listing = { 0 };
  const GOptionEntry entries[] = {
    { "asm", 0, 0, G_OPTION_ARG_NONE, &disassemble, "Show instructions, each under its line" },
    { "source-map", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &source_maps,
      "Look under NEW for sources that were under OLD", "OLD=NEW" },
    { "all", 0, 0, G_OPTION_ARG_NONE, &listing.all, "Show long stretches without samples too" },
    { "json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Write JSON" },
    { NULL },
  };
  g_autoptr (SpCliOptions) options = sp_cli_options_new (
      "annotate", "FILE FUNCTION",
      "Shows the cost of each line or instruction of a function, as a share of the\n"
      "function's total.",
      entries);
  g_autoptr (SpCallgraph) callgraph = NULL;
  g_autoptr (GArray) functions = NULL;
  SpAnnotationFlags flags;
  SpCliJson json = { 0 };
  int status;

  sp_cli_options_add_query (options);
  if (!sp_cli_options_parse (options, argc, argv, 2, 2) ||
      !sp_cli_options_source_maps (options, source_maps))
    return options->status;

  callgraph = sp_cli_load_callgraph (options, options->operands[0]);
  if (callgraph == NULL ||
      (functions = sp_cli_find_functions (callgraph, options->operands[1], TRUE)) == NULL)
    return SP_CLI_EXIT_ERROR;

  listing.callgraph = callgraph;
  flags = disassemble ? SP_ANNOTATION_FLAGS_DISASSEMBLE : SP_ANNOTATION_FLAGS_NONE;
  if (!as_json)
    return annotate (options, &listing, functions, flags, NULL);

  sp_cli_json_begin_object (&json, NULL);
  sp_cli_json_string (&json, "metric", sp_callgraph_get_metric (callgraph)->name);
  sp_cli_json_string (&json, "unit", sp_unit_to_string (sp_callgraph_get_metric (callgraph)->unit));
  sp_cli_json_begin_array (&json, "matches");
  status = annotate (options, &listing, functions, flags, &json);
  sp_cli_json_end (&json);
  sp_cli_json_end (&json);
  return status;
}
