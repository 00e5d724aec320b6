/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "formats/store/sp-splicer-private.h"

#include "document/sp-document-private.h"
#include "formats/store/sp-store-private.h"

struct _SpSplicer
{
  SpDocumentBuilder *builder;
  GRegex *filter;
  gint64 step;

  GHashTable *ids;     /* a description of a process, thread, metric or counter → its id */
  GPtrArray *metadata; /* "KEY=VALUE" of all windows so far */
  GHashTable *labels;  /* those that any of them has */
  guint n_windows;
  gint64 first_start;
  gint64 end;
  gint64 cpu_time; /* -1 if not known */
  gboolean counts_events;
};

/* Maps the ids of one window to those of the joined document, or to SP_NO_ID until first use. */
typedef struct
{
  SpSplicer *splicer;
  SpDocument *from;
  gint64 shift;
  guint32 *frames;
  guint32 *stacks;
  guint32 *threads;
  GArray *path;

  /* Set only if there is a filter. */
  guint8 *kept_stacks;
  guint8 *kept_processes;
} Window;

SpSplicer *
sp_splicer_new (GRegex *filter, gint64 step)
{
  SpSplicer *self = g_new (SpSplicer, 1);

  *self = (SpSplicer){ sp_document_builder_new ("store"),
                       filter,
                       step,
                       g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL),
                       g_ptr_array_new_with_free_func (g_free),
                       g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL),
                       .cpu_time = filter != NULL ? -1 : 0 };
  return self;
}

void
sp_splicer_count_events (SpSplicer *self)
{
  self->counts_events = TRUE;
}

void
sp_splicer_free (SpSplicer *self)
{
  sp_document_builder_free (self->builder);
  g_hash_table_unref (self->ids);
  g_ptr_array_unref (self->metadata);
  g_hash_table_unref (self->labels);
  g_free (self);
}

/* If @key is known, sets *@id and returns TRUE. Otherwise stores *@id under it. Takes @key. */
static gboolean
lookup_or_insert (SpSplicer *self, char *key, guint32 *id)
{
  gpointer value;

  if (!g_hash_table_lookup_extended (self->ids, key, NULL, &value))
    return !g_hash_table_insert (self->ids, key, GUINT_TO_POINTER (*id));

  *id = GPOINTER_TO_UINT (value);
  g_free (key);
  return TRUE;
}

static guint32 *
new_ids (guint n_ids)
{
  return memset (g_new (guint32, n_ids + 1), 0xff, n_ids * sizeof (guint32));
}

static guint32
map_frame (Window *window, guint32 id)
{
  SpDocumentBuilder *builder = window->splicer->builder;
  const SpDocumentFrame *frame = sp_document_get_frame (window->from, id);
  const SpDocumentFunction *function = sp_document_get_function (window->from, frame->function);
  const SpModuleData *module =
      &g_array_index (window->from->modules, SpModuleData, function->module);
  guint32 ours;

  if (window->frames[id] != SP_NO_ID)
    return window->frames[id];

  ours = sp_document_builder_add_module (builder, module->item.path, module->item.build_id,
                                         module->item.kind);
  if (module->item.problem != NULL)
    sp_document_builder_set_module_problem (builder, ours, module->item.problem, module->remedy,
                                            module->remedy_kind);

  ours = sp_document_builder_add_function (builder, ours, function->name, function->file);
  return window->frames[id] = sp_document_builder_add_frame (
             builder, ours, frame->file, frame->line, frame->offset, frame->inlined);
}

static guint32
map_stack (Window *window, guint32 id)
{
  const SpStack *stacks = window->from->stacks.stacks;

  if (window->stacks[id] != SP_NO_ID)
    return window->stacks[id];

  g_array_set_size (window->path, 0);
  for (guint32 at = id; at != SP_NO_ID; at = stacks[at].caller)
    g_array_append_vals (window->path, &(guint32){ map_frame (window, stacks[at].item) }, 1);

  for (guint32 *low = (guint32 *) window->path->data, *high = low + window->path->len - 1;
       low < high;)
    {
      guint32 frame = *low;

      *low++ = *high;
      *high-- = frame;
    }

  return window->stacks[id] = sp_document_builder_add_stack (
             window->splicer->builder, (guint32 *) window->path->data, window->path->len);
}

