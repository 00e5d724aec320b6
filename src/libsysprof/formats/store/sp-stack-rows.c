/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "formats/store/sp-stack-rows.h"

#include "analysis/sp-callgraph.h"
#include "document/sp-document-private.h"

#define BETWEEN_FRAMES "\x1e"
#define BETWEEN_FIELDS "\x1f"

enum
{
  COLUMN_TIME,
  COLUMN_METRIC,
  COLUMN_UNIT,
  COLUMN_PERIOD,
  COLUMN_PROCESS,
  COLUMN_THREAD,
  COLUMN_STACK,
  COLUMN_WEIGHT,
  N_COLUMNS,
};

enum
{
  FIELD_FUNCTION,
  FIELD_MODULE,
  FIELD_KIND,
  FIELD_DECLARING_FILE,
  FIELD_FILE,
  FIELD_LINE,
  FIELD_INLINED,
  N_FIELDS,
};

typedef struct
{
  SpCallgraph *callgraph;
  GArray *frames;
  GHashTable *texts;   /* the text of a frame or of a thread → itself */
  char **frame_texts;  /* by frame, once needed */
  GHashTable *numbers; /* the digest of a line's texts → its position in @lines, from 1 */
  GArray *lines;       /* SpWeightedStack */
} Writer;

static void
append_text (GString *out, const char *text, const char *end)
{
  for (; text != NULL && *text != 0; text++)
    if (strchr ("\\\t\n\r", *text) != NULL)
      g_string_append_printf (out, "\\%c",
                              *text == '\t'   ? 't'
                              : *text == '\n' ? 'n'
                              : *text == '\r' ? 'r'
                                              : '\\');
    else
      g_string_append_c (out, strchr (BETWEEN_FRAMES BETWEEN_FIELDS, *text) != NULL ? '?' : *text);

  g_string_append (out, end);
}

/* Equal texts get one address. Takes @text. */
static char *
intern_text (Writer *self, GString *text)
{
  char *known = g_hash_table_lookup (self->texts, text->str);

  if (known == NULL)
    g_hash_table_add (self->texts, known = g_strdup (text->str));
  g_string_free (text, TRUE);
  return known;
}

static const char *
get_frame_text (Writer *self, guint position)
{
  SpDocument *document = sp_callgraph_get_document (self->callgraph);
  guint32 id = g_array_index (self->frames, guint32, position);
  const SpDocumentFrame *frame = sp_document_get_frame (document, id);
  const SpDocumentFunction *function = sp_document_get_function (document, frame->function);
  const SpDocumentModule *module = sp_document_get_module (document, function->module);
  GString *text;

  if (self->frame_texts[id] != NULL)
    return self->frame_texts[id];

  append_text (text = g_string_new (NULL), function->name, BETWEEN_FIELDS);
  append_text (text, module->path, BETWEEN_FIELDS);
  g_string_append_printf (text, "%d" BETWEEN_FIELDS, module->kind);
  append_text (text, function->file, BETWEEN_FIELDS);
  append_text (text, frame->file, BETWEEN_FIELDS);
  g_string_append_printf (text, "%u" BETWEEN_FIELDS "%d", frame->line, !!frame->inlined);
  return self->frame_texts[id] = intern_text (self, text);
}

static const char *
get_thread_text (Writer *self, guint32 id)
{
  SpDocument *document = sp_callgraph_get_document (self->callgraph);
  const SpDocumentThread *thread = sp_document_get_thread (document, id);
  GString *text = g_string_new (NULL);

  append_text (text, sp_document_get_process (document, thread->process)->name, "\t");
  append_text (text, thread->name, "\t");
  return intern_text (self, text);
}

