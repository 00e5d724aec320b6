/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <string.h>
#include <sys/stat.h>

#include "output/sp-cli-text.h"
#include "sp-cli-files.h"

#define MAX_SUGGESTIONS 3

const char *
sp_cli_input_path (const char *operand)
{
  return g_str_equal (operand, "-") ? "/dev/stdin" : operand;
}

SpDocument *
sp_cli_load_quietly (SpCliOptions *options, const char *operand)
{
  g_autoptr (GError) error = NULL;
  SpDocument *document = sp_document_new_from_file (sp_cli_input_path (operand), options->symbols,
                                                    NULL, sp_cli_show_progress, NULL, &error);

  sp_cli_clear_progress ();
  if (document == NULL)
    sp_cli_fail (error);
  else if (sp_document_get_damage (document) != NULL)
    sp_cli_notice ("%s is damaged: %s", operand, sp_document_get_damage (document));
  return document;
}

/* `record` has printed such a notice when it was made, and `info` prints it again. */
static gboolean
is_from_recorder (SpDocument *document, const char *notice)
{
  guint n_logs = sp_document_lookup_metadata (document, "sampler") != NULL
                     ? sp_document_get_n_logs (document)
                     : 0;

  for (guint i = 0; i < n_logs; i++)
    if (g_str_equal (sp_document_get_log (document, i)->message, notice))
      return TRUE;

  return FALSE;
}

SpDocument *
sp_cli_load (SpCliOptions *options, const char *operand)
{
  SpDocument *document = sp_cli_load_quietly (options, operand);

  if (document == NULL)
    return NULL;

  for (const char *const *notice = sp_document_get_notices (document); *notice != NULL; notice++)
    if (!is_from_recorder (document, *notice))
      sp_cli_notice ("%s: %s", operand, *notice);
  return document;
}

static void
suggest_other_metrics (SpDocument *document, const SpDocumentMetric *empty, const char *operand)
{
  g_autoptr (GString) others = g_string_new (NULL);

  for (guint i = 0; i < sp_document_get_n_metrics (document); i++)
    if (sp_document_get_metric (document, i)->total > 0)
      g_string_append_printf (others, "%s%s", others->len > 0 ? ", " : "",
                              sp_document_get_metric (document, i)->name);

  if (others->len > 0)
    sp_cli_notice ("%s: the metric “%s” is empty. --metric chooses another: %s", operand,
                   empty->name, others->str);
}

SpCallgraph *
sp_cli_run_query_quietly (SpCliOptions *options, SpDocument *document, const char *operand)
{
  g_autoptr (GError) error = NULL;
  SpCallgraph *callgraph = sp_callgraph_new (document, options->query, NULL, &error);

  if (callgraph == NULL)
    sp_cli_notice ("%s: %s", operand, error->message);
  return callgraph;
}

SpCallgraph *
sp_cli_run_query (SpCliOptions *options, SpDocument *document, const char *operand)
{
  SpCallgraph *callgraph = sp_cli_run_query_quietly (options, document, operand);

  if (callgraph == NULL)
    return NULL;

  if (sp_callgraph_get_metric (callgraph)->total == 0)
    suggest_other_metrics (document, sp_callgraph_get_metric (callgraph), operand);
  else if (sp_callgraph_get_total (callgraph) == 0)
    sp_cli_notice ("nothing in %s matches the query", operand);
  return callgraph;
}

SpCallgraph *
sp_cli_load_callgraph (SpCliOptions *options, const char *operand)
{
  g_autoptr (SpDocument) document = sp_cli_load (options, operand);

  return document != NULL ? sp_cli_run_query (options, document, operand) : NULL;
}

void
sp_cli_warn_of_quality (SpDocument *document, const char *operand)
{
  const SpFinding *worst = NULL, *unnamed = NULL;
  guint n_serious = 0;

  for (guint i = 0; i < sp_document_get_n_findings (document); i++)
    {
      const SpFinding *finding = sp_document_get_finding (document, i);

      if (!finding->serious)
        continue;
      if (n_serious++ == 0)
        worst = finding;
      if (finding->kind == SP_FINDING_KIND_UNNAMED && unnamed == NULL)
        unnamed = finding;
    }

  if (worst != NULL && (unnamed == NULL || n_serious > 1))
    sp_cli_notice ("%s: %s\n`sysprof-cli info` gives the remedy%s.", operand, worst->summary,
                   n_serious > 1 ? ", and further findings" : "");

  /* A profile without names is of little use, so say at once how to get them. */
  if (unnamed != NULL && unnamed == worst && n_serious > 1)
    sp_cli_notice ("%s", unnamed->remedy);
  else if (unnamed != NULL)
    sp_cli_notice ("%s: %s\n%s", operand, unnamed->summary, unnamed->remedy);
}

