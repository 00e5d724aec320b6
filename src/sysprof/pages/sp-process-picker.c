/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n.h>
#include <unistd.h>

#include "pages/sp-banner.h"
#include "pages/sp-process-list.h"
#include "pages/sp-process-picker.h"
#include "sp-compat-private.h"

/* CPU use needs two listings, so the second follows quickly. */
#define SECOND_LISTING_MS 300
#define LISTING_MS 2000

struct _SpProcessPicker
{
  AdwBin parent_instance;

  GtkEditable *search;
  GtkListView *list;
  GtkLabel *count;
  GtkWidget *placeholder, *offer, *connect_button;
  GtkLabel *trouble;
  GtkEventControllerMotion *pointer;

  char *host_name; /* NULL for this machine */
  SpHost *host;    /* NULL until the user asks for it */
  GListStore *store;
  GtkFilter *filter;
  GCancellable *cancellable;
  guint timer;
  guint n_listings;
  gint64 listed_at;
};

G_DEFINE_FINAL_TYPE (SpProcessPicker, sp_process_picker, ADW_TYPE_BIN)

GPtrArray *
sp_process_picker_list_picked (SpProcessPicker *self)
{
  GPtrArray *picked = g_ptr_array_new_with_free_func (g_object_unref);

  for (guint i = 0; i < g_list_model_get_n_items (G_LIST_MODEL (self->store)); i++)
    {
      g_autoptr (SpProcessItem) item = g_list_model_get_item (G_LIST_MODEL (self->store), i);

      if (item->picked)
        g_ptr_array_add (picked, g_object_ref (item->info));
    }
  return picked;
}

static void
show_counts (SpProcessPicker *self)
{
  g_autoptr (GPtrArray) picked = sp_process_picker_list_picked (self);
  g_autofree char *text =
      g_strdup_printf (ngettext ("%u selected", "%u selected", picked->len), picked->len);

  gtk_label_set_label (self->count, text);
  gtk_widget_set_visible (GTK_WIDGET (self->count), picked->len > 0);
  gtk_widget_set_visible (self->placeholder, !gtk_widget_get_visible (self->offer) &&
                                                 g_list_model_get_n_items (G_LIST_MODEL (
                                                     gtk_list_view_get_model (self->list))) == 0);
}

static gboolean
matches (gpointer object, gpointer data)
{
  SpProcessPicker *self = data;
  SpProcessInfo *info = SP_PROCESS_ITEM (object)->info;
  g_autofree char *needle = g_strstrip (g_utf8_casefold (gtk_editable_get_text (self->search), -1));
  g_autofree char *text =
      g_strdup_printf ("%d %s %s", sp_process_info_get_pid (info), sp_process_info_get_name (info),
                       sp_process_info_get_command_line (info));
  g_autofree char *haystack = g_utf8_casefold (text, -1);

  return strstr (haystack, needle) != NULL;
}

static void
on_search_changed (SpProcessPicker *self)
{
  gtk_filter_changed (self->filter, GTK_FILTER_CHANGE_DIFFERENT);
  show_counts (self);
}

static void
on_activate (SpProcessPicker *self, guint position)
{
  g_autoptr (SpProcessItem) item =
      g_list_model_get_item (G_LIST_MODEL (gtk_list_view_get_model (self->list)), position);

  if (item != NULL)
    sp_process_item_set_picked (item, !item->picked);
  show_counts (self);
}

static void
on_search_activate (SpProcessPicker *self)
{
  on_activate (self, 0);
}

static void
list_in_thread (GTask *task, gpointer source, gpointer data, GCancellable *cancellable)
{
  GError *error = NULL;
  GPtrArray *infos = source != NULL ? sp_host_list_processes (source, cancellable, &error)
                                    : sp_process_info_list ();

  if (infos != NULL)
    g_task_return_pointer (task, infos, (GDestroyNotify) g_ptr_array_unref);
  else
    g_task_return_error (task, error);
}

