/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "formats/sp-format-private.h"
#include "formats/trace/sp-chrome-private.h"

#define MILLISECOND 1e6

/* Viewers hold times as doubles. */
#define MAX_SPAN 0x1p52

/* How many periods apart two samples of a thread can be, if it never stopped running. */
#define JITTER 1.5

gint64
sp_chrome_trace_get_row_end (const SpChromeTrace *self, const SpTrack *track, guint index)
{
  const SpWeightedStack *row = &g_array_index (track->rows, SpWeightedStack, index);
  gboolean is_exact = sp_callgraph_get_metric (self->callgraph)->unit == SP_UNIT_NANOSECONDS;
  double span = row->weight * self->scale;

  if (index + 1 < track->rows->len &&
      (!self->tracks->is_timeline || row[1].time - row->time <= span * (is_exact ? 1 : JITTER)))
    return row[1].time;

  return row->time + MIN ((gint64) span, G_MAXINT64 - row->time);
}

const char *
sp_chrome_get_event_name (const char *name)
{
  static const char *const reserved[] = {
    "CpuProfile ",         "Profile ",        "ProfileChunk ",
    "Screenshot ",         "process_labels ", "process_name ",
    "process_sort_index ", "thread_name ",    "thread_sort_index ",
  };
  gsize length = strlen (name);

  for (gsize i = 0; i < G_N_ELEMENTS (reserved); i++)
    if (strlen (reserved[i]) == length + 1 && strncmp (reserved[i], name, length) == 0)
      return reserved[i];

  return name;
}

static int
compare_doubles (gconstpointer a, gconstpointer b)
{
  return (*(const double *) a > *(const double *) b) - (*(const double *) a < *(const double *) b);
}

/* For captures that do not state their rate: the usual time per weight between two rows. */
static double
estimate_scale (const SpChromeTrace *self)
{
  g_autoptr (GArray) rates = g_array_new (FALSE, FALSE, sizeof (double));

  for (guint i = 0; i < self->tracks->tracks->len; i++)
    {
      const SpTrack *track = g_ptr_array_index (self->tracks->tracks, i);
      const SpWeightedStack *rows = (SpWeightedStack *) track->rows->data;

      for (guint j = 1; j < track->rows->len && rates->len < 100000; j++)
        {
          double rate = (double) (rows[j].time - rows[j - 1].time) / rows[j].weight;

          if (rate > 0)
            g_array_append_val (rates, rate);
        }
    }

  g_array_sort (rates, compare_doubles);

  if (rates->len > 0)
    return g_array_index (rates, double, rates->len / 2);

  return MILLISECOND * sp_callgraph_get_n_rows (self->callgraph) /
         MAX (1, sp_callgraph_get_total (self->callgraph));
}

static double
choose_scale (const SpChromeTrace *self)
{
  const SpDocumentMetric *metric = sp_callgraph_get_metric (self->callgraph);

  if (metric->unit == SP_UNIT_NANOSECONDS)
    return 1;
  if (metric->period > 0)
    return metric->period;
  if (self->tracks->is_timeline)
    return estimate_scale (self);

  return metric->unit == SP_UNIT_BYTES ? 1000 : MILLISECOND;
}

typedef struct
{
  const SpChromeTrace *trace;
  GArray *left;
  GArray *right;
} Order;

static int
compare_stacks (gconstpointer a, gconstpointer b, gpointer user_data)
{
  const Order *order = user_data;
  SpDocument *document = order->trace->document;

  sp_callgraph_read_stack (order->trace->callgraph, ((const SpWeightedStack *) a)->stack,
                           order->left);
  sp_callgraph_read_stack (order->trace->callgraph, ((const SpWeightedStack *) b)->stack,
                           order->right);

  for (guint i = 0; i < MIN (order->left->len, order->right->len); i++)
    {
      guint32 left = g_array_index (order->left, guint32, i);
      guint32 right = g_array_index (order->right, guint32, i);

      if (left == right)
        continue;

      left = sp_document_get_frame (document, left)->function;
      right = sp_document_get_frame (document, right)->function;
      if (left != right)
        return left < right ? -1 : 1;
    }

  return (int) order->left->len - (int) order->right->len;
}

/* For rows without times: sorts them by stack and lays them end to end, so that the viewer's flame
 * chart becomes a flame graph.
 */
static void
lay_end_to_end (const SpChromeTrace *self, SpTrack *track)
{
  g_autoptr (GArray) left = g_array_new (FALSE, FALSE, sizeof (guint32));
  g_autoptr (GArray) right = g_array_new (FALSE, FALSE, sizeof (guint32));
  gint64 weight = 0;

  g_array_sort_with_data (track->rows, compare_stacks, &(Order){ self, left, right });

  for (guint i = 0; i < track->rows->len; i++)
    {
      SpWeightedStack *row = &g_array_index (track->rows, SpWeightedStack, i);

      row->time = weight * self->scale;
      weight += row->weight;
    }
}

static void
write_names (const SpChromeTrace *self)
{
  g_autoptr (GHashTable) named = g_hash_table_new (NULL, NULL);

  for (guint i = 0; i < self->tracks->tracks->len; i++)
    {
      const SpTrack *track = g_ptr_array_index (self->tracks->tracks, i);
      const char *format =
          ",\n{\"ph\":\"M\",\"cat\":\"__metadata\",\"name\":{j},\"pid\":{i},\"tid\":{i},"
          "\"ts\":0,\"args\":{\"name\":{j}}}";

      if (g_hash_table_add (named, GINT_TO_POINTER (track->pid)))
        sp_print (self->out, format, "process_name", track->pid, track->tid,
                  track->process_name->str);
      sp_print (self->out, format, "thread_name", track->pid, track->tid, track->thread_name->str);
    }
}

void
sp_write_chrome (SpCallgraph *callgraph, SpPrinter *out)
{
  SpDocument *document = sp_callgraph_get_document (callgraph);
  g_autoptr (SpTracks) tracks = sp_tracks_new (callgraph, out->cancellable);
  SpChromeTrace self = { callgraph, document, out, tracks };

  self.scale = choose_scale (&self);
  self.scale = MIN (self.scale, MAX_SPAN / MAX (1, sp_callgraph_get_total (callgraph)));

  /* What belongs to no process goes to pid 0. */
  sp_print (out,
            "{\"traceEvents\":[\n{\"ph\":\"M\",\"cat\":\"__metadata\",\"name\":\"process_name\","
            "\"pid\":0,\"tid\":0,\"ts\":0,\"args\":{\"name\":\"System\"}}");
  write_names (&self);

  for (guint i = 0; i < tracks->tracks->len && !sp_printer_failed (out); i++)
    {
      SpTrack *track = g_ptr_array_index (tracks->tracks, i);

      if (!tracks->is_timeline)
        lay_end_to_end (&self, track);

      sp_chrome_trace_write_samples (&self, track, i + 1);
      sp_chrome_trace_write_slices (&self, track);
    }

  if (tracks->is_timeline)
    sp_chrome_trace_write_annotations (&self);

  sp_print (out, "\n],\n\"otherData\":{\"title\":{j},\"metric\":{j}}}\n",
            sp_export_get_title (callgraph), sp_callgraph_get_metric (callgraph)->name);
}
