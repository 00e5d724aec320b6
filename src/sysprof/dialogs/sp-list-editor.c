/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n.h>

#include "dialogs/sp-list-editor.h"
#include "runs/sp-command-line.h"
#include "sp-compat-private.h"
#include "sp-settings.h"

static const struct
{
  const char *add;
  const char *left; /* NULL if an item has one part */
  const char *right;
} words[] = {
  [SP_LIST_FOLDERS] = { N_ ("Add a Folder…"), NULL, N_ ("Folder") },
  [SP_LIST_SOURCE_MAPS] = { N_ ("Add a Moved Tree…"), N_ ("Where it was built"),
                            N_ ("Where it is now") },
  [SP_LIST_VARIABLES] = { N_ ("Add a Variable"), N_ ("Name"), N_ ("Value") },
};

struct _SpListEditor
{
  AdwBin parent_instance;

  SpListKind kind;
  GSettings *settings;
  const char *key;
  GtkListBox *list; /* its last row adds another */
};

G_DEFINE_FINAL_TYPE (SpListEditor, sp_list_editor, ADW_TYPE_BIN)

/* Marks @field if it has one of the @separators, and returns its text or NULL. */
static const char *
check_field (GtkWidget *field, const char *separators)
{
  const char *text = gtk_editable_get_text (GTK_EDITABLE (field));
  gboolean is_valid = strpbrk (text, separators) == NULL;
  /* Translators: the characters that cannot be used */
  g_autofree char *why =
      g_strdup_printf (_("This is left out, because it contains one of: %s"), separators);

  (is_valid ? gtk_widget_remove_css_class : gtk_widget_add_css_class) (field, "error");
  gtk_widget_set_tooltip_text (field, is_valid ? NULL : why);
  return is_valid ? text : NULL;
}

static void
store (SpListEditor *self)
{
  gboolean is_variable = self->kind == SP_LIST_VARIABLES;
  g_autoptr (GPtrArray) items = g_ptr_array_new_with_free_func (g_free);
  g_autofree char *text = NULL;

  for (int i = 0; gtk_list_box_get_row_at_index (self->list, i + 1) != NULL; i++)
    {
      GObject *row = G_OBJECT (gtk_list_box_get_row_at_index (self->list, i));
      GtkWidget *left_field = g_object_get_data (row, "left");
      const char *right = check_field (g_object_get_data (row, "right"), is_variable ? "" : ":");
      const char *left =
          left_field != NULL ? check_field (left_field, is_variable ? "=" : ":=") : right;

      if (left != NULL && right != NULL && left[0] != 0)
        g_ptr_array_add (items, left_field != NULL ? g_strconcat (left, "=", right, NULL)
                                                   : g_strdup (right));
    }

  g_ptr_array_add (items, NULL);
  text = is_variable ? sp_command_line_join ((const char *const *) items->pdata)
                     : g_strjoinv (":", (char **) items->pdata);
  sp_settings_set_text (self->settings, self->key, text);
}

static void
remove_row (GtkWidget *button, SpListEditor *self)
{
  gtk_list_box_remove (self->list, gtk_widget_get_ancestor (button, GTK_TYPE_LIST_BOX_ROW));
  store (self);
}

static void
on_folder_chosen (GtkWidget *field, GListModel *files, gpointer data)
{
  g_autoptr (GFile) file = files != NULL ? g_list_model_get_item (files, 0) : NULL;
  const char *path = file != NULL ? g_file_peek_path (file) : NULL;

  if (path != NULL && g_utf8_validate (path, -1, NULL))
    gtk_editable_set_text (GTK_EDITABLE (field), path);
}

static void
choose_folder (GtkWidget *field)
{
  const char *title = _("Choose a Folder");

  sp_compat_choose (field, &(SpChooseRequest){ SP_CHOOSE_FOLDER, title }, on_folder_chosen, NULL);
}

static GtkWidget *
add_field (SpListEditor *self, GtkWidget *box, const char *text, const char *name)
{
  GtkWidget *field = g_object_new (GTK_TYPE_ENTRY, "text", text, "placeholder-text", name,
                                   "hexpand", TRUE, "width-chars", 8, NULL);

  sp_compat_name (field, name);
  g_signal_connect_swapped (field, "changed", G_CALLBACK (store), self);
  gtk_box_append (GTK_BOX (box), field);
  return field;
}