/* Shows @text in place of the list, unless it is NULL. */
static void
show_offer (SpProcessPicker *self, const char *text, gboolean has_button)
{
  if (text != NULL)
    g_list_store_remove_all (self->store);
  gtk_label_set_label (self->trouble, text);
  gtk_widget_set_visible (self->connect_button, has_button);
  gtk_widget_set_visible (self->offer, text != NULL);
  show_counts (self);
}

static gboolean list_processes (gpointer data);

static void
on_listed (GObject *source, GAsyncResult *result, gpointer data)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GPtrArray) infos = g_task_propagate_pointer (G_TASK (result), &error);
  SpProcessPicker *self = data;
  gint64 now = g_get_monotonic_time ();
  GtkAdjustment *scroll;
  gboolean in_use;

  if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    return;

  if (error != NULL)
    {
      g_autofree char *text = sp_sentence_new (error->message);

      g_clear_object (&self->host);
      show_offer (self, text, TRUE);
      return;
    }

  show_offer (self, NULL, FALSE);
  scroll = gtk_scrollable_get_vadjustment (GTK_SCROLLABLE (self->list));
  in_use = gtk_event_controller_motion_contains_pointer (self->pointer) ||
           gtk_widget_get_focus_child (GTK_WIDGET (self->list)) != NULL ||
           gtk_adjustment_get_value (scroll) > 0;

  /* Detach the model during the update, or the list would scroll to follow the row that used to be
   * first.
   */
  if (self->n_listings >= 2 && in_use)
    sp_process_list_update (self->store, infos, (now - self->listed_at) / 1e6, TRUE);
  else
    {
      g_autoptr (GtkSelectionModel) model = g_object_ref (gtk_list_view_get_model (self->list));

      gtk_list_view_set_model (self->list, NULL);
      sp_process_list_update (self->store, infos, (now - self->listed_at) / 1e6, FALSE);
      gtk_list_view_set_model (self->list, model);
    }

  self->listed_at = now;
  self->timer = g_timeout_add (self->n_listings++ == 0 ? SECOND_LISTING_MS : LISTING_MS,
                               list_processes, self);
  show_counts (self);
}

static gboolean
list_processes (gpointer data)
{
  SpProcessPicker *self = data;
  g_autoptr (GTask) task = g_task_new (self->host, self->cancellable, on_listed, self);

  self->timer = 0;
  g_task_run_in_thread (task, list_in_thread);
  return G_SOURCE_REMOVE;
}

static void
stop_listing (SpProcessPicker *self)
{
  g_cancellable_cancel (self->cancellable);
  g_clear_object (&self->cancellable);
  g_clear_handle_id (&self->timer, g_source_remove);
}

static void
start_listing (SpProcessPicker *self)
{
  stop_listing (self);
  if (!gtk_widget_get_mapped (GTK_WIDGET (self)) || (self->host_name != NULL && self->host == NULL))
    return;

  self->cancellable = g_cancellable_new ();
  self->n_listings = 0;
  list_processes (self);
}

void
sp_process_picker_set_host (SpProcessPicker *self, const char *host)
{
  /* Translators: the name of a machine */
  g_autofree char *text = g_strdup_printf (_("This logs in to %s."), host);

  if (g_str_equal (host, self->host_name ?: ""))
    return;

  g_clear_object (&self->host);
  g_free (self->host_name);
  self->host_name = host[0] != '\0' ? g_strdup (host) : NULL;
  show_offer (self, self->host_name != NULL ? text : NULL, TRUE);
  g_list_store_remove_all (self->store);
  start_listing (self);
}

void
sp_process_picker_connect (SpProcessPicker *self)
{
  if (self->host_name == NULL || self->host != NULL)
    return;

  self->host = sp_host_new (self->host_name);
  show_offer (self, _("Logging in…"), FALSE);
  start_listing (self);
}

