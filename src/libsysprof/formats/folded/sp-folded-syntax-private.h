/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <glib.h>

/* Weights keep six decimals. */
#define SP_FOLDED_ONE 1000000

typedef enum
{
  SP_FOLDED_LINE_BLANK, /* or a comment */
  SP_FOLDED_LINE_STACK,
  SP_FOLDED_LINE_NO_WEIGHT,
  SP_FOLDED_LINE_BAD_WEIGHT, /* a number, but negative, too large or with separators */
  SP_FOLDED_LINE_BINARY,
} SpFoldedLineKind;

typedef struct
{
  char *fields;       /* for sp_folded_next_field() */
  const char *weight; /* as it was written */
  gint64 whole;
  gint64 millionths;
  gboolean two_numbers;
} SpFoldedLine;

/* Cuts up @text, which ends in a NUL at @length. @self is set for a stack and for a bad weight. */
SpFoldedLineKind sp_folded_line_parse (SpFoldedLine *self, char *text, gsize length);

/* The next name that is not empty, without the space around it, or NULL. */
char *sp_folded_next_field (SpFoldedLine *self);
