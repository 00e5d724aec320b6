/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n-lib.h>

#include "sp-compat-private.h"

void
sp_compat_add_css (const char *resource_path)
{
  g_autoptr (GtkCssProvider) provider = gtk_css_provider_new ();

  gtk_css_provider_load_from_resource (provider, resource_path);
  gtk_style_context_add_provider_for_display (gdk_display_get_default (),
                                              GTK_STYLE_PROVIDER (provider),
                                              GTK_STYLE_PROVIDER_PRIORITY_APPLICATION);
}

/* A question whose answer is still to come. */
typedef struct
{
  GWeakRef owner;
  GCallback func;
  gpointer data;
  SpChooseKind kind;
} Question;

static Question *
question_new (GtkWidget *owner, GCallback func, gpointer data)
{
  Question *self = g_new0 (Question, 1);

  g_weak_ref_init (&self->owner, owner);
  self->func = func;
  self->data = data;
  return self;
}

static void
question_free (gpointer data, GClosure *closure)
{
  Question *self = data;

  g_weak_ref_clear (&self->owner);
  g_free (self);
}

static GtkWidget *
question_dup_owner (Question *self)
{
  g_autoptr (GtkWidget) owner = g_weak_ref_get (&self->owner);

  return owner != NULL && gtk_widget_get_root (owner) != NULL ? g_steal_pointer (&owner) : NULL;
}

static void
deliver_files (Question *question, GListModel *files)
{
  g_autoptr (GtkWidget) owner = question_dup_owner (question);

  if (files != NULL && g_list_model_get_n_items (files) == 0)
    files = NULL;
  if (owner != NULL)
    ((SpChosenFunc) question->func) (owner, files, question->data);
  question_free (question, NULL);
}

#if GTK_CHECK_VERSION(4, 10, 0)

static void
on_chosen (GObject *source, GAsyncResult *result, gpointer data)
{
  GtkFileDialog *dialog = GTK_FILE_DIALOG (source);
  Question *question = data;
  g_autoptr (GListModel) files = NULL;
  g_autoptr (GFile) file = NULL;

  if (question->kind == SP_CHOOSE_FILES)
    files = gtk_file_dialog_open_multiple_finish (dialog, result, NULL);
  else if (question->kind == SP_CHOOSE_FILE)
    file = gtk_file_dialog_open_finish (dialog, result, NULL);
  else if (question->kind == SP_CHOOSE_FOLDER)
    file = gtk_file_dialog_select_folder_finish (dialog, result, NULL);
  else
    file = gtk_file_dialog_save_finish (dialog, result, NULL);

  if (file != NULL)
    {
      files = G_LIST_MODEL (g_list_store_new (G_TYPE_FILE));
      g_list_store_append (G_LIST_STORE (files), file);
    }
  deliver_files (question, files);
}

static void
show_chooser (GtkWindow *parent, const SpChooseRequest *request, Question *question)
{
  g_autoptr (GtkFileDialog) dialog = gtk_file_dialog_new ();

  gtk_file_dialog_set_title (dialog, request->title);
  gtk_file_dialog_set_initial_name (dialog, request->name);
  gtk_file_dialog_set_initial_folder (dialog, request->folder);
  if (request->filters != NULL)
    gtk_file_dialog_set_filters (dialog, request->filters);

  if (request->kind == SP_CHOOSE_FILES)
    gtk_file_dialog_open_multiple (dialog, parent, NULL, on_chosen, question);
  else if (request->kind == SP_CHOOSE_FILE)
    gtk_file_dialog_open (dialog, parent, NULL, on_chosen, question);
  else if (request->kind == SP_CHOOSE_FOLDER)
    gtk_file_dialog_select_folder (dialog, parent, NULL, on_chosen, question);
  else
    gtk_file_dialog_save (dialog, parent, NULL, on_chosen, question);
}

#else

static void
on_chosen (GtkNativeDialog *dialog, int response, Question *question)
{
  g_autoptr (GListModel) files = NULL;

  if (response == GTK_RESPONSE_ACCEPT)
    files = gtk_file_chooser_get_files (GTK_FILE_CHOOSER (dialog));
  deliver_files (question, files);
  g_object_unref (dialog);
}

