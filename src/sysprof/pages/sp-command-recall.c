/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n.h>

#include "dialogs/sp-dialogs.h"
#include "history/sp-run-history.h"
#include "pages/sp-command-recall.h"
#include "runs/sp-choices.h"
#include "sp-settings.h"

#define MAX_COMMANDS 15

typedef struct
{
  GtkWidget *entry;
  GSettings *settings;
  GPtrArray *commands; /* GVariant: what was typed, and then the choices of each command */
  guint position;
} Recall;

static void
recall_free (gpointer data)
{
  Recall *self = data;

  g_object_unref (self->settings);
  g_ptr_array_unref (self->commands);
  g_free (self);
}

static void
gather (Recall *self)
{
  g_autoptr (GPtrArray) entries = sp_run_history_list ();
  g_autoptr (GHashTable) seen = g_hash_table_new (g_str_hash, g_str_equal);
  GVariant *typed = sp_choices_from_settings (self->settings);

  self->position = 0;
  g_ptr_array_set_size (self->commands, 0);
  g_ptr_array_add (self->commands, typed);

  for (guint i = 0; i < entries->len && self->commands->len <= MAX_COMMANDS; i++)
    {
      GVariant *choices = SP_HISTORY_ENTRY (entries->pdata[i])->choices;

      if (g_str_equal (sp_choices_get_text (choices, "target"), "command") &&
          g_str_equal (sp_choices_get_text (choices, "host"),
                       sp_choices_get_text (typed, "host")) &&
          g_hash_table_add (seen, (gpointer) sp_choices_get_text (choices, "command")))
        g_ptr_array_add (self->commands, g_variant_ref (choices));
    }
}

static void
go_to (Recall *self, guint position)
{
  static const char *const keys[] = { "command", "directory", "environment" };

  if (position >= self->commands->len)
    return;

  self->position = position;
  for (guint i = 0; i < G_N_ELEMENTS (keys); i++)
    sp_settings_set_text (self->settings, keys[i],
                          sp_choices_get_text (self->commands->pdata[position], keys[i]));
  gtk_editable_set_position (GTK_EDITABLE (self->entry), -1);
}

static gboolean
shows (Recall *self, guint position)
{
  return position < self->commands->len &&
         g_str_equal (sp_choices_get_text (self->commands->pdata[position], "command"),
                      gtk_editable_get_text (GTK_EDITABLE (self->entry)));
}

static gboolean
on_key (Recall *self, guint key)
{
  if (key != GDK_KEY_Up && key != GDK_KEY_Down)
    return GDK_EVENT_PROPAGATE;

  if (self->position == 0 || !shows (self, self->position))
    gather (self);

  /* The newest command is usually the one that is already there. */
  if (key == GDK_KEY_Up)
    go_to (self, self->position + 1 + shows (self, self->position + 1));
  else
    go_to (self, self->position - 1);
  return GDK_EVENT_STOP;
}

static void
on_chosen (Recall *self, GVariant *position)
{
  go_to (self, g_variant_get_uint32 (position));
}

static void
fill_menu (GtkMenuButton *button, gpointer data)
{
  Recall *self = data;
  g_autoptr (GMenu) menu = g_menu_new ();

  gather (self);
  for (guint i = 1; i < self->commands->len; i++)
    {
      g_autofree char *label =
          sp_menu_label_new (sp_choices_get_text (self->commands->pdata[i], "command"));
      g_autoptr (GMenuItem) item = g_menu_item_new (label, NULL);

      g_menu_item_set_action_and_target (item, "recall.choose", "u", i);
      g_menu_append_item (menu, item);
    }

  if (self->commands->len == 1)
    g_menu_append (menu, _("No Earlier Commands"), "recall.nothing");
  gtk_menu_button_set_menu_model (button, G_MENU_MODEL (menu));
}

void
sp_command_recall_install (GtkWidget *entry, GtkMenuButton *button, GSettings *settings)
{
  g_autoptr (GSimpleActionGroup) actions = g_simple_action_group_new ();
  g_autoptr (GSimpleAction) choose = g_simple_action_new ("choose", G_VARIANT_TYPE_UINT32);
  GtkEventController *keys = gtk_event_controller_key_new ();
  Recall *self = g_new (Recall, 1);

  *self = (Recall){ entry, g_object_ref (settings),
                    g_ptr_array_new_with_free_func ((GDestroyNotify) g_variant_unref) };
  gtk_menu_button_set_create_popup_func (button, fill_menu, self, recall_free);

  g_signal_connect_swapped (choose, "activate", G_CALLBACK (on_chosen), self);
  g_action_map_add_action (G_ACTION_MAP (actions), G_ACTION (choose));
  gtk_widget_insert_action_group (GTK_WIDGET (button), "recall", G_ACTION_GROUP (actions));

  gtk_event_controller_set_propagation_phase (keys, GTK_PHASE_CAPTURE);
  g_signal_connect_swapped (keys, "key-pressed", G_CALLBACK (on_key), self);
  gtk_widget_add_controller (entry, keys);
}
