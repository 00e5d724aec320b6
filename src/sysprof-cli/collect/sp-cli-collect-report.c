/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "collect/sp-cli-collect.h"
#include "collect/sp-cli-window-filters.h"
#include "compare/sp-cli-comparison.h"
#include "fleet/sp-cli-fleet.h"
#include "sp-cli-files.h"

typedef struct
{
  char *store;
  char *url;
  char *credentials;
  char *output;
  SpCliWindowFilters windows;
} Request;

static void
request_clear (Request *self)
{
  g_free (self->store);
  g_free (self->url);
  g_free (self->credentials);
  g_free (self->output);
  sp_cli_window_filters_clear (&self->windows);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Request, request_clear)

static SpCliHttp *
log_in (const Request *self, GError **error)
{
  g_autoptr (GHashTable) credentials = sp_cli_read_credentials (self->credentials, error);
  g_autoptr (SpCliHttp) server = credentials != NULL ? sp_cli_http_new (self->url, error) : NULL;

  return server != NULL && sp_cli_http_log_in (server, credentials, "CLICKHOUSE", error)
             ? g_steal_pointer (&server)
             : NULL;
}

/* A window that both sides choose belongs to the second. */
static SpDocument *
load (const Request *self, SpDiffSide side, GError **error)
{
  gboolean compares = self->windows.side == SP_DIFF_SIDE_AFTER;
  const SpStoreFilter *filter = &self->windows.filters[side];
  const SpStoreFilter *except = compares && side == SP_DIFF_SIDE_BEFORE ? filter + 1 : NULL;
  g_autoptr (SpCliHttp) server = self->url != NULL ? log_in (self, error) : NULL;
  g_autoptr (SpStore) store = self->url == NULL ? sp_store_new (self->store, error) : NULL;
  SpDocument *document = NULL;

  if (server != NULL)
    document = compares ? sp_cli_clickhouse_fetch_runs (server, filter, except, error)
                        : sp_cli_clickhouse_fetch (server, filter, error);
  else if (store != NULL)
    document = sp_store_select (store, filter, except, NULL, sp_cli_show_progress, NULL, error);

  sp_cli_clear_progress ();
  if (document == NULL && compares && (server != NULL || store != NULL))
    g_prefix_error (error, "%s: ", self->windows.names[side][0]);
  for (guint i = 0; document != NULL && sp_document_get_notices (document)[i] != NULL; i++)
    sp_cli_notice ("%s", sp_document_get_notices (document)[i]);
  return document;
}

static int
merge (const Request *self)
{
  g_autoptr (SpOutputFile) output = sp_cli_open_output (self->output, NULL, FALSE);
  g_autoptr (SpDocument) document = NULL;
  g_autoptr (GError) error = NULL;

  if (output == NULL)
    return SP_CLI_EXIT_ERROR;

  if ((document = load (self, SP_DIFF_SIDE_BEFORE, &error)) == NULL ||
      !sp_document_export (document, NULL, SP_EXPORT_FORMAT_SYSCAP, G_OUTPUT_STREAM (output), NULL,
                           &error) ||
      !sp_output_file_commit (output, NULL, &error))
    return sp_cli_fail (error);

  return SP_CLI_EXIT_OK;
}

static int
compare (Request *self, SpCliOptions *options, SpCliComparison *comparison)
{
  g_autoptr (SpCallgraph) before = NULL, after = NULL;
  g_autoptr (GError) error = NULL;

  if (!sp_cli_comparison_prepare (comparison, options, NULL))
    return options->status;

  for (SpDiffSide side = SP_DIFF_SIDE_BEFORE; side <= SP_DIFF_SIDE_AFTER; side++)
    {
      g_autoptr (SpDocument) document = load (self, side, &error);
      SpCallgraph **callgraph = side == SP_DIFF_SIDE_BEFORE ? &before : &after;

      if (document == NULL)
        return sp_cli_fail (error);
      if ((*callgraph = sp_cli_run_query (options, document, self->windows.names[side][0])) == NULL)
        return SP_CLI_EXIT_ERROR;
      comparison->names[side] = self->windows.names[side];
    }

  comparison->diff = sp_diff_new (before, after, comparison->normalization, NULL, &error);
  return comparison->diff != NULL ? sp_cli_comparison_finish (comparison) : sp_cli_fail (error);
}

int
sp_cli_collect_report (int argc, char **argv)
{
  g_auto (SpCliComparison) comparison = { 0 };
  g_auto (Request) request = { 0 };
  const GOptionEntry entries[] = {
    { "store", 0, 0, G_OPTION_ARG_FILENAME, &request.store, "Read this store", "DIR" },
    { "from", 0, 0, G_OPTION_ARG_FILENAME, &request.url, "Ask this ClickHouse server", "URL" },
    { "credentials", 0, 0, G_OPTION_ARG_FILENAME, &request.credentials,
      "The user and password for that", "FILE" },
    { "output", 'o', 0, G_OPTION_ARG_FILENAME, &request.output,
      "Write to OUT, compressed if it ends in .zst", "OUT" },
    { NULL },
  };
  g_autoptr (SpCliOptions) options = sp_cli_options_new (
      "collect report", "-o OUT",
      "Merges the profiles of a period into one capture. With --vs in place of -o, it\n"
      "compares two periods or labels, and takes the options of `diff`.",
      entries);
  gboolean compares = g_strv_contains ((const char *const *) argv, "--vs");
  g_autoptr (GError) error = NULL;

  g_option_context_add_group (options->context,
                              sp_cli_window_filters_create_group (&request.windows));
  if (compares)
    sp_cli_comparison_add_options (&comparison, options);
  if (!sp_cli_options_parse (options, argc, argv, 0, 0))
    return options->status;

  compares = request.windows.side == SP_DIFF_SIDE_AFTER;
  if (request.store == NULL && request.url == NULL)
    return sp_cli_misuse (options->command, "collect report needs --store DIR or --from URL");
  if (compares == (request.output != NULL))
    return sp_cli_misuse (options->command, "collect report needs either -o OUT or --vs");
  if (!sp_cli_window_filters_settle (&request.windows, &error))
    return sp_cli_misuse (options->command, "%s", error->message);

  return compares ? compare (&request, options, &comparison) : merge (&request);
}
