/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n-lib.h>

#include "bars/sp-chips-private.h"
#include "bars/sp-filter-bar-private.h"
#include "core/sp-format-private.h"
#include "core/sp-worker-private.h"

#define CHIP_CHARS 28

struct _SpFilterBar
{
  GtkBox parent_instance;

  SpViewState *state;
  SpWorker counter;
  GArray *chips;

  GtkBox *chip_box;
  GtkLabel *amount;
  GtkLabel *matched;
  GtkWidget *search;
};

G_DEFINE_FINAL_TYPE (SpFilterBar, sp_filter_bar, GTK_TYPE_BOX)

static void
chip_clicked (SpFilterBar *self, GtkWidget *button)
{
  guint position = 0;

  for (GtkWidget *other = button; (other = gtk_widget_get_prev_sibling (other)) != NULL;)
    position++;

  if (gtk_widget_has_focus (button) && gtk_widget_get_next_sibling (button) == NULL)
    gtk_widget_activate_action (button, "profile.focus-page", NULL);
  sp_view_state_set_query (self->state, g_array_index (self->chips, SpChip, position).without);
}

static GtkWidget *
add_chip (SpFilterBar *self)
{
  GtkWidget *box = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 5);
  GtkWidget *button = g_object_new (GTK_TYPE_BUTTON, "child", box, "focus-on-click", FALSE,
                                    "valign", GTK_ALIGN_CENTER, NULL);
  GtkWidget *kind = gtk_label_new (NULL);

  gtk_widget_add_css_class (button, "chip");
  gtk_widget_add_css_class (kind, "chip-kind");
  gtk_box_append (GTK_BOX (box), kind);
  gtk_box_append (GTK_BOX (box), gtk_label_new (NULL));
  gtk_box_append (GTK_BOX (box), gtk_image_new_from_icon_name ("window-close-symbolic"));
  gtk_box_append (self->chip_box, button);
  g_signal_connect_swapped (button, "clicked", G_CALLBACK (chip_clicked), self);

  return button;
}

static void
fill_chip (GtkWidget *button, const SpChip *chip)
{
  GtkWidget *kind = gtk_widget_get_first_child (gtk_button_get_child (GTK_BUTTON (button)));
  g_autofree char *text = sp_ui_format_line (chip->text, CHIP_CHARS);
  g_autofree char *whole =
      g_strjoin (chip->kind[0] != '\0' ? " " : "", chip->kind, chip->text, NULL);
  /* Translators: a filter, such as "Focus main" */
  g_autofree char *label = g_strdup_printf (_("Remove “%s”"), whole);

  gtk_label_set_text (GTK_LABEL (kind), chip->kind);
  gtk_widget_set_visible (kind, chip->kind[0] != '\0');
  gtk_label_set_text (GTK_LABEL (gtk_widget_get_next_sibling (kind)), text);
  gtk_widget_set_tooltip_text (button, label);
  gtk_accessible_update_property (GTK_ACCESSIBLE (button), GTK_ACCESSIBLE_PROPERTY_LABEL, label,
                                  -1);
}

/* Reuses the buttons, since a drag in the timeline changes the query in every frame. */
static void
show_chips (SpFilterBar *self, SpDocument *document)
{
  GtkWidget *button = gtk_widget_get_first_child (GTK_WIDGET (self->chip_box));

  g_clear_pointer (&self->chips, g_array_unref);
  self->chips = sp_chips_list (document, sp_view_state_get_query (self->state));

  for (guint i = 0; i < self->chips->len; i++)
    {
      if (button == NULL)
        button = add_chip (self);
      fill_chip (button, &g_array_index (self->chips, SpChip, i));
      button = gtk_widget_get_next_sibling (button);
    }

  while (button != NULL)
    {
      GtkWidget *next = gtk_widget_get_next_sibling (button);

      gtk_box_remove (self->chip_box, button);
      button = next;
    }

  gtk_widget_set_visible (GTK_WIDGET (self->chip_box), self->chips->len > 0);
}

static void
show_amount (SpFilterBar *self, SpCallgraph *callgraph)
{
  const SpDocumentMetric *metric = sp_callgraph_get_metric (callgraph);
  gint64 total = sp_callgraph_get_total (callgraph);
  g_autofree char *amount = sp_ui_format_amount (metric->unit, total);
  g_autofree char *percent = sp_ui_format_percent ((double) total / MAX (metric->total, 1));
  g_autofree char *text = NULL;

  /* A filter on threads chooses another critical path than that of the document. */
  if (total == metric->total &&
      metric !=
          sp_document_lookup_metric (sp_callgraph_get_document (callgraph), metric->name, NULL))
    /* Translators: the length of a thread's critical path */
    text = g_strdup_printf (_("Its critical path · %s"), amount);
  else if (total == metric->total)
    /* Translators: an amount, such as "4,180 samples" */
    text = g_strdup_printf (_("Whole profile · %s"), amount);
  else
    /* Translators: an amount, such as "4,180 samples", and a percentage */
    text = g_strdup_printf (_("%s · %s of all"), amount, percent);

  gtk_label_set_text (self->amount, text);
}

