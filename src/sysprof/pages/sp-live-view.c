/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n.h>
#include <sysprof-ui.h>

#include "pages/sp-live-view.h"
#include "sp-low-priority-private.h"

#define SECONDS_SHOWN 10

/* A refresh competes with the recorded program. So after each, the view rests this many times as
 * long as it took to load.
 */
#define REST_FACTOR 50
#define MIN_REST_MS 1000
#define FIRST_LOOK_MS 400

struct _SpLiveView
{
  GtkBox parent_instance;

  GtkLabel *status;
  GtkToggleButton *follows;
  GtkWidget *placeholder;
  SpProfileView *view;

  SpLiveRun *recording;
  SpCaptureFollower *follower;
  guint repeat; /* that @follower follows */
  GCancellable *loading;
  guint timer;
};

G_DEFINE_FINAL_TYPE (SpLiveView, sp_live_view, GTK_TYPE_BOX)

typedef struct
{
  SpCaptureFollower *follower;
  SpSymbolOptions *symbols;
  SpDocument *document;
  GError *error;
  gint64 cpu_time; /* in microseconds */
} Look;

static void
look_free (gpointer data)
{
  Look *look = data;

  g_object_unref (look->follower);
  g_object_unref (look->symbols);
  g_clear_object (&look->document);
  g_clear_error (&look->error);
  g_free (look);
}