/* Lists the most costly functions whose names contain @name, ignoring case. */
static char *
list_similar_functions (SpCallgraph *callgraph, const char *name)
{
  SpDocument *document = sp_callgraph_get_document (callgraph);
  GString *list = g_string_new (NULL);
  guint n_costs, n_found = 0;
  const SpCost *costs = sp_callgraph_get_costs (callgraph, SP_COST_KIND_FUNCTION, &n_costs);

  for (guint i = 0; i < n_costs && n_found < MAX_SUGGESTIONS; i++)
    {
      g_autofree char *bare = sp_shorten_name (
          sp_document_get_function (document, costs[i].id)->name, SP_SHORTENING_BARE);

      if (strcasestr (bare, name) != NULL && strstr (list->str, bare) == NULL)
        g_string_append_printf (list, "%s%s", n_found++ > 0 ? ", " : "", bare);
    }

  return g_string_free (list, FALSE);
}

GArray *
sp_cli_find_functions (SpCallgraph *callgraph, const char *name, gboolean with_closures)
{
  g_autofree char *valid = g_utf8_make_valid (name, -1);
  g_autoptr (GArray) functions = with_closures
                                     ? sp_callgraph_find_functions_and_closures (callgraph, valid)
                                     : sp_callgraph_find_functions (callgraph, valid);
  g_autofree char *similar = NULL;

  if (functions->len > 0)
    return g_steal_pointer (&functions);

  similar = list_similar_functions (callgraph, valid);
  if (*similar == 0 && sp_query_get_own_code_only (sp_callgraph_get_query (callgraph)))
    sp_cli_notice ("no function of your own code named “%s” was sampled. Leave out --mine to look "
                   "in libraries too",
                   name);
  else if (*similar != 0)
    sp_cli_notice ("no function named “%s” was sampled. Similar names: %s", name, similar);
  else
    sp_cli_notice (
        "no function named “%s” was sampled. `sysprof-cli report --limit 0` lists those that were",
        name);
  return NULL;
}

static gboolean
is_same_regular_file (const char *path, const char *other)
{
  struct stat a, b;

  return stat (path, &a) == 0 && stat (other, &b) == 0 && S_ISREG (a.st_mode) &&
         a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static SpOutputFile *
open_output (const char *path,
             char **inputs,
             gboolean is_text,
             SpOutputFlags flags,
             const char *remedy_for_device)
{
  g_autoptr (GError) error = NULL;
  SpOutputFile *output;

  if (sp_cli_is_stdout (path))
    path = "/dev/stdout";

  for (; inputs != NULL && *inputs != NULL; inputs++)
    if (is_same_regular_file (path, sp_cli_input_path (*inputs)))
      {
        sp_cli_notice ("cannot write %s: it is the profile being read. Choose another name", path);
        return NULL;
      }

  output = sp_cli_output_new (path, flags | SP_OUTPUT_FLAGS_OVERWRITE, is_text, &error);
  if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_NOT_REGULAR_FILE))
    sp_cli_notice ("%s. %s", error->message, remedy_for_device);
  else if (output == NULL)
    sp_cli_fail (error);
  return output;
}

SpOutputFile *
sp_cli_open_output (const char *path, char **inputs, gboolean is_text)
{
  return open_output (path, inputs, is_text, SP_OUTPUT_FLAGS_NONE, "Name a file");
}

SpOutputFile *
sp_cli_open_forcible_output (const char *path, char **inputs, gboolean is_text, gboolean force)
{
  return open_output (path, inputs, is_text,
                      force ? SP_OUTPUT_FLAGS_BLOCK_DEVICE : SP_OUTPUT_FLAGS_NONE,
                      "Use -f if you mean it");
}
