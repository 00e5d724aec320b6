/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n.h>

#include "pages/sp-cpu-graph.h"
#include "pages/sp-recording-view.h"
#include "sp-compat-private.h"

/* Drawing competes with the recorded program for the CPU, so nothing here is animated. */
#define TICK_MS 250
#define TICKS_PER_RANKING 4
#define N_HOTTEST 16

/* Samples arrive in batches, so their rate is taken over this many ticks. */
#define RATE_TICKS 4

typedef struct
{
  GtkWidget *share, *bar, *name, *module;
} Row;

typedef struct
{
  double seconds;
  guint64 samples;
} Reading;

struct _SpRecordingView
{
  AdwBin parent_instance;

  GtkLabel *title, *description, *elapsed, *samples, *cpu, *lost, *notices, *hottest_placeholder,
      *output_placeholder;
  GtkWidget *stop_button, *details_button, *details, *lost_tile, *output_box;
  GtkGrid *hottest;
  AdwBin *output;
  SpCpuGraph *graph;
  Row rows[N_HOTTEST];

  SpLiveRun *recording;
  gboolean compact;
  guint frequency;
  guint tick_source;
  guint n_ticks;
  Reading readings[RATE_TICKS];
};

G_DEFINE_FINAL_TYPE (SpRecordingView, sp_recording_view, ADW_TYPE_BIN)

static void set_text (gpointer label, const char *format, ...) G_GNUC_PRINTF (2, 3);

static void
set_text (gpointer label, const char *format, ...)
{
  g_autofree char *text = NULL;
  va_list args;

  va_start (args, format);
  text = g_strdup_vprintf (format, args);
  va_end (args);
  gtk_label_set_label (label, text);
}

static void
show_hottest (SpRecordingView *self, SpLocalProfiler *profiler)
{
  g_autoptr (GVariant) hottest =
      g_variant_take_ref (sp_local_profiler_list_hottest (profiler, N_HOTTEST));
  guint64 total = sp_local_profiler_get_n_samples (profiler);
  gsize n_functions = g_variant_n_children (hottest);

  gtk_widget_set_visible (GTK_WIDGET (self->hottest_placeholder), n_functions == 0);
  for (guint i = 0; i < N_HOTTEST; i++)
    {
      const Row *row = &self->rows[i];
      g_autofree char *short_name = NULL;
      const char *name, *module;
      guint64 samples;
      double share;

      gtk_widget_set_visible (row->share, i < n_functions);
      gtk_widget_set_visible (row->bar, i < n_functions);
      gtk_widget_set_visible (gtk_widget_get_parent (row->name), i < n_functions);
      if (i >= n_functions)
        continue;

      g_variant_get_child (hottest, i, "(&s&st)", &name, &module, &samples);
      share = MIN (1, (double) samples / MAX (total, 1));
      short_name = sp_shorten_name (name, SP_SHORTENING_PARAMETERS);
      set_text (row->share, _("%.1f%%"), share * 100);
      set_text (row->name, "%s", g_strdelimit (short_name, "\r\n", ' '));
      set_text (row->module, "%s", g_str_has_prefix (name, module) ? "" : module);
      gtk_progress_bar_set_fraction (GTK_PROGRESS_BAR (row->bar), share);
    }
}

