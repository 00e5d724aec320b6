/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#include "core/sp-diff-text-private.h"
#include "core/sp-draw-private.h"
#include "core/sp-format-private.h"
#include "core/sp-palette-private.h"
#include "core/sp-popup-layer-private.h"
#include "graphs/sp-box-painter-private.h"
#include "graphs/sp-flame-painter-private.h"
#include "graphs/sp-tree-paths-private.h"

#define MAX_TRAIL_BYTES 400
#define TRAIL_INSET 32

struct _SpFlamePainter
{
  GtkWidget *widget;
  SpCallTree *tree;
  SpDocument *document;
  SpDiff *diff;
  SpBoxPainter *boxes;
};

static double
get_share (SpFlamePainter *self, gint64 weight)
{
  return (double) weight / sp_call_tree_get_root (self->tree)->total;
}

static char *
format_share (gint64 weight, gpointer self)
{
  return sp_ui_format_percent (get_share (self, weight));
}

SpFlamePainter *
sp_flame_painter_new (GtkWidget *widget, SpCallTree *tree, SpDiff *diff)
{
  SpFlamePainter *self = g_new (SpFlamePainter, 1);

  *self = (SpFlamePainter){ widget, tree, sp_tree_get_document (tree), diff };
  self->boxes = sp_box_painter_new (widget, self->document, format_share, self);

  return self;
}

void
sp_flame_painter_free (SpFlamePainter *self)
{
  sp_box_painter_free (self->boxes);
  g_free (self);
}

static const SpDiffEntry *
get_entry (SpFlamePainter *self, const SpCallNode *node)
{
  if (self->diff == NULL || node->function == SP_NO_ID)
    return NULL;

  return sp_diff_lookup (self->diff, SP_DIFF_SIDE_AFTER, node->function);
}

/* The relative change, from -1 for a function that is gone to 1 for a new one. It is 0 if noise can
 * explain the change, or if the cost only moved.
 */
static double
get_change (const SpDiffEntry *entry)
{
  const SpDiffChange *change;

  if (entry == NULL)
    return 0;

  /* The total of a function that is new includes the cost that moved to it. */
  change = entry->total.significant && (entry->moved == 0 || entry->total.before_weight > 0)
               ? &entry->total
               : &entry->net;

  return change->significant ? change->delta / MAX (change->before, change->after) : 0;
}

static void
draw_box (SpFlamePainter *self,
          GtkSnapshot *snapshot,
          const SpFlameBox *flame,
          const SpFlameLook *look)
{
  const SpCallNode *node = flame->node;
  gboolean is_function = node->function != SP_NO_ID;
  gboolean matches = sp_matches_has_function (look->matches, node->function);
  g_autofree char *title = is_function ? NULL : sp_tree_format_node (self->tree, node);
  SpBox box = {
    .bounds = sp_box_painter_place (self->boxes, flame->x, flame->width,
                                    (double) node->depth * look->row_height, look->row_height),
    .function = node->function,
    .title = title,
    .value = node->total,
    .is_faded = is_function && !matches,
    .is_found = matches && look->matches != NULL,
    .is_context = node->total > look->visible_weight * 1.001,
    .is_hovered = node == look->hovered,
    .is_selected = is_function && node->function == look->function,
    .is_cursor = node == look->cursor,
  };

  if (flame->is_rest)
    {
      GdkRGBA grey = sp_box_get_neutral (look->matches != NULL ? 0.35 : 0.7);

      gtk_snapshot_append_color (snapshot, &grey, &box.bounds);
      return;
    }

  if (self->diff != NULL)
    box.fill = sp_palette_change_fill (get_change (get_entry (self, node)));
  sp_box_painter_draw (self->boxes, snapshot, &box);
}

void
sp_flame_painter_draw (SpFlamePainter *self,
                       GtkSnapshot *snapshot,
                       const SpFlameLayout *layout,
                       guint first,
                       guint end,
                       const SpFlameLook *look)
{
  sp_box_painter_begin (self->boxes);

  for (guint level = first; level < end; level++)
    {
      guint n_boxes;
      const SpFlameBox *boxes = sp_flame_layout_get_level (layout, level, &n_boxes);

      for (guint i = 0; i < n_boxes; i++)
        draw_box (self, snapshot, &boxes[i], look);
    }
}