static void
show_chooser (GtkWindow *parent, const SpChooseRequest *request, Question *question)
{
  static const GtkFileChooserAction actions[] = {
    [SP_CHOOSE_FILE] = GTK_FILE_CHOOSER_ACTION_OPEN,
    [SP_CHOOSE_FILES] = GTK_FILE_CHOOSER_ACTION_OPEN,
    [SP_CHOOSE_FOLDER] = GTK_FILE_CHOOSER_ACTION_SELECT_FOLDER,
    [SP_CHOOSE_NEW_FILE] = GTK_FILE_CHOOSER_ACTION_SAVE,
  };
  GtkFileChooserNative *dialog =
      gtk_file_chooser_native_new (request->title, parent, actions[request->kind],
                                   request->kind == SP_CHOOSE_FOLDER ? _("_Select") : NULL, NULL);
  GtkFileChooser *chooser = GTK_FILE_CHOOSER (dialog);

  gtk_file_chooser_set_select_multiple (chooser, request->kind == SP_CHOOSE_FILES);
  if (request->folder != NULL)
    gtk_file_chooser_set_current_folder (chooser, request->folder, NULL);
  if (request->name != NULL)
    gtk_file_chooser_set_current_name (chooser, request->name);
  for (guint i = 0; request->filters != NULL && i < g_list_model_get_n_items (request->filters);
       i++)
    {
      g_autoptr (GtkFileFilter) filter = g_list_model_get_item (request->filters, i);

      gtk_file_chooser_add_filter (chooser, filter);
    }

  g_signal_connect (dialog, "response", G_CALLBACK (on_chosen), question);
  gtk_native_dialog_set_modal (GTK_NATIVE_DIALOG (dialog), TRUE);
  gtk_native_dialog_show (GTK_NATIVE_DIALOG (dialog));
}

#endif

void
sp_compat_choose (GtkWidget *owner,
                  const SpChooseRequest *request,
                  SpChosenFunc func,
                  gpointer data)
{
  Question *question = question_new (owner, G_CALLBACK (func), data);

  question->kind = request->kind;
  show_chooser (GTK_WINDOW (gtk_widget_get_root (owner)), request, question);
}

#if ADW_CHECK_VERSION(1, 5, 0)
#define ABOUT_TYPE ADW_TYPE_ABOUT_DIALOG
#define ALERT_TYPE ADW_TYPE_ALERT_DIALOG
#define alert_add_response adw_alert_dialog_add_response
#define alert_set_response_appearance adw_alert_dialog_set_response_appearance
#else
#define ABOUT_TYPE ADW_TYPE_ABOUT_WINDOW
#define ALERT_TYPE ADW_TYPE_MESSAGE_DIALOG
#define alert_add_response adw_message_dialog_add_response
#define alert_set_response_appearance adw_message_dialog_set_response_appearance
#endif

static void
present_dialog (gpointer dialog, GtkWidget *owner)
{
#if ADW_CHECK_VERSION(1, 5, 0)
  adw_dialog_present (dialog, owner);
#else
  gtk_window_set_transient_for (dialog, GTK_WINDOW (gtk_widget_get_root (owner)));
  gtk_window_set_destroy_with_parent (dialog, TRUE);
  gtk_window_present (dialog);
#endif
}

static void
on_alert_response (GObject *dialog, const char *response, Question *question)
{
  g_autoptr (GtkWidget) owner = question_dup_owner (question);
  SpAlertFunc func = (SpAlertFunc) question->func;

  /* Closing the dialog after an answer can emit a second response, so call back only once. */
  question->func = NULL;
  if (owner != NULL && func != NULL)
    func (owner, response, question->data);
}

void
sp_compat_alert (GtkWidget *owner,
                 const char *heading,
                 const char *body,
                 const SpAlertResponse *responses,
                 SpAlertFunc func,
                 gpointer data)
{
  gpointer dialog = g_object_new (ALERT_TYPE, "heading", heading, "body", body, "close-response",
                                  responses->id, NULL);

  for (const SpAlertResponse *response = responses; response->id != NULL; response++)
    {
      alert_add_response (dialog, response->id, response->label);
      alert_set_response_appearance (dialog, response->id, response->appearance);
      g_object_set (dialog, "default-response", response->id, NULL);
    }
  g_signal_connect_data (dialog, "response", G_CALLBACK (on_alert_response),
                         question_new (owner, G_CALLBACK (func), data), question_free, 0);
  present_dialog (dialog, owner);
}

