/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#include "core/sp-format-private.h"
#include "core/sp-palette-private.h"
#include "details/sp-parts-private.h"
#include "details/sp-remedies-private.h"
#include "details/sp-summary-private.h"
#include "sp-compat-private.h"

#define MAX_REMARKS 12

static const SpCodeKind kinds_in_order[] = { SP_CODE_KIND_PROGRAM, SP_CODE_KIND_LIBRARY,
                                             SP_CODE_KIND_JIT,     SP_CODE_KIND_KERNEL,
                                             SP_CODE_KIND_WAITING, SP_CODE_KIND_OTHER };

/* Takes @value. */
static void
add_figure (GtkWidget *box, const char *title, char *value, const char *tooltip)
{
  GtkWidget *figure = sp_figure_new (title, value);

  gtk_widget_set_tooltip_text (figure, tooltip);
  gtk_box_append (GTK_BOX (box), figure);
  g_free (value);
}

static GdkRGBA
kind_color (int kind)
{
  return sp_palette_kind (kind);
}

static void
draw_kinds (GtkDrawingArea *area, cairo_t *cr, int width, int height, gpointer data)
{
  const double *shares = data;
  double x = 0;

  for (guint i = 0; i < G_N_ELEMENTS (kinds_in_order); i++)
    {
      GdkRGBA color = sp_palette_kind (kinds_in_order[i]);
      double end = x + shares[kinds_in_order[i]] * (width + 2);

      gdk_cairo_set_source_rgba (cr, &color);
      cairo_rectangle (cr, round (x), 0, MAX (round (end) - round (x) - 2, 0), height);
      cairo_fill (cr);
      x = end;
    }
}

static GtkWidget *
create_kinds (const SpSummary *self)
{
  gint64 total = sp_callgraph_get_total (self->listing->callgraph);
  double *shares = g_new0 (double, SP_N_CODE_KINDS);
  GtkWidget *box = g_object_new (GTK_TYPE_BOX, "orientation", GTK_ORIENTATION_VERTICAL, "spacing",
                                 7, "hexpand", TRUE, "valign", GTK_ALIGN_CENTER, NULL);
  GtkWidget *legend = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 12);
  GtkWidget *bar =
      g_object_new (GTK_TYPE_DRAWING_AREA, "content-height", 10, "overflow", GTK_OVERFLOW_HIDDEN,
                    "accessible-role", GTK_ACCESSIBLE_ROLE_PRESENTATION, "css-classes",
                    (const char *[]){ "kinds", NULL }, NULL);

  for (guint i = 0; i < G_N_ELEMENTS (kinds_in_order); i++)
    {
      SpCodeKind kind = kinds_in_order[i];
      double share = shares[kind] = (double) self->by_kind[kind] / total;
      g_autofree char *percent = sp_ui_format_percent (share);
      g_autofree char *text = g_strjoin (" ", sp_palette_kind_title (kind), percent, NULL);

      if (share >= 0.001)
        gtk_box_append (GTK_BOX (legend), sp_legend_item_new (kind_color, kind, text));
    }
  gtk_drawing_area_set_draw_func (GTK_DRAWING_AREA (bar), draw_kinds, shares, g_free);
  gtk_box_append (GTK_BOX (box), legend);
  gtk_box_append (GTK_BOX (box), bar);
  return box;
}

GtkWidget *
sp_summary_create_figures (const SpSummary *self)
{
  const SpListing *listing = self->listing;
  const SpDocumentMetric *metric = sp_callgraph_get_metric (listing->callgraph);
  gint64 total = sp_callgraph_get_total (listing->callgraph);
  gboolean has_times = sp_document_has_times (listing->document);
  GtkWidget *box = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 30);
  g_autofree char *title = sp_ui_format_metric (metric->name);
  gint64 from, to;

  sp_listing_get_span (listing, &from, &to);
  if (has_times)
    add_figure (box, to - from < sp_document_get_duration (listing->document)
                ? _("Selection")
                : _("Recording"), sp_ui_format_duration (to - from), NULL);
  if (metric->unit == SP_UNIT_SAMPLES && metric->period > 0)
    add_figure (box, _("CPU Time"),
                        sp_ui_format_duration (MIN ((double) total * metric->period, 9e18)),
                        _("The samples, times the CPU time that each stands for"));
  add_figure (box, metric->unit == SP_UNIT_NANOSECONDS ? title : sp_ui_unit_title (metric->unit),
              sp_ui_format_weight (metric->unit, total), NULL);

  if (total > self->by_kind[SP_CODE_KIND_OTHER])
    gtk_box_append (GTK_BOX (box), create_kinds (self));
  return box;
}

