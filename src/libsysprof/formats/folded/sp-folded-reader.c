/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "base/sp-id-map-private.h"
#include "base/sp-limits.h"
#include "document/sp-document-builder-private.h"
#include "formats/folded/sp-folded-syntax-private.h"
#include "formats/io/sp-lines-private.h"
#include "formats/sp-format-private.h"

/* Rows are kept here until the end, since even the last line can change the scale of all weights.
 */
typedef struct
{
  guint32 stack;
  gint64 whole;
  gint64 millionths;
} Row;

typedef struct
{
  SpDocumentBuilder *builder;
  const char *name;
  GHashTable *frames; /* field → Frame */
  GArray *stack;
  GArray *rows;
  SpIdMap row_ids;

  gint64 scale; /* the power of ten that makes every weight whole */
  guint64 n_stacks;
  guint64 n_two_numbers;
  guint64 n_skipped;
  guint64 first_skipped;
} Reader;

typedef struct
{
  guint32 id;
  guint32 module;
  gboolean inlined;
} Frame;

/* Names may end in `_[k]` for the kernel, `_[j]` for JIT code and `_[i]` for inlined code. The
 * builder makes them valid UTF-8.
 */
static Frame
make_frame (Reader *self, const char *field, guint32 caller_module)
{
  gsize length = strlen (field);
  Frame frame = { .module = SP_MODULE_NONE };
  g_autofree char *name = NULL;
  guint32 function;

  if (length > 4 && g_str_has_suffix (field, "_[k]"))
    frame.module =
        sp_document_builder_add_module (self->builder, "[kernel]", NULL, SP_CODE_KIND_KERNEL);
  else if (length > 4 && g_str_has_suffix (field, "_[j]"))
    frame.module = sp_document_builder_add_module (self->builder, "[jit]", NULL, SP_CODE_KIND_JIT);
  else if (length > 4 && g_str_has_suffix (field, "_[i]"))
    frame = (Frame){ .module = caller_module, .inlined = TRUE };

  name = g_strndup (field, frame.module != SP_MODULE_NONE || frame.inlined ? length - 4 : length);
  function = sp_document_builder_add_function (self->builder, frame.module, name, NULL);
  frame.id = sp_document_builder_add_frame (self->builder, function, NULL, 0, 0, frame.inlined);
  return frame;
}

static guint32
read_stack (Reader *self, SpFoldedLine *line)
{
  guint32 module = SP_MODULE_NONE;
  const char *field;

  g_array_set_size (self->stack, 0);

  /* One frame too many is enough for the builder to refuse the stack. */
  while (self->stack->len <= SP_MAX_STACK_DEPTH && (field = sp_folded_next_field (line)) != NULL)
    {
      Frame *frame = g_hash_table_lookup (self->frames, field);

      if (frame == NULL)
        g_hash_table_insert (self->frames, g_strdup (field), frame = g_new0 (Frame, 1));

      if (frame->id == 0 || (frame->inlined && frame->module != module))
        *frame = make_frame (self, field, module);

      g_array_append_val (self->stack, frame->id);
      module = frame->module;
    }

  return sp_document_builder_add_stack (self->builder, (guint32 *) self->stack->data,
                                        self->stack->len);
}

static gboolean
refuse_total (GError **error)
{
  g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_MESSAGE_TOO_LARGE,
                       "the weights add up to more than 2⁶³");
  return FALSE;
}

static gboolean
add_line (Reader *self, SpFoldedLine *line, GError **error)
{
  guint32 stack = read_stack (self, line);
  guint32 id = sp_id_map_lookup (&self->row_ids, stack);
  Row *row;

  if (++self->n_stacks > SP_MAX_ROWS)
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_MESSAGE_TOO_LARGE,
                   "it has more than %d million stacks", SP_MAX_ROWS / 1000000);
      return FALSE;
    }

  if (id == SP_ID_NONE)
    {
      id = self->rows->len;
      g_array_append_vals (self->rows, &(Row){ stack }, 1);
      sp_id_map_insert (&self->row_ids, stack, id);
    }

  while (line->millionths * self->scale % SP_FOLDED_ONE != 0)
    self->scale *= 10;

  self->n_two_numbers += line->two_numbers;
  row = &g_array_index (self->rows, Row, id);
  row->millionths += line->millionths;

  if (__builtin_add_overflow (row->whole, line->whole, &row->whole))
    return refuse_total (error);

  return sp_document_builder_check (self->builder, error);
}

