/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "details/sp-code-view-private.h"

/* A longer file would stall the text view, so only the parts of it that belong to the function are
 * shown.
 */
#define MAX_WHOLE_FILE_BYTES (256 * 1024)
#define MAX_LINE_CHARS 500

static SpCode *
code_new (gint64 whole, SpUnit unit, gboolean is_assembly)
{
  SpCode *self = g_atomic_rc_box_new (SpCode);

  *self =
      (SpCode){ g_string_new (NULL), g_array_new (FALSE, FALSE, sizeof (SpCodeRow)), whole, 0, unit,
                is_assembly };
  return self;
}

SpCode *
sp_code_ref (SpCode *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
code_clear (gpointer data)
{
  SpCode *self = data;

  g_string_free (self->text, TRUE);
  g_array_unref (self->rows);
}

void
sp_code_unref (SpCode *self)
{
  g_atomic_rc_box_release_full (self, code_clear);
}

/* Adds @text up to its first line feed. Any other character that a text view treats as a line break
 * becomes a space, or the costs would end up beside the wrong lines.
 */
static void
add_row (SpCode *self, SpCodeRow row, const char *text)
{
  if (self->rows->len > 0)
    g_string_append_c (self->text, '\n');
  g_array_append_val (self->rows, row);
  self->hottest = MAX (self->hottest, row.total);

  for (guint n_chars = 0; *text != '\0' && *text != '\n' && n_chars < MAX_LINE_CHARS;
       n_chars++, text = g_utf8_next_char (text))
    {
      gunichar c = g_utf8_get_char (text);

      g_string_append_unichar (
          self->text, c != '\t' && (g_unichar_iscntrl (c) || g_unichar_isspace (c)) ? ' ' : c);
    }
}

static void
add_aside (SpCode *self, const char *text)
{
  add_row (self, (SpCodeRow){ .link = SP_NO_ID }, text);
}

SpCode *
sp_code_new_for_file (SpAnnotation *annotation, guint index, gint64 whole, SpUnit unit)
{
  const SpAnnotatedFile *file = sp_annotation_get_file (annotation, index);
  SpCode *self = code_new (whole, unit, FALSE);
  const char *text =
      file->text != NULL && strlen (file->text) <= MAX_WHOLE_FILE_BYTES ? file->text : "";
  guint next = file->first_line, end = file->first_line + file->n_lines;
  guint32 number = 1;

  for (; *text != '\0'; number++)
    {
      const SpAnnotatedLine *line = next < end ? sp_annotation_get_line (annotation, next) : NULL;

      if (line != NULL && line->number == number)
        add_row (self, (SpCodeRow){ number, line->self, line->total, next++ }, text);
      else
        add_row (self, (SpCodeRow){ number, .link = SP_NO_ID }, text);
      text = strchrnul (text, '\n');
      text += *text == '\n';
    }

  for (; next < end; next++)
    {
      const SpAnnotatedLine *line = sp_annotation_get_line (annotation, next);

      if (line->text == NULL && line->total == 0)
        continue;
      if (line->number > number && self->rows->len > 0 && line->text != NULL)
        add_aside (self, "⋯");
      add_row (self, (SpCodeRow){ line->number, line->self, line->total, next },
               line->text != NULL ? line->text : "");
      number = line->number + 1;
    }
  return self;
}

SpCode *
sp_code_new_for_instructions (SpAnnotation *annotation, gint64 whole, SpUnit unit)
{
  SpCode *self = code_new (whole, unit, TRUE);
  const SpAnnotatedInstruction *before = NULL;

  for (guint i = 0; i < sp_annotation_get_n_instructions (annotation); i++)
    {
      const SpAnnotatedInstruction *instruction = sp_annotation_get_instruction (annotation, i);
      gboolean new_host = before == NULL || g_strcmp0 (before->host, instruction->host) != 0;
      gboolean new_inline = instruction->inlined != NULL &&
                            (new_host || g_strcmp0 (before->inlined, instruction->inlined) != 0);
      g_autofree char *inlined =
          new_inline ? sp_shorten_name (instruction->inlined, SP_SHORTENING_SCOPES) : NULL;
      g_autofree char *text =
          new_inline ? g_strdup_printf ("%-30s  # %s", instruction->text, inlined) : NULL;

      if (new_host && instruction->host != NULL)
        {
          g_autofree char *host = sp_shorten_name (instruction->host, SP_SHORTENING_PARAMETERS);
          g_autofree char *heading = g_strconcat ("# ", host, NULL);

          if (before != NULL)
            add_aside (self, "");
          add_aside (self, heading);
        }
      add_row (self,
               (SpCodeRow){ instruction->address, instruction->self, instruction->total,
                            instruction->line },
               text != NULL ? text : instruction->text);
      before = instruction;
    }
  return self;
}