/* The lines themselves would take hundreds of megabytes, so equal ones are found by a digest. */
static gboolean
sum_stack (const SpWeightedStack *item, gpointer user_data)
{
  Writer *self = user_data;
  g_autoptr (GChecksum) checksum = g_checksum_new (G_CHECKSUM_SHA1);
  const char *text = get_thread_text (self, item->thread);
  guint number;

  g_checksum_update (checksum, (const guchar *) &text, sizeof text);
  sp_callgraph_read_stack (self->callgraph, item->stack, self->frames);
  for (guint i = 0; i < self->frames->len; i++)
    {
      text = get_frame_text (self, i);
      g_checksum_update (checksum, (const guchar *) &text, sizeof text);
    }

  number = GPOINTER_TO_UINT (g_hash_table_lookup (self->numbers, g_checksum_get_string (checksum)));
  if (number != 0)
    g_array_index (self->lines, SpWeightedStack, number - 1).weight += item->weight;
  else
    g_hash_table_insert (self->numbers, g_strdup (g_checksum_get_string (checksum)),
                         GUINT_TO_POINTER (g_array_append_vals (self->lines, item, 1)->len));
  return TRUE;
}

static gboolean
write_metric (SpCallgraph *callgraph, SpStackRowFunc func, gpointer user_data, GError **error)
{
  SpDocument *document = sp_callgraph_get_document (callgraph);
  const SpDocumentMetric *metric = sp_callgraph_get_metric (callgraph);
  g_autoptr (GArray) frames = g_array_new (FALSE, FALSE, sizeof (guint32));
  g_autoptr (GHashTable) texts = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autofree char **frame_texts = g_new0 (char *, sp_document_get_n_frames (document));
  g_autoptr (GHashTable) numbers = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GArray) lines = g_array_new (FALSE, FALSE, sizeof (SpWeightedStack));
  g_autoptr (GString) line = g_string_new (NULL);
  Writer self = { callgraph, frames, texts, frame_texts, numbers, lines };
  gint64 events_per_sample = 1;
  const char *event = sp_document_get_counted_event (document, metric, &events_per_sample);

  sp_callgraph_foreach_stack (callgraph, SP_GROUPING_THREAD, sum_stack, &self);

  for (guint i = 0; i < lines->len; i++)
    {
      const SpWeightedStack *item = &g_array_index (lines, SpWeightedStack, i);

      append_text (g_string_truncate (line, 0), event ?: metric->name, "\t");
      g_string_append_printf (line, "%s\t%" G_GINT64_FORMAT "\t%s",
                              sp_unit_to_string (event != NULL ? SP_UNIT_COUNT : metric->unit),
                              metric->period, get_thread_text (&self, item->thread));

      sp_callgraph_read_stack (callgraph, item->stack, frames);
      for (guint j = 0; j < frames->len; j++)
        {
          g_string_append (line, j > 0 ? BETWEEN_FRAMES : "");
          g_string_append (line, get_frame_text (&self, j));
        }

      g_string_append_printf (line, "\t%" G_GINT64_FORMAT "\n", item->weight * events_per_sample);
      if (!func (line->str, user_data, error))
        return FALSE;
    }

  return TRUE;
}

/**
 * sp_document_foreach_stack_row:
 * @self: a document
 * @func: (scope call): takes each line
 * @user_data: for @func
 * @error: that of @func, or why the document cannot be read
 *
 * Sums up each metric for a database, as tab-separated lines of: metric, unit, period, process,
 * thread, stack and weight. No two lines differ only in their weight. Samples of an event that is
 * no clock become counts of that event, under its name.
 *
 * Returns: whether all lines were taken
 */
gboolean
sp_document_foreach_stack_row (SpDocument *self,
                               SpStackRowFunc func,
                               gpointer user_data,
                               GError **error)
{
  g_autoptr (SpQuery) query = sp_query_new ();

  g_return_val_if_fail (SP_IS_DOCUMENT (self), FALSE);
  g_return_val_if_fail (func != NULL, FALSE);

  for (guint i = 0; i < sp_document_get_n_metrics (self); i++)
    {
      g_autoptr (SpCallgraph) callgraph = NULL;

      sp_query_set_metric (query, sp_document_get_metric (self, i)->name);
      if ((callgraph = sp_callgraph_new (self, query, NULL, error)) == NULL ||
          !write_metric (callgraph, func, user_data, error))
        return FALSE;
    }

  return TRUE;
}

