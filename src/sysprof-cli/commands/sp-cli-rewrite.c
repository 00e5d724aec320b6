/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* The commands that make a new capture from existing ones. The output may replace one of the
 * inputs, because it contains all of that input's data.
 */

#include "commands/sp-cli-commands.h"
#include "sp-cli-files.h"

typedef gboolean (*RewriteFunc) (SpCliOptions *options,
                                 GOutputStream *stream,
                                 char ***notices,
                                 GError **error);

static int
rewrite (int argc,
         char **argv,
         const char *operands,
         guint max_operands,
         const char *summary,
         RewriteFunc func)
{
  g_autofree char *path = NULL;
  gboolean force = FALSE;
  const GOptionEntry entries[] = {
    { "output", 'o', 0, G_OPTION_ARG_FILENAME, &path, "Write to OUT, compressed if it ends in .zst",
      "OUT" },
    { "force", 'f', 0, G_OPTION_ARG_NONE, &force, "Write to OUT even if it is a block device" },
    { NULL },
  };
  g_autoptr (SpCliOptions) options = sp_cli_options_new (argv[0], operands, summary, entries);
  g_autoptr (SpOutputFile) output = NULL;
  g_autoptr (GError) error = NULL;
  g_auto (GStrv) notices = NULL;

  if (!sp_cli_options_parse (options, argc, argv, 1, max_operands))
    return options->status;
  if (path == NULL)
    return sp_cli_misuse (options->command, "%s needs -o OUT, the capture to write",
                          options->command);

  output = sp_cli_open_forcible_output (path, NULL, FALSE, force);
  if (output == NULL)
    return SP_CLI_EXIT_ERROR;

  if (!func (options, G_OUTPUT_STREAM (output), &notices, &error) ||
      !sp_output_file_commit (output, NULL, &error))
    return sp_cli_fail (error);

  sp_cli_clear_progress ();
  for (guint i = 0; notices != NULL && notices[i] != NULL; i++)
    sp_cli_notice ("%s", notices[i]);
  return SP_CLI_EXIT_OK;
}

static gboolean
merge (SpCliOptions *options, GOutputStream *stream, char ***notices, GError **error)
{
  g_autofree const char **paths = g_new0 (const char *, options->n_operands + 1);

  for (guint i = 0; i < options->n_operands; i++)
    paths[i] = sp_cli_input_path (options->operands[i]);

  return sp_merge_captures (paths, options->symbols, stream, notices, NULL, sp_cli_show_progress,
                            NULL, error);
}

int
sp_cli_merge (int argc, char **argv)
{
  return rewrite (argc, argv, "FILE…", G_MAXUINT,
                  "Joins profiles into one capture, keeping their runs, processes, counters and\n"
                  "names apart.",
                  merge);
}

static gboolean
symbolize (SpCliOptions *options, GOutputStream *stream, char ***notices, GError **error)
{
  return sp_symbolize_capture (sp_cli_input_path (options->operands[0]), options->symbols, stream,
                               notices, NULL, sp_cli_show_progress, NULL, error);
}

int
sp_cli_symbolize (int argc, char **argv)
{
  return rewrite (
      argc, argv, "FILE", 1,
      "Copies a profile into a capture that holds the best names to be found, so that it\n"
      "reads the same on any machine.",
      symbolize);
}