static GtkWidget *
append_label (GtkWidget *box, double xalign, int width, const char *css_class)
{
  GtkWidget *label = g_object_new (GTK_TYPE_LABEL, "xalign", xalign, "width-chars", width,
                                   "single-line-mode", TRUE, NULL);

  if (css_class != NULL)
    gtk_widget_add_css_class (label, css_class);
  gtk_box_append (GTK_BOX (box), label);
  return label;
}

static void
setup_row (GtkListItemFactory *factory, GtkListItem *list_item)
{
  GtkWidget *row = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 9);

  gtk_box_append (GTK_BOX (row), g_object_new (GTK_TYPE_CHECK_BUTTON, "can-target", FALSE,
                                               "focusable", FALSE, NULL));
  append_label (row, 0, -1, NULL);
  g_object_set (append_label (row, 0, -1, "dim-label"), "ellipsize", PANGO_ELLIPSIZE_END,
                "max-width-chars", 1, "hexpand", TRUE, NULL);
  gtk_box_append (
      GTK_BOX (row),
      g_object_new (GTK_TYPE_IMAGE, "icon-name", "changes-prevent-symbolic", "tooltip-text",
                    _("Belongs to another user, so recording it needs privilege"), NULL));
  gtk_widget_add_css_class (append_label (row, 1, 7, "numeric"), "dim-label");
  append_label (row, 1, 6, "numeric");
  gtk_list_item_set_child (list_item, row);
}

static void
fill_row (SpProcessItem *item, GtkWidget *row)
{
  GtkWidget *check = gtk_widget_get_first_child (row);
  GtkWidget *name = gtk_widget_get_next_sibling (check);
  GtkWidget *command = gtk_widget_get_next_sibling (name);
  GtkWidget *lock = gtk_widget_get_next_sibling (command);
  g_autofree char *pid = g_strdup_printf ("%d", sp_process_info_get_pid (item->info));
  g_autofree char *cpu = g_strdup_printf (_("%.0f%%"), item->cpus * 100);
  g_autofree char *command_line =
      g_utf8_make_valid (sp_process_info_get_command_line (item->info),
                         MIN (1000, strlen (sp_process_info_get_command_line (item->info))));

  gtk_check_button_set_active (GTK_CHECK_BUTTON (check), item->picked);
  gtk_accessible_update_property (GTK_ACCESSIBLE (check), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                  sp_process_info_get_name (item->info), -1);
  gtk_label_set_label (GTK_LABEL (name), sp_process_info_get_name (item->info));
  gtk_label_set_label (GTK_LABEL (command), command_line);
  gtk_widget_set_tooltip_text (command, command_line);
  gtk_widget_set_visible (lock,
                          geteuid () != 0 && sp_process_info_get_uid (item->info) != geteuid ());
  gtk_label_set_label (GTK_LABEL (gtk_widget_get_next_sibling (lock)), pid);
  gtk_label_set_label (GTK_LABEL (gtk_widget_get_last_child (row)),
                       item->ended ? _("Ended") : cpu);
  gtk_widget_set_sensitive (row, !item->ended);
}

static void
bind_row (GtkListItemFactory *factory, GtkListItem *list_item)
{
  g_signal_connect (gtk_list_item_get_item (list_item), "changed", G_CALLBACK (fill_row),
                    gtk_list_item_get_child (list_item));
  fill_row (gtk_list_item_get_item (list_item), gtk_list_item_get_child (list_item));
}

static void
unbind_row (GtkListItemFactory *factory, GtkListItem *list_item)
{
  g_signal_handlers_disconnect_by_data (gtk_list_item_get_item (list_item),
                                        gtk_list_item_get_child (list_item));
}

/* By default Space selects the row, which has no visible effect here. Toggle its check box instead.
 */
static gboolean
on_space (GtkWidget *list, GVariant *args, gpointer data)
{
  GtkWidget *row = gtk_widget_get_focus_child (list);

  return row != NULL && gtk_widget_activate (row);
}