typedef struct
{
  const char *prefix;
  GString *text;
} Joiner;

static gboolean
join_line (const char *line, gpointer user_data, GError **error)
{
  Joiner *self = user_data;

  g_string_append (self->text, self->prefix);
  g_string_append (self->text, line);
  return TRUE;
}

/**
 * sp_document_to_stack_rows:
 * @self: a document
 * @prefix: columns to begin each line with, each followed by a tab
 *
 * Joins the lines of [method@Document.foreach_stack_row]. They can take hundreds of megabytes.
 *
 * Returns: (transfer full): the lines
 */
GBytes *
sp_document_to_stack_rows (SpDocument *self, const char *prefix)
{
  Joiner joiner = { prefix };

  g_return_val_if_fail (SP_IS_DOCUMENT (self), NULL);
  g_return_val_if_fail (prefix != NULL, NULL);

  joiner.text = g_string_new (NULL);
  sp_document_foreach_stack_row (self, join_line, &joiner, NULL);
  return g_string_free_to_bytes (joiner.text);
}

typedef struct
{
  SpDocumentBuilder *builder;
  GHashTable *ids; /* a description of a metric, process, thread or frame → its id + 1 */
  GArray *frames;
  gint64 first_time;
  gint64 origin; /* the time of the first line */
  gint64 rest;   /* the remainder of a period, carried over to the next line */

  /* If each line begins with the id of its profile. */
  char *window;
  SpRunFrame run;
} Reader;

/* Splits @text in place into exactly @n_parts. */
static gboolean
split (char *text, const char *separator, char **parts, guint n_parts)
{
  for (guint i = 0; i < n_parts; i++)
    if ((parts[i] = strsep (&text, separator)) == NULL)
      return FALSE;

  return text == NULL;
}

static char *
unescape (char *text)
{
  static const char escapes[] = "b\bf\fn\nr\rt\t";
  char *out = text;

  for (const char *at = text; *at != 0; at++)
    {
      const char *found = *at == '\\' && at[1] != 0 ? strchr (escapes, *++at) : NULL;

      *out++ = found != NULL && g_ascii_isalpha (*found) ? found[1] : *at;
    }

  *out = 0;
  return text;
}

static guint32
lookup_id (Reader *self, const char *key)
{
  return GPOINTER_TO_UINT (g_hash_table_lookup (self->ids, key)) - 1;
}

static guint32
insert_id (Reader *self, const char *key, guint32 id)
{
  g_hash_table_insert (self->ids, g_strdup (key), GUINT_TO_POINTER (id + 1));
  return id;
}

static guint32
read_frame (Reader *self, char *text)
{
  guint32 id = lookup_id (self, text);
  g_autofree char *key = NULL;
  char *fields[N_FIELDS];
  guint64 kind, line;

  if (id != SP_NO_ID)
    return id;

  key = g_strdup (text);
  if (!split (text, BETWEEN_FIELDS, fields, N_FIELDS) ||
      !g_ascii_string_to_unsigned (fields[FIELD_KIND], 10, 0, SP_CODE_KIND_WAITING, &kind, NULL) ||
      !g_ascii_string_to_unsigned (fields[FIELD_LINE], 10, 0, G_MAXUINT32, &line, NULL))
    return SP_NO_ID;

  id = sp_document_builder_add_module (self->builder, unescape (fields[FIELD_MODULE]), NULL, kind);
  id = sp_document_builder_add_function (self->builder, id, unescape (fields[FIELD_FUNCTION]),
                                         unescape (fields[FIELD_DECLARING_FILE]));
  return insert_id (self, key,
                    sp_document_builder_add_frame (
                        self->builder, id,
                        *fields[FIELD_FILE] != 0 ? unescape (fields[FIELD_FILE]) : NULL, line, 0,
                        *fields[FIELD_INLINED] == '1'));
}

