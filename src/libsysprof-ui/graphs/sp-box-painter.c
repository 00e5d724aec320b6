/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <math.h>

#include "core/sp-draw-private.h"
#include "core/sp-format-private.h"
#include "core/sp-palette-private.h"
#include "graphs/sp-box-painter-private.h"

#define RADIUS 3
#define PADDING 5
#define FADE 12
#define MIN_ROUNDED_WIDTH 11
#define MIN_LABELLED_WIDTH 29
#define MAX_KEPT_LABELS 4000
#define MAX_LABEL_CHARS 200

typedef struct
{
  PangoLayout *layout;
  int width;
} Label;

typedef enum
{
  LABEL_LONG,
  LABEL_SHORT,
  LABEL_TITLE,
  LABEL_VALUE,
  LABEL_INLINING,
  N_LABEL_KINDS,
} LabelKind;

struct _SpBoxPainter
{
  GtkWidget *widget;
  SpDocument *document;
  SpBoxValueFunc format_value;
  gpointer data;

  GHashTable *labels[N_LABEL_KINDS]; /* of Label, by title or else by a gint64 */
  guint font_serial;
  int scale;
};

static void
label_free (gpointer data)
{
  g_object_unref (((Label *) data)->layout);
  g_free (data);
}

SpBoxPainter *
sp_box_painter_new (GtkWidget *widget,
                    SpDocument *document,
                    SpBoxValueFunc format_value,
                    gpointer data)
{
  SpBoxPainter *self = g_new (SpBoxPainter, 1);

  *self = (SpBoxPainter){ widget, document, format_value, data, .scale = 1 };
  for (guint i = 0; i < N_LABEL_KINDS; i++)
    self->labels[i] =
        g_hash_table_new_full (i == LABEL_TITLE ? g_str_hash : g_int64_hash,
                               i == LABEL_TITLE ? g_str_equal : g_int64_equal, g_free, label_free);

  return self;
}

void
sp_box_painter_free (SpBoxPainter *self)
{
  for (guint i = 0; i < N_LABEL_KINDS; i++)
    g_hash_table_unref (self->labels[i]);
  g_free (self);
}

void
sp_box_painter_begin (SpBoxPainter *self)
{
  guint serial = pango_context_get_serial (gtk_widget_get_pango_context (self->widget));

  for (guint i = 0; i < N_LABEL_KINDS; i++)
    if (serial != self->font_serial || g_hash_table_size (self->labels[i]) > MAX_KEPT_LABELS)
      g_hash_table_remove_all (self->labels[i]);

  self->font_serial = serial;
  self->scale = gtk_widget_get_scale_factor (self->widget);
}

graphene_rect_t
sp_box_painter_place (SpBoxPainter *self, double x, double width, double y, int row_height)
{
  double left = round (x * self->scale) / self->scale;
  double right = round ((x + width) * self->scale) / self->scale;

  return GRAPHENE_RECT_INIT (left, y, MAX (right - left - 1, 1), row_height - 1);
}

static char *
format_label (SpBoxPainter *self, const SpBox *box, LabelKind kind)
{
  const SpDocumentFunction *function;
  g_autofree char *name = NULL;

  if (kind == LABEL_VALUE)
    return self->format_value (box->value, self->data);
  if (kind == LABEL_TITLE)
    return g_strdup (box->title);

  /* Shorten `module+0x1f` to its offset, since neighbouring boxes all start with the same module.
   */
  function = sp_document_get_function (self->document, box->function);
  if (kind == LABEL_INLINING)
    return g_strdup (sp_ui_describe_inlining (self->document, box->function) ?: "");
  if (kind == LABEL_SHORT && function->unnamed && strrchr (function->name, '+') != NULL)
    return sp_ui_format_line (strrchr (function->name, '+'), MAX_LABEL_CHARS);

  name = sp_shorten_name (function->name,
                          kind == LABEL_LONG ? SP_SHORTENING_PARAMETERS : SP_SHORTENING_SCOPES);

  return sp_ui_format_line (name, MAX_LABEL_CHARS);
}

static const Label *
get_label (SpBoxPainter *self, const SpBox *box, LabelKind kind)
{
  gint64 number = kind == LABEL_VALUE ? box->value : box->function;
  Label *label = g_hash_table_lookup (self->labels[kind],
                                      kind == LABEL_TITLE ? (gconstpointer) box->title : &number);
  g_autofree char *text = NULL;

  if (label != NULL)
    return label;

  text = format_label (self, box, kind);
  label = g_new (Label, 1);
  label->layout = sp_text_new (self->widget, text,
                               SP_TEXT_SMALL | (kind == LABEL_VALUE   ? SP_TEXT_TABULAR
                                                : kind == LABEL_TITLE ? SP_TEXT_BOLD
                                                                      : 0));
  label->width = sp_text_get_width (label->layout);
  g_hash_table_insert (
      self->labels[kind],
      kind == LABEL_TITLE ? g_strdup (box->title) : g_memdup2 (&number, sizeof number), label);

  return label;
}