GtkWidget *
sp_summary_create_offer (void)
{
  const char *text = _("The kernel’s functions and short-lived processes were not sampled.");
  const char *tooltip = _("Record the same again, after asking for an administrator’s password");
  GtkWidget *box = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 9);
  GtkWidget *button = gtk_button_new_with_label (_("Record With Authorization…"));

  g_object_set (button, "action-name", "win.record-authorized", "tooltip-text", tooltip, "valign",
                GTK_ALIGN_CENTER, NULL);
  gtk_box_append (GTK_BOX (box),
                  g_object_new (GTK_TYPE_IMAGE, "icon-name", "dialog-information-symbolic",
                                "accessible-role", GTK_ACCESSIBLE_ROLE_PRESENTATION, "css-classes",
                                (const char *[]){ "dim-label", NULL }, NULL));
  gtk_box_append (GTK_BOX (box), sp_label_new (text, "dim-label", TRUE));
  gtk_box_append (GTK_BOX (box), button);
  g_object_bind_property (button, "sensitive", box, "visible", G_BINDING_SYNC_CREATE);
  return box;
}

static void
add_remark (GtkWidget *card,
            const char *icon,
            const char *style,
            const char *text,
            const SpRemedy *remedy)
{
  GtkWidget *row = g_object_new (GTK_TYPE_BOX, "spacing", 12, "css-classes",
                                 (const char *[]){ "remark", NULL }, NULL);
  GtkWidget *lines = gtk_box_new (GTK_ORIENTATION_VERTICAL, 2);
  g_autofree char *plain = sp_compat_reword_flags (text);
  g_autofree char *line = sp_ui_format_line (plain, 1000);
  g_autofree char *advice = remedy != NULL ? sp_remedy_dup_text (remedy) : NULL;
  g_autofree char *remedy_line = advice != NULL ? sp_ui_format_line (advice, 1000) : NULL;
  GtkWidget *buttons = remedy != NULL ? sp_remedy_create_buttons (remedy) : NULL;

  gtk_box_append (GTK_BOX (lines), sp_label_new (line, "", TRUE));
  if (remedy_line != NULL)
    {
      GtkWidget *label = sp_label_new (remedy_line, "dim-label remedy", TRUE);

      gtk_label_set_selectable (GTK_LABEL (label), TRUE);
      gtk_box_append (GTK_BOX (lines), label);
    }
  gtk_box_append (GTK_BOX (row), g_object_new (GTK_TYPE_IMAGE, "icon-name", icon, "valign",
                                               GTK_ALIGN_START, "margin-top", 2, "accessible-role",
                                               GTK_ACCESSIBLE_ROLE_PRESENTATION, "css-classes",
                                               (const char *[]){ style, NULL }, NULL));
  if (buttons != NULL)
    gtk_box_append (GTK_BOX (lines), buttons);
  gtk_box_append (GTK_BOX (row), lines);
  gtk_box_append (GTK_BOX (card), row);
}

/* This is about the samples alone. What they mean is for the verdict to say. */
static void
add_sample_facts (GtkWidget *card, SpDocument *document)
{
  const SpQuality *quality = sp_document_get_quality (document);
  const char *format = sp_document_get_format (document);
  double missing = (double) quality->lost + quality->throttled;
  g_autofree char *lost =
      sp_ui_format_percent (missing / (quality->samples - quality->stackless + missing));
  g_autofree char *truncated =
      sp_ui_format_percent ((double) quality->truncated / quality->samples);
  g_autofree char *unnamed = sp_ui_format_percent ((double) quality->unnamed / quality->samples);
  g_autofree char *facts =
      g_strdup_printf (_("Lost samples: %s · Truncated stacks: %s · Unnamed functions: %s"), lost,
                          truncated, unnamed);

  if (sp_document_lookup_metadata (document, "sampler") != NULL || g_str_equal (format, "perf"))
    add_remark (card, "dialog-information-symbolic", "dim-label", facts, NULL);
  else
    add_remark (card, "dialog-information-symbolic", "dim-label",
                _("This file may not say whether samples were lost or stacks cut short."), NULL);
}

