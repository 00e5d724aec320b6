/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n.h>

#include "dialogs/sp-dialogs.h"
#include "sp-shortcuts.h"

/* An entry with no keys is the title of a group. An entry with no action is only listed here: the
 * widget that it applies to binds its keys.
 */
/* clang-format off */
static const struct
{
  const char *title;
  const char *keys;
  const char *action;
} shortcuts[] = {
  { N_ ("Recording") },
  { N_ ("Record, or record again"), "F5 <Control>r", "win.record" },
  { N_ ("Edit and record again"), "<Control>F5", "win.edit" },
  { N_ ("Recall an earlier command"), "Up Down" },
  { N_ ("Pause or resume"), "F7", "win.pause" },
  { N_ ("Stop"), "<Shift>F5 <Control>period", "win.stop" },
  { N_ ("Leave the terminal"), "F6 <Shift>F6" },
  { N_ ("Copy or paste in the terminal"), "<Control><Shift>c <Control><Shift>v" },
  { N_ ("Name the run"), "F2", "win.name-run" },
  { N_ ("Compare with a baseline"), "<Control>d", "win.compare" },

  { N_ ("Views") },
  { N_ ("Switch view"), "<Alt>1...9" },
  { N_ ("Search, with /slashes/ for a regular expression"), "<Control>f", "win.search" },
  { N_ ("Go back or forward through the filters"), "<Alt>Left <Alt>Right" },
  { N_ ("Undo or redo a change of the filters"), "<Control>z <Control><Shift>z" },
  { N_ ("Show only my code"), "<Control>m" },
  { N_ ("Remove all filters"), "<Alt>Home" },
  { N_ ("Show or hide the timeline"), "F9" },

  { N_ ("Functions") },
  { N_ ("Focus on the function"), "Return" },
  { N_ ("Copy its name"), "<Control>c" },
  { N_ ("Ignore it, hide it or show its source"), "Menu <Shift>F10" },
  { N_ ("Open a whole branch of the call tree"), "<Shift>Right" },
  { N_ ("Deselect it"), "Escape" },

  { N_ ("Flame Graph") },
  { N_ ("Go to a caller or a callee"), "Up Down" },
  { N_ ("Go to a neighbour"), "Left Right" },
  { N_ ("Zoom to the box"), "space" },
  { N_ ("Zoom back out"), "Escape" },
  { N_ ("Copy the stack"), "<Control><Shift>c" },

  { N_ ("Timeline") },
  { N_ ("Zoom in or out"), "<Control>plus <Control>minus" },
  { N_ ("Show all of it"), "<Control>0" },
  { N_ ("Select time"), "<Shift>Left <Shift>Right" },
  { N_ ("Zoom to the selection"), "z" },
  { N_ ("Select the wait at the cursor, or keep only its lane"), "Return" },
  { N_ ("Add the lane to those that are kept"), "<Shift>Return" },
  { N_ ("Light up the critical path"), "<Control>k" },
  { N_ ("Open or close a group of lanes"), "space" },
  { N_ ("Pin or hide the lane"), "Menu <Shift>F10" },

  { N_ ("Source") },
  { N_ ("Go to the next hot line"), "F8" },
  { N_ ("Open the line in the editor"), "<Control>e" },

  { N_ ("Files and Windows") },
  { N_ ("Open"), "<Control>o", "win.open" },
  { N_ ("Save"), "<Control>s", "win.save" },
  { N_ ("New recording"), "<Control>t", "win.new-tab" },
  { N_ ("Next tab"), "<Control>Tab" },
  { N_ ("Close tab"), "<Control>w", "win.close-tab" },
  { N_ ("New window"), "<Control>n", "app.new-window" },
  { N_ ("Preferences"), "<Control>comma", "win.preferences" },
  { N_ ("Keyboard shortcuts"), "<Control>question", "win.shortcuts" },
  { N_ ("Help"), "F1", "win.help" },
  { N_ ("Quit"), "<Control>q", "app.quit" },
};
/* clang-format on */

void
sp_shortcuts_install (GtkApplication *application)
{
  for (guint i = 0; i < G_N_ELEMENTS (shortcuts); i++)
    if (shortcuts[i].action != NULL)
      {
        g_auto (GStrv) keys = g_strsplit (shortcuts[i].keys, " ", -1);

        gtk_application_set_accels_for_action (application, shortcuts[i].action,
                                               (const char *const *) keys);
      }
}

void
sp_shortcuts_show (GtkWidget *owner)
{
  GtkWidget *page = adw_preferences_page_new ();
  AdwPreferencesGroup *group = NULL;

  for (guint i = 0; i < G_N_ELEMENTS (shortcuts); i++)
    if (shortcuts[i].keys == NULL)
      {
        group = g_object_new (ADW_TYPE_PREFERENCES_GROUP, "title", _(shortcuts[i].title), NULL);
        adw_preferences_page_add (ADW_PREFERENCES_PAGE (page), group);
      }
    else
      {
        AdwActionRow *row =
            g_object_new (ADW_TYPE_ACTION_ROW, "title", _(shortcuts[i].title), NULL);

        adw_action_row_add_suffix (row, sp_compat_shortcut_label_new (shortcuts[i].keys));
        adw_preferences_group_add (group, GTK_WIDGET (row));
      }

  gtk_widget_add_css_class (page, "shortcuts");
  sp_show_sheet (owner, _("Keyboard Shortcuts"), page, 640, 560);
}
