/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n.h>
#include <unistd.h>

#include "dialogs/sp-dialogs.h"
#include "dialogs/sp-list-editor.h"
#include "pages/sp-command-recall.h"
#include "pages/sp-option-rows.h"
#include "pages/sp-process-picker.h"
#include "pages/sp-recent-list.h"
#include "pages/sp-start-page.h"
#include "runs/sp-choices.h"
#include "runs/sp-command-line.h"
#include "sp-compat-private.h"
#include "sp-settings.h"

struct _SpStartPage
{
  AdwBin parent_instance;

  GSettings *settings;
  GtkLabel *title, *caution;
  GtkWidget *sidebar, *host, *cancel_button;
  GtkMenuButton *recall;
  GtkStack *targets;
  GtkWidget *command, *directory, *environment, *cgroup, *privilege_note, *record_button;
  SpProcessPicker *picker;
  GtkListBox *options;
  GtkWidget *column;
  GtkScrolledWindow *scroller;
};

G_DEFINE_FINAL_TYPE (SpStartPage, sp_start_page, ADW_TYPE_BIN)

SpRecipe *
sp_start_page_create_recipe (SpStartPage *self, GError **error)
{
  g_autoptr (GPtrArray) processes = sp_process_picker_list_picked (self->picker);
  SpRecipe *recipe = sp_recipe_new_from_settings (self->settings, processes, error);

  if (recipe != NULL && self->settings != sp_settings ())
    g_settings_apply (self->settings);
  return recipe;
}

/* The list of processes takes all the height that there is. */
static void
fit_target (SpStartPage *self)
{
  gboolean is_list = gtk_stack_get_visible_child (self->targets) == GTK_WIDGET (self->picker);

  gtk_widget_set_valign (self->column, is_list ? GTK_ALIGN_FILL : GTK_ALIGN_START);
}

/* Brings a group of options into view as it unfolds. */
static gboolean
reveal_options (GtkWidget *widget, GdkFrameClock *clock, gpointer data)
{
  SpStartPage *self = SP_START_PAGE (widget);
  GtkAdjustment *scroll = gtk_scrolled_window_get_vadjustment (self->scroller);
  GtkWidget *group = gtk_widget_get_focus_child (GTK_WIDGET (self->options));
  graphene_rect_t bounds;

  if (group != NULL && gtk_widget_compute_bounds (group, GTK_WIDGET (self->scroller), &bounds))
    {
      double top = gtk_adjustment_get_value (scroll) + bounds.origin.y;

      gtk_adjustment_clamp_page (scroll, top - 12, top + bounds.size.height + 3);
    }
  return G_SOURCE_REMOVE;
}

static void
on_height_changed (GtkWidget *widget)
{
  gtk_widget_add_tick_callback (widget, reveal_options, NULL, NULL);
}

static void
on_path_chosen (GtkWidget *entry, GListModel *files, gpointer as_command)
{
  g_autoptr (GFile) file = files != NULL ? g_list_model_get_item (files, 0) : NULL;
  const char *path = file != NULL ? g_file_peek_path (file) : NULL;
  g_autofree char *text = NULL;

  if (path == NULL)
    return;

  text = as_command ? sp_command_line_join ((const char *[]){ path, NULL })
                    : g_filename_display_name (path);
  gtk_editable_set_text (GTK_EDITABLE (entry), text);
  gtk_entry_grab_focus_without_selecting (GTK_ENTRY (entry));
  gtk_editable_set_position (GTK_EDITABLE (entry), -1);
}

static void
choose_program (SpStartPage *self)
{
  sp_compat_choose (self->command, &(SpChooseRequest){ SP_CHOOSE_FILE, _("Choose a Program") },
                                                       on_path_chosen, GINT_TO_POINTER (TRUE));
}

static void
choose_directory (SpStartPage *self)
{
  sp_compat_choose (self->directory,
                    &(SpChooseRequest){ SP_CHOOSE_FOLDER, _("Choose a Working Directory") },
                                        on_path_chosen, NULL);
}

static void
edit_environment (SpStartPage *self)
{
  g_autoptr (GError) error = NULL;
  GtkWidget *list = sp_list_editor_new (SP_LIST_VARIABLES, self->settings, "environment", &error);

  if (list == NULL)
    {
      sp_show_error (GTK_WIDGET (self), _("The Environment Is Not a List"), error);
      return;
    }

  gtk_widget_add_css_class (list, "sheet-content");
  gtk_widget_set_valign (list, GTK_ALIGN_START);
  sp_show_sheet (GTK_WIDGET (self),
                 _("Environment"),
                    g_object_new (GTK_TYPE_SCROLLED_WINDOW, "child", list, "vexpand", TRUE,
                                  "hscrollbar-policy", GTK_POLICY_NEVER, NULL),
                    560, 380);
}

