/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* The verdict at the top of the Summary, and the links from its lines to their evidence. */

#include "config.h"

#include <glib/gi18n-lib.h>

#include "core/sp-format-private.h"
#include "core/sp-palette-private.h"
#include "core/sp-waiting-private.h"
#include "details/sp-parts-private.h"
#include "details/sp-summary-private.h"
#include "sp-compat-private.h"

#define MAX_LINE_CHARS 600
#define BAR_WIDTH 44
#define BAR_HEIGHT 6

/* It belongs to the row of its line. */
typedef struct
{
  SpViewState *state;
  SpVerdict *verdict;
  const SpVerdictLine *line;
  int thread_state;
  gssize wait; /* the longest of the line, or -1 */
} Evidence;

static void
evidence_free (gpointer data)
{
  g_autofree Evidence *self = data;

  g_object_unref (self->state);
  g_object_unref (self->verdict);
}

/* The outermost frame of the program itself, which all of its stacks have in common. */
static guint32
find_program (SpDocument *document, guint32 stack)
{
  guint32 module = SP_NO_ID;

  for (; stack != SP_NO_ID; stack = sp_document_get_stack_caller (document, stack))
    {
      const SpDocumentFunction *function =
          sp_document_get_function (document, sp_stack_get_function (document, stack));

      if (function->kind == SP_CODE_KIND_PROGRAM)
        module = function->module;
    }

  return module;
}

/* Keeps the stacks that a line is about. One without a function is about a program, or about the
 * wait for a CPU, wherever that was.
 */
static void
add_focus (const Evidence *self, SpDocument *document, SpQuery *query)
{
  guint32 program = find_program (document, self->line->stack);

  if (self->line->function != SP_NO_ID)
    {
      sp_query_add_function (query, SP_FILTER_KIND_FOCUS, document, self->line->function);
      return;
    }

  if (program != SP_NO_ID && self->thread_state != SP_WAIT_CAUSE_CPU)
    sp_query_add_module (query, SP_FILTER_KIND_FOCUS, document, program);
  if (program == SP_NO_ID || self->thread_state != SP_THREAD_STATE_RUNNING)
    sp_query_add_function (query, SP_FILTER_KIND_FOCUS, document,
                           sp_stack_get_function (document, self->line->stack));
}

/* Makes the views measure what the verdict does, so that their figures are those of its lines.
 * Fails if the document has been replaced.
 */
static gboolean
follow (const Evidence *self, gboolean focuses)
{
  SpDocument *document = sp_view_state_get_document (self->state);
  g_autoptr (SpQuery) query = sp_query_new ();

  if (self->verdict != sp_view_state_get_verdict (self->state))
    return FALSE;

  sp_query_set_metric (query, sp_verdict_get_metric (self->verdict));
  if (focuses)
    add_focus (self, document, query);
  sp_view_state_set_query (self->state, query);
  sp_view_state_set_function (self->state, self->line->function);
  return TRUE;
}

static void
show_stacks (Evidence *self)
{
  if (follow (self, TRUE))
    sp_view_state_show_page (self->state, "flame-graph");
}

static void
show_source (Evidence *self)
{
  if (follow (self, FALSE))
    sp_view_state_show_page (self->state, "source");
}

static void
show_time (Evidence *self)
{
  if (follow (self, self->line->function == SP_NO_ID && self->wait < 0))
    sp_view_state_set_wait (self->state, self->wait);
}

static void
draw_share (GtkDrawingArea *area, cairo_t *cr, int width, int height, gpointer data)
{
  const Evidence *self = data;
  GdkRGBA trough = sp_palette_ink (0.08), color = sp_palette_state (self->thread_state);

  gdk_cairo_set_source_rgba (cr, &trough);
  cairo_paint (cr);
  gdk_cairo_set_source_rgba (cr, &color);
  cairo_rectangle (cr, 0, 0, MAX (self->line->share * width, 2), height);
  cairo_fill (cr);
}

static void
add_number (GtkWidget *row, const char *text, int n_chars, const char *style)
{
  gtk_box_append (GTK_BOX (row), g_object_new (GTK_TYPE_LABEL, "label", text, "xalign", 1.0,
                                               "width-chars", n_chars, "css-classes",
                                               (const char *[]){ "numeric", style, NULL }, NULL));
}

/* A link that does not apply keeps its room, so that those of all lines stand in columns. */
static void
add_link (GtkWidget *links,
          const char *label,
          const char *tooltip,
          GCallback callback,
          Evidence *evidence,
          gboolean applies)
{
  GtkWidget *button = sp_page_bar_add_button (links, label, tooltip, callback, evidence);
  g_autofree char *text = sp_ui_format_line (evidence->line->text, MAX_LINE_CHARS);

  gtk_accessible_update_property (GTK_ACCESSIBLE (button), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION,
                                  text, -1);
  gtk_widget_set_child_visible (button, applies);
  gtk_widget_set_sensitive (button, applies);
}

static Evidence *
evidence_new (SpViewState *state, guint position)
{
  SpDocument *document = sp_view_state_get_document (state);
  SpVerdict *verdict = sp_view_state_get_verdict (state);
  const SpVerdictLine *line = sp_verdict_get_line (verdict, position);
  guint32 innermost = sp_stack_get_function (document, line->stack);
  Evidence self = { g_object_ref (state), g_object_ref (verdict), line, SP_THREAD_STATE_RUNNING,
                    -1 };

  if (sp_document_get_function (document, innermost)->kind == SP_CODE_KIND_WAITING)
    {
      self.thread_state = sp_thread_state_of_wait (document, innermost);
      self.wait = sp_document_find_wait (document, line->thread, line->time + line->duration / 2);
    }

  return g_memdup2 (&self, sizeof self);
}

