/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n.h>

#include "dialogs/sp-dialogs.h"
#include "runs/sp-command-line.h"
#include "sp-editor.h"
#include "sp-settings.h"

/* How common editors are told the line. */
static const struct
{
  const char *program;
  const char *arguments;
} known_editors[] = {
  { "code", "-g %f:%l" }, { "codium", "-g %f:%l" }, { "emacs", "+%l %f" },
  { "geany", "+%l %f" },  { "gedit", "+%l %f" },    { "gvim", "+%l %f" },
  { "kate", "-l %l %f" }, { "kwrite", "-l %l %f" }, { "subl", "%f:%l" },
  { "zed", "%f:%l" },
};

static gboolean
run_editor (const char *editor, const char *path, guint line, GError **error)
{
  g_auto (GStrv) argv = sp_command_line_for_editor (editor, path, line, error);

  return argv != NULL &&
         g_spawn_async (NULL, argv, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, error);
}

/* The path comes from a capture, so it goes to a text editor whatever its type: the handler of
 * another type might run it.
 */
static gboolean
run_default_editor (GtkWidget *owner, const char *path, guint line, GError **error)
{
  g_autoptr (GAppInfo) app = g_app_info_get_default_for_type ("text/x-csrc", FALSE);
  g_autoptr (GdkAppLaunchContext) context = NULL;
  g_autoptr (GFile) file = g_file_new_for_path (path);
  g_autofree char *program = NULL;

  if (app == NULL || g_app_info_get_executable (app) == NULL)
    {
      g_set_error_literal (
          error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
          _("The desktop has no text editor. Enter the command of yours in the preferences."));
      return FALSE;
    }

  program = g_path_get_basename (g_app_info_get_executable (app));
  for (guint i = 0; i < G_N_ELEMENTS (known_editors); i++)
    if (g_str_equal (program, known_editors[i].program))
      {
        g_autofree char *quoted = g_shell_quote (g_app_info_get_executable (app));
        g_autofree char *editor = g_strjoin (" ", quoted, known_editors[i].arguments, NULL);

        return run_editor (editor, path, line, error);
      }

  context = gdk_display_get_app_launch_context (gtk_widget_get_display (owner));
  return g_app_info_launch (app, &(GList){ file }, G_APP_LAUNCH_CONTEXT (context), error);
}

void
sp_editor_open (GtkWidget *owner, const char *path, guint line)
{
  g_autofree char *editor = g_strstrip (g_settings_get_string (sp_settings (), "editor"));
  g_autoptr (GError) error = NULL;

  if (editor[0] != '\0' ? !run_editor (editor, path, line, &error)
                        : !run_default_editor (owner, path, line, &error))
    sp_show_error (owner, _("Could Not Open the Editor"), error);
}