static guint32
map_thread (Window *window, guint32 id)
{
  SpSplicer *self = window->splicer;
  SpDocument *document = self->builder->document;
  const SpDocumentThread *thread = sp_document_get_thread (window->from, id);
  const SpDocumentProcess *process = sp_document_get_process (window->from, thread->process);
  guint32 our_process = document->processes->len, our_thread = document->threads->len;

  if (window->threads[id] != SP_NO_ID)
    return window->threads[id];

  if (!lookup_or_insert (
          self,
          g_strdup_printf ("p%d %s\n%s", process->pid, process->name, process->command_line ?: ""),
          &our_process))
    sp_document_builder_add_process (self->builder, process->pid, process->name,
                                     process->command_line, SP_NO_ID,
                                     window->shift + process->start, 0);
  g_array_index (document->processes, SpDocumentProcess, our_process).end =
      window->shift + process->end;

  if (!lookup_or_insert (self,
                         g_strdup_printf ("t%u %d %u %s", our_process, thread->tid,
                                          thread->generation, thread->name),
                         &our_thread))
    sp_document_builder_add_reused_thread (self->builder, our_process, thread->tid,
                                           thread->generation, thread->name);
  return window->threads[id] = our_thread;
}

static void
apply_filter (Window *window, GRegex *filter)
{
  enum
  {
    IN_BINARY = 1,
    IN_PROGRAM = 2,
  };
  SpDocument *from = window->from;
  const SpStack *stacks = from->stacks.stacks;
  g_autofree guint8 *modules = g_malloc0 (from->modules->len);

  for (guint i = SP_MODULE_NONE + 1; i < from->modules->len; i++)
    if (g_regex_match (filter, sp_document_get_module (from, i)->path, 0, NULL) ||
        g_regex_match (filter, sp_document_get_module (from, i)->name, 0, NULL))
      modules[i] =
          sp_document_get_module (from, i)->kind == SP_CODE_KIND_PROGRAM ? IN_PROGRAM : IN_BINARY;

  window->kept_stacks = g_malloc (from->stacks.n_stacks + 1);
  for (guint32 i = 0; i < from->stacks.n_stacks; i++)
    window->kept_stacks[i] =
        modules[sp_document_function_at (from, sp_document_function_of (from, stacks[i].item))
                    ->module] |
        (stacks[i].caller != SP_NO_ID ? window->kept_stacks[stacks[i].caller] : 0);

  window->kept_processes = g_malloc0 (from->processes->len + 1);
  for (guint i = 0; i < from->metrics->len; i++)
    {
      const SpDocumentMetric *metric = sp_document_get_metric (from, i);

      for (gsize row = 0; row < metric->n_rows; row++)
        if (window->kept_stacks[metric->stacks[row]] & IN_PROGRAM)
          window->kept_processes[sp_document_get_thread (from, metric->threads[row])->process] =
              TRUE;
    }
}

static const SpDocumentProcess *
get_process (const Window *window, const SpDocumentMetric *metric, gsize row)
{
  return sp_document_get_process (
      window->from, sp_document_get_thread (window->from, metric->threads[row])->process);
}

/* The time of a row that sums up the step from @step_start, and whose first part is @row. A capture
 * tells threads with the same tid apart by time, so the rows of those threads keep their exact
 * time.
 */
static gint64
get_time_of_sum (const Window *window, const SpDocumentMetric *metric, gsize row, gint64 step_start)
{
  const SpDocumentThread *thread = sp_document_get_thread (window->from, metric->threads[row]);

  if (thread->whole != metric->threads[row] || thread->generation > 0)
    return metric->times[row];

  return MAX (step_start, get_process (window, metric, row)->start);
}

static gboolean
is_kept (const Window *window, const SpDocumentMetric *metric, gsize row)
{
  return window->kept_stacks == NULL || window->kept_stacks[metric->stacks[row]] ||
         window
             ->kept_processes[sp_document_get_thread (window->from, metric->threads[row])->process];
}