static gboolean
tick (gpointer data)
{
  SpRecordingView *self = data;
  SpLocalProfiler *profiler = sp_live_run_get_profiler (self->recording);
  SpRun *run = sp_live_run_get_run (self->recording);
  Reading now = { sp_live_run_get_elapsed (self->recording),
                  sp_live_run_get_n_samples (self->recording) };
  Reading *earlier = &self->readings[self->n_ticks % RATE_TICKS];
  unsigned long long lost = sp_local_profiler_get_n_lost (profiler);
  unsigned long long samples = now.samples;
  guint seconds = now.seconds;

  if (run->n_repeats > 1)
    /* Translators: the name of a program, which repeat this is, and how many there will be */
    set_text (self->title, _("Recording %s, %u of %u"), run->recipe->name,
                              sp_live_run_get_repeat (self->recording), run->n_repeats);

  set_text (self->elapsed, "%u:%02u", seconds / 60, seconds % 60);
  set_text (self->samples, "%'llu", samples);
  set_text (self->lost, "%'llu", lost);
  gtk_widget_set_visible (self->lost_tile, lost > 0);
  if (self->compact)
    /* Translators: the elapsed time, then a number of samples */
    set_text (self->description, ngettext ("%s · %'llu sample", "%s · %'llu samples", samples),
              gtk_label_get_label (self->elapsed), samples);

  if (now.seconds > earlier->seconds)
    {
      double cpus =
          (now.samples - earlier->samples) / (now.seconds - earlier->seconds) / self->frequency;

      cpus = MIN (cpus, sysconf (_SC_NPROCESSORS_ONLN));
      set_text (self->cpu, _("%.0f%%"), cpus * 100);
      sp_cpu_graph_add (self->graph, now.seconds, cpus);
    }
  *earlier = now;

  if (++self->n_ticks % TICKS_PER_RANKING == 2 && gtk_widget_get_visible (self->details))
    show_hottest (self, profiler);
  return G_SOURCE_CONTINUE;
}

static void
on_notice (SpRecordingView *self, const char *text)
{
  g_autofree char *valid = g_utf8_make_valid (text, -1);
  const char *before = gtk_label_get_label (self->notices);

  /* Each repeat gives the same notices. */
  if (strstr (before, valid) != NULL)
    return;

  set_text (self->notices, "%s%s%s", before, before[0] != '\0' ? "\n" : "", valid);
  gtk_widget_set_visible (GTK_WIDGET (self->notices), TRUE);
}

static void
on_stopping (SpRecordingView *self)
{
  g_clear_handle_id (&self->tick_source, g_source_remove);
  gtk_label_set_label (self->title, _("Finishing…"));
  gtk_widget_add_css_class (GTK_WIDGET (self), "stopping");
}

static void
on_waiting (SpRecordingView *self)
{
  g_clear_handle_id (&self->tick_source, g_source_remove);
  /* Translators: the name of a program */
  set_text (self->title, _("Waiting for %s to End"),
                            sp_live_run_get_run (self->recording)->recipe->name);
}

static void
on_output (SpRecordingView *self)
{
  gtk_widget_set_visible (GTK_WIDGET (self->output_placeholder), FALSE);
}

static void
add_row (SpRecordingView *self, guint position)
{
  Row *row = &self->rows[position];
  GtkWidget *names =
      g_object_new (GTK_TYPE_BOX, "spacing", 9, "hexpand", TRUE, "visible", FALSE, NULL);

  row->share =
      g_object_new (GTK_TYPE_LABEL, "xalign", 1.0, "width-chars", 5, "visible", FALSE, NULL);
  row->bar =
      g_object_new (GTK_TYPE_PROGRESS_BAR, "valign", GTK_ALIGN_CENTER, "visible", FALSE, NULL);
  row->name = g_object_new (GTK_TYPE_LABEL, "xalign", 0.0, "ellipsize", PANGO_ELLIPSIZE_END, NULL);
  /* The module's label requests no width, so it gets only what the name leaves. */
  row->module =
      g_object_new (GTK_TYPE_LABEL, "xalign", 0.0, "ellipsize", PANGO_ELLIPSIZE_END,
                    "max-width-chars", 1, "hexpand", TRUE, "single-line-mode", TRUE, NULL);
  gtk_widget_add_css_class (row->share, "numeric");
  gtk_widget_add_css_class (row->module, "dim-label");
  gtk_box_append (GTK_BOX (names), row->name);
  gtk_box_append (GTK_BOX (names), row->module);
  gtk_grid_attach (self->hottest, row->share, 1, position, 1, 1);
  gtk_grid_attach (self->hottest, row->bar, 0, position, 1, 1);
  gtk_grid_attach (self->hottest, names, 2, position, 1, 1);
}