static GtkWidget *
create_line (SpViewState *state, guint position)
{
  SpDocument *document = sp_view_state_get_document (state);
  Evidence *evidence = evidence_new (state, position);
  const SpVerdictLine *line = evidence->line;
  g_autofree char *text = sp_ui_format_line (line->text, MAX_LINE_CHARS);
  g_autofree char *share = sp_ui_format_percent (line->share);
  GtkWidget *box = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 6);
  GtkWidget *links = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 0);
  GtkWidget *label = sp_label_new (text, "", TRUE);
  GtkWidget *row = sp_compat_name (g_object_new (GTK_TYPE_LIST_BOX_ROW, "child", box, NULL), text);
  GtkWidget *bar = g_object_new (
      GTK_TYPE_DRAWING_AREA, "content-width", BAR_WIDTH, "content-height", BAR_HEIGHT, "valign",
      GTK_ALIGN_CENTER, "overflow", GTK_OVERFLOW_HIDDEN, "accessible-role",
      GTK_ACCESSIBLE_ROLE_PRESENTATION, "css-classes", (const char *[]){ "kinds", NULL }, NULL);

  g_object_set_data_full (G_OBJECT (row), "evidence", evidence, evidence_free);
  gtk_drawing_area_set_draw_func (GTK_DRAWING_AREA (bar), draw_share, evidence, NULL);
  gtk_box_append (GTK_BOX (box), bar);
  add_number (box, line->amount, g_str_has_suffix (line->amount, "/s") ? 11 : 8, "heading");
  add_number (box, share, 6, "dim-label");
  g_object_set (label, "width-chars", 16, "margin-start", 8, NULL);
  gtk_box_append (GTK_BOX (box), label);

  add_link (links, _("Source"),
                      _("Show the cost of each of its lines"), G_CALLBACK (show_source), evidence,
                         line->frame != SP_NO_ID &&
                             sp_document_get_frame (document, line->frame)->file != NULL);
  add_link (links, _("Stacks"), _("Show its stacks in the flame graph"), G_CALLBACK (show_stacks),
                                    evidence, TRUE);
  add_link (links, _("When"), evidence->wait >= 0 ? _("Show the longest of these waits")
                                                   : _("Light it up in the timeline"),
                                                        G_CALLBACK (show_time), evidence,
                                                        sp_document_has_times (document));
  gtk_box_append (GTK_BOX (box), links);
  return row;
}

static void
on_row_activated (GtkListBox *list, GObject *row)
{
  show_stacks (g_object_get_data (row, "evidence"));
}

static void
show_locks (SpViewState *state)
{
  sp_view_state_show_page (state, "locks");
}

static void
show_memory (SpViewState *state)
{
  sp_view_state_show_page (state, "memory");
}

static GtkWidget *
create_remark (SpViewState *state, const char *remark)
{
  g_autofree char *line = sp_ui_format_line (remark, MAX_LINE_CHARS);
  /* Translators: a sentence about a lock, or about memory */
  g_autofree char *text = g_strdup_printf (_("Also: %s"), line);
  GtkWidget *box = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 6);

  gtk_box_append (GTK_BOX (box), sp_label_new (text, "", TRUE));
  if (sp_document_lookup_metric (sp_view_state_get_document (state), "allocated", NULL) != NULL)
    sp_page_bar_add_button (box, _("Memory"), _("Show the heap over time"),
                                                  G_CALLBACK (show_memory), state);
  else
    sp_page_bar_add_button (box, _("Locks"), _("Show who held each lock, and who waited"),
                                                 G_CALLBACK (show_locks), state);
  return g_object_new (GTK_TYPE_LIST_BOX_ROW, "child", box, "activatable", FALSE, "focusable",
                       FALSE, NULL);
}

GtkWidget *
sp_summary_create_verdict (SpViewState *state)
{
  SpVerdict *verdict = sp_view_state_get_verdict (state);
  GtkWidget *box =
      g_object_new (GTK_TYPE_BOX, "orientation", GTK_ORIENTATION_VERTICAL, "spacing", 3, "name",
                    "verdict", "visible", sp_verdict_get_n_lines (verdict) > 0, NULL);
  g_autofree char *headline = sp_ui_format_line (sp_verdict_get_headline (verdict), MAX_LINE_CHARS);
  /* Translators: such as "Where the elapsed time went" */
  g_autofree char *heading =
      g_strdup_printf (_("%s, in the whole recording"), sp_verdict_get_heading (verdict));
  GtkWidget *title = sp_label_new (headline, "title-3", TRUE);
  GtkWidget *list =
      g_object_new (GTK_TYPE_LIST_BOX, "selection-mode", GTK_SELECTION_NONE, "margin-top", 4,
                    "css-classes", (const char *[]){ "boxed-list", "verdict-lines", NULL }, NULL);

  for (guint i = 0; i < sp_verdict_get_n_lines (verdict); i++)
    gtk_list_box_append (GTK_LIST_BOX (list), create_line (state, i));
  if (sp_verdict_get_remark (verdict) != NULL)
    gtk_list_box_append (GTK_LIST_BOX (list),
                         create_remark (state, sp_verdict_get_remark (verdict)));
  g_signal_connect (list, "row-activated", G_CALLBACK (on_row_activated), NULL);
  gtk_accessible_update_property (GTK_ACCESSIBLE (list), GTK_ACCESSIBLE_PROPERTY_LABEL, heading,
                                  -1);

  gtk_label_set_width_chars (GTK_LABEL (title), 30);
  gtk_box_append (GTK_BOX (box), title);
  gtk_box_append (GTK_BOX (box), sp_label_new (heading, "caption dim-label", FALSE));
  gtk_box_append (GTK_BOX (box), list);
  return box;
}