static void
on_host_activate (SpStartPage *self)
{
  sp_process_picker_connect (self->picker);
  gtk_widget_grab_focus (GTK_WIDGET (self));
}

static void
follow_host (SpStartPage *self)
{
  g_autofree char *host = g_strstrip (g_strdup (gtk_editable_get_text (GTK_EDITABLE (self->host))));
  g_autoptr (GFile) current = g_file_new_for_path (".");
  g_autoptr (GFile) home = g_file_new_for_path (g_get_home_dir ());
  g_autofree char *relative = g_file_get_relative_path (home, current);
  g_autofree char *path = relative != NULL || g_file_equal (home, current)
                              ? g_build_filename ("~", relative, NULL)
                              : g_file_get_path (current);
  g_autofree char *name = g_filename_display_name (path);

  gtk_entry_set_placeholder_text (GTK_ENTRY (self->directory), host[0] != '\0' ? "~" : name);
  gtk_widget_set_visible (self->privilege_note, geteuid () != 0 || host[0] != '\0');
  sp_process_picker_set_host (self->picker, host);
}

static void
on_entry_activate (GtkWidget *entry)
{
  gtk_widget_activate_action (entry, "win.record", NULL);
}

static gboolean
sp_start_page_grab_focus (GtkWidget *widget)
{
  SpStartPage *self = SP_START_PAGE (widget);
  const char *target = gtk_stack_get_visible_child_name (self->targets);

  if (g_str_equal (target, "processes"))
    return gtk_widget_grab_focus (GTK_WIDGET (self->picker));
  if (g_str_equal (target, "system"))
    return gtk_widget_grab_focus (self->record_button);

  gtk_editable_set_position (GTK_EDITABLE (self->command), -1);
  return gtk_entry_grab_focus_without_selecting (GTK_ENTRY (self->command));
}

/* A click on a target moves on to its first field. Arrow keys stay among the targets. */
static void
on_target_clicked (SpStartPage *self)
{
  GtkRoot *root = gtk_widget_get_root (GTK_WIDGET (self));

  if (root != NULL && !gtk_window_get_focus_visible (GTK_WINDOW (root)))
    gtk_widget_grab_focus (GTK_WIDGET (self));
}

static void
sp_start_page_finalize (GObject *object)
{
  g_object_unref (SP_START_PAGE (object)->settings);
  G_OBJECT_CLASS (sp_start_page_parent_class)->finalize (object);
}

static void
sp_start_page_class_init (SpStartPageClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = sp_start_page_finalize;
  gtk_widget_class_add_binding_action (widget_class, GDK_KEY_Escape, 0, "win.cancel-edit", NULL);
  widget_class->focus = sp_compat_focus_children;
  widget_class->grab_focus = sp_start_page_grab_focus;

  g_type_ensure (SP_TYPE_PROCESS_PICKER);
  g_type_ensure (SP_TYPE_RECENT_LIST);
  gtk_widget_class_set_css_name (widget_class, "startpage");

  gtk_widget_class_set_template_from_resource (widget_class,
                                               "/app/sysprof/Profiler/ui/sp-start-page.ui");
  gtk_widget_class_bind_template_child (widget_class, SpStartPage, targets);
  gtk_widget_class_bind_template_child (widget_class, SpStartPage, command);
  gtk_widget_class_bind_template_child (widget_class, SpStartPage, directory);
  gtk_widget_class_bind_template_child (widget_class, SpStartPage, environment);
  gtk_widget_class_bind_template_child (widget_class, SpStartPage, cgroup);
  gtk_widget_class_bind_template_child (widget_class, SpStartPage, privilege_note);
  gtk_widget_class_bind_template_child (widget_class, SpStartPage, record_button);
  gtk_widget_class_bind_template_child (widget_class, SpStartPage, picker);
  gtk_widget_class_bind_template_child (widget_class, SpStartPage, options);
  gtk_widget_class_bind_template_child (widget_class, SpStartPage, column);
  gtk_widget_class_bind_template_child (widget_class, SpStartPage, scroller);
  gtk_widget_class_bind_template_child (widget_class, SpStartPage, title);
  gtk_widget_class_bind_template_child (widget_class, SpStartPage, caution);
  gtk_widget_class_bind_template_child (widget_class, SpStartPage, sidebar);
  gtk_widget_class_bind_template_child (widget_class, SpStartPage, host);
  gtk_widget_class_bind_template_child (widget_class, SpStartPage, cancel_button);
  gtk_widget_class_bind_template_child (widget_class, SpStartPage, recall);
  gtk_widget_class_bind_template_callback (widget_class, edit_environment);
  gtk_widget_class_bind_template_callback (widget_class, on_host_activate);
  gtk_widget_class_bind_template_callback (widget_class, choose_program);
  gtk_widget_class_bind_template_callback (widget_class, choose_directory);
  gtk_widget_class_bind_template_callback (widget_class, on_entry_activate);
  gtk_widget_class_bind_template_callback (widget_class, on_target_clicked);
}

