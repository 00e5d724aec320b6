/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n.h>

#include "dialogs/sp-dialogs.h"
#include "dialogs/sp-store-sheet.h"

#define TIME_FORMAT "%Y-%m-%d %H:%M:%S"

/* Belongs to the sheet's page. */
typedef struct
{
  SpWindow *window;
  GFile *store;
  GtkWidget *by_label;
  GtkWidget *button;
  GtkWidget *times[2][2];
  GtkWidget *labels[2];
} Sheet;

static void
sheet_free (gpointer data)
{
  g_autofree Sheet *self = data;

  g_object_unref (self->store);
}

gboolean
sp_store_sheet_applies (SpRun *run)
{
  return run->side_name == NULL && g_str_equal (sp_document_get_format (run->document), "store") &&
         sp_document_get_n_runs (run->document) > 1;
}

static const char *
get_text (GtkWidget *entry)
{
  return gtk_editable_get_text (GTK_EDITABLE (entry));
}

/* In microseconds since 1970, or -1. */
static gint64
get_time (GtkWidget *entry)
{
  g_autoptr (GTimeZone) zone = g_time_zone_new_local ();
  g_autofree char *text = g_strstrip (g_strdup (get_text (entry)));
  g_autofree char *whole =
      g_strconcat (text, &" 00:00:00"[CLAMP (strlen (text), 10, 19) - 10], NULL);
  g_autoptr (GDateTime) date = g_date_time_new_from_iso8601 (whole, zone);

  return date != NULL ? g_date_time_to_unix (date) * G_USEC_PER_SEC : -1;
}

static gboolean
is_by_label (Sheet *self)
{
  return gtk_check_button_get_active (GTK_CHECK_BUTTON (self->by_label));
}

static const char *
get_label (Sheet *self, SpDiffSide side)
{
  return gtk_string_object_get_string (
      gtk_drop_down_get_selected_item (GTK_DROP_DOWN (self->labels[side])));
}

static void
check_choice (Sheet *self)
{
  gboolean is_valid = TRUE;

  for (SpDiffSide side = SP_DIFF_SIDE_BEFORE; side <= SP_DIFF_SIDE_AFTER; side++)
    for (guint end = 0; end < 2; end++)
      {
        GtkWidget *entry = self->times[side][end];
        gboolean is_wrong =
            get_time (entry) <= (end > 0 ? MAX (get_time (self->times[side][0]), 0) : -1);

        (is_wrong ? gtk_widget_add_css_class : gtk_widget_remove_css_class) (entry, "error");
        is_valid &= !is_wrong;
      }

  if (is_by_label (self))
    is_valid =
        !g_str_equal (get_label (self, SP_DIFF_SIDE_BEFORE), get_label (self, SP_DIFF_SIDE_AFTER));
  gtk_widget_set_sensitive (self->button, is_valid);
}

static void
compare (Sheet *self)
{
  g_autoptr (SpRun) before = NULL, after = NULL;
  SpWindow *window = self->window;
  SpWindowChoice choices[2];
  g_auto (GStrv) names = g_new0 (char *, 3);

  for (SpDiffSide side = SP_DIFF_SIDE_BEFORE; side <= SP_DIFF_SIDE_AFTER; side++)
    if (is_by_label (self))
      {
        names[side] = g_strdup (get_label (self, side));
        choices[side] = (SpWindowChoice){ 0, G_MAXINT64,
                                          strchr (names[side], '=') != NULL ? names[side] : NULL };
      }
    else
      {
        names[side] = g_strdup_printf ("%s – %s", get_text (self->times[side][0]),
                                       get_text (self->times[side][1]));
        choices[side] =
            (SpWindowChoice){ get_time (self->times[side][0]), get_time (self->times[side][1]) };
      }

  before = sp_run_new_for_windows (self->store, choices, SP_DIFF_SIDE_BEFORE,
                                   names[SP_DIFF_SIDE_BEFORE]);
  after =
      sp_run_new_for_windows (self->store, choices, SP_DIFF_SIDE_AFTER, names[SP_DIFF_SIDE_AFTER]);
  gtk_window_close (GTK_WINDOW (gtk_widget_get_root (self->button)));
  sp_tab_open_comparison (sp_window_add_tab (window), before, after);
}

static void
add_row (Sheet *self, AdwPreferencesGroup *group, const char *title, GtkWidget *field)
{
  GtkWidget *row =
      g_object_new (ADW_TYPE_ACTION_ROW, "title", title, "activatable-widget", field, NULL);

  gtk_widget_set_valign (field, GTK_ALIGN_CENTER);
  adw_action_row_add_suffix (ADW_ACTION_ROW (row), field);
  adw_preferences_group_add (group, row);
  g_object_bind_property (self->by_label, "active", row, "visible",
                          G_BINDING_SYNC_CREATE |
                              (GTK_IS_ENTRY (field) ? G_BINDING_INVERT_BOOLEAN : 0));
  g_signal_connect_swapped (field, GTK_IS_ENTRY (field) ? "changed" : "notify::selected",
                            G_CALLBACK (check_choice), self);
}