GtkWidget *
sp_recording_view_new (SpLiveRun *recording, gboolean compact)
{
  SpRecordingView *self = g_object_new (SP_TYPE_RECORDING_VIEW, NULL);
  SpRun *run = sp_live_run_get_run (recording);

  self->recording = g_object_ref (recording);
  self->compact = compact;
  g_object_get (run->recipe->options, "frequency", &self->frequency, NULL);
  /* Translators: the name of a program */
  set_text (self->title, _("Recording %s"), run->recipe->name);
  gtk_label_set_label (self->description, run->recipe->description);

  gtk_widget_add_css_class (GTK_WIDGET (self), compact ? "floating-card" : "full");
  gtk_widget_set_visible (self->details_button, compact);
  g_object_set (self->details_button, "active", !compact, NULL);

  gtk_widget_set_visible (self->output_box, run->recipe->launches);
  if (run->output != NULL)
    {
      adw_bin_set_child (self->output, sp_output_log_create_view (run->output));
      g_signal_connect_object (sp_output_log_get_buffer (run->output), "changed",
                               G_CALLBACK (on_output), self, G_CONNECT_SWAPPED);
    }
  else
    gtk_label_set_label (self->output_placeholder, _("Shown in the terminal"));

  g_signal_connect_object (recording, "notice", G_CALLBACK (on_notice), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (recording, "waiting", G_CALLBACK (on_waiting), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (recording, "stopping", G_CALLBACK (on_stopping), self,
                           G_CONNECT_SWAPPED);
  self->tick_source = g_timeout_add (TICK_MS, tick, self);
  tick (self);
  return GTK_WIDGET (self);
}

static gboolean
sp_recording_view_grab_focus (GtkWidget *widget)
{
  return gtk_widget_grab_focus (SP_RECORDING_VIEW (widget)->stop_button);
}

static void
sp_recording_view_dispose (GObject *object)
{
  SpRecordingView *self = SP_RECORDING_VIEW (object);

  g_clear_handle_id (&self->tick_source, g_source_remove);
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

  g_type_ensure (SP_TYPE_CPU_GRAPH);
  gtk_widget_class_set_css_name (widget_class, "recordingview");
  gtk_widget_class_set_template_from_resource (widget_class,
                                               "/app/sysprof/Profiler/ui/sp-recording-view.ui");
  gtk_widget_class_bind_template_child (widget_class, SpRecordingView, title);
  gtk_widget_class_bind_template_child (widget_class, SpRecordingView, description);
  gtk_widget_class_bind_template_child (widget_class, SpRecordingView, elapsed);
  gtk_widget_class_bind_template_child (widget_class, SpRecordingView, samples);
  gtk_widget_class_bind_template_child (widget_class, SpRecordingView, cpu);
  gtk_widget_class_bind_template_child (widget_class, SpRecordingView, lost);
  gtk_widget_class_bind_template_child (widget_class, SpRecordingView, notices);
  gtk_widget_class_bind_template_child (widget_class, SpRecordingView, hottest_placeholder);
  gtk_widget_class_bind_template_child (widget_class, SpRecordingView, output_placeholder);
  gtk_widget_class_bind_template_child (widget_class, SpRecordingView, stop_button);
  gtk_widget_class_bind_template_child (widget_class, SpRecordingView, details_button);
  gtk_widget_class_bind_template_child (widget_class, SpRecordingView, details);
  gtk_widget_class_bind_template_child (widget_class, SpRecordingView, lost_tile);
  gtk_widget_class_bind_template_child (widget_class, SpRecordingView, output_box);
  gtk_widget_class_bind_template_child (widget_class, SpRecordingView, hottest);
  gtk_widget_class_bind_template_child (widget_class, SpRecordingView, output);
  gtk_widget_class_bind_template_child (widget_class, SpRecordingView, graph);
}

static void
sp_recording_view_init (SpRecordingView *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  for (guint i = 0; i < N_HOTTEST; i++)
    add_row (self, i);
}
