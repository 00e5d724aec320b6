/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <adwaita.h>
#include <sysprof.h>

G_BEGIN_DECLS

/* One line of source, or one instruction. */
typedef struct
{
  guint64 number; /* the line number or the address; 0 if the row is not code */
  gint64 self;
  gint64 total;
  guint32 link; /* the annotated source line that the row belongs to, or SP_NO_ID */
} SpCodeRow;

/* Text with a cost beside each line. It is made on another thread. */
typedef struct
{
  GString *text;
  GArray *rows; /* of SpCodeRow */
  gint64 whole; /* the total that costs are shown as shares of */
  gint64 hottest;
  SpUnit unit;
  gboolean is_assembly;
} SpCode;

SpCode *sp_code_new_for_file (SpAnnotation *annotation, guint index, gint64 whole, SpUnit unit);
SpCode *sp_code_new_for_instructions (SpAnnotation *annotation, gint64 whole, SpUnit unit);
SpCode *sp_code_ref (SpCode *self);
void sp_code_unref (SpCode *self);

/* Shows an SpCode with syntax colours. Signal: "moved" (), when the cursor enters another line. */
#define SP_TYPE_CODE_VIEW (sp_code_view_get_type ())
G_DECLARE_FINAL_TYPE (SpCodeView, sp_code_view, SP, CODE_VIEW, AdwBin)

/* @label is for screen readers. */
GtkWidget *sp_code_view_new (const char *label);

/* Adds a widget to the heading, after the titles of the costs. */
void sp_code_view_append (SpCodeView *self, GtkWidget *widget);

/* Puts the cursor on the hottest line, unless the text is the same as before. @path is used to
 * guess the language for highlighting.
 */
void sp_code_view_set_code (SpCodeView *self, SpCode *code, const char *path);

/* The row at the cursor, or NULL. */
const SpCodeRow *sp_code_view_get_row (SpCodeView *self);

/* Highlights the rows whose link is @link, and moves to the hottest of them unless the cursor is
 * already on one.
 */
void sp_code_view_show_link (SpCodeView *self, guint32 link);

/* Moves to the next most costly line, wrapping around from the least costly to the hottest. */
void sp_code_view_go_to_next_hot (SpCodeView *self);

G_END_DECLS
