/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "base/sp-id-map-private.h"
#include "document/sp-document-private.h"
#include "formats/pprof/sp-pprof-file-private.h"
#include "formats/sp-export.h"
#include "formats/sp-format-private.h"
#include "sp-gzip-stream.h"
#include "sp-pprof.pb-c.h"

/* Concatenated protobuf messages are read as one message. So each string, function and location is
 * written as a Profile message of its own, just before its first use, and a file that is cut short
 * stays usable.
 */

/* Offsets in files are made addresses by giving each module a range of this size. */
#define MODULE_SPACE (G_GUINT64_CONSTANT (1) << 36)

typedef struct
{
  SpCallgraph *callgraph;
  SpDocument *document;
  SpPrinter *out;
  gint64 period;     /* 0 unless samples are given as time or as events too */
  const char *event; /* what @period counts, or NULL for nanoseconds */
  gboolean is_for_server;
  gsize n_bytes;
  guint n_samples;

  GByteArray *packed;
  GHashTable *strings;
  SpIdMap functions; /* function and file → id */
  SpIdMap chains;    /* a shorter chain and a frame inlined into it → chain */
  SpIdMap locations; /* chain → id */
  GArray *frames;
  GArray *location_ids;
} Writer;

static void
emit (Writer *self, const SpPprof__Profile *part)
{
  g_byte_array_set_size (self->packed, sp_pprof__profile__get_packed_size (part));
  self->n_bytes += self->packed->len;
  sp_printer_write (self->out, self->packed->data,
                    sp_pprof__profile__pack (part, self->packed->data));
}

#define EMIT_ITEM(self, field, item)                 \
  G_STMT_START                                       \
  {                                                  \
    SpPprof__Profile part = SP_PPROF__PROFILE__INIT; \
    __auto_type element = (item);                    \
    part.n_##field = 1;                              \
    part.field = &element;                           \
    emit (self, &part);                              \
  }                                                  \
  G_STMT_END

static gint64
get_string (Writer *self, const char *text)
{
  gpointer index;

  if (text == NULL)
    return 0;

  if (!g_hash_table_lookup_extended (self->strings, text, NULL, &index))
    {
      index = GUINT_TO_POINTER (g_hash_table_size (self->strings));
      g_hash_table_insert (self->strings, g_strdup (text), index);
      EMIT_ITEM (self, strings, ((ProtobufCBinaryData){ strlen (text), (guint8 *) text }));
    }

  return GPOINTER_TO_UINT (index);
}

/* pprof has no file per line, so a function is repeated for each file that it has lines in. */
static guint32
get_function (Writer *self, const SpDocumentFrame *frame)
{
  const SpDocumentFunction *function = sp_document_get_function (self->document, frame->function);
  gint64 file = get_string (self, frame->file != NULL ? frame->file : function->file);
  guint64 key = (guint64) frame->function << 32 | file;
  SpPprof__Function item = SP_PPROF__FUNCTION__INIT;

  item.id = sp_id_map_lookup (&self->functions, key);
  if (item.id != SP_ID_NONE)
    return item.id;

  /* Leave the symbol name unset. If it equalled the name, pprof would strip the parameters and so
   * merge overloads.
   */
  item.id = self->functions.n_items + 1;
  item.name_index = get_string (self, function->name);
  item.file_index = file;
  sp_id_map_insert (&self->functions, key, item.id);
  EMIT_ITEM (self, functions, &item);
  return item.id;
}

static guint32
get_module (Writer *self, const SpDocumentFrame *frame)
{
  return sp_document_get_function (self->document, frame->function)->module;
}

static guint64
get_module_start (Writer *self, guint32 module)
{
  SpCodeKind kind = sp_document_get_module (self->document, module)->kind;

  return kind == SP_CODE_KIND_PROGRAM || kind == SP_CODE_KIND_LIBRARY ? module * MODULE_SPACE : 0;
}