void
sp_flame_painter_draw_trail (SpFlamePainter *self,
                             GtkSnapshot *snapshot,
                             const SpCallNode *node,
                             int width,
                             int height)
{
  g_autoptr (GString) text = g_string_new (NULL);
  g_autoptr (PangoLayout) trail = NULL;

  for (; node != NULL; node = node->parent)
    {
      g_autofree char *name = sp_tree_format_node (self->tree, node);
      g_autofree char *label = sp_shorten_name (name, SP_SHORTENING_SCOPES);

      g_string_prepend (text, text->len > 0 ? "  ›  " : "");
      g_string_prepend (text, label);
      if (text->len > MAX_TRAIL_BYTES)
        break;
    }

  trail = sp_text_new (self->widget, text->str, SP_TEXT_SMALL);
  pango_layout_set_width (trail, MAX (width - 2 * TRAIL_INSET, 0) * PANGO_SCALE);
  pango_layout_set_ellipsize (trail, PANGO_ELLIPSIZE_START);

  sp_draw_box (snapshot, sp_palette_paper (1), 0, 0, width, height);
  sp_draw_box (snapshot, sp_palette_ink (0.12), 0, height - 1, width, 1);
  gtk_snapshot_save (snapshot);
  gtk_snapshot_translate (snapshot, &GRAPHENE_POINT_INIT (TRAIL_INSET - 14, height / 2.0));
  gtk_snapshot_rotate (snapshot, 180);
  sp_draw_expander (snapshot, sp_palette_ink (0.6), 0, 0, TRUE);
  gtk_snapshot_restore (snapshot);
  sp_draw_text (snapshot, trail, sp_palette_ink (0.7), TRAIL_INSET, 0, height);
}

/* @format has one %s, for the percentage. */
static void
add_weight (SpFlamePainter *self, GString *card, const char *format, gint64 weight)
{
  SpUnit unit = sp_callgraph_get_metric (sp_call_tree_get_callgraph (self->tree))->unit;
  g_autofree char *percent = sp_ui_format_percent (get_share (self, weight));
  g_autofree char *amount = sp_ui_format_amount (unit, weight);
  g_autofree char *text = g_strdup_printf (format, percent);

  sp_card_add_item (card, NULL, text, amount);
}

/* @format has two %s, for the costs before and after. */
static void
add_change (SpFlamePainter *self, GString *card, const char *format, const SpDiffChange *change)
{
  g_autofree char *before = sp_diff_text_cost (self->diff, change->before);
  g_autofree char *after = sp_diff_text_cost (self->diff, change->after);
  g_autofree char *text = g_strdup_printf (format, before, after);

  sp_card_add_item (card, NULL, text,
                    change->significant || change->delta == 0 ? NULL : _("may be noise"));
}

char *
sp_flame_painter_describe (SpFlamePainter *self, const SpFlameBox *box, gboolean inverted)
{
  const SpCallNode *node = box->node;
  const SpDiffEntry *entry = get_entry (self, node);
  GString *card = g_string_new (NULL);
  g_autofree char *name = sp_tree_format_node (self->tree, node);

  if (box->is_rest)
    {
      const SpCallNode *parent = node->parent;

      sp_card_add_title (card, NULL, _("Too narrow to show"));
      sp_card_add_note (card, _("Click to zoom in"));
      sp_card_add_gap (card);
      add_weight (self, card,
                  _("%s total"), parent->start + parent->total - parent->self - node->start);
      return g_string_free (card, FALSE);
    }

  if (node->function == SP_NO_ID)
    sp_card_add_title (card, NULL, name);
  else
    sp_card_add_function (card, self->document, node->function);

  sp_card_add_gap (card);
  /* Translators: a percentage: the cost of a function with all that it calls */
  add_weight (self, card, _("%s total"), node->total);
  if (node->function != SP_NO_ID && !inverted)
    /* Translators: a percentage: the cost of a function without what it calls */
    add_weight (self, card, _("%s self"), node->self);

  if (node->calls > 0 && node->function != SP_NO_ID)
    {
      g_autofree char *count = sp_ui_format_count (node->calls);
      g_autofree char *calls = g_strdup_printf (
          g_dngettext (GETTEXT_PACKAGE, "%s call", "%s calls", node->calls), count);

      sp_card_add_item (card, NULL, calls, NULL);
    }

  if (entry != NULL)
    {
      g_autofree char *moves = sp_diff_text_moves (self->diff, entry);

      sp_card_add_gap (card);
      sp_card_add_note (card, _("Since the baseline, under all its callers"));
      add_change (self, card, _("Total %s → %s"), &entry->total);
      add_change (self, card, _("Self %s → %s"), &entry->self);
      if (moves != NULL)
        sp_card_add_note (card, moves);
    }

  return g_string_free (card, FALSE);
}
