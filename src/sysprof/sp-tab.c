/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n.h>

#include "dialogs/sp-dialogs.h"
#include "history/sp-run-history.h"
#include "pages/sp-start-page.h"
#include "sp-compat-private.h"
#include "sp-editor.h"
#include "sp-settings.h"
#include "sp-tab-private.h"

G_DEFINE_FINAL_TYPE (SpTab, sp_tab, ADW_TYPE_BIN)

static guint changed_signal;

SpTab *
sp_tab_new (void)
{
  return g_object_new (SP_TYPE_TAB, NULL);
}

void
sp_tab_emit_changed (SpTab *self)
{
  g_signal_emit (self, changed_signal, 0);
}

gboolean
sp_tab_is_blank (SpTab *self)
{
  return self->runs->len == 0 && self->recording == NULL;
}

gboolean
sp_tab_is_loading (SpTab *self)
{
  return self->loading != NULL || self->awaits_view;
}

gboolean
sp_tab_is_recording (SpTab *self)
{
  return self->recording != NULL;
}

guint
sp_tab_count_unsaved (SpTab *self)
{
  guint count =
      sp_tab_can_stop (self) && sp_run_is_only_in_memory (sp_live_run_get_run (self->recording));

  for (guint i = 0; i < self->runs->len; i++)
    count += sp_run_is_only_in_memory (self->runs->pdata[i]);
  return count;
}

char *
sp_tab_dup_title (SpTab *self)
{
  if (self->shown != NULL)
    return sp_run_dup_name (self->shown);
  if (self->recording != NULL)
    return sp_run_dup_name (sp_live_run_get_run (self->recording));
  if (self->runs->len > 0)
    return sp_run_dup_name (self->runs->pdata[0]);
  return g_strdup (_("New Recording"));
}

SpRun *
sp_tab_get_run (SpTab *self)
{
  return self->shown;
}

GPtrArray *
sp_tab_get_runs (SpTab *self)
{
  return self->runs;
}

SpProfileView *
sp_tab_get_view (SpTab *self)
{
  return gtk_stack_get_visible_child (self->stack) == self->profile_page ? self->view : NULL;
}

SpTerminal *
sp_tab_get_output (SpTab *self)
{
  return self->failed_output != NULL || self->shown == NULL ? self->failed_output
                                                            : self->shown->terminal;
}

void
sp_tab_show_page (SpTab *self, GtkWidget *page)
{
  gtk_stack_set_visible_child (self->stack, page);
  gtk_widget_set_valign (self->cards, page == self->blank_page ? GTK_ALIGN_CENTER : GTK_ALIGN_END);
  if (page != self->recording_page)
    adw_bin_set_child (ADW_BIN (self->recording_page), NULL);

  /* What was edited is kept through a recording, in case that cannot begin. */
  if (page == self->profile_page || page == self->error_page)
    adw_bin_set_child (ADW_BIN (self->edit_page), NULL);
  if (gtk_widget_get_mapped (GTK_WIDGET (self)))
    gtk_widget_grab_focus (GTK_WIDGET (self));
}

void
sp_tab_return_to_shown_run (SpTab *self)
{
  sp_tab_show_page (self, self->shown->document != NULL ? self->profile_page : self->error_page);
}

static void
reveal_view_if_ready (SpTab *self)
{
  if (!self->awaits_view || sp_profile_view_get_busy (self->view))
    return;

  self->awaits_view = FALSE;
  sp_progress_card_end (self->progress);
  sp_banner_show_trouble (self->banner, self->shown);
  sp_tab_show_page (self, self->profile_page);
  sp_tab_emit_changed (self);
}

static void
remember_page (SpTab *self)
{
  static const char *const always_there[] = { "summary", "flame-graph", "call-tree", "functions",
                                              NULL };
  const char *page = sp_profile_view_get_page (self->view);

  if (!self->awaits_view && page != NULL && g_strv_contains (always_there, page))
    g_settings_set_string (sp_settings (), "page", page);
}

static void
ask_for_baseline (SpTab *self)
{
  gtk_widget_activate_action (GTK_WIDGET (self), "win.compare", NULL);
}