typedef struct
{
  SpCallgraph *callgraph;
  SpMatches *matches;
  gint64 weight;
} Count;

static void
count_free (gpointer data)
{
  g_autofree Count *count = data;

  g_object_unref (count->callgraph);
  sp_matches_unref (count->matches);
}

static void
run_count (gpointer data, GCancellable *cancellable)
{
  Count *count = data;

  count->weight = sp_matches_sum (count->matches, count->callgraph);
}

static void
count_done (gpointer owner, gpointer data)
{
  SpFilterBar *self = owner;
  Count *count = data;
  const char *problem = sp_matches_get_problem (count->matches);
  g_autofree char *percent = sp_ui_format_percent (
      (double) count->weight / MAX (sp_callgraph_get_total (count->callgraph), 1));
  /* Translators: a percentage: the share of the stacks in which the search finds a function */
  g_autofree char *text = g_strdup_printf (_("%s matched"), percent);

  gtk_label_set_text (self->matched, problem != NULL ? _("Invalid pattern")
                  : count->weight > 0 ? text
                                      : _("No function"));
  gtk_widget_set_tooltip_text (
      GTK_WIDGET (self->matched),
      problem != NULL ? problem : _("The share of the stacks that hold a matching function"));
  gtk_widget_set_visible (GTK_WIDGET (self->matched), TRUE);
}

static void
start_count (SpFilterBar *self, SpCallgraph *callgraph)
{
  SpMatches *matches = sp_view_state_get_matches (self->state);
  Count *count;

  if (matches == NULL)
    {
      sp_worker_cancel (&self->counter);
      gtk_widget_set_visible (GTK_WIDGET (self->matched), FALSE);
      return;
    }

  count = g_new (Count, 1);
  *count = (Count){ g_object_ref (callgraph), sp_matches_ref (matches) };
  sp_worker_start (&self->counter, self->state, run_count, count_done, self, count, count_free);
}

static void
state_changed (SpFilterBar *self, SpChange changes)
{
  SpCallgraph *callgraph = sp_view_state_get_callgraph (self->state);

  gtk_widget_set_visible (GTK_WIDGET (self), callgraph != NULL);
  if (callgraph == NULL)
    return;

  if (changes & SP_CHANGE_QUERY)
    show_chips (self, sp_view_state_get_document (self->state));
  if (changes & SP_CHANGE_CALLGRAPH)
    show_amount (self, callgraph);
  if (changes & (SP_CHANGE_CALLGRAPH | SP_CHANGE_SEARCH))
    start_count (self, callgraph);
}

static void
search_changed (SpFilterBar *self)
{
  sp_view_state_set_search (self->state, gtk_editable_get_text (GTK_EDITABLE (self->search)));
}

static void
search_activated (SpFilterBar *self)
{
  gtk_widget_activate_action (GTK_WIDGET (self), "profile.focus-page", NULL);
}

static void
search_stopped (SpFilterBar *self)
{
  gtk_editable_set_text (GTK_EDITABLE (self->search), "");
  search_activated (self);
}

void
sp_filter_bar_set_state (SpFilterBar *self, SpViewState *state)
{
  self->state = g_object_ref (state);
  g_signal_connect_object (state, "changed", G_CALLBACK (state_changed), self, G_CONNECT_SWAPPED);
  state_changed (self, SP_CHANGE_ALL);
}

void
sp_filter_bar_begin_search (SpFilterBar *self)
{
  gtk_widget_grab_focus (self->search);
  gtk_editable_select_region (GTK_EDITABLE (self->search), 0, -1);
}

static void
sp_filter_bar_dispose (GObject *object)
{
  SpFilterBar *self = SP_FILTER_BAR (object);

  sp_worker_cancel (&self->counter);
  gtk_widget_dispose_template (GTK_WIDGET (self), SP_TYPE_FILTER_BAR);

  G_OBJECT_CLASS (sp_filter_bar_parent_class)->dispose (object);

  g_clear_pointer (&self->chips, g_array_unref);
  g_clear_object (&self->state);
}

static void
sp_filter_bar_class_init (SpFilterBarClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = sp_filter_bar_dispose;

  gtk_widget_class_set_css_name (widget_class, "filterbar");
  gtk_widget_class_set_accessible_role (widget_class, GTK_ACCESSIBLE_ROLE_TOOLBAR);
  gtk_widget_class_set_template_from_resource (widget_class,
                                               "/app/sysprof/ui/bars/sp-filter-bar.ui");
  gtk_widget_class_bind_template_child (widget_class, SpFilterBar, chip_box);
  gtk_widget_class_bind_template_child (widget_class, SpFilterBar, amount);
  gtk_widget_class_bind_template_child (widget_class, SpFilterBar, matched);
  gtk_widget_class_bind_template_child (widget_class, SpFilterBar, search);
  gtk_widget_class_bind_template_callback (widget_class, search_changed);
  gtk_widget_class_bind_template_callback (widget_class, search_activated);
  gtk_widget_class_bind_template_callback (widget_class, search_stopped);
}

static void
sp_filter_bar_init (SpFilterBar *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}