void
sp_compat_show_about (GtkWidget *owner, const char *first_property, ...)
{
  va_list args;

  va_start (args, first_property);
  present_dialog (g_object_new_valist (ABOUT_TYPE, first_property, args), owner);
  va_end (args);
}

AdwToast *
sp_compat_toast_new (const char *text)
{
  g_autofree char *markup = g_markup_escape_text (text, -1);

  return adw_toast_new (markup);
}

GdkRGBA
sp_compat_get_accent (void)
{
  AdwStyleManager *manager = adw_style_manager_get_default ();
  gboolean dark = adw_style_manager_get_dark (manager);
  GdkRGBA color;

#if ADW_CHECK_VERSION(1, 6, 0)
  adw_accent_color_to_standalone_rgba (adw_style_manager_get_accent_color (manager), dark, &color);
#else
  gdk_rgba_parse (&color, dark ? "#78aeed" : "#1c71d8");
#endif

  return color;
}

GdkRGBA
sp_compat_get_color (GtkWidget *widget)
{
  GdkRGBA color;

#if GTK_CHECK_VERSION(4, 10, 0)
  gtk_widget_get_color (widget, &color);
#else
  gtk_style_context_get_color (gtk_widget_get_style_context (widget), &color);
#endif
  return color;
}

GtkWidget *
sp_compat_shortcut_label_new (const char *accelerators)
{
#if ADW_CHECK_VERSION(1, 8, 0)
  GType type = ADW_TYPE_SHORTCUT_LABEL;
#else
  GType type = GTK_TYPE_SHORTCUT_LABEL;
#endif

  return g_object_new (type, "accelerator", accelerators, "valign", GTK_ALIGN_CENTER, NULL);
}

gboolean
sp_compat_focus_children (GtkWidget *widget, GtkDirectionType direction)
{
  gboolean goes_back =
      direction == GTK_DIR_TAB_BACKWARD || direction == GTK_DIR_UP || direction == GTK_DIR_LEFT;
  GtkWidget *end =
      goes_back ? gtk_widget_get_last_child (widget) : gtk_widget_get_first_child (widget);

  for (GtkWidget *child = gtk_widget_get_focus_child (widget) ?: end; child != NULL;
       child = goes_back ? gtk_widget_get_prev_sibling (child)
                         : gtk_widget_get_next_sibling (child))
    if (gtk_widget_get_child_visible (child) && gtk_widget_child_focus (child, direction))
      return TRUE;

  return FALSE;
}

char *
sp_compat_reword_flags (const char *message)
{
  static const char *const phrases[][2] = {
    { "with --authorize", "with authorization" },
    { "with --memprof", "with allocations" },
    { "with --sampler suspend", "with the suspend sampler of sysprof-cli" },
    { "--debug-dir or --sysroot can", "The preferences can" },
  };
  GString *text = g_string_new (message);

  for (guint i = 0; i < G_N_ELEMENTS (phrases); i++)
    g_string_replace (text, phrases[i][0], phrases[i][1], 0);
  return g_string_free (text, FALSE);
}

gpointer
sp_compat_name (gpointer widget, const char *name)
{
  gtk_accessible_update_property (widget, GTK_ACCESSIBLE_PROPERTY_LABEL, name, -1);
  return widget;
}

void
sp_compat_set_first_tooltip (GtkWidget *widget, const char *text)
{
  gtk_widget_set_visible (widget, FALSE);
  gtk_widget_set_tooltip_text (widget, text);
  gtk_widget_set_visible (widget, TRUE);
}

static void (*dispose_icon) (GObject *icon);
static GThread *main_thread;

static void
dispose_icon_on_main_thread (GObject *icon)
{
  if (g_thread_self () == main_thread)
    dispose_icon (icon);
  else
    g_idle_add_once (g_object_unref, g_object_ref (icon));
}

void
sp_compat_guard_icons (void)
{
  GObjectClass *class;

  if (main_thread != NULL)
    return;

  main_thread = g_thread_self ();
  class = g_type_class_ref (GTK_TYPE_ICON_PAINTABLE);
  dispose_icon = class->dispose;
  class->dispose = dispose_icon_on_main_thread;
}