static gint64
read_thread_time (void)
{
  struct timespec now;

  clock_gettime (CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * G_USEC_PER_SEC + now.tv_nsec / 1000;
}

static void
load_in_thread (gpointer data, GCancellable *cancellable)
{
  Look *look = data;
  gint64 before = read_thread_time ();

  look->document =
      sp_capture_follower_load (look->follower, look->symbols, cancellable, &look->error);
  look->cpu_time = read_thread_time () - before;
}

static gboolean
hold_still (GtkEventController *controller, GdkEvent *event, SpLiveView *self)
{
  GdkEventType type = gdk_event_get_event_type (event);
  guint key = type == GDK_KEY_PRESS ? gdk_key_event_get_keyval (event) : 0;

  if (type == GDK_BUTTON_PRESS || type == GDK_TOUCH_BEGIN || type == GDK_SCROLL ||
      (type == GDK_KEY_PRESS && !gdk_key_event_is_modifier (event) && key != GDK_KEY_Tab &&
       key != GDK_KEY_ISO_Left_Tab))
    gtk_toggle_button_set_active (self->follows, FALSE);
  return GDK_EVENT_PROPAGATE;
}

static void
create_view (SpLiveView *self)
{
  GtkEventController *events = gtk_event_controller_legacy_new ();

  self->view = g_object_new (SP_TYPE_PROFILE_VIEW, "vexpand", TRUE, "visible", FALSE, NULL);
  sp_profile_view_set_page (self->view, "flame-graph");
  gtk_event_controller_set_propagation_phase (events, GTK_PHASE_CAPTURE);
  g_signal_connect (events, "event", G_CALLBACK (hold_still), self);
  gtk_widget_add_controller (GTK_WIDGET (self->view), events);
  gtk_box_append (GTK_BOX (self), GTK_WIDGET (self->view));
}

static gboolean
has_document (SpLiveView *self)
{
  return sp_profile_view_get_document (self->view) != NULL;
}

static void
show_document (SpLiveView *self, SpDocument *document, SpSymbolOptions *symbols)
{
  if (!has_document (self))
    sp_profile_view_set_symbol_options (self->view, symbols);

  sp_profile_view_set_document (self->view, document);
  gtk_widget_set_visible (self->placeholder, FALSE);
  gtk_widget_set_visible (GTK_WIDGET (self->view), TRUE);
}

static gboolean
has_rows (SpDocument *document)
{
  for (guint i = 0; i < sp_document_get_n_metrics (document); i++)
    if (sp_document_get_metric (document, i)->total > 0)
      return TRUE;
  return FALSE;
}

static void look (gpointer data);

static void
on_loaded (GObject *source, GAsyncResult *result, gpointer data)
{
  const Look *done = g_task_get_task_data (G_TASK (result));
  SpLiveView *self = data;

  if (!g_task_propagate_boolean (G_TASK (result), NULL))
    return;

  g_clear_object (&self->loading);
  if (done->error != NULL)
    gtk_label_set_label (self->status, done->error->message);
  else if (has_rows (done->document))
    show_document (self, done->document, done->symbols);

  self->timer = g_timeout_add_once (
      has_document (self) ? MAX (MIN_REST_MS, REST_FACTOR * done->cpu_time / 1000) : FIRST_LOOK_MS,
      look, self);
}

static void
look (gpointer data)
{
  SpLiveView *self = data;
  SpLocalProfiler *profiler = sp_live_run_get_profiler (self->recording);
  g_autoptr (GTask) task = NULL;
  Look *request;

  self->timer = 0;
  if (sp_live_run_is_stopping (self->recording))
    return;

  /* What came before a pause is what the user wants to look at. */
  if (!sp_profiler_get_is_running (SP_PROFILER (profiler)) ||
      (sp_local_profiler_get_paused (profiler) && has_document (self)))
    {
      self->timer = g_timeout_add_once (FIRST_LOOK_MS, look, self);
      return;
    }

  if (self->repeat != sp_live_run_get_repeat (self->recording))
    {
      g_clear_object (&self->follower);
      self->repeat = sp_live_run_get_repeat (self->recording);
      self->follower =
          sp_capture_follower_new (sp_profiler_get_writer (SP_PROFILER (profiler)), SECONDS_SHOWN);
    }

  request = g_new (Look, 1);
  *request = (Look){ g_object_ref (self->follower),
                     sp_run_dup_symbol_options (sp_live_run_get_run (self->recording)) };
  sp_symbol_options_set_debuginfod (request->symbols, FALSE);

  self->loading = g_cancellable_new ();
  task = g_task_new (NULL, self->loading, on_loaded, self);
  g_task_set_task_data (task, request, look_free);
  sp_task_run_at_low_priority (task, load_in_thread);
}

static void
start_or_stop (SpLiveView *self)
{
  gboolean follows = gtk_toggle_button_get_active (self->follows);
  g_autofree char *last = g_strdup_printf (_("The last %d seconds"), SECONDS_SHOWN);
  const char *held = _("Held still for you to inspect. The recording goes on");

  g_cancellable_cancel (self->loading);
  g_clear_object (&self->loading);
  g_clear_handle_id (&self->timer, g_source_remove);

  gtk_label_set_label (self->status, follows ? last : held);
  if (follows && gtk_widget_get_mapped (GTK_WIDGET (self)))
    self->timer = g_timeout_add_once (has_document (self) ? 0 : FIRST_LOOK_MS, look, self);
}

GtkWidget *
sp_live_view_new (SpLiveRun *recording)
{
  SpLiveView *self =
      g_object_new (SP_TYPE_LIVE_VIEW, "orientation", GTK_ORIENTATION_VERTICAL, NULL);

  self->recording = g_object_ref (recording);
  return GTK_WIDGET (self);
}

static void
sp_live_view_dispose (GObject *object)
{
  SpLiveView *self = SP_LIVE_VIEW (object);

  g_clear_object (&self->recording);
  g_clear_object (&self->follower);
  G_OBJECT_CLASS (sp_live_view_parent_class)->dispose (object);
}

static void
sp_live_view_class_init (SpLiveViewClass *klass)
{
  G_OBJECT_CLASS (klass)->dispose = sp_live_view_dispose;
}

static void
sp_live_view_init (SpLiveView *self)
{
  const char *follow = _("_Follow");
  const char *tooltip = _("Keep showing the newest samples");
  const char *waiting = _("Waiting for samples");
  GtkWidget *bar = g_object_new (GTK_TYPE_BOX, "spacing", 12, "css-classes",
                                 (const char *[]){ "live-bar", NULL }, NULL);

  self->status = g_object_new (GTK_TYPE_LABEL, "xalign", 0.0, "hexpand", TRUE, "ellipsize",
                               PANGO_ELLIPSIZE_END, "css-classes",
                               (const char *[]){ "caption-heading", NULL }, NULL);
  self->follows = g_object_new (GTK_TYPE_TOGGLE_BUTTON, "label", follow, "use-underline", TRUE,
                                "active", TRUE, "tooltip-text", tooltip, NULL);
  self->placeholder = g_object_new (GTK_TYPE_LABEL, "label", waiting, "vexpand", TRUE,
                                    "css-classes", (const char *[]){ "dim-label", NULL }, NULL);

  gtk_box_append (GTK_BOX (bar), GTK_WIDGET (self->status));
  gtk_box_append (GTK_BOX (bar), GTK_WIDGET (self->follows));
  gtk_box_append (GTK_BOX (self), bar);
  gtk_box_append (GTK_BOX (self), self->placeholder);

  /* Later, this would compete with the recorded program. */
  create_view (self);

  g_signal_connect_swapped (self->follows, "toggled", G_CALLBACK (start_or_stop), self);
  g_signal_connect_after (self, "map", G_CALLBACK (start_or_stop), NULL);
  g_signal_connect_after (self, "unmap", G_CALLBACK (start_or_stop), NULL);
}
