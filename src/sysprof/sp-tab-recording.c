/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* How a tab edits a command, records it and stops it. */

#include "config.h"

#include <glib/gi18n.h>

#include "dialogs/sp-dialogs.h"
#include "pages/sp-recording-view.h"
#include "pages/sp-start-page.h"
#include "runs/sp-choices.h"
#include "sp-compat-private.h"
#include "sp-tab-private.h"

static gboolean
had_privilege (SpRun *run)
{
  return run->document != NULL &&
         g_strcmp0 (sp_document_lookup_metadata (run->document, "kernel"), "true") == 0;
}

gboolean
sp_tab_can_record (SpTab *self)
{
  return self->recording == NULL && !sp_tab_is_loading (self) &&
         (self->shown == NULL || sp_tab_can_edit (self));
}

gboolean
sp_tab_can_edit (SpTab *self)
{
  g_autoptr (GVariant) choices = self->shown != NULL ? sp_run_dup_choices (self->shown) : NULL;

  return choices != NULL;
}

gboolean
sp_tab_is_editing (SpTab *self)
{
  return gtk_stack_get_visible_child (self->stack) == self->edit_page;
}

gboolean
sp_tab_can_authorize (SpTab *self)
{
  return self->shown != NULL && self->shown->recipe != NULL && sp_tab_can_record (self) &&
         !sp_tab_is_editing (self) && !had_privilege (self->shown) &&
         sp_recipe_can_authorize (self->shown->recipe);
}

gboolean
sp_tab_can_stop (SpTab *self)
{
  return self->recording != NULL && !sp_live_run_is_stopping (self->recording);
}

static void
hide_recording_card (SpTab *self)
{
  adw_bin_set_child (ADW_BIN (self->recording_card), NULL);
  gtk_widget_set_visible (self->recording_card, FALSE);
}

void
sp_tab_drop_recording (SpTab *self)
{
  if (self->recording != NULL)
    g_signal_handlers_disconnect_by_data (self->recording, self);
  g_clear_object (&self->recording);
  hide_recording_card (self);
}

void
sp_tab_show_failure (SpTab *self, const GError *error, SpTerminal *output)
{
  gboolean has_output = output != NULL && sp_terminal_has_output (output);
  g_autofree char *plain = sp_compat_reword_flags (error->message);
  g_autofree char *cause = sp_sentence_new (plain);
  g_autofree char *body =
      g_strjoin (" ", cause,
                 error->domain == G_SPAWN_ERROR
                 ? _("Check the command, and the directory that it runs in.") : NULL, NULL);

  g_set_object (&self->failed_output, (has_output ? output : NULL));
  sp_banner_show (self->banner, GTK_MESSAGE_ERROR, _("Could not record"), body, has_output);
  sp_tab_fall_back (self);
}

static void
on_recording_finished (SpTab *self)
{
  g_autoptr (SpRun) run = g_object_ref (sp_live_run_get_run (self->recording));

  if (run->captures->len > 0)
    {
      sp_tab_add_run (self, run);
      sp_tab_load (self, run);
      return;
    }

  sp_tab_drop_recording (self);
  if (run->failure != NULL)
    sp_tab_show_failure (self, run->failure, run->terminal);
  else
    sp_tab_fall_back (self);
}

void
sp_tab_edit (SpTab *self, const char *variable)
{
  g_autoptr (GVariant) before = sp_run_dup_choices (self->shown);
  g_autoptr (GVariant) choices =
      variable != NULL ? sp_choices_add_variable (before, variable) : g_variant_ref (before);
  gboolean from_file = self->shown->recipe == NULL && self->shown->entry == NULL;

  sp_banner_hide (self->banner);
  sp_dismiss_toast (GTK_WIDGET (self));
  adw_bin_set_child (ADW_BIN (self->edit_page), sp_start_page_new_for_editing (choices, from_file));
  sp_tab_show_page (self, self->edit_page);
  sp_tab_emit_changed (self);
}

