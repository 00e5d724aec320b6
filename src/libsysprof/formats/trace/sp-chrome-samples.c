/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <math.h>

#include "base/sp-id-map-private.h"
#include "formats/trace/sp-chrome-private.h"

#define ROOT_NODE 1
#define SAMPLES_PER_CHUNK 10000

/* A CPU profile has no weights, so a heavy row becomes several samples. The Firefox Profiler drops
 * those that come within 0.5 ms of another.
 */
#define MIN_SAMPLE_SPAN 600000.0
#define MAX_ADDED_SAMPLES 250000.0

#define EVENT_START                                                                              \
  ",\n{\"ph\":\"P\",\"cat\":\"disabled-by-default-v8.cpu_profiler\",\"name\":{j},\"id\":\"0x{u}" \
  "\","                                                                                          \
  "\"pid\":{i},\"tid\":{i},\"ts\":{l},\"args\":{\"data\":{"

typedef struct
{
  guint32 node;
  gint64 delta;
} Sample;

typedef struct
{
  const SpChromeTrace *trace;
  const SpTrack *track;
  guint id;

  SpIdMap nodes;       /* parent and function → node */
  SpIdMap stack_nodes; /* stack → node */
  GArray *frames;
  gint64 time; /* of the last sample, in microseconds */

  /* Nodes are printed as they are found, and the samples when the chunk ends. */
  gboolean in_chunk;
  gboolean has_nodes;
  GArray *samples;
} Profile;

static void
start_event (Profile *self, const char *name)
{
  sp_print (self->trace->out, EVENT_START, name, self->id, self->track->pid, self->track->tid,
            self->time);
}

static void
start_chunk (Profile *self)
{
  if (self->in_chunk)
    return;

  start_event (self, "ProfileChunk");
  sp_print (self->trace->out, "\"cpuProfile\":{\"nodes\":[");
  self->in_chunk = TRUE;
  self->has_nodes = FALSE;
}

static void
end_chunk (Profile *self)
{
  const Sample *samples = (Sample *) self->samples->data;
  SpPrinter *out = self->trace->out;

  if (!self->in_chunk)
    return;

  sp_print (out, "],\n\"samples\":[");
  for (guint i = 0; i < self->samples->len; i++)
    sp_print (out, i > 0 ? ",{u}" : "{u}", samples[i].node);

  sp_print (out, "]},\n\"timeDeltas\":[");
  for (guint i = 0; i < self->samples->len; i++)
    sp_print (out, i > 0 ? ",{l}" : "{l}", samples[i].delta);

  sp_print (out, "]}}}");
  g_array_set_size (self->samples, 0);
  self->in_chunk = FALSE;
}

/* Leave out the URL and the line, or viewers would take the function for JavaScript. */
static void
write_node (Profile *self, guint32 node, guint32 parent, const char *name)
{
  start_chunk (self);
  sp_print (self->trace->out,
            "{s}{\"id\":{u},\"callFrame\":{\"functionName\":{j},\"scriptId\":0,\"url\":\"\","
            "\"lineNumber\":-1,\"columnNumber\":-1}",
            self->has_nodes ? ",\n" : "\n", node, name);
  sp_print (self->trace->out, node != ROOT_NODE ? ",\"parent\":{u}}" : "}", parent);
  self->has_nodes = TRUE;
}

static guint32
get_node (Profile *self, guint32 stack)
{
  SpDocument *document = self->trace->document;
  guint32 node = sp_id_map_lookup (&self->stack_nodes, stack);

  if (node != SP_ID_NONE)
    return node;

  sp_callgraph_read_stack (self->trace->callgraph, stack, self->frames);
  node = ROOT_NODE;

  for (guint i = 0; i < self->frames->len; i++)
    {
      guint32 function =
          sp_document_get_frame (document, g_array_index (self->frames, guint32, i))->function;
      guint32 parent = node;
      guint64 key = (guint64) parent << 32 | function;

      node = sp_id_map_lookup (&self->nodes, key);
      if (node == SP_ID_NONE)
        {
          node = ROOT_NODE + 1 + self->nodes.n_items;
          sp_id_map_insert (&self->nodes, key, node);
          write_node (self, node, parent, sp_document_get_function (document, function)->name);
        }
    }

  sp_id_map_insert (&self->stack_nodes, stack, node);
  return node;
}

static void
add_sample (Profile *self, guint32 stack, gint64 time)
{
  start_chunk (self);
  g_array_append_vals (self->samples, &(Sample){ get_node (self, stack), time - self->time }, 1);
  self->time = time;

  if (self->samples->len == SAMPLES_PER_CHUNK)
    end_chunk (self);
}

/* The weight that one sample stands for. */
static gint64
choose_quantum (const SpChromeTrace *trace)
{
  double total = sp_callgraph_get_total (trace->callgraph);
  double n_rows = sp_callgraph_get_n_rows (trace->callgraph);

  if (total == n_rows && !sp_callgraph_get_metric (trace->callgraph)->has_spans &&
      trace->tracks->is_timeline)
    return 1;

  return ceil (
      MIN (0x1p62, MAX (MIN_SAMPLE_SPAN / trace->scale, total / (n_rows + MAX_ADDED_SAMPLES))));
}

void
sp_chrome_trace_write_samples (const SpChromeTrace *self, const SpTrack *track, guint id)
{
  g_autoptr (GArray) frames = g_array_new (FALSE, FALSE, sizeof (guint32));
  g_autoptr (GArray) samples = g_array_new (FALSE, FALSE, sizeof (Sample));
  const SpWeightedStack *rows = (SpWeightedStack *) track->rows->data;
  Profile profile = {
    self, track, id, .frames = frames, .samples = samples, .time = rows[0].time / 1000
  };
  gint64 quantum = choose_quantum (self);
  guint64 owed = quantum / 2;

  start_event (&profile, "Profile");
  sp_print (self->out, "\"startTime\":{l}}}}", profile.time);
  write_node (&profile, ROOT_NODE, 0, "(root)");

  for (guint i = 0; i < track->rows->len && !sp_printer_failed (self->out); i++)
    {
      gint64 span = sp_chrome_trace_get_row_end (self, track, i) - rows[i].time;
      gint64 n_samples;

      owed += rows[i].weight;
      n_samples = owed / quantum;
      owed %= quantum;

      for (gint64 j = 0; j < n_samples; j++)
        add_sample (&profile, rows[i].stack, (rows[i].time + span / n_samples * j) / 1000);
    }

  end_chunk (&profile);
  sp_id_map_clear (&profile.nodes);
  sp_id_map_clear (&profile.stack_nodes);
}