static void
emit_location (Writer *self, guint32 id, const guint32 *frames, guint n_frames)
{
  const SpDocumentFrame *outer = sp_document_get_frame (self->document, frames[0]);
  g_autofree SpPprof__Line *lines = g_new (SpPprof__Line, n_frames);
  g_autofree SpPprof__Line **pointers = g_new (SpPprof__Line *, n_frames);
  SpPprof__Location item = SP_PPROF__LOCATION__INIT;

  for (guint i = 0; i < n_frames; i++)
    {
      const SpDocumentFrame *frame = sp_document_get_frame (self->document, frames[i]);

      sp_pprof__line__init (&lines[i]);
      lines[i].function_id = get_function (self, frame);
      lines[i].line = frame->line;
      pointers[n_frames - 1 - i] = &lines[i];
    }

  item.id = id;
  item.mapping_id = get_module (self, outer);
  item.address = get_module_start (self, item.mapping_id) + outer->offset;
  item.n_lines = n_frames;
  item.lines = pointers;
  EMIT_ITEM (self, locations, &item);
}

/* @frames is a frame and those inlined into it. */
static guint32
get_location (Writer *self, const guint32 *frames, guint n_frames)
{
  guint32 chain = 0;
  guint32 id;

  for (guint i = 0; i < n_frames; i++)
    {
      guint64 key = (guint64) chain << 32 | frames[i];

      chain = sp_id_map_lookup (&self->chains, key);
      if (chain == SP_ID_NONE)
        sp_id_map_insert (&self->chains, key, chain = self->chains.n_items + 1);
    }

  id = sp_id_map_lookup (&self->locations, chain);
  if (id == SP_ID_NONE)
    {
      sp_id_map_insert (&self->locations, chain, id = self->locations.n_items + 1);
      emit_location (self, id, frames, n_frames);
    }

  return id;
}

/* Whether the inner frame is inlined into the outer one. The inlined flag alone is not enough,
 * since a query may have hidden the frame that it was really inlined into.
 */
static gboolean
shares_location (Writer *self, guint32 outer_id, guint32 inner_id)
{
  const SpDocumentFrame *outer = sp_document_get_frame (self->document, outer_id);
  const SpDocumentFrame *inner = sp_document_get_frame (self->document, inner_id);

  return inner->inlined && inner->offset == outer->offset &&
         get_module (self, inner) == get_module (self, outer);
}

static void
add_label (Writer *self, SpPprof__Sample *sample, const char *key, const char *text)
{
  SpPprof__Label *label = sample->labels[sample->n_labels++];

  sp_pprof__label__init (label);
  label->key_index = get_string (self, key);
  label->text_index = get_string (self, text);
}

static void
add_number_label (Writer *self, SpPprof__Sample *sample, const char *key, int number)
{
  char text[16];

  /* As text, since pprof would take a number for a quantity and scale it. */
  g_snprintf (text, sizeof text, "%d", number);
  if (number != 0)
    add_label (self, sample, key, text);
}

static gboolean
emit_sample (const SpWeightedStack *stack, gpointer user_data)
{
  Writer *self = user_data;
  const SpDocumentThread *thread = sp_document_get_thread (self->document, stack->thread);
  const SpDocumentProcess *process = sp_document_get_process (self->document, thread->process);
  SpPprof__Label labels[5];
  SpPprof__Label *pointers[] = { &labels[0], &labels[1], &labels[2], &labels[3], &labels[4] };
  gint64 values[] = { stack->weight, stack->weight * self->period };
  SpPprof__Sample item = SP_PPROF__SAMPLE__INIT;
  const guint32 *frames;

  sp_callgraph_read_stack (self->callgraph, stack->stack, self->frames);
  frames = (const guint32 *) self->frames->data;
  g_array_set_size (self->location_ids, 0);

  for (guint end = self->frames->len, start; end > 0; end = start)
    {
      guint64 id;

      start = end - 1;
      while (start > 0 && shares_location (self, frames[start - 1], frames[start]))
        start--;

      id = get_location (self, frames + start, end - start);
      g_array_append_val (self->location_ids, id);
    }

  item.n_location_ids = self->location_ids->len;
  item.location_ids = (guint64 *) self->location_ids->data;
  item.n_values = self->period > 0 ? 2 : 1;
  item.values = values;
  item.labels = pointers;

  if (!g_str_equal (process->name, SP_NO_PROCESS_NAME))
    add_label (self, &item, "process", process->name);

  /* A server keeps a series for each set of labels. */
  if (!self->is_for_server)
    {
      if (!g_str_equal (process->name, SP_NO_PROCESS_NAME))
        add_label (self, &item, "thread", thread->name);
      if (process->source != NULL)
        add_label (self, &item, "source", process->source);
      add_number_label (self, &item, "pid", process->pid);
      add_number_label (self, &item, "tid", thread->tid);
    }

  self->n_samples++;
  EMIT_ITEM (self, samples, &item);
  return !sp_printer_failed (self->out);
}