GdkRGBA
sp_box_get_neutral (double strength)
{
  return sp_palette_mix (sp_palette_paper (1), sp_palette_kind_fill (SP_CODE_KIND_OTHER, 1),
                         strength);
}

static GdkRGBA
choose_fill (SpBoxPainter *self, const SpBox *box)
{
  GdkRGBA fill = box->fill;

  if (box->function == SP_NO_ID)
    fill = sp_box_get_neutral (0.7);
  else if (fill.alpha == 0)
    fill = sp_palette_mix (
        sp_palette_function_fill (self->document, box->function),
        sp_palette_kind (sp_document_get_function (self->document, box->function)->kind),
        box->is_found || box->is_selected ? 0.42 : 0);

  if (box->is_faded)
    fill = sp_palette_mix (fill, sp_box_get_neutral (0.45), 0.9);
  else if (box->is_context)
    fill = sp_palette_mix (fill, sp_box_get_neutral (0.3), box->is_found ? 0.3 : 0.72);
  if (box->is_hovered)
    fill = sp_palette_mix (fill, sp_palette_ink (1), 0.14);
  fill.alpha = 1;

  return fill;
}

/* Says so after the name if the function is inlined. Returns how much of @room that takes. */
static double
draw_inlining (SpBoxPainter *self,
               GtkSnapshot *snapshot,
               const SpBox *box,
               GdkRGBA ink,
               double x,
               double room)
{
  const Label *label = get_label (self, box, LABEL_INLINING);

  if (label->width == 0 || PADDING + label->width > room)
    return 0;

  sp_draw_text (snapshot, label->layout, ink, x + PADDING, box->bounds.origin.y,
                box->bounds.size.height);
  return PADDING + label->width;
}

static void
draw_label (SpBoxPainter *self, GtkSnapshot *snapshot, const SpBox *box, GdkRGBA fill)
{
  double x = box->bounds.origin.x, y = box->bounds.origin.y;
  double width = box->bounds.size.width, height = box->bounds.size.height;
  double room = width - 2 * PADDING, strength = box->is_faded ? 0.6 : box->is_context ? 0.8 : 1;
  const Label *label = get_label (self, box, box->function == SP_NO_ID ? LABEL_TITLE : LABEL_LONG);
  GdkRGBA clear = fill;

  if (label->width > room && box->function != SP_NO_ID &&
      strpbrk (pango_layout_get_text (label->layout), ":+") != NULL)
    label = get_label (self, box, LABEL_SHORT);

  if (label->width <= room + PADDING / 2.0)
    {
      sp_draw_text (snapshot, label->layout, sp_palette_ink_on (fill, strength), x + PADDING, y,
                    height);
      room -= label->width;
      if (box->function != SP_NO_ID)
        room -= draw_inlining (self, snapshot, box, sp_palette_ink_on (fill, 0.68 * strength),
                               x + PADDING + label->width, room);
      if (room > 3.5 * height)
        {
          label = get_label (self, box, LABEL_VALUE);
          sp_draw_text (snapshot, label->layout, sp_palette_ink_on (fill, 0.68 * strength),
                        x + width - PADDING - label->width, y, height);
        }
      return;
    }

  /* Fading a long label out needs no new layout when the box changes its width. */
  clear.alpha = 0;
  gtk_snapshot_push_clip (snapshot, &GRAPHENE_RECT_INIT (x, y, width - RADIUS, height));
  sp_draw_text (snapshot, label->layout, sp_palette_ink_on (fill, strength), x + PADDING, y,
                height);
  gtk_snapshot_pop (snapshot);
  x += width - RADIUS;
  gtk_snapshot_append_linear_gradient (
      snapshot, &GRAPHENE_RECT_INIT (x - FADE, y, FADE, height), &GRAPHENE_POINT_INIT (x - FADE, y),
      &GRAPHENE_POINT_INIT (x, y), (GskColorStop[]){ { 0, clear }, { 1, fill } }, 2);
}

void
sp_box_painter_draw (SpBoxPainter *self, GtkSnapshot *snapshot, const SpBox *box)
{
  const graphene_rect_t *bounds = &box->bounds;
  gboolean is_wide = bounds->size.width >= MIN_ROUNDED_WIDTH;
  GdkRGBA fill = choose_fill (self, box);

  if (is_wide)
    sp_draw_rounded (snapshot, fill, bounds->origin.x, bounds->origin.y, bounds->size.width,
                     bounds->size.height, RADIUS);
  else
    gtk_snapshot_append_color (snapshot, &fill, bounds);

  if (bounds->size.width >= MIN_LABELLED_WIDTH)
    draw_label (self, snapshot, box, fill);

  if (box->is_cursor)
    sp_draw_outline (snapshot, sp_palette_ink (1), bounds, RADIUS,
                     gtk_widget_has_visible_focus (self->widget) ? 2 : 1.5f);
  else if (is_wide && (box->is_selected || sp_palette_is_high_contrast ()))
    sp_draw_outline (snapshot, sp_palette_ink (box->is_selected ? 0.6 : 0.25), bounds, RADIUS, 1);
}
