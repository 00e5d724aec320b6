/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <stdio.h>

#include "collect/sp-cli-collect.h"
#include "collect/sp-cli-control.h"
#include "output/sp-cli-message.h"
#include "output/sp-cli-number.h"
#include "output/sp-cli-text.h"

static int send_request (int argc, char **argv);

static const struct
{
  const char *name;
  int (*run) (int argc, char **argv);
  const char *summary;
} commands[] = {
  { "run", sp_cli_collect_run, "Record a short window every interval, in the foreground" },
  { "report", sp_cli_collect_report, "Merge the profiles of a period into one capture" },
  { "status", send_request, "Tell what the collector does and what its store holds" },
  { "stop", send_request, "Pause the periodic windows" },
  { "start", send_request, "Resume them" },
  { "once", send_request, "Record a window now, under a TAG" },
  { "process", send_request, "Turn raw captures into profiles" },
  { "reset", send_request, "Delete every raw capture and profile" },
};

static void
keep_result (GObject *object, GAsyncResult *result, gpointer user_data)
{
  *(GAsyncResult **) user_data = g_object_ref (result);
}

/* Acts on the store directly when no collector is running. The limits that the collector used are
 * not known here, so none are applied.
 */
static char *
do_without_collector (const char *path, gboolean resets, GError **error)
{
  g_autoptr (SpStore) store = sp_store_new (path, error);
  g_autoptr (SpRecordOptions) options = sp_record_options_new ();
  g_autoptr (SpScheduler) scheduler =
      store != NULL ? sp_scheduler_new (path, options, error) : NULL;
  g_autoptr (GAsyncResult) result = NULL;
  int count;

  if (scheduler == NULL)
    return NULL;

  g_object_set (scheduler, "max-size", (guint64) 0, "max-age", 0.0, NULL);
  (resets ? sp_scheduler_reset : sp_scheduler_process) (scheduler, NULL, keep_result, &result);
  while (result == NULL)
    g_main_context_iteration (NULL, TRUE);

  count =
      (resets ? sp_scheduler_reset_finish : sp_scheduler_process_finish) (scheduler, result, error);
  return count >= 0 ? g_strdup_printf (resets ? "Deleted %d profile%s.\n"
                                              : "Processed %d raw capture%s.\n",
                                       count, sp_cli_plural (count))
                    : NULL;
}

static int
send_request (int argc, char **argv)
{
  g_autofree char *verb = g_strdup (argv[0]), *command = g_strconcat ("collect ", verb, NULL);
  gboolean takes_tag = g_str_equal (verb, "once"), resets = g_str_equal (verb, "reset");
  g_autoptr (GOptionContext) context =
      g_option_context_new (takes_tag ? "TAG --store DIR" : "--store DIR");
  g_autofree char *store = NULL, *answer = NULL;
  g_auto (GStrv) operands = NULL, lines = NULL;
  const GOptionEntry entries[] = {
    { "store", 0, 0, G_OPTION_ARG_FILENAME, &store, "The store of the collector", "DIR" },
    { G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &operands },
    { NULL },
  };
  g_autoptr (GError) error = NULL;

  g_option_context_add_main_entries (context, entries, NULL);
  if (!g_option_context_parse (context, &argc, &argv, &error))
    return sp_cli_misuse (command, "%s", error->message);
  if (store == NULL || (operands != NULL ? g_strv_length (operands) : 0) != (guint) takes_tag)
    return sp_cli_misuse (command, "%s takes %s--store DIR", command,
                          takes_tag ? "a TAG and " : "just ");

  answer = sp_cli_control_ask (store, verb, takes_tag ? operands[0] : "", &error);
  if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_NOT_CONNECTED) &&
      (resets || g_str_equal (verb, "process")))
    {
      g_clear_error (&error);
      answer = do_without_collector (store, resets, &error);
    }

  if (answer == NULL)
    return sp_cli_fail (error);

  lines = g_strsplit (answer, "\n", -1);
  for (guint i = 0; lines[i] != NULL && lines[i][0] != 0; i++)
    {
      sp_cli_print (stdout, SP_CLI_STYLE_PLAIN, lines[i]);
      putchar ('\n');
    }

  return SP_CLI_EXIT_OK;
}

int
sp_cli_collect (int argc, char **argv)
{
  gboolean wants_help =
      argc > 1 && (g_str_equal (argv[1], "--help") || g_str_equal (argv[1], "-h"));

  for (guint i = 0; argc > 1 && i < G_N_ELEMENTS (commands); i++)
    if (g_str_equal (argv[1], commands[i].name))
      {
        g_autofree char *name = g_strconcat ("sysprof-cli collect ", commands[i].name, NULL);

        g_set_prgname (name);
        return commands[i].run (argc - 1, argv + 1);
      }

  if (!wants_help)
    return sp_cli_misuse (
        "collect", "collect needs one of: run, report, status, stop, start, once, process, reset");

  puts ("Usage:\n  sysprof-cli collect COMMAND --store DIR [OPTION…]\n\n"
        "Leaves the profiler running, so that you can ask afterwards.\n\nCommands:");
  for (guint i = 0; i < G_N_ELEMENTS (commands); i++)
    printf ("  %-10s %s\n", commands[i].name, commands[i].summary);
  return SP_CLI_EXIT_OK;
}
