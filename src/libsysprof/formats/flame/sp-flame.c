/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <math.h>

#include "analysis/sp-short-name.h"
#include "formats/flame/sp-flame-private.h"
#include "sp-web-resources.h"

/* In pixels. The script is told these, and draws the same picture at the width of the window. */
#define WIDTH 1200
#define MARGIN 12
#define HEADER_HEIGHT 104
#define ROW_HEIGHT 18
#define LETTER_WIDTH 6.63
#define MIN_WIDTH 0.75
#define MIN_LETTERS 3

/* libxml2 refuses a text node of over 10 MB. */
#define NODES_PER_ELEMENT 50000

typedef struct
{
  guint32 node;
  double x;
  double width;
} Box;

/* Cuts @text to @width pixels of a fixed-width font. */
static char *
fit (const char *text, double width)
{
  int room = width / LETTER_WIDTH;
  const char *cut = text;

  if (room < MIN_LETTERS)
    return g_strdup ("");

  for (const char *at = text; *at != '\0'; at = g_utf8_next_char (at))
    {
      if (room > 0)
        cut = at;

      room -= g_unichar_iswide (g_utf8_get_char (at)) ? 2 : 1;
      if (room < 0)
        return g_strdup_printf ("%.*s…", (int) (cut - text), text);
    }

  return g_strdup (text);
}

static char *
shorten (const char *name)
{
  return sp_shorten_name (name, SP_SHORTENING_BARE);
}

static gboolean
fits (const char *text, double width)
{
  g_autofree char *fitted = fit (text, width);

  return g_str_equal (fitted, text);
}

/* Shortens a name to fit: first its parameters and templates, then its scopes, and only then its
 * end.
 */
static char *
fit_name (const char *name, double width)
{
  g_autofree char *short_name = NULL;
  const char *text;

  if (width < MIN_LETTERS * LETTER_WIDTH || fits (name, width))
    return fit (name, width);

  short_name = shorten (name);
  text = short_name;
  while (!fits (text, width) && strstr (text, "::") != NULL)
    text = strstr (text, "::") + 2;

  return fit (text, width);
}

static GArray *
lay_out (const SpFlame *self, guint *n_rows)
{
  GArray *boxes = g_array_new (FALSE, FALSE, sizeof (Box));
  g_autoptr (GArray) starts = g_array_new (FALSE, TRUE, sizeof (double));
  guint side = self->is_comparison;
  double scale =
      (WIDTH - 2.0 * MARGIN) / MAX (1, sp_name_tree_get_node (self->tree, 0)->total[side]);

  *n_rows = 1;

  for (guint i = 0; i < self->tree->nodes->len; i++)
    {
      const SpNameNode *node = sp_name_tree_get_node (self->tree, i);
      double *start;
      Box box;

      g_array_set_size (starts, node->depth + 2);
      start = &g_array_index (starts, double, node->depth);
      box = (Box){ i, MARGIN + start[0], node->total[side] * scale };
      start[1] = start[0];
      start[0] += box.width;

      if (box.width >= MIN_WIDTH)
        {
          g_array_append_val (boxes, box);
          *n_rows = MAX (*n_rows, node->depth + 1);
        }
    }

  return boxes;
}

static void
write_tooltip (const SpFlame *self, const SpNameNode *node, SpPrinter *out)
{
  const SpNameLabel *label = sp_name_tree_get_label (self->tree, node->label);
  double before = 100 * self->scales[0] * node->total[0];
  double after = 100 * self->scales[1] * node->total[1];
  g_autofree char *weight = sp_format_weight (self->unit, node->total[0]);

  if (self->is_comparison)
    sp_print (out, "{x} ({f}% → {f}%, {s}{f} points)", label->name, before, after,
              after < before ? "−" : "+", fabs (after - before));
  else
    sp_print (out, "{x} ({s}, {f}%)", label->name, weight, before);
}

static void
write_box (const SpFlame *self, const Box *box, SpPrinter *out)
{
  const SpNameNode *node = sp_name_tree_get_node (self->tree, box->node);
  const char *name = sp_name_tree_get_label (self->tree, node->label)->name;
  g_autofree char *text = fit_name (name, box->width - 7);
  guint y = HEADER_HEIGHT + node->depth * ROW_HEIGHT;

  sp_print (out, "<g class=\"frame {s}\"><title>",
            self->colors[self->node_colors[box->node]].style);
  write_tooltip (self, node, out);
  sp_print (out, "</title><rect x=\"{f}\" y=\"{u}\" width=\"{f}\" height=\"{u}\" rx=\"2\"/>",
            box->x, y, MAX (box->width - 1, MIN_WIDTH), ROW_HEIGHT - 1);
  if (text[0] != '\0')
    sp_print (out, "<text x=\"{f}\" y=\"{f}\">{x}</text>", box->x + 4, y + 12.5, text);
  sp_print (out, "</g>\n");
}