static void
sp_process_picker_map (GtkWidget *widget)
{
  SpProcessPicker *self = SP_PROCESS_PICKER (widget);

  GTK_WIDGET_CLASS (sp_process_picker_parent_class)->map (widget);
  start_listing (self);
}

static void
sp_process_picker_unmap (GtkWidget *widget)
{
  SpProcessPicker *self = SP_PROCESS_PICKER (widget);

  stop_listing (self);
  GTK_WIDGET_CLASS (sp_process_picker_parent_class)->unmap (widget);
}

static gboolean
sp_process_picker_grab_focus (GtkWidget *widget)
{
  return gtk_widget_grab_focus (GTK_WIDGET (SP_PROCESS_PICKER (widget)->search));
}

static void
sp_process_picker_finalize (GObject *object)
{
  SpProcessPicker *self = SP_PROCESS_PICKER (object);

  g_clear_object (&self->host);
  g_free (self->host_name);
  G_OBJECT_CLASS (sp_process_picker_parent_class)->finalize (object);
}

static void
sp_process_picker_class_init (SpProcessPickerClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = sp_process_picker_finalize;
  widget_class->map = sp_process_picker_map;
  widget_class->unmap = sp_process_picker_unmap;
  widget_class->focus = sp_compat_focus_children;
  widget_class->grab_focus = sp_process_picker_grab_focus;

  gtk_widget_class_set_css_name (widget_class, "processpicker");
  gtk_widget_class_set_template_from_resource (widget_class,
                                               "/app/sysprof/Profiler/ui/sp-process-picker.ui");
  gtk_widget_class_bind_template_child (widget_class, SpProcessPicker, search);
  gtk_widget_class_bind_template_child (widget_class, SpProcessPicker, list);
  gtk_widget_class_bind_template_child (widget_class, SpProcessPicker, count);
  gtk_widget_class_bind_template_child (widget_class, SpProcessPicker, placeholder);
  gtk_widget_class_bind_template_child (widget_class, SpProcessPicker, offer);
  gtk_widget_class_bind_template_child (widget_class, SpProcessPicker, connect_button);
  gtk_widget_class_bind_template_child (widget_class, SpProcessPicker, trouble);
  gtk_widget_class_bind_template_callback (widget_class, sp_process_picker_connect);
  gtk_widget_class_bind_template_child (widget_class, SpProcessPicker, pointer);
  gtk_widget_class_bind_template_callback (widget_class, on_search_changed);
  gtk_widget_class_bind_template_callback (widget_class, on_search_activate);
  gtk_widget_class_bind_template_callback (widget_class, on_activate);
  gtk_widget_class_bind_template_callback (widget_class, setup_row);
  gtk_widget_class_bind_template_callback (widget_class, bind_row);
  gtk_widget_class_bind_template_callback (widget_class, unbind_row);
}

static void
sp_process_picker_init (SpProcessPicker *self)
{
  GtkEventController *keys = gtk_shortcut_controller_new ();
  g_autoptr (GtkNoSelection) model = NULL;

  gtk_widget_init_template (GTK_WIDGET (self));

  self->store = g_list_store_new (SP_TYPE_PROCESS_ITEM);
  self->filter = GTK_FILTER (gtk_custom_filter_new (matches, self, NULL));
  model = gtk_no_selection_new (
      G_LIST_MODEL (gtk_filter_list_model_new (G_LIST_MODEL (self->store), self->filter)));
  gtk_list_view_set_model (self->list, GTK_SELECTION_MODEL (model));

  gtk_event_controller_set_propagation_phase (keys, GTK_PHASE_CAPTURE);
  gtk_shortcut_controller_add_shortcut (
      GTK_SHORTCUT_CONTROLLER (keys),
      gtk_shortcut_new (gtk_keyval_trigger_new (GDK_KEY_space, 0),
                        gtk_callback_action_new (on_space, NULL, NULL)));
  gtk_widget_add_controller (GTK_WIDGET (self->list), keys);
}
