/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <stdio.h>
#include <sysprof.h>

#include "sp-cli-escape.h"

typedef enum
{
  SP_CLI_STYLE_PLAIN,
  SP_CLI_STYLE_BOLD,
  SP_CLI_STYLE_DIM,
  SP_CLI_STYLE_BAD,
  SP_CLI_STYLE_GOOD,
  SP_CLI_STYLE_WARNING,
} SpCliStyle;

/* The width of a stream that is no terminal, where nothing needs to be cut. */
#define SP_CLI_UNLIMITED (G_MAXINT / 2)

/* Whether colour and progress bars may be shown on @stream. */
gboolean sp_cli_is_fancy (FILE *stream);

/* The columns of the terminal, or else $COLUMNS, or else SP_CLI_UNLIMITED. */
int sp_cli_get_width (FILE *stream);

/* Prints untrusted @text, escaped. */
void sp_cli_print (FILE *stream, SpCliStyle style, const char *text);

/* Prints @lead and then untrusted @text, wrapped, with further lines indented by the width of
 * @lead.
 */
void sp_cli_print_paragraph (FILE *stream, const char *lead, SpCliStyle style, const char *text);

/* Returns the width in terminal columns of @text, which is already escaped. */
int sp_cli_measure (const char *text);

/* Escapes @text, and leaves out its middle if it is wider than @width. */
char *sp_cli_fit (const char *text, int width);

/* The same, but leaves out its end. */
char *sp_cli_fit_line (const char *text, int width);

/* The same for a function name. Template arguments are dropped first, and other parts only if it is
 * still too wide.
 */
char *sp_cli_fit_name (const char *name, int width);