static GtkWidget *
add_button (GtkWidget *box, const char *icon, const char *name)
{
  GtkWidget *button = g_object_new (GTK_TYPE_BUTTON, "icon-name", icon, "tooltip-text", name,
                                    "has-frame", FALSE, NULL);

  sp_compat_name (button, name);
  gtk_box_append (GTK_BOX (box), button);
  return button;
}

static GObject *
add_row (SpListEditor *self, const char *item)
{
  GtkWidget *box = g_object_new (GTK_TYPE_BOX, "spacing", 6, "css-classes",
                                 (const char *[]){ "list-item", NULL }, NULL);
  GObject *row = g_object_new (GTK_TYPE_LIST_BOX_ROW, "child", box, "activatable", FALSE,
                               "focusable", FALSE, NULL);
  GtkWidget *right;
  int position = 0;

  if (words[self->kind].left != NULL)
    {
      g_autofree char *left = g_strndup (item, strcspn (item, "="));

      g_object_set_data (row, "left", add_field (self, box, left, _(words[self->kind].left)));
      item += strlen (left) + (item[strlen (left)] == '=');
    }

  g_object_set_data (row, "right",
                     right = add_field (self, box, item, _(words[self->kind].right)));
  if (self->kind != SP_LIST_VARIABLES)
    g_signal_connect_swapped (add_button (box, "folder-open-symbolic", _("Choose a Folder")),
                                          "clicked", G_CALLBACK (choose_folder), right);
  g_signal_connect (add_button (box, "list-remove-symbolic", _("Remove")), "clicked",
                                G_CALLBACK (remove_row), self);

  while (gtk_list_box_get_row_at_index (self->list, position + 1) != NULL)
    position++;
  gtk_list_box_insert (self->list, GTK_WIDGET (row), position);
  return row;
}

static void
on_add (SpListEditor *self)
{
  GObject *row = add_row (self, "");

  gtk_widget_grab_focus (g_object_get_data (row, "left") ?: g_object_get_data (row, "right"));
  if (self->kind != SP_LIST_VARIABLES)
    choose_folder (g_object_get_data (row, "right"));
}

GtkWidget *
sp_list_editor_new (SpListKind kind, GSettings *settings, const char *key, GError **error)
{
  g_autofree char *text = sp_settings_get_text (settings, key);
  g_auto (GStrv) items = kind == SP_LIST_VARIABLES ? sp_command_line_parse_environment (text, error)
                                                   : g_strsplit (text, ":", -1);
  SpListEditor *self;
  GtkWidget *adder;

  if (items == NULL)
    return NULL;

  self = g_object_new (SP_TYPE_LIST_EDITOR, NULL);
  self->kind = kind;
  self->settings = g_object_ref (settings);
  self->key = g_intern_string (key);

  adder = g_object_new (ADW_TYPE_ACTION_ROW, "activatable", TRUE, NULL);
  adw_preferences_row_set_title (ADW_PREFERENCES_ROW (adder), _(words[kind].add));
  adw_action_row_add_prefix (ADW_ACTION_ROW (adder),
                             gtk_image_new_from_icon_name ("list-add-symbolic"));
  g_signal_connect_swapped (adder, "activated", G_CALLBACK (on_add), self);
  gtk_list_box_append (self->list, adder);

  for (char **item = items; *item != NULL; item++)
    if (**item != 0)
      add_row (self, *item);
  return GTK_WIDGET (self);
}

static void
sp_list_editor_finalize (GObject *object)
{
  g_object_unref (SP_LIST_EDITOR (object)->settings);
  G_OBJECT_CLASS (sp_list_editor_parent_class)->finalize (object);
}

static void
sp_list_editor_class_init (SpListEditorClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = sp_list_editor_finalize;
}

static void
sp_list_editor_init (SpListEditor *self)
{
  self->list = g_object_new (GTK_TYPE_LIST_BOX, "selection-mode", GTK_SELECTION_NONE, "css-classes",
                             (const char *[]){ "boxed-list", NULL }, NULL);
  adw_bin_set_child (ADW_BIN (self), sp_compat_name (self->list, _("Items")));
}