static void
write_header (const SpFlame *self, SpPrinter *out)
{
  /* The heading's letters are up to 1.4 times as wide, and the controls take the right third. */
  g_autofree char *title = fit (self->title, WIDTH * 2.0 / 3 / 1.4);
  gboolean used[G_MAXUINT8 + 1] = { FALSE };
  double x = MARGIN;

  sp_print (out, "<g id=\"header\">\n<rect class=\"page\" width=\"100%\" height=\"{u}\"/>\n",
            HEADER_HEIGHT);
  sp_print (out, "<text id=\"title\" x=\"{u}\" y=\"28\">{x}</text>\n", MARGIN, title);
  sp_print (out, "<text id=\"subtitle\" x=\"{u}\" y=\"48\">{x}</text>\n", MARGIN, self->subtitle);

  for (guint i = 0; i < self->tree->nodes->len; i++)
    used[self->node_colors[i]] = TRUE;

  for (guint i = 0; i < self->n_colors; i++)
    {
      if (self->colors[i].meaning == NULL || !(used[i] || self->is_comparison))
        continue;

      sp_print (
          out,
          "<g class=\"legend {s}\"><rect x=\"{f}\" y=\"60\" width=\"12\" height=\"12\" rx=\"2\"/>"
          "<text x=\"{f}\" y=\"70\">{x}</text></g>\n",
          self->colors[i].style, x, x + 17, self->colors[i].meaning);
      x += 34 + LETTER_WIDTH * strlen (self->colors[i].meaning);
    }

  sp_print (out, "<text id=\"details\" x=\"{u}\" y=\"94\"/>\n</g>\n", MARGIN);
}

static void
write_tree (const SpFlame *self, SpPrinter *out)
{
  sp_print (
      out,
      "<metadata><tree xmlns=\"urn:sysprof-sp:flame:1\" id=\"tree\" unit=\"{s}\" margin=\"{u}\" "
      "top=\"{u}\" row=\"{u}\" narrowest=\"{f}\" scales=\"{g}",
      sp_unit_to_string (self->unit), MARGIN, HEADER_HEIGHT, ROW_HEIGHT, MIN_WIDTH,
      self->scales[0]);
  if (self->is_comparison)
    sp_print (out, " {g}", self->scales[1]);

  sp_print (out, "\" styles=\"");
  for (guint i = 0; i < self->n_colors; i++)
    sp_print (out, i > 0 ? " {s}" : "{s}", self->colors[i].style);
  sp_print (out, "\">\n");

  for (guint i = 0; i < self->tree->labels->len; i++)
    {
      const SpNameLabel *label = sp_name_tree_get_label (self->tree, i);
      g_autofree char *short_name = shorten (label->name);

      sp_print (out, "<label module=\"{x}\"", label->module);
      if (!g_str_equal (short_name, label->name))
        sp_print (out, " short=\"{x}\"", short_name);
      sp_print (out, ">{x}</label>\n", label->name);
    }

  sp_print (out, "<nodes>");

  for (guint i = 0; i < self->tree->nodes->len && !sp_printer_failed (out); i++)
    {
      const SpNameNode *node = sp_name_tree_get_node (self->tree, i);

      if (i > 0)
        sp_print (out, i % NODES_PER_ELEMENT == 0 ? "</nodes>\n<nodes>" : ",");

      sp_print (out, self->is_comparison ? "{u},{u},{u},{l},{l}" : "{u},{u},{u},{l}", node->depth,
                node->label, self->node_colors[i], node->self[0], node->self[1]);
    }

  sp_print (out, "</nodes>\n</tree></metadata>\n");
}

void
sp_print_web_file (SpPrinter *out, const char *name)
{
  g_autofree char *path = g_strconcat ("/app/sysprof/web/", name, NULL);
  g_autoptr (GBytes) bytes = g_resource_lookup_data (sp_web_get_resource (), path, 0, NULL);

  sp_printer_write (out, g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes));
}

void
sp_flame_clear (SpFlame *self)
{
  g_clear_pointer (&self->tree, sp_name_tree_free);
  g_free (self->title);
  g_free (self->subtitle);
  g_free (self->node_colors);
}

void
sp_flame_write (const SpFlame *self, SpPrinter *out)
{
  guint n_rows;
  g_autoptr (GArray) boxes = lay_out (self, &n_rows);
  guint height = HEADER_HEIGHT + n_rows * ROW_HEIGHT + MARGIN;

  sp_print (out,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{u}\" height=\"{u}\" viewBox=\"0 0 "
            "{u} {u}\">\n"
            "<title>{x}</title>\n<style><![CDATA[\n",
            WIDTH, height, WIDTH, height, self->title);
  sp_print_web_file (out, "flame/flame.css");
  sp_print (
      out,
      "]]></style>\n<rect class=\"page\" width=\"100%\" height=\"100%\"/>\n<g id=\"frames\">\n");

  for (guint i = 0; i < boxes->len && !sp_printer_failed (out); i++)
    write_box (self, &g_array_index (boxes, Box, i), out);

  sp_print (out, "</g>\n");
  write_header (self, out);
  write_tree (self, out);
  sp_print (out, "<script><![CDATA[\n(() => {\n'use strict';\n");
  sp_print_web_file (out, "flame/flame.js");
  sp_print_web_file (out, "flame/svg.js");
  sp_print (out, "})();\n]]></script>\n</svg>\n");
}
