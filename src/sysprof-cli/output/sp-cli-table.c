/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "output/sp-cli-table.h"

#define GAP 2
#define MAX_TEXT_WIDTH 32
#define MIN_TEXT_WIDTH 8
#define MIN_LAST_WIDTH 12

typedef struct
{
  const char *heading;
  gboolean is_number;
  int width; /* of its widest cell, until the table is laid out */
} Column;

typedef struct
{
  const char *text;
  const char *branches; /* the tree lines; not NULL if the cell is a function name or in a tree */
  SpCliStyle style;
  gboolean is_line;
} Cell;

struct _SpCliTable
{
  gboolean full_names;
  GArray *columns;
  GArray *cells;
  GStringChunk *strings;
};

SpCliTable *
sp_cli_table_new (gboolean full_names)
{
  SpCliTable *self = g_new0 (SpCliTable, 1);

  self->full_names = full_names;
  self->columns = g_array_new (FALSE, FALSE, sizeof (Column));
  self->cells = g_array_new (FALSE, FALSE, sizeof (Cell));
  self->strings = g_string_chunk_new (4096);
  return self;
}

void
sp_cli_table_free (SpCliTable *self)
{
  g_array_unref (self->columns);
  g_array_unref (self->cells);
  g_string_chunk_free (self->strings);
  g_free (self);
}

static void
add_column (SpCliTable *self, const char *heading, gboolean is_number)
{
  Column column = { g_string_chunk_insert (self->strings, heading), is_number };

  g_array_append_val (self->columns, column);
}

void
sp_cli_table_add_number_column (SpCliTable *self, const char *heading)
{
  add_column (self, heading, TRUE);
}

void
sp_cli_table_add_text_column (SpCliTable *self, const char *heading)
{
  add_column (self, heading, FALSE);
}

void
sp_cli_table_add (SpCliTable *self, SpCliStyle style, const char *text)
{
  Column *column = &g_array_index (self->columns, Column, self->cells->len % self->columns->len);
  g_autofree char *escaped = sp_cli_escape (text);
  Cell cell = { g_string_chunk_insert_const (self->strings, escaped), NULL, style };

  column->width = MAX (column->width, sp_cli_measure (escaped));
  g_array_append_val (self->cells, cell);
}

void
sp_cli_table_add_name (SpCliTable *self, SpCliStyle style, const char *branches, const char *name)
{
  Column *column = &g_array_index (self->columns, Column, self->columns->len - 1);
  Cell *cell;

  sp_cli_table_add (self, style, name);
  cell = &g_array_index (self->cells, Cell, self->cells->len - 1);
  cell->branches = g_string_chunk_insert_const (self->strings, branches != NULL ? branches : "");
  column->width =
      MAX (column->width, sp_cli_measure (cell->branches) + sp_cli_measure (cell->text));
}

void
sp_cli_table_add_line (SpCliTable *self, SpCliStyle style, const char *text)
{
  sp_cli_table_add (self, style, text);
  g_array_index (self->cells, Cell, self->cells->len - 1).is_line = TRUE;
}

void
sp_cli_table_add_branch_line (SpCliTable *self,
                              SpCliStyle style,
                              const char *branches,
                              const char *text)
{
  sp_cli_table_add_name (self, style, branches, text);
  g_array_index (self->cells, Cell, self->cells->len - 1).is_line = TRUE;
}

/* The width at which nothing would be cut. */
static gint64
measure_all (SpCliTable *self)
{
  gint64 width = -GAP;

  for (guint i = 0; i < self->columns->len; i++)
    {
      const Column *column = &g_array_index (self->columns, Column, i);

      if (column->width > 0)
        width += MAX (column->width, sp_cli_measure (column->heading)) + GAP;
    }

  return width;
}

static void
lay_out (SpCliTable *self, int width)
{
  Column *columns = (Column *) self->columns->data;
  guint last = self->columns->len - 1;
  gboolean is_tight = !self->full_names && measure_all (self) > width;
  int text_limit = is_tight ? CLAMP (width / 5, MIN_TEXT_WIDTH, MAX_TEXT_WIDTH) : SP_CLI_UNLIMITED;

  for (guint i = 0; i < last; i++)
    if (columns[i].width > 0)
      {
        if (!columns[i].is_number)
          columns[i].width = MIN (columns[i].width, text_limit);
        columns[i].width = MAX (columns[i].width, sp_cli_measure (columns[i].heading));
        width -= columns[i].width + GAP;
      }

  /* On a narrow terminal, drop other columns from the right to make room for the last one, which
   * says what the row is about.
   */
  for (guint i = last;
       i-- > 1 && !self->full_names && width < MIN (columns[last].width, MIN_LAST_WIDTH);)
    if (columns[i].width > 0)
      {
        width += columns[i].width + GAP;
        columns[i].width = 0;
      }

  columns[last].width = self->full_names ? SP_CLI_UNLIMITED : MAX (width, MIN_LAST_WIDTH);
}

static void
print_last_cell (SpCliTable *self, FILE *stream, const Cell *cell, int width)
{
  g_autofree char *text = NULL;

  if (cell->branches != NULL)
    {
      /* Deep in a tree, drop the leftmost tree lines to make room for the name. */
      int excess =
          sp_cli_measure (cell->branches) - MAX (width / 2, width - sp_cli_measure (cell->text));
      g_autofree char *branches =
          excess > 0
              ? g_strconcat ("…", g_utf8_offset_to_pointer (cell->branches, excess + 1), NULL)
              : g_strdup (cell->branches);

      sp_cli_print (stream, SP_CLI_STYLE_DIM, branches);
      width -= sp_cli_measure (branches);
    }

  if (cell->branches != NULL && !cell->is_line && !self->full_names)
    text = sp_cli_fit_name (cell->text, width);
  else
    text = cell->is_line ? sp_cli_fit_line (cell->text, width) : sp_cli_fit (cell->text, width);
  sp_cli_print (stream, cell->style, text);
}

static void
print_row (SpCliTable *self, FILE *stream, const Cell *cells)
{
  const Column *columns = (const Column *) self->columns->data;
  guint last = self->columns->len - 1;
  int spaces = 0;

  for (guint i = 0; i < last; i++)
    if (columns[i].width > 0)
      {
        g_autofree char *text = sp_cli_fit_line (cells[i].text, columns[i].width);
        int padding = columns[i].width - sp_cli_measure (text);

        spaces += columns[i].is_number ? padding : 0;
        if (*text != 0)
          {
            fprintf (stream, "%*s", spaces, "");
            sp_cli_print (stream, cells[i].style, text);
            spaces = 0;
          }
        spaces += (columns[i].is_number ? 0 : padding) + GAP;
      }

  if (*cells[last].text != 0)
    {
      fprintf (stream, "%*s", spaces, "");
      print_last_cell (self, stream, &cells[last], columns[last].width);
    }
  fputc ('\n', stream);
}

void
sp_cli_table_print (SpCliTable *self, FILE *stream)
{
  g_autofree Cell *headings = g_new0 (Cell, self->columns->len);

  lay_out (self, sp_cli_get_width (stream));

  for (guint i = 0; i < self->columns->len; i++)
    headings[i] =
        (Cell){ g_array_index (self->columns, Column, i).heading, NULL, SP_CLI_STYLE_BOLD };
  print_row (self, stream, headings);

  for (guint i = 0; i < self->cells->len; i += self->columns->len)
    print_row (self, stream, &g_array_index (self->cells, Cell, i));
}
