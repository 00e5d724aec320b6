/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "commands/sp-cli-commands.h"
#include "compare/sp-cli-comparison.h"
#include "record/sp-cli-process.h"
#include "sp-cli-files.h"

/* Takes the place of `--vs`, because GOption does not tell where among the operands an option
 * stood. No file can have this name.
 */
#define SEPARATOR "/dev/null/--vs"

static GPtrArray *
load_side (SpCliOptions *options, char **paths)
{
  g_autoptr (GPtrArray) callgraphs = g_ptr_array_new_with_free_func (g_object_unref);

  for (; *paths != NULL; paths++)
    {
      SpCallgraph *callgraph = sp_cli_load_callgraph (options, *paths);

      if (callgraph == NULL)
        return NULL;
      g_ptr_array_add (callgraphs, callgraph);
    }

  return g_steal_pointer (&callgraphs);
}

/* Fills @sides with the operands of each. Returns FALSE if the usage is wrong. */
static gboolean
split_operands (SpCliOptions *options, GPtrArray *sides[2])
{
  gboolean has_separator = g_strv_contains ((const char *const *) options->operands, SEPARATOR);
  guint side = 0;

  for (guint i = 0; i < options->n_operands && side < 2; i++)
    if (g_str_equal (options->operands[i], SEPARATOR))
      side++;
    else
      g_ptr_array_add (sides[has_separator ? side : i > 0], options->operands[i]);

  if (!has_separator && options->n_operands > 2)
    options->status =
        sp_cli_misuse ("diff", "with more than two files, put --vs between the sides");
  else if (side > 1)
    options->status = sp_cli_misuse ("diff", "--vs can be given only once");
  else if (sides[0]->len == 0 || sides[1]->len == 0)
    options->status = sp_cli_misuse ("diff", "--vs needs a file on each side");
  return options->status == SP_CLI_EXIT_OK;
}

int
sp_cli_diff (int argc, char **argv)
{
  g_auto (SpCliComparison) comparison = { 0 };
  gboolean unused;
  const GOptionEntry entries[] = {
    { "vs", 0, 0, G_OPTION_ARG_NONE, &unused, "Put between the sides, to give several files each" },
    { NULL },
  };
  g_autoptr (SpCliOptions) options = sp_cli_options_new (
      "diff", "BEFORE AFTER",
      "Compares the cost of two profiles, in total and function by function, and shows\n"
      "the changes that noise does not explain. The query applies to both.\n"
      "`diff BEFORE… --vs AFTER…` takes several runs a side, and measures their variation.",
      entries);
  g_autoptr (GPtrArray) before_paths = g_ptr_array_new_null_terminated (1, NULL, TRUE);
  g_autoptr (GPtrArray) after_paths = g_ptr_array_new_null_terminated (1, NULL, TRUE);
  g_autoptr (GPtrArray) before = NULL;
  g_autoptr (GPtrArray) after = NULL;
  g_autoptr (GError) error = NULL;

  for (int i = 1; i < argc && !g_str_equal (argv[i], "--"); i++)
    if (g_str_equal (argv[i], "--vs"))
      argv[i] = (char *) SEPARATOR;

  sp_cli_comparison_add_options (&comparison, options);
  if (!sp_cli_options_parse (options, argc, argv, 2, G_MAXUINT) ||
      !split_operands (options, (GPtrArray *[]){ before_paths, after_paths }) ||
      !sp_cli_comparison_prepare (&comparison, options, options->operands))
    return options->status;

  sp_cli_raise_descriptor_limit ();
  comparison.names[SP_DIFF_SIDE_BEFORE] = (char **) before_paths->pdata;
  comparison.names[SP_DIFF_SIDE_AFTER] = (char **) after_paths->pdata;
  if ((before = load_side (options, comparison.names[SP_DIFF_SIDE_BEFORE])) == NULL ||
      (after = load_side (options, comparison.names[SP_DIFF_SIDE_AFTER])) == NULL)
    return SP_CLI_EXIT_ERROR;

  comparison.diff = sp_diff_new_for_runs (before, after, comparison.normalization,
                                          1 - SP_DIFF_CONFIDENCE, NULL, &error);
  return comparison.diff != NULL ? sp_cli_comparison_finish (&comparison) : sp_cli_fail (error);
}
