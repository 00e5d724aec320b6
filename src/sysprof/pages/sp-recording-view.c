/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n.h>

#include "pages/sp-live-view.h"
#include "pages/sp-recording-view.h"
#include "sp-compat-private.h"

/* Drawing competes with the recorded program for the CPU, so nothing here is animated. */
#define LIVE_VIEW_SHARE 0.7
#define TICK_MS 1000

struct _SpRecordingView
{
  AdwBin parent_instance;

  GtkLabel *title, *description, *figures, *notices;
  GtkWidget *stop_button, *pause_button, *details_button;
  GtkPaned *details;

  SpLiveRun *recording;
  guint tick_source;
};

G_DEFINE_FINAL_TYPE (SpRecordingView, sp_recording_view, ADW_TYPE_BIN)

static char *
dup_title (SpRecordingView *self)
{
  SpLocalProfiler *profiler = sp_live_run_get_profiler (self->recording);
  SpRun *run = sp_live_run_get_run (self->recording);
  const char *name = run->recipe->name;

  if (sp_live_run_is_stopping (self->recording))
    return g_strdup (_("Finishing…"));
  if (run->failure != NULL)
    /* Translators: the name of a program */
    return g_strdup_printf (_("Waiting for %s to End"), name);
  if (sp_local_profiler_get_paused (profiler))
    /* Translators: the name of a program */
    return g_strdup_printf (_("Paused; %s Runs On"), name);
  if (run->n_repeats > 1)
    /* Translators: the name of a program, which repeat this is, and how many there will be */
    return g_strdup_printf (_("Recording %s, %u of %u"), name,
                               sp_live_run_get_repeat (self->recording), run->n_repeats);
  /* Translators: the name of a program */
  return g_strdup_printf (_("Recording %s"), name);
}

static void
show_pause_button (SpRecordingView *self, gboolean is_paused)
{
  const char *name = is_paused ? _("Resume (F7)") : _("Pause (F7)");

  if (g_strcmp0 (gtk_widget_get_tooltip_text (self->pause_button), name) == 0)
    return;

  gtk_button_set_icon_name (GTK_BUTTON (self->pause_button), is_paused
                                                                 ? "media-playback-start-symbolic"
                                                                 : "media-playback-pause-symbolic");
  gtk_widget_set_tooltip_text (self->pause_button, name);
  sp_compat_name (self->pause_button, name);
}

static gboolean
update (gpointer data)
{
  SpRecordingView *self = data;
  SpLocalProfiler *profiler = sp_live_run_get_profiler (self->recording);
  gboolean is_paused = sp_local_profiler_get_paused (profiler);
  unsigned long long lost = sp_local_profiler_get_n_lost (profiler);
  unsigned long long samples = sp_live_run_get_n_samples (self->recording);
  guint seconds = (guint) (sp_live_run_get_elapsed (self->recording) + 0.5);
  g_autoptr (GString) figures = g_string_new (NULL);
  g_autofree char *title = dup_title (self);

  g_string_printf (figures, "%u:%02u · ", seconds / 60, seconds % 60);
  g_string_append_printf (figures, ngettext ("%'llu sample", "%'llu samples", samples), samples);
  if (lost > 0)
    g_string_append_printf (figures, ngettext (", %'llu lost", ", %'llu lost", lost), lost);

  gtk_label_set_label (self->title, title);
  gtk_label_set_label (self->figures, figures->str);
  show_pause_button (self, is_paused);

  gtk_label_set_label (self->notices, sp_live_run_get_notices (self->recording));
  gtk_widget_set_visible (GTK_WIDGET (self->notices), gtk_label_get_label (self->notices)[0] != 0);

  if (is_paused || sp_live_run_is_stopping (self->recording))
    gtk_widget_add_css_class (GTK_WIDGET (self), "resting");
  else
    gtk_widget_remove_css_class (GTK_WIDGET (self), "resting");
  return G_SOURCE_CONTINUE;
}

/* Left to itself, the divider would jump when the first samples come, and resize the terminal. */
static void
place_divider (GtkPaned *paned)
{
  g_signal_handlers_disconnect_by_func (paned, place_divider, NULL);
  gtk_paned_set_position (paned, gtk_widget_get_height (GTK_WIDGET (paned)) * LIVE_VIEW_SHARE);
}

GtkWidget *
sp_recording_view_new (SpLiveRun *recording, gboolean compact)
{
  SpRecordingView *self = g_object_new (SP_TYPE_RECORDING_VIEW, NULL);
  SpRun *run = sp_live_run_get_run (recording);

  self->recording = g_object_ref (recording);
  gtk_label_set_label (self->description, run->recipe->description);
  gtk_widget_add_css_class (GTK_WIDGET (self), compact ? "floating-card" : "full");
  gtk_widget_set_visible (self->details_button, compact);
  gtk_widget_set_visible (GTK_WIDGET (self->description), !compact);
  gtk_widget_set_visible (GTK_WIDGET (self->details), !compact);

  if (!compact)
    gtk_paned_set_start_child (self->details, sp_live_view_new (recording));
  if (!compact && run->terminal != NULL)
    gtk_paned_set_end_child (self->details, sp_terminal_create_view (run->terminal));
  g_signal_connect (self->details, "notify::max-position", G_CALLBACK (place_divider), NULL);

  g_signal_connect_object (recording, "changed", G_CALLBACK (update), self, G_CONNECT_SWAPPED);
  self->tick_source = g_timeout_add (TICK_MS, update, self);
  update (self);
  return GTK_WIDGET (self);
}

/* A command may ask for input at once. */
static gboolean
sp_recording_view_grab_focus (GtkWidget *widget)
{
  SpRecordingView *self = SP_RECORDING_VIEW (widget);
  GtkWidget *terminal = gtk_paned_get_end_child (self->details);

  return gtk_widget_grab_focus (terminal != NULL ? gtk_widget_get_first_child (terminal)
                                                 : self->stop_button);
}

static void
sp_recording_view_dispose (GObject *object)
{
  SpRecordingView *self = SP_RECORDING_VIEW (object);

  g_clear_handle_id (&self->tick_source, g_source_remove);
  if (self->recording != NULL)
    g_signal_handlers_disconnect_by_data (self->recording, self);
  g_clear_object (&self->recording);
  G_OBJECT_CLASS (sp_recording_view_parent_class)->dispose (object);
}

static void
sp_recording_view_class_init (SpRecordingViewClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = sp_recording_view_dispose;
  widget_class->focus = sp_compat_focus_children;
  widget_class->grab_focus = sp_recording_view_grab_focus;

  gtk_widget_class_set_css_name (widget_class, "recordingview");
  gtk_widget_class_set_template_from_resource (widget_class,
                                               "/app/sysprof/Profiler/ui/sp-recording-view.ui");
  gtk_widget_class_bind_template_child (widget_class, SpRecordingView, title);
  gtk_widget_class_bind_template_child (widget_class, SpRecordingView, description);
  gtk_widget_class_bind_template_child (widget_class, SpRecordingView, figures);
  gtk_widget_class_bind_template_child (widget_class, SpRecordingView, notices);
  gtk_widget_class_bind_template_child (widget_class, SpRecordingView, stop_button);
  gtk_widget_class_bind_template_child (widget_class, SpRecordingView, pause_button);
  gtk_widget_class_bind_template_child (widget_class, SpRecordingView, details_button);
  gtk_widget_class_bind_template_child (widget_class, SpRecordingView, details);
}

static void
sp_recording_view_init (SpRecordingView *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}
