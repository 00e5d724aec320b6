/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n.h>

#include "dialogs/sp-dialogs.h"
#include "dialogs/sp-help.h"

/* In the build tree, or under any prefix that the app is installed in. */
static char *
find_page (void)
{
  static const char *const folders[] = { "../../docs", "../share/doc/" GETTEXT_PACKAGE };
  g_autofree char *program = g_file_read_link ("/proc/self/exe", NULL);
  g_autofree char *home = program != NULL ? g_path_get_dirname (program) : NULL;

  for (guint i = 0; home != NULL && i < G_N_ELEMENTS (folders); i++)
    {
      g_autofree char *path = g_build_filename (home, folders[i], "manual", "app.html", NULL);

      if (g_file_test (path, G_FILE_TEST_IS_REGULAR))
        return g_canonicalize_filename (path, NULL);
    }
  return NULL;
}

void
sp_help_show (GtkWidget *owner)
{
  g_autoptr (GdkAppLaunchContext) context =
      gdk_display_get_app_launch_context (gtk_widget_get_display (owner));
  g_autofree char *path = find_page ();
  g_autofree char *uri = path != NULL ? g_filename_to_uri (path, NULL, NULL) : NULL;
  g_autoptr (GError) error = NULL;

  if (uri == NULL)
    g_set_error_literal (&error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND, _("It is not installed."));
  else if (!g_app_info_launch_default_for_uri (uri, G_APP_LAUNCH_CONTEXT (context), &error))
    g_prefix_error (&error, "%s: ", path);

  if (error != NULL)
    sp_show_error (owner, _("Could Not Open the Manual"), error);
}
