/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "sp-compat-private.h"

/* Each of these appears over the window of @owner, and shows its text literally, not as markup. */

/* Takes @toast. */
void sp_show_toast (GtkWidget *owner, AdwToast *toast);
void sp_dismiss_toast (GtkWidget *owner);

void sp_show_error (GtkWidget *owner, const char *heading, const GError *error);

/* A window with a header bar above @content, which Escape closes. */
GtkWindow *
sp_show_sheet (GtkWidget *owner, const char *title, GtkWidget *content, int width, int height);

/* A sheet with the entry @field, @explanation below it, and a button. That and Enter call @func
 * with
 * @field, which has to close the sheet.
 */
void sp_ask_for_text (GtkWidget *owner,
                      const char *title,
                      GtkWidget *field,
                      const char *explanation,
                      const char *verb,
                      void (*func) (GtkWidget *field));

/* Asks for one or several profiles in any readable format. */
void sp_choose_profiles (GtkWidget *owner, SpChooseKind kind, const char *title, SpChosenFunc func);

void sp_show_about (GtkWidget *owner);

/* @text as the label of a menu's item: on one short line, and with no mnemonic. */
char *sp_menu_label_new (const char *text);
