/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <adwaita.h>

#include "runs/sp-run.h"

/* A strip that says what went wrong, until it is dismissed. */
#define SP_TYPE_BANNER (sp_banner_get_type ())
G_DECLARE_FINAL_TYPE (SpBanner, sp_banner, SP, BANNER, AdwBin)

/* @heading and @body are plain text in any encoding. @offer_output adds a button for the recorded
 * program's output.
 */
void sp_banner_show (SpBanner *self,
                     GtkMessageType type,
                     const char *heading,
                     const char *body,
                     gboolean offer_output);
void sp_banner_hide (SpBanner *self);

/* Says what is wrong with @run, or hides the banner if nothing is. */
void sp_banner_show_trouble (SpBanner *self, SpRun *run);

/* Turns an error message from the libraries into a sentence, with a capital and a full stop, in
 * valid UTF-8.
 */
char *sp_sentence_new (const char *message);