static void
add_metric (Window *window, const SpDocumentMetric *metric)
{
  SpSplicer *self = window->splicer;
  GArray *metrics = self->builder->document->metrics;
  gboolean has_spans = metric->has_spans && self->step != SP_SPLICE_SUM_UP;
  g_auto (SpIdMap) rows = { 0 }; /* thread and stack → the row of this step */
  guint32 id = metrics->len;
  gint64 time = -1, rest = 0, events_per_row = 1;
  const char *event = self->counts_events
                          ? sp_document_get_counted_event (window->from, metric, &events_per_row)
                          : NULL;
  SpUnit unit = event != NULL ? SP_UNIT_COUNT : metric->unit;
  const char *name = event ?: metric->name;
  SpMetricData *ours;

  if (metric->n_rows == 0 && metric != sp_document_get_metric (window->from, 0))
    return;

  if (!lookup_or_insert (self, g_strdup_printf ("m%d %d %s", unit, has_spans, name), &id))
    id = sp_document_builder_add_metric (self->builder, name, unit, metric->period);
  if (self->builder->error != NULL)
    return;
  ours = &g_array_index (metrics, SpMetricData, id);

  for (gsize row = 0; row < metric->n_rows && self->builder->error == NULL; row++)
    {
      gint64 weight = (metric->weights != NULL ? metric->weights[row] : 1) * events_per_row, scaled;
      guint32 thread, stack, earlier;

      if (!is_kept (window, metric, row))
        continue;

      thread = map_thread (window, metric->threads[row]);
      stack = map_stack (window, metric->stacks[row]);
      if (has_spans)
        {
          sp_document_builder_add_span (self->builder, id, window->shift + metric->times[row],
                                        weight, thread, stack,
                                        metric->calls != NULL && metric->calls[row]);
          continue;
        }

      /* Scale the weights of a window that was sampled at another rate, so that they stand for the
       * same time.
       */
      if (metric->period > 0 && ours->item.period > 0 &&
          !__builtin_mul_overflow (weight, metric->period, &scaled) &&
          !__builtin_add_overflow (scaled, rest, &scaled))
        {
          weight = scaled / ours->item.period;
          rest = scaled % ours->item.period;
        }

      if (time != metric->times[row] / self->step * self->step)
        sp_id_map_clear (&rows);
      time = metric->times[row] / self->step * self->step;

      earlier = sp_id_map_lookup (&rows, (guint64) thread << 32 | stack);
      if (earlier != SP_ID_NONE && weight <= G_MAXINT64 - ours->item.total &&
          (ours->rows.weights != NULL || sp_rows_add_weights (&ours->rows)))
        {
          ours->rows.weights[earlier] += weight;
          ours->item.total += weight;
        }
      else if (weight > 0)
        {
          sp_id_map_insert (&rows, (guint64) thread << 32 | stack, ours->rows.n_rows);
          sp_document_builder_add_row (self->builder, id,
                                       window->shift + get_time_of_sum (window, metric, row, time),
                                       thread, stack, weight);
        }
    }
}

static void
add_events (Window *window)
{
  SpSplicer *self = window->splicer;
  SpDocument *from = window->from;

  for (guint i = 0; i < from->gaps->len; i++)
    {
      const SpDocumentGap *gap = sp_document_get_gap (from, i);

      sp_document_builder_add_gap (self->builder, window->shift + gap->time, gap->duration,
                                   gap->cpu, gap->n_samples, gap->throttled);
    }

  for (guint i = 0; self->step != SP_SPLICE_SUM_UP && i < from->marks->len; i++)
    {
      const SpDocumentMark *mark = sp_document_get_mark (from, i);
      const SpDocumentMarkSeries *series = sp_document_get_mark_series (from, mark->series);

      sp_document_builder_add_mark (self->builder, window->shift + mark->time, mark->duration,
                                    mark->cpu, mark->pid, series->group, series->name,
                                    mark->message);
    }

  for (guint i = 0; i < from->counters->len; i++)
    {
      const SpDocumentCounter *counter = sp_document_get_counter (from, i);
      guint32 id = self->builder->document->counters->len;

      if (!lookup_or_insert (self, g_strdup_printf ("c%s\n%s", counter->category, counter->name),
                             &id))
        sp_document_builder_add_counter (self->builder, counter->category, counter->name,
                                         counter->description, counter->is_integer);
      for (gsize j = 0; j < counter->n_values; j++)
        sp_document_builder_add_counter_value (self->builder, id, window->shift + counter->times[j],
                                               counter->values[j]);
    }

  for (const char *const *notice = sp_document_get_notices (from); *notice != NULL; notice++)
    sp_splicer_add_notice (self, *notice);
}

