/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "blocks/sp-block-buffer-private.h"
#include "formats/flame/sp-flame-private.h"

/* One HTML file that fetches nothing. The verdict and the quality report are plain HTML. The rest
 * is drawn by scripts from a block of data: a JSON object, a zero byte and then varints, compressed
 * with gzip and written in base64. data.js reads it.
 *
 * The profile's page and the comparison's call these in this order, and print their own parts in
 * between.
 */
typedef struct
{
  SpPrinter *out;
  const SpFlame *flame;
  SpPrinter json; /* each further member begins with a comma */
  SpBlockBuffer numbers;
} SpWebPage;

/* Prints the heading, and puts the flame graph's tree into the data. */
SpWebPage sp_web_page_begin (const SpFlame *flame, SpPrinter *out);

/* What could mislead in @document. @side (nullable) says which one it is. */
void sp_web_page_print_warnings (SpWebPage *self, SpDocument *document, const char *side);
void sp_web_page_print_flame (SpWebPage *self);
void sp_web_page_print_quality (SpWebPage *self, SpDocument *document, const char *heading);

/* Prints the data and the scripts, and frees what @self holds. */
gboolean sp_web_page_finish (SpWebPage *self, GError **error);
