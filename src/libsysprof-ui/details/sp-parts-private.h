/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "core/sp-page-private.h"

G_BEGIN_DECLS

/* Small widgets and actions that several pages use. */

/* Left-aligned plain text that asks for little width, with CSS classes separated by spaces. */
GtkWidget *sp_label_new (const char *text, const char *classes, gboolean wraps);

/* A large number below a small title. */
GtkWidget *sp_figure_new (const char *title, const char *value);

/* The strip of controls at the bottom of a page. */
GtkWidget *sp_page_bar_new (void);

/* Appends a flat button that calls @callback with @data first. */
GtkWidget *sp_page_bar_add_button (GtkWidget *bar,
                                   const char *label,
                                   const char *tooltip,
                                   GCallback callback,
                                   gpointer data);

/* A round colour swatch followed by a label. @color is called with @key each time it is drawn. */
GtkWidget *sp_legend_item_new (GdkRGBA (*color) (int key), int key, const char *text);

/* Two widgets of equal width, side by side with a line between them. */
GtkWidget *sp_halves_new (GtkWidget *start, GtkWidget *end);

/* A scrolling, selectable, monospaced text. @name is for screen readers. */
GtkWidget *sp_text_pane_new (const char *name);

#define SP_TEXT_PANE_MAX_BYTES (512 * 1024)

/* Shows as much of @text as can be laid out without a stall. It may be in any encoding. */
void sp_text_pane_set_text (GtkWidget *pane, const char *text, gssize length);

/* Fills an AdwStatusPage with plain text. */
void sp_status_page_set_text (GtkWidget *page, const char *title, const char *description);

/* Makes one process or thread the only one that the query keeps. */
void sp_page_show_only (SpPage *page, SpFilterKind kind, guint id);

/* Writes a file on another thread. */
typedef gboolean (*SpWriteFunc) (gpointer object, guint id, GOutputStream *stream, GError **error);

/* Asks the user for a file, calls @func with @object (a GObject) and @id to write it, and tells the
 * user the result.
 */
void
sp_page_save_file (SpPage *page, const char *name, SpWriteFunc func, gpointer object, guint id);

G_END_DECLS