static GtkWidget *
card_new (void)
{
  return g_object_new (GTK_TYPE_BOX, "orientation", GTK_ORIENTATION_VERTICAL, "css-classes",
                       (const char *[]){ "card", NULL }, NULL);
}

typedef struct
{
  SpDocument *document;
  gboolean serious; /* the findings that can mislead, or else the others and the notices */
  guint n_shown;
} Remarks;

static void
remarks_free (gpointer data, GClosure *closure)
{
  Remarks *remarks = data;

  g_object_unref (remarks->document);
  g_free (remarks);
}

/* Adds up to @most of the remarks that are not shown yet, and returns how many are left. */
static guint
add_remarks (GtkWidget *card, Remarks *remarks, guint most)
{
  const char *const *notices = sp_document_get_notices (remarks->document);
  const char *icon = remarks->serious ? "dialog-warning-symbolic" : "dialog-information-symbolic";
  const char *style = remarks->serious ? "warning" : "dim-label";
  guint first = remarks->n_shown, n_found = 0;

  for (guint i = 0; i < sp_document_get_n_findings (remarks->document); i++)
    {
      const SpFinding *finding = sp_document_get_finding (remarks->document, i);
      SpRemedy remedy = sp_remedy_for_finding (finding, remarks->document);

      if (!finding->serious == !remarks->serious && ++n_found > first && n_found <= first + most)
        add_remark (card, icon, style, finding->summary, &remedy);
    }

  for (guint i = 0; !remarks->serious && notices[i] != NULL; i++)
    {
      SpRemedy remedy = sp_remedy_for_notice (notices[i]);

      if (++n_found > first && n_found <= first + most)
        add_remark (card, icon, style, notices[i], &remedy);
    }

  remarks->n_shown = MIN (n_found, first + most);
  return n_found - remarks->n_shown;
}

static void
show_more_remarks (GtkWidget *button, Remarks *remarks)
{
  GtkWidget *card = gtk_widget_get_parent (button);
  guint n_left = add_remarks (card, remarks, MAX_REMARKS);
  g_autofree char *label =
      g_strdup_printf (ngettext ("%u More Remark", "%u More Remarks", n_left), n_left);

  gtk_button_set_label (GTK_BUTTON (button), label);
  gtk_box_reorder_child_after (GTK_BOX (card), button, gtk_widget_get_last_child (card));
  gtk_widget_set_visible (button, n_left > 0);
}

/* Adds the first remarks and a button for more, and hides a card that has none at all. */
static GtkWidget *
finish_card (GtkWidget *card, SpDocument *document, gboolean serious)
{
  GtkWidget *button = g_object_new (GTK_TYPE_BUTTON, "has-frame", FALSE, NULL);
  Remarks *remarks = g_new (Remarks, 1);

  *remarks = (Remarks){ g_object_ref (document), serious };
  g_signal_connect_data (button, "clicked", G_CALLBACK (show_more_remarks), remarks, remarks_free,
                         0);
  gtk_box_append (GTK_BOX (card), button);
  show_more_remarks (button, remarks);

  gtk_widget_set_visible (card, gtk_widget_get_first_child (card) != button);
  return card;
}

GtkWidget *
sp_summary_create_warnings (SpDocument *document)
{
  GtkWidget *card = card_new ();

  gtk_widget_set_name (card, "warnings");
  gtk_widget_add_css_class (card, "warnings");
  if (sp_document_get_damage (document) != NULL)
    add_remark (card, "dialog-error-symbolic", "error",
                _("The file is damaged, and only what is whole was read."),
                   &(SpRemedy){ sp_document_get_damage (document) });

  return finish_card (card, document, TRUE);
}

GtkWidget *
sp_summary_create_quality (SpDocument *document)
{
  GtkWidget *card = card_new ();

  if (sp_document_get_quality (document)->samples > 0)
    add_sample_facts (card, document);

  return finish_card (card, document, FALSE);
}