static void
create_view (SpTab *self)
{
  g_autofree char *page = g_settings_get_string (sp_settings (), "page");

  self->view = SP_PROFILE_VIEW (sp_profile_view_new ());
  sp_profile_view_set_page (self->view, page);
  adw_bin_set_child (ADW_BIN (self->profile_page), GTK_WIDGET (self->view));
  g_object_connect (self->view, "swapped-signal::notify::busy", reveal_view_if_ready, self,
                    "swapped-signal::notify::page", remember_page, self,
                    "swapped-signal::open-source", sp_editor_open, self,
                    "swapped-signal::choose-baseline", ask_for_baseline, self, NULL);
}

static void
show_load_error (SpTab *self, SpRun *run)
{
  gboolean cancelled = g_error_matches (run->load_error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
  g_autofree char *cause = sp_sentence_new (run->load_error->message);
  g_autofree char *markup = g_markup_escape_text (
      cancelled ? _("The recording is still here, to be shown or saved.") : cause, -1);

  g_object_set (self->error_page, "title",
                cancelled ? _("Loading Was Cancelled")
                          : _("Could Not Open the Capture"), "description", markup, NULL);
  self->awaits_view = FALSE;
  sp_progress_card_end (self->progress);
  sp_banner_show_trouble (self->banner, run);
  sp_tab_show_page (self, self->error_page);
}

void
sp_tab_show_run (SpTab *self, SpRun *run)
{
  self->shown = run;
  g_clear_object (&self->failed_output);

  if (run->document == NULL)
    show_load_error (self, run);
  else
    {
      g_autoptr (SpSymbolOptions) symbols = sp_run_dup_symbol_options (run);

      if (self->view == NULL)
        create_view (self);
      sp_profile_view_set_symbol_options (self->view, symbols);
      sp_profile_view_set_document (self->view, run->document);
      self->awaits_view = TRUE;
      reveal_view_if_ready (self);
    }
  sp_tab_emit_changed (self);
}

void
sp_tab_fall_back (SpTab *self)
{
  sp_progress_card_end (self->progress);
  if (self->shown == NULL)
    sp_tab_show_page (self, self->start_page);
  else if (adw_bin_get_child (ADW_BIN (self->edit_page)) != NULL)
    sp_tab_show_page (self, self->edit_page);
  else if (gtk_stack_get_visible_child (self->stack) == self->recording_page)
    sp_tab_return_to_shown_run (self);
  sp_tab_emit_changed (self);
}

static void
offer_comparison (SpTab *self, SpRun *earlier, SpRun *run)
{
  g_autofree char *text = g_strdup_printf (_("Showing run %u"), run->number);
  g_autofree char *label = g_strdup_printf (_("_Compare With Run %u"), earlier->number);
  AdwToast *toast = sp_compat_toast_new (text);

  adw_toast_set_button_label (toast, label);
  adw_toast_set_action_name (toast, "win.compare-with-run");
  adw_toast_set_action_target (toast, "u", earlier->number);
  sp_show_toast (GTK_WIDGET (self), toast);
}

static gboolean
holds_nothing (SpDocument *document)
{
  return sp_document_get_metric (document, 0)->n_rows == 0 &&
         sp_document_get_n_marks (document) == 0;
}

/* Finishes loading @run, and returns whether the tab is still open. */
static gboolean
finish_loading (SpTab *self, SpRun *run, GAsyncResult *result, GError **error)
{
  sp_run_finish (run, result, error);
  if (self->loading == NULL)
    return FALSE;
  g_clear_object (&self->loading);
  return TRUE;
}

static void
on_loaded (GObject *source, GAsyncResult *result, gpointer data)
{
  g_autoptr (SpTab) self = data;
  g_autoptr (GError) error = NULL;
  SpRun *run = SP_RUN (source);
  g_autoptr (GPtrArray) baseline = g_steal_pointer (&self->chosen);
  SpRun *earlier = self->shown;

  if (!finish_loading (self, run, result, &error))
    return;
  sp_tab_drop_recording (self);

  if (run->recipe == NULL && g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    {
      self->shown = NULL;
      g_ptr_array_remove (self->runs, run);
      sp_tab_fall_back (self);
    }
  else if (run->failure != NULL && error == NULL && run != earlier && holds_nothing (run->document))
    {
      if (run->entry != NULL)
        sp_run_history_remove (run->entry);
      g_ptr_array_remove (self->runs, run);
      sp_tab_show_failure (self, run->failure, run->terminal);
    }
  else
    {
      sp_tab_show_run (self, run);
      if (error == NULL && baseline != NULL)
        sp_tab_compare_runs (self, SP_DIFF_SIDE_BEFORE, baseline);
      else if (error == NULL && earlier != NULL && earlier != run && earlier->document != NULL &&
               sp_profile_view_get_baseline (self->view) == NULL)
        offer_comparison (self, earlier, run);
    }
}

static void
load (SpTab *self, SpRun *run, GAsyncReadyCallback callback)
{
  g_autofree char *name = sp_run_dup_name (run);
  /* Translators: the name of a file or a program */
  g_autofree char *title = g_strdup_printf (_("Loading %s"), name);

  self->loading = g_cancellable_new ();
  sp_progress_card_begin (self->progress, title, self->loading);
  sp_run_load (run, sp_progress_card_report, self->progress, self->loading, callback,
               g_object_ref (self));
  sp_tab_emit_changed (self);
}

void
sp_tab_load (SpTab *self, SpRun *run)
{
  load (self, run, on_loaded);
}

void
sp_tab_load_again (SpTab *self)
{
  if (self->loading == NULL && self->recording == NULL)
    sp_tab_load (self, self->shown);
}

/* Hides the start page. This is put off at first, so that a file that loads quickly replaces the
 * start page with no blank page in between.
 */
static void
leave_start_page (SpTab *self)
{
  if (gtk_stack_get_visible_child (self->stack) == self->start_page)
    sp_tab_show_page (self, self->blank_page);
}

void
sp_tab_add_run (SpTab *self, SpRun *run)
{
  g_ptr_array_add (self->runs, g_object_ref (run));
  run->number = self->runs->len;
  if (run->entry != NULL)
    g_signal_connect_object (run->entry, "changed", G_CALLBACK (sp_tab_emit_changed), self,
                             G_CONNECT_SWAPPED);
}

void
sp_tab_open (SpTab *self, SpRun *run)
{
  sp_tab_add_run (self, run);
  sp_banner_hide (self->banner);
  if (!gtk_widget_get_mapped (GTK_WIDGET (self)))
    sp_tab_show_page (self, self->blank_page);
  sp_tab_load (self, run);
}

void
sp_tab_open_comparison (SpTab *self, SpRun *before, SpRun *after)
{
  self->chosen = g_ptr_array_new_with_free_func (g_object_unref);
  g_ptr_array_add (self->chosen, g_object_ref (before));
  sp_tab_open (self, after);
}

static void
show_comparison (SpTab *self, SpDiffSide side, const GPtrArray *runs)
{
  g_autofree char *label = sp_run_dup_label (runs->pdata[0]);
  /* Translators: the name of a profile, and how many others go with it */
  g_autofree char *name = g_strdup_printf (_("%s and %u more"), label, runs->len - 1);

  for (guint i = 0; i < runs->len; i++)
    if (i == 0 && side == SP_DIFF_SIDE_BEFORE)
      sp_profile_view_set_baseline (self->view, SP_RUN (runs->pdata[i])->document,
                                    runs->len > 1 ? name : label);
    else
      sp_profile_view_add_runs (self->view, side, SP_RUN (runs->pdata[i])->document);
  sp_profile_view_set_page (self->view, "compare");
}

static void
on_chosen_loaded (GObject *source, GAsyncResult *result, gpointer data)
{
  g_autoptr (SpTab) self = data;
  g_autoptr (GPtrArray) chosen = g_steal_pointer (&self->chosen);
  g_autoptr (GError) error = NULL;

  if (!finish_loading (self, SP_RUN (source), result, &error))
    return;

  sp_tab_fall_back (self);
  if (error == NULL)
    sp_tab_compare_runs (self, self->chosen_side, chosen);
  else if (!g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    sp_show_error (GTK_WIDGET (self), _("Could Not Open the Profile"), error);
}

void
sp_tab_compare_runs (SpTab *self, SpDiffSide side, GPtrArray *runs)
{
  guint n_loaded = 0;

  while (n_loaded < runs->len && SP_RUN (runs->pdata[n_loaded])->document != NULL)
    n_loaded++;

  if (n_loaded == runs->len)
    show_comparison (self, side, runs);
  else if (self->loading == NULL && self->recording == NULL)
    {
      self->chosen = g_ptr_array_ref (runs);
      self->chosen_side = side;
      load (self, runs->pdata[n_loaded], on_chosen_loaded);
    }
}

void
sp_tab_compare (SpTab *self, SpRun *baseline)
{
  g_autoptr (GPtrArray) runs = g_ptr_array_new_with_free_func (g_object_unref);

  g_ptr_array_add (runs, g_object_ref (baseline));
  sp_tab_compare_runs (self, SP_DIFF_SIDE_BEFORE, runs);
}

void
sp_tab_abandon (SpTab *self)
{
  g_cancellable_cancel (self->loading);
  g_clear_object (&self->loading);
  self->awaits_view = FALSE;
  if (self->recording != NULL)
    {
      g_signal_handlers_disconnect_by_data (self->recording, self);
      sp_live_run_stop (self->recording);
    }
  sp_tab_drop_recording (self);
  adw_bin_set_child (ADW_BIN (self->recording_page), NULL);
  if (self->view != NULL)
    g_signal_handlers_disconnect_by_data (self->view, self);
}

static gboolean
sp_tab_grab_focus (GtkWidget *widget)
{
  SpTab *self = SP_TAB (widget);
  GtkWidget *page = gtk_stack_get_visible_child (self->stack);

  if (page != self->error_page)
    page = gtk_widget_get_first_child (page);
  return page != NULL &&
         (gtk_widget_grab_focus (page) || gtk_widget_child_focus (page, GTK_DIR_TAB_FORWARD));
}

static void
sp_tab_dispose (GObject *object)
{
  SpTab *self = SP_TAB (object);

  if (adw_bin_get_child (ADW_BIN (self)) != NULL)
    sp_tab_abandon (self);
  G_OBJECT_CLASS (sp_tab_parent_class)->dispose (object);
}

static void
sp_tab_finalize (GObject *object)
{
  SpTab *self = SP_TAB (object);

  g_ptr_array_unref (self->runs);
  g_clear_pointer (&self->chosen, g_ptr_array_unref);
  g_clear_object (&self->failed_output);
  G_OBJECT_CLASS (sp_tab_parent_class)->finalize (object);
}

static void
sp_tab_class_init (SpTabClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = sp_tab_dispose;
  G_OBJECT_CLASS (klass)->finalize = sp_tab_finalize;
  widget_class->focus = sp_compat_focus_children;
  widget_class->grab_focus = sp_tab_grab_focus;

  changed_signal =
      g_signal_new ("changed", SP_TYPE_TAB, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);

  g_type_ensure (SP_TYPE_BANNER);
  g_type_ensure (SP_TYPE_PROGRESS_CARD);
  gtk_widget_class_set_template_from_resource (widget_class, "/app/sysprof/Profiler/ui/sp-tab.ui");
  gtk_widget_class_bind_template_child (widget_class, SpTab, banner);
  gtk_widget_class_bind_template_child (widget_class, SpTab, stack);
  gtk_widget_class_bind_template_child (widget_class, SpTab, start_page);
  gtk_widget_class_bind_template_child (widget_class, SpTab, edit_page);
  gtk_widget_class_bind_template_child (widget_class, SpTab, blank_page);
  gtk_widget_class_bind_template_child (widget_class, SpTab, recording_page);
  gtk_widget_class_bind_template_child (widget_class, SpTab, profile_page);
  gtk_widget_class_bind_template_child (widget_class, SpTab, error_page);
  gtk_widget_class_bind_template_child (widget_class, SpTab, recording_card);
  gtk_widget_class_bind_template_child (widget_class, SpTab, cards);
  gtk_widget_class_bind_template_child (widget_class, SpTab, progress);
  gtk_widget_class_bind_template_callback (widget_class, sp_tab_load_again);
}

static void
sp_tab_init (SpTab *self)
{
  self->runs = g_ptr_array_new_with_free_func (g_object_unref);
  gtk_widget_init_template (GTK_WIDGET (self));
  adw_bin_set_child (ADW_BIN (self->start_page), sp_start_page_new ());
  g_signal_connect_swapped (self->progress, "map", G_CALLBACK (leave_start_page), self);
}