static void
keep_shared_metadata (SpSplicer *self, SpDocument *window)
{
  g_autoptr (GPtrArray) before = g_steal_pointer (&self->metadata);

  self->metadata = g_ptr_array_new_with_free_func (g_free);
  for (guint i = 0; i < window->metadata->len; i++)
    {
      const SpDocumentMetadata *item = sp_document_get_metadata (window, i);
      g_autofree char *pair = g_strconcat (item->key, "=", item->value, NULL);

      if (g_str_equal (item->key, SP_STORE_KEY_LABEL))
        g_hash_table_add (self->labels, g_strdup (item->value));
      else if (g_str_equal (item->key, SP_STORE_KEY_HOST))
        g_hash_table_add (self->labels, g_strconcat ("host=", item->value, NULL));

      if (self->n_windows == 0 ||
          g_ptr_array_find_with_equal_func (before, pair, g_str_equal, NULL))
        g_ptr_array_add (self->metadata, g_steal_pointer (&pair));
    }
}

void
sp_splicer_add (SpSplicer *self, SpDocument *from, gint64 start)
{
  Window window = { self,
                    from,
                    .frames = new_ids (from->frames->len),
                    .stacks = new_ids (from->stacks.n_stacks),
                    .threads = new_ids (from->threads->len),
                    .path = g_array_new (FALSE, FALSE, sizeof (guint32)) };

  if (self->n_windows == 0)
    self->first_start = start;
  window.shift =
      CLAMP (start - self->first_start, self->end / 1000 + (self->end > 0), SP_TIME_LIMIT / 1000) *
      1000;
  self->end = sp_clamp_time (window.shift + from->duration);
  sp_document_builder_add_run (self->builder,
                               (SpRunFrame){ window.shift, from->duration, SP_RUN_ENDING_CUT });

  if (self->filter != NULL)
    apply_filter (&window, self->filter);
  for (guint i = 0; i < from->metrics->len; i++)
    add_metric (&window, sp_document_get_metric (from, i));
  add_events (&window);
  keep_shared_metadata (self, from);

  self->n_windows++;
  self->cpu_time = self->cpu_time >= 0 && from->quality.cpu_time >= 0
                       ? sp_clamp_time (self->cpu_time + from->quality.cpu_time)
                       : -1;

  g_free (window.frames);
  g_free (window.stacks);
  g_free (window.threads);
  g_free (window.kept_stacks);
  g_free (window.kept_processes);
  g_array_unref (window.path);
}

void
sp_splicer_add_notice (SpSplicer *self, const char *text)
{
  sp_document_builder_add_notice (self->builder, "%s", text);
}

static void
describe_windows (SpSplicer *self)
{
  g_autoptr (GList) labels =
      g_list_sort (g_hash_table_get_keys (self->labels), (GCompareFunc) strcmp);
  g_autofree char *count = g_strdup_printf ("%u", self->n_windows);

  sp_document_builder_add_metadata (self->builder, SP_KEY_WINDOWS, count);
  for (const GList *item = labels; item != NULL; item = item->next)
    {
      const char *label = item->data;
      g_autofree char *pair = g_str_has_prefix (label, "host=")
                                  ? g_strconcat (SP_STORE_KEY_HOST, label + strlen ("host"), NULL)
                                  : g_strconcat (SP_STORE_KEY_LABEL "=", label, NULL);

      if (!g_ptr_array_find_with_equal_func (self->metadata, pair, g_str_equal, NULL))
        sp_document_builder_add_metadata (self->builder, SP_STORE_KEY_PARTIAL_LABEL, label);
    }
}

SpDocument *
sp_splicer_finish (SpSplicer *self, GCancellable *cancellable, GError **error)
{
  g_autoptr (GDateTime) date = g_date_time_new_from_unix_utc (self->first_start / G_USEC_PER_SEC);

  for (guint i = 0; i < self->metadata->len; i++)
    {
      g_auto (GStrv) pair = g_strsplit (self->metadata->pdata[i], "=", 2);

      if (!g_str_equal (pair[0], "cpu-ns"))
        sp_document_builder_add_metadata (self->builder, pair[0], pair[1]);
    }

  if (self->n_windows > 1)
    describe_windows (self);
  sp_document_builder_set_span (self->builder, 0, self->end);
  sp_document_builder_set_date (self->builder, date);
  sp_document_builder_set_cpu_time (self->builder, self->cpu_time);
  return sp_document_builder_finish (self->builder, cancellable, error);
}