static void
emit_mapping (Writer *self, guint32 id)
{
  const SpDocumentModule *module = sp_document_get_module (self->document, id);
  SpPprof__Mapping item = SP_PPROF__MAPPING__INIT;

  item.id = id;
  item.start = get_module_start (self, id);
  item.end = item.start > 0 ? item.start + MODULE_SPACE : G_MAXUINT64;
  item.path_index = get_string (self, module->path);
  item.build_id_index = get_string (self, module->build_id);

  /* Without these flags, pprof would symbolize the addresses again, from whatever file is at the
   * path now.
   */
  item.has_functions = item.has_files = item.has_lines = item.has_inlines = TRUE;
  EMIT_ITEM (self, mappings, &item);
}

/* pprof takes the first mapping for the program. */
static void
emit_mappings (Writer *self)
{
  guint n_costs;
  const SpCost *costs = sp_callgraph_get_costs (self->callgraph, SP_COST_KIND_MODULE, &n_costs);

  for (int programs = TRUE; programs >= FALSE; programs--)
    for (guint i = 0; i < n_costs; i++)
      {
        SpCodeKind kind = sp_document_get_module (self->document, costs[i].id)->kind;

        if (costs[i].id != 0 && (kind == SP_CODE_KIND_PROGRAM) == programs)
          emit_mapping (self, costs[i].id);
      }
}

static SpPprof__Measure
make_measure (Writer *self, const char *name, const char *unit)
{
  SpPprof__Measure measure = SP_PPROF__MEASURE__INIT;
  g_autofree char *plain = g_strdup (name);

  if (self->is_for_server)
    g_strcanon (plain, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');

  measure.name_index = get_string (self, plain);
  measure.unit_index = get_string (self, unit);
  return measure;
}

static void
emit_header (Writer *self)
{
  const SpDocumentMetric *metric = sp_callgraph_get_metric (self->callgraph);
  GDateTime *date = sp_document_get_date (self->document);
  gint64 duration = sp_document_get_duration (self->document);
  SpPprof__Profile header = SP_PPROF__PROFILE__INIT;
  SpPprof__Measure measures[2];
  SpPprof__Measure *pointers[] = { &measures[0], &measures[1] };
  const SpDocumentRun *run = sp_document_get_run (self->document, 0);
  gint64 from, to, comment;
  gboolean is_whole =
      !sp_query_get_time_range (sp_callgraph_get_query (self->callgraph), &from, &to) &&
      sp_document_get_n_runs (self->document) == 1 && run->ending == SP_RUN_ENDING_EXIT;

  get_string (self, "");

  if (metric->is_exact || is_whole)
    {
      comment =
          get_string (self, metric->is_exact ? SP_PPROF_EXACT_COMMENT : SP_PPROF_WHOLE_COMMENT);
      header.n_comment_index = 1;
      header.comment_index = &comment;
    }

  if (metric->unit == SP_UNIT_SAMPLES && (self->period > 0 || g_str_equal (metric->name, "cpu")))
    measures[0] = make_measure (self, "samples", "count");
  else
    measures[0] = make_measure (self, metric->name, sp_unit_to_string (metric->unit));

  if (self->period > 0)
    measures[1] = make_measure (self, self->event ?: metric->name,
                                self->event != NULL ? "count" : "nanoseconds");

  header.n_measures = self->period > 0 ? 2 : 1;
  header.measures = pointers;
  header.period_measure = pointers[header.n_measures - 1];
  header.period = MAX (self->period, 1);

  from = CLAMP (from, 0, duration);
  header.duration_ns = is_whole ? run->duration : CLAMP (to, from, duration) - from;

  if (date == NULL ||
      __builtin_mul_overflow (g_date_time_to_unix (date), 1000000000, &header.start_unix_ns) ||
      __builtin_add_overflow (header.start_unix_ns, from, &header.start_unix_ns))
    header.start_unix_ns = 0;

  emit (self, &header);
}

static void
begin_profile (Writer *self, SpCallgraph *callgraph, SpPrinter *out, gboolean is_for_server)
{
  const SpDocumentMetric *metric = sp_callgraph_get_metric (callgraph);

  *self = (Writer){
    .callgraph = callgraph,
    .document = sp_callgraph_get_document (callgraph),
    .out = out,
    .is_for_server = is_for_server,
    .packed = g_byte_array_new (),
    .strings = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL),
    .frames = g_array_new (FALSE, FALSE, sizeof (guint32)),
    .location_ids = g_array_new (FALSE, FALSE, sizeof (guint64)),
  };

  self->event = sp_document_get_counted_event (self->document, metric, &self->period);
  if (self->event == NULL && metric->unit == SP_UNIT_SAMPLES && metric->period > 0 &&
      metric->total <= G_MAXINT64 / metric->period)
    self->period = metric->period;

  emit_header (self);
  emit_mappings (self);
}

