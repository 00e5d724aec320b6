/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <math.h>

#include "formats/folded/sp-folded-syntax-private.h"
#include "formats/io/sp-lines-private.h"
#include "formats/sp-format-private.h"

#define DIGITS "0123456789"

static gboolean
is_blank (char c)
{
  return c == ' ' || c == '\t';
}

static gboolean
consists_of (const char *text, const char *allowed)
{
  return text[strspn (text, allowed)] == '\0' && strpbrk (text, DIGITS) != NULL;
}

static SpFoldedLineKind
parse_weight (SpFoldedLine *self)
{
  double value;
  guint64 whole;
  char *end;

  if (consists_of (self->weight, DIGITS))
    {
      if (!g_ascii_string_to_unsigned (self->weight, 10, 0, G_MAXINT64, &whole, NULL))
        return SP_FOLDED_LINE_BAD_WEIGHT;

      self->whole = whole;
      return SP_FOLDED_LINE_STACK;
    }

  /* awk prints large sums as 1.2e+06. */
  value = g_ascii_strtod (self->weight, &end);
  if (*end == '\0' && consists_of (self->weight, DIGITS ".eE+-"))
    {
      if (!(value >= 0 && value < 0x1p63))
        return SP_FOLDED_LINE_BAD_WEIGHT;

      self->whole = value;
      self->millionths = llround ((value - floor (value)) * SP_FOLDED_ONE);
      return SP_FOLDED_LINE_STACK;
    }

  /* The separators of thousands, with the no-break spaces U+00A0 and U+202F. */
  return consists_of (self->weight, DIGITS ",.'_\xc2\xa0\xe2\x80\xaf") ? SP_FOLDED_LINE_BAD_WEIGHT
                                                                       : SP_FOLDED_LINE_NO_WEIGHT;
}

static char *
find_last_word (char *text, char *end)
{
  while (end > text && !is_blank (end[-1]))
    end--;

  return end;
}

static char *
cut_blanks (char *text, char *end)
{
  while (end > text && is_blank (end[-1]))
    end--;

  *end = '\0';
  return end;
}

/* Text copied from a web page may have a no-break space before the weight. Turn it into plain
 * spaces, unless it follows a digit, where it may be a thousands separator.
 */
static void
break_last_space (char *text, char *end)
{
  while (end > text && g_ascii_isdigit (end[-1]))
    end--;

  if (end - text > 2 && end[-2] == '\xc2' && end[-1] == '\xa0' && !g_ascii_isdigit (end[-3]))
    end[-2] = end[-1] = ' ';
}

SpFoldedLineKind
sp_folded_line_parse (SpFoldedLine *self, char *text, gsize length)
{
  char *end = text + length;
  char *word;

  if (strlen (text) != length)
    return SP_FOLDED_LINE_BINARY;

  text += strspn (text, " \t");
  end = cut_blanks (text, end);
  if (*text == '\0' || *text == '#')
    return SP_FOLDED_LINE_BLANK;

  break_last_space (text, end);
  word = find_last_word (text, end);
  if (word == text)
    return SP_FOLDED_LINE_NO_WEIGHT;

  *self = (SpFoldedLine){ .fields = text, .weight = word };
  word = find_last_word (text, cut_blanks (text, word - 1));
  self->two_numbers = word > text && consists_of (word, DIGITS ".");

  return parse_weight (self);
}

char *
sp_folded_next_field (SpFoldedLine *self)
{
  char *field = self->fields;
  char *end;

  while (*field == ';' || is_blank (*field))
    field++;

  end = strchrnul (field, ';');
  self->fields = *end == ';' ? end + 1 : end;
  cut_blanks (field, end);

  return *field != '\0' ? field : NULL;
}

typedef struct
{
  guint n_weighted;
  guint n_other;
  gboolean has_stack;
  gboolean has_overlong_stack;
} LineCounts;

static gboolean
count_line (char *text, gsize length, guint64 number, gpointer user_data, GError **error)
{
  LineCounts *counts = user_data;
  gboolean has_separator = strchr (text, ';') != NULL;
  SpFoldedLine line;

  switch (sp_folded_line_parse (&line, text, length))
    {
    case SP_FOLDED_LINE_BLANK:
      break;
    case SP_FOLDED_LINE_STACK:
    case SP_FOLDED_LINE_BAD_WEIGHT:
      counts->n_weighted++;
      counts->has_stack |= has_separator;
      break;
    case SP_FOLDED_LINE_NO_WEIGHT:
      counts->n_other++;
      counts->has_overlong_stack |= has_separator && length > SP_INPUT_WINDOW / 4;
      break;
    case SP_FOLDED_LINE_BINARY:
      counts->n_other++;
      break;
    }

  return TRUE;
}

/* Prose and tables have lines that end in a number too. So lines without a weight, such as a
 * title, are tolerated only if some line has both a semicolon and a weight.
 */
gboolean
sp_looks_like_folded (const guint8 *head, gsize size)
{
  LineCounts counts = { 0 };

  if (!sp_lines_read_head (head, size, count_line, &counts))
    return FALSE;

  /* @head may end in the middle of a line, before its weight. */
  if (size == SP_INPUT_WINDOW && counts.n_other > 0)
    counts.n_other--;

  return counts.has_stack
             ? counts.n_weighted >= counts.n_other
             : counts.n_other == 0 && (counts.n_weighted > 0 ||
                                       (counts.has_overlong_stack && size == SP_INPUT_WINDOW));
}