static GtkStringList *
list_labels (SpDocument *document, SpDiffSide side)
{
  GtkStringList *labels = gtk_string_list_new (NULL);

  for (guint i = 0; i < sp_document_get_n_metadata (document); i++)
    if (g_str_equal (sp_document_get_metadata (document, i)->key, SP_STORE_KEY_PARTIAL_LABEL))
      gtk_string_list_append (labels, sp_document_get_metadata (document, i)->value);

  if (side == SP_DIFF_SIDE_BEFORE)
    gtk_string_list_append (labels, _("All other windows"));
  return labels;
}

/* At first the periods are the two halves of the windows, and the labels the first and the last.
 * The document's date and the entries both drop fractions of a second, which the bounds allow for.
 */
static AdwPreferencesGroup *
create_side (Sheet *self, SpDocument *document, SpDiffSide side)
{
  const char *titles[] = { _("Before"), _("After"), _("From"), _("Until") };
  AdwPreferencesGroup *group =
      g_object_new (ADW_TYPE_PREFERENCES_GROUP, "title", titles[side], NULL);
  g_autoptr (GDateTime) start = g_date_time_to_local (sp_document_get_date (document));
  const gint64 bounds[] = {
    0,
    sp_document_get_run (document, sp_document_get_n_runs (document) / 2)->start / 1000 +
        G_USEC_PER_SEC,
    sp_document_get_duration (document) / 1000 + G_GINT64_CONSTANT (2) * G_USEC_PER_SEC
  };
  GListModel *labels = G_LIST_MODEL (list_labels (document, side));
  guint n_labels = g_list_model_get_n_items (labels);

  for (guint end = 0; end < 2; end++)
    {
      g_autoptr (GDateTime) date = g_date_time_add (start, bounds[side + end]);
      g_autofree char *text = date != NULL ? g_date_time_format (date, TIME_FORMAT) : NULL;

      self->times[side][end] =
          g_object_new (GTK_TYPE_ENTRY, "text", text ?: "", "width-chars", 19, NULL);
      add_row (self, group, titles[2 + end], self->times[side][end]);
    }

  self->labels[side] = gtk_drop_down_new (labels, NULL);
  gtk_drop_down_set_selected (GTK_DROP_DOWN (self->labels[side]),
                              side == SP_DIFF_SIDE_AFTER ? n_labels - 1 : n_labels == 2);
  add_row (self, group, _("Label"), self->labels[side]);
  return group;
}

static AdwPreferencesGroup *
create_choice (Sheet *self, gboolean has_labels)
{
  const char *text = _("Each of the collector’s windows counts as a run, so that a change can be told from the variation between them.");
  AdwPreferencesGroup *group = g_object_new (ADW_TYPE_PREFERENCES_GROUP, "description", text, NULL);
  GtkWidget *box = g_object_new (GTK_TYPE_BOX, "spacing", 18, "visible", has_labels, NULL);
  GtkWidget *by_period = gtk_check_button_new_with_mnemonic (_("Two _Periods"));

  self->by_label = gtk_check_button_new_with_mnemonic (_("Two _Labels"));
  gtk_check_button_set_group (GTK_CHECK_BUTTON (self->by_label), GTK_CHECK_BUTTON (by_period));
  gtk_check_button_set_active (GTK_CHECK_BUTTON (by_period), TRUE);
  g_signal_connect_swapped (self->by_label, "toggled", G_CALLBACK (check_choice), self);

  gtk_box_append (GTK_BOX (box), by_period);
  gtk_box_append (GTK_BOX (box), self->by_label);
  adw_preferences_group_add (group, box);
  return group;
}

void
sp_store_sheet_show (SpWindow *window, SpRun *run)
{
  AdwPreferencesPage *page = ADW_PREFERENCES_PAGE (adw_preferences_page_new ());
  Sheet *self = g_new (Sheet, 1);
  AdwPreferencesGroup *last;

  *self = (Sheet){ window, g_object_ref (run->file),
                   .button = gtk_button_new_with_mnemonic (_("_Compare")) };
  g_object_set_data_full (G_OBJECT (page), "sheet", self, sheet_free);
  adw_preferences_page_add (
      page, create_choice (self, sp_document_lookup_metadata (run->document,
                                                              SP_STORE_KEY_PARTIAL_LABEL) != NULL));
  adw_preferences_page_add (page, create_side (self, run->document, SP_DIFF_SIDE_BEFORE));
  adw_preferences_page_add (page, last = create_side (self, run->document, SP_DIFF_SIDE_AFTER));

  g_object_set (self->button, "halign", GTK_ALIGN_CENTER, "margin-top", 18, "css-classes",
                (const char *[]){ "pill", "suggested-action", NULL }, NULL);
  g_signal_connect_swapped (self->button, "clicked", G_CALLBACK (compare), self);
  adw_preferences_group_add (last, self->button);
  check_choice (self);

  sp_show_sheet (GTK_WIDGET (window), _("Compare Periods or Labels"), GTK_WIDGET (page), 460, 620);
  gtk_widget_grab_focus (self->button);
}
