/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n-lib.h>

#include "core/sp-format-private.h"
#include "core/sp-palette-private.h"
#include "details/sp-parts-private.h"
#include "sp-compat-private.h"
#include "timeline/sp-state-legend-private.h"

struct _SpStateLegend
{
  GtkBox parent_instance;

  GtkWidget *items;
  GtkWidget *path_button;
  SpStateIndex *states; /* those that the items are for */
};

G_DEFINE_FINAL_TYPE (SpStateLegend, sp_state_legend, GTK_TYPE_BOX)

static int
compare_longer (gconstpointer a, gconstpointer b, gpointer data)
{
  const SpStateTimes *totals = data;
  gint64 first = totals->of[*(const guint8 *) a], second = totals->of[*(const guint8 *) b];

  return (first < second) - (first > second);
}

/* The longest come first, so a narrow window cuts off those that matter least. */
static void
list_states (SpStateLegend *self)
{
  SpStateTimes totals = sp_state_index_get_totals (self->states, SP_LANE_KIND_ALL, 0);
  g_autoptr (GArray) order = g_array_new (FALSE, FALSE, sizeof (guint8));

  g_array_append_vals (order, sp_thread_states, SP_N_THREAD_STATES);
  g_array_sort_with_data (order, compare_longer, &totals);

  for (guint i = 0; i < order->len && totals.of[g_array_index (order, guint8, i)] > 0; i++)
    {
      int state = g_array_index (order, guint8, i);
      GtkWidget *item = sp_legend_item_new (sp_palette_state, state, sp_thread_state_title (state));
      g_autofree char *time = sp_ui_format_duration (totals.of[state]);
      /* Translators: a duration */
      g_autofree char *tooltip = g_strdup_printf (_("%s in all threads together"), time);

      gtk_label_set_ellipsize (GTK_LABEL (gtk_widget_get_last_child (item)), PANGO_ELLIPSIZE_NONE);
      sp_compat_set_first_tooltip (item, tooltip);
      gtk_box_append (GTK_BOX (self->items), item);
    }
}

static void
timeline_changed (SpStateLegend *self, SpTimeline *timeline)
{
  SpStateIndex *states = sp_timeline_get_states (timeline);

  gtk_widget_set_visible (GTK_WIDGET (self), states != NULL);
  gtk_widget_set_visible (self->path_button, sp_timeline_has_path (timeline));
  if (states == self->states)
    return;

  sp_widget_remove_children (self->items);
  g_clear_pointer (&self->states, sp_state_index_unref);
  if (states != NULL)
    {
      self->states = sp_state_index_ref (states);
      list_states (self);
    }
}

GtkWidget *
sp_state_legend_new (SpTimeline *timeline)
{
  GtkWidget *self = g_object_new (SP_TYPE_STATE_LEGEND, "visible", FALSE, NULL);

  g_signal_connect_object (timeline, "changed", G_CALLBACK (timeline_changed), self,
                           G_CONNECT_SWAPPED);
  return self;
}

static void
sp_state_legend_finalize (GObject *object)
{
  g_clear_pointer (&SP_STATE_LEGEND (object)->states, sp_state_index_unref);

  G_OBJECT_CLASS (sp_state_legend_parent_class)->finalize (object);
}

static void
sp_state_legend_class_init (SpStateLegendClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = sp_state_legend_finalize;
  gtk_widget_class_set_accessible_role (GTK_WIDGET_CLASS (klass), GTK_ACCESSIBLE_ROLE_GROUP);
}

static void
sp_state_legend_init (SpStateLegend *self)
{
  self->items = g_object_new (GTK_TYPE_BOX, "spacing", 12, "name", "legend", NULL);
  self->path_button =
      g_object_new (GTK_TYPE_CHECK_BUTTON, "label",
                    _("Critical Path"), "name", "show-path", "action-name",
                       "profile.show-critical-path", "focus-on-click", FALSE, "tooltip-text",
                       _("Light up the work and the waits that the end depended on"), NULL);

  gtk_box_set_spacing (GTK_BOX (self), 12);
  gtk_box_append (GTK_BOX (self),
                  g_object_new (GTK_TYPE_SCROLLED_WINDOW, "child", self->items, "hexpand", TRUE,
                                "can-focus", FALSE, "hscrollbar-policy", GTK_POLICY_EXTERNAL,
                                "vscrollbar-policy", GTK_POLICY_NEVER, NULL));
  gtk_box_append (GTK_BOX (self), self->path_button);
  gtk_widget_add_css_class (GTK_WIDGET (self), "state-legend");
  gtk_accessible_update_property (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                  _("What the colours of the timeline mean"), -1);
}