static void
sp_start_page_init (SpStartPage *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  g_signal_connect_object (gtk_scrolled_window_get_vadjustment (self->scroller), "notify::upper",
                           G_CALLBACK (on_height_changed), self, G_CONNECT_SWAPPED);
  g_signal_connect_swapped (self->targets, "notify::visible-child", G_CALLBACK (fit_target), self);
  g_signal_connect_swapped (self->host, "changed", G_CALLBACK (follow_host), self);
}

static SpStartPage *
new_for_settings (GSettings *settings)
{
  SpStartPage *self = g_object_new (SP_TYPE_START_PAGE, NULL);
  g_autoptr (GSimpleActionGroup) actions = g_simple_action_group_new ();
  g_autoptr (GAction) target = g_settings_create_action (settings, "target");

  self->settings = g_object_ref (settings);
  g_action_map_add_action (G_ACTION_MAP (actions), target);
  gtk_widget_insert_action_group (GTK_WIDGET (self), "choices", G_ACTION_GROUP (actions));

  g_settings_bind (settings, "target", self->targets, "visible-child-name", G_SETTINGS_BIND_GET);
  sp_settings_bind_text (settings, "host", self->host);
  sp_settings_bind_text (settings, "command", self->command);
  sp_settings_bind_text (settings, "directory", self->directory);
  sp_settings_bind_text (settings, "environment", self->environment);
  sp_settings_bind_text (settings, "cgroup", self->cgroup);
  sp_command_recall_install (self->command, self->recall, settings);
  sp_option_rows_add (self->options, settings);

  follow_host (self);
  fit_target (self);
  return self;
}

GtkWidget *
sp_start_page_new (void)
{
  return GTK_WIDGET (new_for_settings (sp_settings ()));
}

/* Shows each character that could hide a part of @command, and does not let spaces push one away.
 */
static void
append_spelled_out (GString *text, const char *command)
{
  for (const char *at = command; *at != '\0'; at = g_utf8_next_char (at))
    if (!g_unichar_isprint (g_utf8_get_char (at)) ||
        (*at != ' ' && g_unichar_isspace (g_utf8_get_char (at))))
      g_string_append_printf (text, "<U+%04X>", g_utf8_get_char (at));
    else if (*at != ' ' || at[1] != ' ')
      g_string_append_unichar (text, g_utf8_get_char (at));
}

GtkWidget *
sp_start_page_new_for_editing (GVariant *choices, gboolean from_file)
{
  g_autoptr (GSettings) draft = sp_settings_new_draft ();
  g_autoptr (GString) caution = g_string_new (NULL);
  const char *command = sp_choices_get_text (choices, "command");
  SpStartPage *self;

  sp_choices_apply (choices, draft);
  self = new_for_settings (draft);

  if (from_file)
    {
      g_string_append (caution,
                       _("This command comes from the file. Record it only if you trust it:"));
      g_string_append_c (caution, '\n');
      append_spelled_out (caution, command);
    }
  if (strstr (command, SP_SECRET_MASK) != NULL ||
      strstr (sp_choices_get_text (choices, "environment"), SP_SECRET_MASK) != NULL)
    g_string_append_printf (caution, "%s%s", from_file ? "\n" : "",
                            _("A credential was not stored. Type it again in place of ***."));

  gtk_label_set_label (self->caution, caution->str);
  gtk_widget_set_visible (GTK_WIDGET (self->caution), caution->len > 0);
  gtk_label_set_label (self->title, _("Record Again"));
  gtk_widget_set_visible (self->sidebar, FALSE);
  gtk_widget_set_visible (self->cancel_button, TRUE);
  return GTK_WIDGET (self);
}