/* The keys of processes and threads contain a tab, so they cannot collide with those of frames. */
static guint32
read_thread (Reader *self, char *process_name, char *name)
{
  g_autofree char *process_key = g_strconcat ("p\t", process_name, NULL);
  g_autofree char *key = g_strconcat ("t\t", process_name, "\t", name, NULL);
  guint32 process = lookup_id (self, process_key), id = lookup_id (self, key);
  SpDocument *document = self->builder->document;
  int number = (int) (document->processes->len + document->threads->len) + 1;

  if (id != SP_NO_ID)
    return id;

  if (process == SP_NO_ID)
    process =
        insert_id (self, process_key,
                   sp_document_builder_add_process (self->builder, number, unescape (process_name),
                                                    NULL, SP_NO_ID, G_MININT64, G_MAXINT64));
  return insert_id (
      self, key,
      sp_document_builder_add_thread (self->builder, process, number + 1, unescape (name)));
}

static guint32
read_metric (Reader *self, char **columns, gint64 period)
{
  g_autofree char *key =
      g_strconcat ("m\t", columns[COLUMN_METRIC], "\t", columns[COLUMN_UNIT], NULL);
  guint32 id = lookup_id (self, key);

  for (SpUnit unit = 0; id == SP_NO_ID && unit <= SP_UNIT_COUNT; unit++)
    if (g_str_equal (columns[COLUMN_UNIT], sp_unit_to_string (unit)) &&
        *columns[COLUMN_METRIC] != 0)
      id = insert_id (self, key,
                      sp_document_builder_add_metric (
                          self->builder, unescape (columns[COLUMN_METRIC]), unit, period));

  return id;
}

/* A profile whose length is not stored is a run of an unknown one. */
static void
find_run (Reader *self, const char *window, gint64 length)
{
  if (g_str_equal (window, self->window))
    return;

  g_free (self->window);
  self->window = g_strdup (window);
  self->run = (SpRunFrame){ sp_clamp_time (self->run.start + self->run.duration + 1),
                            sp_clamp_time (length), SP_RUN_ENDING_CUT };
  sp_document_builder_add_run (self->builder, self->run);
  sp_document_builder_set_span (self->builder, 0, self->run.start + self->run.duration + 1);
}

static gboolean
read_time (Reader *self, const char *text, gint64 *time)
{
  if (!g_ascii_string_to_signed (text, 10, 0, G_MAXUINT32, time, NULL))
    return FALSE;

  if (self->first_time == G_MAXINT64)
    self->origin = *time;
  self->first_time = MIN (self->first_time, *time);
  *time = (*time - self->origin) * 1000000000;
  return TRUE;
}

static gboolean
read_line (Reader *self, char *line)
{
  gint64 time, period, weight, common, scaled;
  char *columns[N_COLUMNS], *frame;
  gboolean is_length;
  guint32 metric;

  if (!split (line, "\t", columns, N_COLUMNS) ||
      !g_ascii_string_to_signed (columns[COLUMN_PERIOD], 10, 0, G_MAXINT64, &period, NULL) ||
      !g_ascii_string_to_signed (columns[COLUMN_WEIGHT], 10, 0, G_MAXINT64, &weight, NULL))
    return FALSE;

  is_length = g_str_equal (columns[COLUMN_METRIC], SP_STACK_ROW_WINDOW);
  if (self->window != NULL)
    find_run (self, columns[COLUMN_TIME], is_length ? weight : 0);
  if (is_length)
    return TRUE;

  time = self->run.start;
  if ((self->window == NULL && !read_time (self, columns[COLUMN_TIME], &time)) ||
      (metric = read_metric (self, columns, period)) == SP_NO_ID)
    return FALSE;

  g_array_set_size (self->frames, 0);
  while ((frame = strsep (&columns[COLUMN_STACK], BETWEEN_FRAMES)) != NULL)
    {
      guint32 id = read_frame (self, frame);

      if (id == SP_NO_ID)
        return FALSE;
      g_array_append_val (self->frames, id);
    }

  /* Scale the weights from a machine that samples at another rate, so that they stand for the same
   * time.
   */
  common = g_array_index (self->builder->document->metrics, SpMetricData, metric).item.period;
  if (period > 0 && common > 0 && period != common &&
      !__builtin_mul_overflow (weight, period, &scaled) &&
      !__builtin_add_overflow (scaled, self->rest, &scaled))
    {
      weight = scaled / common;
      self->rest = scaled % common;
    }

  sp_document_builder_add_row (self->builder, metric, time,
                               read_thread (self, columns[COLUMN_PROCESS], columns[COLUMN_THREAD]),
                               sp_document_builder_add_stack (self->builder,
                                                              (guint32 *) self->frames->data,
                                                              self->frames->len),
                               weight);
  return TRUE;
}

