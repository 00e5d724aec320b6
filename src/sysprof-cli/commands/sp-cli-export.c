/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <unistd.h>

#include "commands/sp-cli-commands.h"
#include "output/sp-cli-text.h"
#include "sp-cli-files.h"

/* An export to a file keeps names exactly. On a terminal, control characters in them are escaped.
 */
static gboolean
export_to_terminal (SpDocument *document,
                    const SpQuery *query,
                    SpExportFormat format,
                    SpOutputFile *output,
                    GError **error)
{
  g_autoptr (GOutputStream) memory = g_memory_output_stream_new_resizable ();
  char *text;

  if (!sp_document_export (document, query, format, memory, NULL, error) ||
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
  gboolean force = FALSE;
  const GOptionEntry entries[] = {
    { "format", 0, 0, G_OPTION_ARG_FILENAME, &format_name,
      "What to write (default: as the name of OUT says)", "FORMAT" },
    { "output", 'o', 0, G_OPTION_ARG_FILENAME, &path, "Write to OUT, compressed if it ends in .zst",
      "OUT" },
    { "force", 'f', 0, G_OPTION_ARG_NONE, &force, "Write to OUT even if it is a block device" },
    { NULL },
  };
  g_autoptr (SpCliOptions) options =
      sp_cli_options_new ("export", "FILE",
                          "Writes the part of a profile that the query keeps.\n\n"
                          "Formats:\n"
                          "  folded      one line of text for each stack\n"
                          "  svg         an interactive flame graph\n"
                          "  pprof       for `go tool pprof`\n"
                          "  speedscope  for speedscope\n"
                          "  chrome      for Perfetto and the Firefox Profiler\n"
                          "  syscap      a capture",
                          entries);
  g_autoptr (SpOutputFile) output = NULL;
  g_autoptr (SpDocument) document = NULL;
  g_autoptr (GError) error = NULL;
  SpExportFormat format;
  gboolean written;

  sp_cli_options_add_query (options);
  if (!sp_cli_options_parse (options, argc, argv, 1, 1))
    return options->status;

  if (format_name != NULL && !sp_export_format_from_name (format_name, &format, &error))
    return sp_cli_misuse ("export", "%s", error->message);
  if (format_name == NULL && (path == NULL || !sp_export_format_from_path (path, &format)))
    return sp_cli_misuse (
        "export",
        "export needs --format, or -o with a name that tells the format, such as flame.svg");

  output = sp_cli_open_forcible_output (path != NULL ? path : "-", options->operands,
                                        sp_export_format_is_text (format), force);
  if (output == NULL || (document = sp_cli_load (options, options->operands[0])) == NULL)
    return SP_CLI_EXIT_ERROR;

  if (!check_query (options, document))
    return SP_CLI_EXIT_ERROR;

  if (isatty (sp_output_file_get_direct_fd (output)))
    written = export_to_terminal (document, options->query, format, output, &error);
  else
    written = sp_document_export (document, options->query, format, G_OUTPUT_STREAM (output), NULL,
                                  &error) &&
              sp_output_file_commit (output, NULL, &error);

  return written ? SP_CLI_EXIT_OK : sp_cli_fail (error);
}
