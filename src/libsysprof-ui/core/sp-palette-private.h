/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <gtk/gtk.h>
#include <sysprof.h>

G_BEGIN_DECLS

/* Colours for the current style: light or dark, and high contrast. Call these while drawing and do
 * not cache the results. SpProfileView redraws all its widgets when the style changes.
 */

/* A number that changes with the style, so that cached drawings can be checked against it. */
guint sp_palette_get_stamp (void);
gboolean sp_palette_is_high_contrast (void);

/* For dots, bars and lanes. */
GdkRGBA sp_palette_kind (SpCodeKind kind);

/* For a box with text on it. Boxes of one kind differ a little by @variant. */
GdkRGBA sp_palette_kind_fill (SpCodeKind kind, guint variant);

/* The same for a function. Each library gets a slightly different hue, so that one can see where it
 * ends and another begins.
 */
GdkRGBA sp_palette_function_fill (SpDocument *document, guint function);

/* For a box with text on it: red up to 1 for worse, blue down to -1 for better, grey at 0. */
GdkRGBA sp_palette_change_fill (double change);

/* For the plots of the timeline: grey at a @strength near 0, and full at 1. */
GdkRGBA sp_palette_activity (double strength);

/* For an SpThreadState. */
GdkRGBA sp_palette_state (int state);

/* For things with no meaning of their own that must be told apart, such as marks by name. */
GdkRGBA sp_palette_series (guint index);

/* The colour of text, at @alpha. High contrast strengthens it. */
GdkRGBA sp_palette_ink (double alpha);
GdkRGBA sp_palette_ink_on (GdkRGBA fill, double alpha);
GdkRGBA sp_palette_paper (double alpha);
GdkRGBA sp_palette_accent (double alpha);
GdkRGBA sp_palette_warning (double alpha);

/* @a, moved towards @b by @amount. */
GdkRGBA sp_palette_mix (GdkRGBA a, GdkRGBA b, double amount);

/* Translated: "Program", "Library"… */
const char *sp_palette_kind_title (SpCodeKind kind);

G_END_DECLS
