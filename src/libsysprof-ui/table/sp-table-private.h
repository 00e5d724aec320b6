/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <adwaita.h>

#include "core/sp-view-state-private.h"

G_BEGIN_DECLS

#define SP_NO_ROW G_MAXUINT32

typedef enum
{
  SP_COLUMN_TEXT,   /* left-aligned and ellipsized */
  SP_COLUMN_DIM,    /* the same, in a dimmer colour */
  SP_COLUMN_NUMBER, /* right-aligned and tabular */
  SP_COLUMN_SHARE,  /* a number with a bar beside it */
  SP_COLUMN_SPAN,   /* only a bar */
} SpColumnStyle;

typedef enum
{
  SP_BRANCH_NONE,
  SP_BRANCH_LEAF,
  SP_BRANCH_CLOSED,
  SP_BRANCH_OPEN,
} SpBranch;

/* What one cell shows. It starts as all zeroes, and the table frees the strings. */
typedef struct
{
  char *text;
  char *detail;    /* dimmer text after it */
  char *tooltip;   /* if NULL, text that does not fit is its own tooltip */
  double fraction; /* the length of the bar of SP_COLUMN_SHARE or SP_COLUMN_SPAN */
  double offset;   /* where that bar begins, from 0 to 1 */
  GdkRGBA color;   /* of the bar, or else of a dot before the text */
  gboolean dimmed;
  gboolean bold;
  SpBranch branch; /* with depth, makes the column a tree */
  guint depth;
} SpCell;

/* A row is any number that means something to the owner, such as an index. */
typedef void (*SpCellFunc) (gpointer owner, guint row, SpCell *cell);

/* Runs on another thread with the table's sort data. */
typedef int (*SpRowCompareFunc) (gconstpointer sort_data, guint a, guint b);

typedef struct
{
  const char *title; /* marked with N_() */
  SpColumnStyle style;
  int width; /* in characters; 0 takes the room that is left */
  SpCellFunc cell;
  SpRowCompareFunc compare; /* NULL if the column does not sort */
  int hide_below;           /* hide the column in a table narrower than this, in pixels */
} SpColumn;

/* A scrolling table of any number of rows, which creates widgets only for the rows on screen.
 *
 * Signals: "row-selected" (guint row), for the user's choices only, "row-activated" (guint row),
 * and in a tree "row-toggled" (guint row, gboolean open, gboolean recursive).
 */
#define SP_TYPE_TABLE (sp_table_get_type ())
G_DECLARE_FINAL_TYPE (SpTable, sp_table, SP, TABLE, GtkWidget)

/* @label is for screen readers. @columns must be static. */
GtkWidget *sp_table_new (SpViewState *state,
                         const char *label,
                         const SpColumn *columns,
                         guint n_columns,
                         gpointer owner);

/* Shows @rows (an array of guint, of which it takes ownership) at once, in that order. If the user
 * has chosen a sort order, they are then sorted on another thread. @sort_data is a GObject for the
 * compare functions, or NULL.
 */
void sp_table_set_rows (SpTable *self, GArray *rows, gpointer sort_data);

/* Tells the table that the rows it is given are already sorted by @column, in @direction. */
void sp_table_set_natural_order (SpTable *self, guint column, GtkSortType direction);

/* @title is already translated. */
void sp_table_set_column_title (SpTable *self, guint column, const char *title);
void sp_table_set_column_visible (SpTable *self, guint column, gboolean visible);

/* What to say while there are no rows. */
void sp_table_set_placeholder (SpTable *self, const char *text);

/* Makes the rows stand for functions: selecting one selects it everywhere, activating it focuses
 * on it, and it has the function menu. @func may return SP_NO_ID.
 */
void sp_table_set_function_func (SpTable *self, guint (*func) (gpointer owner, guint row));

/* Gives the function menu a stack to copy. */
void sp_table_set_stack_func (SpTable *self, char *(*func) (gpointer owner, guint row));

/* Set this for a table whose rows depend on the selected function. The arrow keys then only move
 * the table's own selection, and a click or Enter selects the function in all views.
 */
void sp_table_set_links (SpTable *self, gboolean links);

/* Selects @row and scrolls to it, or selects nothing if it is not there. */
void sp_table_select (SpTable *self, guint row);
guint sp_table_get_selected (SpTable *self);
void sp_table_scroll_to_top (SpTable *self);

/* The height at which @n_rows rows fit below the headings. */
int sp_table_measure_rows (SpTable *self, guint n_rows);

/* The first @max_rows rows as lines of tab-separated cells. */
char *sp_table_to_text (SpTable *self, guint max_rows);

/* Fills @cell with the function's colour and name, and its module as the detail. */
void sp_cell_set_function (SpCell *cell, SpDocument *document, guint function);

/* Fills @cell with a percentage and its bar. */
void sp_cell_set_share (SpCell *cell, guint64 part, guint64 whole);

G_END_DECLS