static SpDocument *
read_rows (GInputStream *stream, gboolean by_window, GCancellable *cancellable, GError **error)
{
  g_autoptr (SpDocumentBuilder) builder = sp_document_builder_new ("store");
  g_autoptr (GHashTable) ids = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GArray) frames = g_array_new (FALSE, FALSE, sizeof (guint32));
  Reader self = { builder, ids, frames, G_MAXINT64, .window = by_window ? g_strdup ("\t") : NULL };
  g_autoptr (GDataInputStream) lines = NULL;
  g_autoptr (GDateTime) date = NULL;
  GError *failure = NULL;

  lines = g_object_new (G_TYPE_DATA_INPUT_STREAM, "base-stream", stream, "close-base-stream", FALSE,
                        "buffer-size", 256 * 1024, NULL);
  for (guint64 number = 1; failure == NULL; number++)
    {
      g_autofree char *line = g_data_input_stream_read_line (lines, NULL, cancellable, &failure);

      if (line == NULL)
        break;
      if (!read_line (&self, line))
        g_set_error (&failure, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                     "row %" G_GUINT64_FORMAT " is malformed", number);
      else
        sp_document_builder_check (builder, &failure);
    }

  g_free (self.window);
  if (failure == NULL && builder->document->metrics->len == 0)
    g_set_error_literal (&failure, G_IO_ERROR, G_IO_ERROR_NOT_FOUND, "there are no such profiles");
  if (failure != NULL)
    {
      g_propagate_error (error, failure);
      return NULL;
    }

  if (!by_window && (date = g_date_time_new_from_unix_utc (self.first_time)) != NULL)
    sp_document_builder_set_date (builder, date);
  return sp_document_builder_finish (builder, cancellable, error);
}

/**
 * sp_document_new_from_stack_rows:
 * @stream: lines as [method@Document.foreach_stack_row] makes them, with the seconds since 1970 for
 * a prefix
 * @cancellable: (nullable): a cancellable
 * @error: %G_IO_ERROR_NOT_FOUND if there is no line
 *
 * Processes and threads are told apart by name, and get made-up ids. The first line has the default
 * metric.
 *
 * Returns: (transfer full): the document, or %NULL
 */
SpDocument *
sp_document_new_from_stack_rows (GInputStream *stream, GCancellable *cancellable, GError **error)
{
  g_return_val_if_fail (G_IS_INPUT_STREAM (stream), NULL);

  return read_rows (stream, FALSE, cancellable, error);
}

/**
 * sp_document_new_from_window_rows:
 * @stream: such lines with the id of their profile for a prefix. Those of one profile come
 * together, and begin with its %SP_STACK_ROW_WINDOW if it has one
 * @cancellable: (nullable): a cancellable
 * @error: %G_IO_ERROR_NOT_FOUND if there is no line
 *
 * Makes a run of each profile, for a comparison. The runs are laid end to end, since those of
 * several machines overlap.
 *
 * Returns: (transfer full): the document, or %NULL
 */
SpDocument *
sp_document_new_from_window_rows (GInputStream *stream, GCancellable *cancellable, GError **error)
{
  g_return_val_if_fail (G_IS_INPUT_STREAM (stream), NULL);

  return read_rows (stream, TRUE, cancellable, error);
}