void
sp_tab_cancel_edit (SpTab *self)
{
  sp_banner_show_trouble (self->banner, self->shown);
  sp_tab_return_to_shown_run (self);
  sp_tab_emit_changed (self);
}

/* Returns NULL without an error if the user must first see what would be run. */
static SpRecipe *
next_recipe (SpTab *self, GError **error)
{
  GtkWidget *page = gtk_stack_get_visible_child (self->stack);

  if (self->shown == NULL || page == self->edit_page)
    return sp_start_page_create_recipe (
        SP_START_PAGE (gtk_widget_get_first_child (self->shown == NULL ? self->start_page : page)),
        error);

  if (self->shown->recipe == NULL)
    {
      sp_tab_edit (self, NULL);
      return NULL;
    }

  /* Ask for authorization only if the run that is shown had it, so that a user who has declined is
   * not asked again.
   */
  if (sp_recipe_can_authorize (self->shown->recipe))
    g_object_set (self->shown->recipe->options, "always-authorize", had_privilege (self->shown),
                  NULL);
  return sp_recipe_ref (self->shown->recipe);
}

void
sp_tab_show_recording (SpTab *self)
{
  hide_recording_card (self);
  sp_banner_hide (self->banner);
  adw_bin_set_child (ADW_BIN (self->recording_page),
                     sp_recording_view_new (self->recording, FALSE));
  sp_tab_show_page (self, self->recording_page);
}

static void
record (SpTab *self, SpRecipe *given, guint n_repeats)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (SpRecipe) recipe = given != NULL ? sp_recipe_ref (given) : next_recipe (self, &error);
  g_autoptr (SpRun) run =
      recipe != NULL ? sp_run_new_for_recipe (recipe, self->runs->len + 1, n_repeats) : NULL;
  g_autoptr (SpLiveRun) recording = run != NULL ? sp_live_run_new (run, &error) : NULL;

  if (error != NULL)
    sp_tab_show_failure (self, error, NULL);
  if (recording == NULL)
    return;

  self->recording = g_object_ref (recording);
  g_signal_connect_swapped (recording, "changed", G_CALLBACK (sp_tab_emit_changed), self);
  g_signal_connect_swapped (recording, "finished", G_CALLBACK (on_recording_finished), self);
  sp_dismiss_toast (GTK_WIDGET (self));

  /* The last profile stays on show, unless the user will need the terminal. */
  if (self->shown != NULL && !sp_tab_is_editing (self) &&
      (self->shown->terminal == NULL || !sp_terminal_had_input (self->shown->terminal)))
    {
      adw_bin_set_child (ADW_BIN (self->recording_card), sp_recording_view_new (recording, TRUE));
      gtk_widget_set_visible (self->recording_card, TRUE);
      gtk_widget_grab_focus (gtk_widget_get_first_child (self->recording_card));
    }
  else
    sp_tab_show_recording (self);

  sp_live_run_start (recording);
  sp_tab_emit_changed (self);
}

void
sp_tab_toggle_pause (SpTab *self)
{
  sp_live_run_toggle_pause (self->recording);
}

void
sp_tab_record (SpTab *self, SpRecipe *given)
{
  record (self, given, self->shown != NULL ? MAX (self->shown->n_repeats, 1) : 1);
}

void
sp_tab_record_repeatedly (SpTab *self, guint n_runs)
{
  record (self, NULL, n_runs);
}

void
sp_tab_record_authorized (SpTab *self)
{
  g_object_set (self->shown->recipe->options, "always-authorize", TRUE, NULL);
  sp_tab_record (self, self->shown->recipe);
}

void
sp_tab_stop (SpTab *self)
{
  g_autoptr (SpLiveRun) recording = self->recording != NULL ? g_object_ref (self->recording) : NULL;

  if (recording != NULL)
    sp_live_run_stop (recording);
}

void
sp_tab_interrupt (SpTab *self)
{
  g_autoptr (SpLiveRun) recording = self->recording != NULL ? g_object_ref (self->recording) : NULL;

  if (recording != NULL)
    sp_live_run_interrupt (recording);
}
