/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib-unix.h>
#include <glib/gi18n.h>
#include <locale.h>

#include "config-paths.h"
#include "sp-application.h"
#include "sp-cli-memory.h"

#define EXIT_USAGE 2

typedef struct
{
  SpRecordOptions *options;
  GStrv files;
  gboolean records;
  gboolean has_flags;
  gboolean version;
} Arguments;

static int
fail (int status, const char *message)
{
  g_autofree char *text = g_utf8_make_valid (message, -1);

  /* Replace control characters, since the message may quote an argument. */
  for (char *c = text; *c != '\0'; c++)
    if (g_ascii_iscntrl (*c) && *c != '\n')
      *c = '?';
  g_printerr ("sysprof: %s\n", text);
  return status;
}

static gboolean
parse_arguments (Arguments *self, char **argv, GError **error)
{
  const GOptionEntry entries[] = {
    { "version", 0, 0, G_OPTION_ARG_NONE, &self->version, N_ ("Print the version") },
    { G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &self->files },
    { NULL },
  };
  g_autoptr (GOptionContext) context = g_option_context_new (_("[FILE…] [-- COMMAND…]"));
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_auto (GStrv) own = NULL;
  guint n_own = 0;

  for (; argv[n_own] != NULL && !g_str_equal (argv[n_own], "--"); n_own++)
    g_strv_builder_add (builder, argv[n_own]);
  own = g_strv_builder_end (builder);

  g_option_context_set_summary (context,
                                _("Opens each FILE, or records COMMAND and shows its profile."));
  g_option_context_set_main_group (context, sp_record_options_create_option_group (self->options));
  g_option_context_add_main_entries (context, entries, NULL);
  if (!g_option_context_parse_strv (context, &own, error))
    return FALSE;

  if (argv[n_own] != NULL && argv[n_own + 1] == NULL)
    {
      g_set_error_literal (error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED,
                           _("a command must follow “--”"));
      return FALSE;
    }
  if (argv[n_own] != NULL)
    g_object_set (self->options, "command", argv + n_own + 1, NULL);

  /* When files are given, flags do not necessarily ask for a recording: they may only say where to
   * find symbols for those files.
   */
  self->has_flags = n_own > 1 + (self->files != NULL ? g_strv_length (self->files) : 0);
  self->records = argv[n_own] != NULL ||
                  (self->has_flags &&
                   (self->files == NULL || sp_record_options_validate (self->options, NULL)));
  return self->version || !self->records || sp_record_options_validate (self->options, error);
}

static void
fill_window (SpWindow *window, const Arguments *arguments)
{
  g_autoptr (SpSymbolOptions) symbols = NULL;

  if (arguments->has_flags)
    g_object_get (arguments->options, "symbol-options", &symbols, NULL);

  for (guint i = 0; arguments->files != NULL && arguments->files[i] != NULL; i++)
    {
      const char *name =
          g_str_equal (arguments->files[i], "-") ? "/dev/stdin" : arguments->files[i];
      /* Check for a file first, so that a name with a colon in it is not taken for a URI. */
      g_autoptr (GFile) file = g_file_test (name, G_FILE_TEST_EXISTS)
                                   ? g_file_new_for_path (name)
                                   : g_file_new_for_commandline_arg (name);

      sp_window_open (window, file, symbols);
    }

  if (arguments->records)
    {
      g_autoptr (SpRecipe) recipe = sp_recipe_new (arguments->options);

      recipe->shares_streams = TRUE;
      sp_tab_record (sp_window_add_tab (window), recipe);
    }
  else if (arguments->files == NULL)
    sp_window_add_tab (window);
}

/* As in sysprof-cli, Ctrl+C stops the recording and keeps it. */
static gboolean
on_interrupt (gpointer application)
{
  if (!sp_application_stop_recordings (application))
    sp_application_abandon (application);
  return G_SOURCE_CONTINUE;
}

static gboolean
on_terminate (gpointer application)
{
  sp_application_abandon (application);
  return G_SOURCE_CONTINUE;
}

static int
run (Arguments *arguments, char **argv)
{
  g_autoptr (SpApplication) application = NULL;
  g_autoptr (GError) error = NULL;

  if (!parse_arguments (arguments, argv, &error))
    return fail (EXIT_USAGE, error->message);

  if (arguments->version)
    {
      g_print ("sysprof (Sysprof SP) %s\n", PACKAGE_VERSION);
      return EXIT_SUCCESS;
    }

  /* The desktop matches a window to its launcher by this name. */
  g_set_prgname (APP_ID);
  if (!gtk_init_check ())
    return fail (EXIT_FAILURE, _("cannot open a display. Without one, use sysprof-cli."));
  if ((application = sp_application_new (&error)) == NULL)
    return fail (EXIT_FAILURE, error->message);

  /* If the reader of our output goes away, SIGPIPE must not kill the app. */
  signal (SIGPIPE, SIG_IGN);
  g_unix_signal_add (SIGINT, on_interrupt, application);
  g_unix_signal_add (SIGTERM, on_terminate, application);
  g_unix_signal_add (SIGHUP, on_terminate, application);

  fill_window (sp_window_new (GTK_APPLICATION (application)), arguments);
  return g_application_run (G_APPLICATION (application), 0, NULL);
}

int
main (int argc, char **argv)
{
  Arguments arguments = { 0 };
  int status;

  sp_local_profiler_remember_signals ();
  sp_suspend_source_handle_job_control ();
  sp_cli_exit_when_out_of_memory (EXIT_FAILURE);
  setlocale (LC_ALL, "");
  bindtextdomain (GETTEXT_PACKAGE, LOCALEDIR);
  bind_textdomain_codeset (GETTEXT_PACKAGE, "UTF-8");
  textdomain (GETTEXT_PACKAGE);

  arguments.options = sp_record_options_new ();
  g_object_set (arguments.options, "authorize", TRUE, NULL);
  status = run (&arguments, argv);
  g_object_unref (arguments.options);
  g_strfreev (arguments.files);
  return status;
}