static void
end_profile (Writer *self)
{
  sp_id_map_clear (&self->functions);
  sp_id_map_clear (&self->chains);
  sp_id_map_clear (&self->locations);
  g_byte_array_unref (self->packed);
  g_hash_table_unref (self->strings);
  g_array_unref (self->frames);
  g_array_unref (self->location_ids);
}

void
sp_write_pprof (SpCallgraph *callgraph, SpPrinter *out)
{
  g_autoptr (GOutputStream) stream = sp_gzip_stream_new (out->stream, 3);
  g_auto (SpPrinter) compressed = sp_printer_make (stream, out->cancellable);
  Writer self;

  begin_profile (&self, callgraph, &compressed, FALSE);
  sp_callgraph_foreach_stack (callgraph, SP_GROUPING_THREAD, emit_sample, &self);
  end_profile (&self);

  if (sp_printer_finish (&compressed, &out->error))
    g_output_stream_close (stream, out->cancellable, &out->error);
}

typedef struct
{
  SpCallgraph *callgraph;
  guint max_samples;
  gsize max_size;
  GPtrArray *parts;

  /* The part that is being written, if @memory is not NULL. */
  GOutputStream *memory;
  SpPrinter printer;
  Writer writer;
} Splitter;

static void
end_part (Splitter *self)
{
  g_autoptr (GOutputStream) memory = g_steal_pointer (&self->memory);
  g_autoptr (GOutputStream) compressed = self->printer.stream;

  end_profile (&self->writer);
  sp_printer_finish (&self->printer, NULL);
  sp_printer_clear (&self->printer);
  g_output_stream_close (compressed, NULL, NULL);
  g_output_stream_close (memory, NULL, NULL);
  g_ptr_array_add (self->parts,
                   g_memory_output_stream_steal_as_bytes (G_MEMORY_OUTPUT_STREAM (memory)));
}

static gboolean
add_to_part (const SpWeightedStack *stack, gpointer user_data)
{
  Splitter *self = user_data;

  if (self->memory == NULL)
    {
      self->memory = g_memory_output_stream_new_resizable ();
      self->printer = sp_printer_make (sp_gzip_stream_new (self->memory, 3), NULL);
      begin_profile (&self->writer, self->callgraph, &self->printer, TRUE);
    }

  emit_sample (stack, &self->writer);
  if (self->writer.n_samples >= self->max_samples || self->writer.n_bytes >= self->max_size)
    end_part (self);
  return TRUE;
}

/**
 * sp_document_to_pprof_parts:
 * @self: a document
 * @max_samples: the most samples in a part
 * @max_size: a part ends with the sample that takes it to so many bytes before compression
 * @error: why the document cannot be read
 *
 * Writes the default metric for a server that adds up what it is sent. The only label is the name
 * of the process. The same document always gives the same parts.
 *
 * Returns: (transfer full) (element-type GBytes): compressed profiles, or %NULL
 */
GPtrArray *
sp_document_to_pprof_parts (SpDocument *self, guint max_samples, gsize max_size, GError **error)
{
  g_autoptr (SpQuery) query = sp_query_new ();
  g_autoptr (SpCallgraph) callgraph = NULL;
  Splitter splitter;

  g_return_val_if_fail (SP_IS_DOCUMENT (self), NULL);

  if ((callgraph = sp_callgraph_new (self, query, NULL, error)) == NULL)
    return NULL;

  splitter = (Splitter){ callgraph, max_samples, max_size,
                         g_ptr_array_new_with_free_func ((GDestroyNotify) g_bytes_unref) };
  sp_callgraph_foreach_stack (callgraph, SP_GROUPING_PROCESS_NAME, add_to_part, &splitter);
  if (splitter.memory != NULL)
    end_part (&splitter);
  return splitter.parts;
}