static gboolean
read_line (char *text, gsize length, guint64 number, gpointer user_data, GError **error)
{
  Reader *self = user_data;
  SpFoldedLine line;
  SpFoldedLineKind kind = sp_folded_line_parse (&line, text, length);

  if (kind == SP_FOLDED_LINE_BLANK ||
      (kind == SP_FOLDED_LINE_STACK && add_line (self, &line, error)))
    return TRUE;

  if (kind == SP_FOLDED_LINE_NO_WEIGHT || kind == SP_FOLDED_LINE_BINARY)
    {
      if (self->n_skipped++ == 0)
        self->first_skipped = number;
      return TRUE;
    }

  /* A bad weight is an error. Skipping the line could drop the heaviest stacks, and guessing is not
   * safe: 1,234 can mean 1234 or 1.234.
   */
  if (kind == SP_FOLDED_LINE_BAD_WEIGHT)
    {
      g_autofree char *weight = g_utf8_make_valid (line.weight, MIN (strlen (line.weight), 40));

      g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                   "“%s” is not a weight. Write a number from 0 to 2⁶³, such as 1234 or 1234.5",
                   weight);
    }

  g_prefix_error (error, "cannot read %s: line %" G_GUINT64_FORMAT ": ", self->name, number);
  return FALSE;
}

static void
add_notices (Reader *self, const char *damage)
{
  if (damage != NULL)
    sp_document_builder_set_damage (self->builder, "%s", damage);
  else if (self->n_skipped == 1)
    sp_document_builder_set_damage (self->builder,
                                    "line %" G_GUINT64_FORMAT " has no weight, and was left out",
                                    self->first_skipped);
  else if (self->n_skipped > 1)
    sp_document_builder_set_damage (self->builder,
                                    "line %" G_GUINT64_FORMAT " and %" G_GUINT64_FORMAT
                                    " more have no weight, and were left out",
                                    self->first_skipped, self->n_skipped - 1);

  if (self->scale > 1)
    sp_document_builder_add_notice (self->builder,
                                    "Some weights have fractions, so all were multiplied by %d.",
                                    (int) self->scale);

  if (self->n_two_numbers == self->n_stacks)
    sp_document_builder_add_notice (
        self->builder, "Every line ends in two numbers, and the last was taken as its weight. To "
                       "compare two profiles, give each its own file and use `sysprof-cli diff`.");
}

static SpDocument *
finish (Reader *self, const char *damage, GCancellable *cancellable, GError **error)
{
  guint32 metric = sp_document_builder_add_metric (
      self->builder, "cpu", self->scale == 1 ? SP_UNIT_SAMPLES : SP_UNIT_COUNT, 0);
  guint32 process = sp_document_builder_add_process (self->builder, 0, SP_NO_PROCESS_NAME, NULL,
                                                     SP_NO_ID, G_MININT64, G_MAXINT64);
  guint32 thread = sp_document_builder_add_thread (self->builder, process, 0, NULL);

  if (self->n_stacks == 0)
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                           damage != NULL ? damage : "none of its lines ends in a weight");
      return NULL;
    }

  for (guint i = 0; i < self->rows->len; i++)
    {
      const Row *row = &g_array_index (self->rows, Row, i);
      gint64 weight;

      if (__builtin_mul_overflow (row->whole, self->scale, &weight) ||
          __builtin_add_overflow (weight, row->millionths / (SP_FOLDED_ONE / self->scale), &weight))
        {
          refuse_total (error);
          return NULL;
        }

      sp_document_builder_add_row (self->builder, metric, 0, thread, row->stack, weight);
    }

  add_notices (self, damage);
  sp_document_builder_set_timeless (self->builder, 0);
  return sp_document_builder_finish (self->builder, cancellable, error);
}

SpDocument *
sp_import_folded (const SpImport *import, GError **error)
{
  g_autoptr (SpDocumentBuilder) builder = sp_document_builder_new ("folded");
  g_autoptr (GHashTable) frames = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  g_autoptr (GArray) stack = g_array_new (FALSE, FALSE, sizeof (guint32));
  g_autoptr (GArray) rows = g_array_new (FALSE, FALSE, sizeof (Row));
  Reader self = { builder, import->name, frames, stack, rows, .scale = 1 };
  SpDocument *document;
  gboolean was_read = sp_lines_read (import->input, read_line, &self, error);

  sp_id_map_clear (&self.row_ids);
  if (!was_read)
    return NULL;

  document = finish (&self, sp_input_get_damage (import->input), import->cancellable, error);
  if (document == NULL)
    g_prefix_error (error, "cannot read %s: ", self.name);

  return document;
}
