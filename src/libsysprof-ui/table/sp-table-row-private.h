/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "table/sp-table-private.h"

G_BEGIN_DECLS

#define SP_MAX_COLUMNS 12
#define SP_CELL_PADDING 8

/* Where the columns of a table are. */
typedef struct
{
  const SpColumn *columns;
  guint n_columns;
  int x[SP_MAX_COLUMNS];
  int width[SP_MAX_COLUMNS];       /* 0 if hidden */
  gboolean is_off[SP_MAX_COLUMNS]; /* turned off by the owner, so its cells are not filled */
  double digit_width;

  /* Indentation starts at the depth first_level, so that deep rows keep room for their names. */
  guint first_level;
  double indent;
} SpTableLayout;

/* One visible row, which draws its own cells. */
#define SP_TYPE_TABLE_ROW (sp_table_row_get_type ())
G_DECLARE_FINAL_TYPE (SpTableRow, sp_table_row, SP, TABLE_ROW, GtkWidget)

/* @layout must outlive the row. */
SpTableRow *sp_table_row_new (const SpTableLayout *layout);

/* Asks @owner for the cells of @row. */
void sp_table_row_bind (SpTableRow *self, gpointer owner, guint row);

/* The cell that has a branch, and its column; NULL outside a tree. */
const SpCell *sp_table_row_get_branch (SpTableRow *self, guint *column);
gboolean sp_table_row_is_on_expander (SpTableRow *self, double x);

/* Asks @owner for the cells of @row, and gives their text with tabs between. */
char *sp_table_layout_describe (const SpTableLayout *layout, gpointer owner, guint row);

void sp_cell_clear (SpCell *cell);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SpCell, sp_cell_clear)

G_END_DECLS
