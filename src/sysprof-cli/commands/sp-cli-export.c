/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <unistd.h>

#include "commands/sp-cli-commands.h"
#include "output/sp-cli-text.h"
#include "sp-cli-files.h"

typedef struct
{
  SpDocument *document;
  SpCliOptions *options;
  SpExportFormat format;
  gboolean with_source;
} Request;

static gboolean
export_to_stream (const Request *self, GOutputStream *stream, GError **error)
{
  g_auto (GStrv) notices = NULL;

  if (!self->with_source)
    return sp_document_export (self->document, self->options->query, self->format, stream, NULL,
                               error);

  if (!sp_document_export_with_source (self->document, self->options->query, self->format,
                                       self->options->symbols, stream, &notices, NULL, error))
    return FALSE;

  for (guint i = 0; notices[i] != NULL; i++)
    sp_cli_notice ("%s", notices[i]);
  return TRUE;
}

/* An export to a file keeps names exactly. On a terminal, control characters in them are escaped.
 */
static gboolean
export_to_terminal (const Request *self, SpOutputFile *output, GError **error)
{
  g_autoptr (GOutputStream) memory = g_memory_output_stream_new_resizable ();
  char *text;

  if (!export_to_stream (self, memory, error) ||
      !g_output_stream_write_all (memory, "", 1, NULL, NULL, error))
    return FALSE;

  text = g_memory_output_stream_get_data (G_MEMORY_OUTPUT_STREAM (memory));
  while (text != NULL && *text != 0)
    {
      g_autofree char *line = sp_cli_escape (strsep (&text, "\n"));

      if (!g_output_stream_printf (G_OUTPUT_STREAM (output), NULL, NULL, error, "%s\n", line))
        return FALSE;
    }

  return sp_output_file_commit (output, NULL, error);
}

/* Tells the user if the query is the reason that the export is empty. */
static gboolean
check_query (SpCliOptions *options, SpDocument *document)
{
  g_autoptr (SpQuery) everything = sp_query_new ();
  g_autoptr (SpCallgraph) callgraph = NULL;

  sp_query_set_inlines (everything, sp_query_get_inlines (options->query));
  sp_query_set_own_code_only (everything, sp_query_get_own_code_only (options->query));
  sp_query_set_collapse_recursion (everything, sp_query_get_collapse_recursion (options->query));
  if (sp_query_equal (options->query, everything))
    return TRUE;

  callgraph = sp_cli_run_query (options, document, options->operands[0]);
  return callgraph != NULL;
}

int
sp_cli_export (int argc, char **argv)
{
  g_autofree char *format_name = NULL, *path = NULL;
  g_auto (GStrv) source_maps = NULL;
  gboolean force = FALSE, with_source = FALSE;
  const GOptionEntry entries[] = {
    { "format", 0, 0, G_OPTION_ARG_FILENAME, &format_name,
      "What to write (default: as the name of OUT says)", "FORMAT" },
    { "output", 'o', 0, G_OPTION_ARG_FILENAME, &path, "Write to OUT, compressed if it ends in .zst",
      "OUT" },
    { "force", 'f', 0, G_OPTION_ARG_NONE, &force, "Write to OUT even if it is a block device" },
    { "with-source", 0, 0, G_OPTION_ARG_NONE, &with_source,
      "Put the hot source files into html or syscap" },
    { "source-map", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &source_maps,
      "Find the sources under OLD in NEW", "OLD=NEW" },
    { NULL },
  };
  g_autoptr (SpCliOptions) options =
      sp_cli_options_new ("export", "FILE",
                          "Writes the part of a profile that the query keeps.\n\n"
                          "Formats:\n"
                          "  html        one page to share, for any browser\n"
                          "  folded      one line of text for each stack\n"
                          "  svg         an interactive flame graph\n"
                          "  pprof       for `go tool pprof`\n"
                          "  speedscope  for speedscope\n"
                          "  chrome      for Perfetto\n"
                          "  firefox     for the Firefox Profiler\n"
                          "  syscap      a capture",
                          entries);
  g_autoptr (SpOutputFile) output = NULL;
  g_autoptr (SpDocument) document = NULL;
  g_autoptr (GError) error = NULL;
  SpExportFormat format;
  Request request;
  gboolean written;

  sp_cli_options_add_query (options);
  if (!sp_cli_options_parse (options, argc, argv, 1, 1) ||
      !sp_cli_options_source_maps (options, source_maps))
    return options->status;

  if (format_name != NULL && !sp_export_format_from_name (format_name, &format, &error))
    return sp_cli_misuse ("export", "%s", error->message);
  if (format_name == NULL && (path == NULL || !sp_export_format_from_path (path, &format)))
    return sp_cli_misuse (
        "export",
        "export needs --format, or -o with a name that tells the format, such as flame.svg");
  if (with_source && !sp_export_format_holds_source (format))
    return sp_cli_misuse ("export", "--with-source needs the format html or syscap, and not %s",
                          sp_export_format_get_name (format));

  output = sp_cli_open_forcible_output (path != NULL ? path : "-", options->operands,
                                        sp_export_format_is_text (format), force);
  if (output == NULL || (document = sp_cli_load (options, options->operands[0])) == NULL)
    return SP_CLI_EXIT_ERROR;

  if (!check_query (options, document))
    return SP_CLI_EXIT_ERROR;

  request = (Request){ document, options, format, with_source };
  if (isatty (sp_output_file_get_direct_fd (output)))
    written = export_to_terminal (&request, output, &error);
  else
    written = export_to_stream (&request, G_OUTPUT_STREAM (output), &error) &&
              sp_output_file_commit (output, NULL, &error);

  return written ? SP_CLI_EXIT_OK : sp_cli_fail (error);
}
