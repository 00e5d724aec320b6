/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* The Firefox Profiler's processed format. It upgrades older versions by itself, so the version
 * stays fixed. Each table is a list of columns, and times are in milliseconds.
 */

#include "document/sp-stack-table-private.h"
#include "formats/sp-format-private.h"
#include "formats/trace/sp-notes-private.h"

#define PROCESSED_VERSION "62"
#define GECKO_VERSION "31"
#define RESOURCE_LIBRARY 1
#define PHASE_INSTANT 0
#define PHASE_INTERVAL 1

/* The viewer gives what has no category the grey one. */
static const char *const categories[][2] = {
  [SP_CODE_KIND_OTHER] = { "Other", "grey" },     [SP_CODE_KIND_PROGRAM] = { "Program", "yellow" },
  [SP_CODE_KIND_LIBRARY] = { "Library", "blue" }, [SP_CODE_KIND_KERNEL] = { "Kernel", "orange" },
  [SP_CODE_KIND_JIT] = { "JIT", "green" },        [SP_CODE_KIND_WAITING] = { "Waiting", "purple" },
};

/* Numbers the document's items in the order in which they are first used. */
typedef struct
{
  SpIdMap indexes;
  GArray *items; /* gsize */
} List;

typedef struct
{
  SpCallgraph *callgraph;
  SpDocument *document;
  SpPrinter *out;
  SpStackTable stacks;
  SpIdMap ends; /* the document's stack → ours */
  List frames, functions, modules, sources, strings;
  GHashTable *notes; /* pid → GArray of SpNote */
  GStringChunk *details;
} Writer;

/* Prints `"name":[…],` with @format and its arguments for each `i` below @length. */
#define COLUMN(name, length, format, ...)                                  \
  G_STMT_START                                                             \
  {                                                                        \
    sp_print (self->out, "\"" name "\":[");                                \
    for (guint i = 0; i < (length); i++)                                   \
      sp_print (self->out, "{s}" format, i > 0 ? "," : "", ##__VA_ARGS__); \
    sp_print (self->out, "],\n");                                          \
  }                                                                        \
  G_STMT_END

#define ITEM(list) g_array_index (self->list.items, gsize, i)
#define FRAME sp_document_get_frame (self->document, ITEM (frames))
#define FUNCTION sp_document_get_function (self->document, ITEM (functions))
#define MODULE sp_document_get_module (self->document, ITEM (modules))

typedef struct
{
  char text[12];
} Cell;

static Cell
number_or_null (gboolean is_known, guint number)
{
  Cell cell = { "null" };

  if (is_known)
    g_snprintf (cell.text, sizeof cell.text, "%u", number);
  return cell;
}

static guint
index_of (List *list, guint64 key, gsize item)
{
  guint32 index = sp_id_map_lookup (&list->indexes, key);

  if (index == SP_ID_NONE)
    sp_id_map_insert (&list->indexes, key, index = g_array_append_val (list->items, item)->len - 1);
  return index;
}

/* The document interns its names, so their addresses tell them apart. */
static guint
index_of_text (List *list, const char *text)
{
  return index_of (list, GPOINTER_TO_SIZE (text), GPOINTER_TO_SIZE (text));
}

/* The viewer takes a frame's line to be in the file of its function. */
static guint
get_line (Writer *self, const SpDocumentFrame *frame)
{
  const char *file = sp_document_get_function (self->document, frame->function)->file;

  return file == NULL || frame->file == NULL || g_str_equal (file, frame->file) ? frame->line : 0;
}

static guint32
map_stack (Writer *self, guint32 id, GArray *frames)
{
  guint32 stack = sp_id_map_lookup (&self->ends, id);

  if (stack != SP_ID_NONE)
    return stack;

  sp_callgraph_read_stack (self->callgraph, id, frames);
  for (guint i = 0; i < frames->len; i++)
    {
      guint32 frame_id = g_array_index (frames, guint32, i);
      const SpDocumentFrame *frame = sp_document_get_frame (self->document, frame_id);
      guint64 key =
          (guint64) frame->function << 32 | get_line (self, frame) << 1 | !!frame->inlined;

      stack = sp_stack_table_push (&self->stacks, stack, index_of (&self->frames, key, frame_id));
    }

  sp_id_map_insert (&self->ends, id, stack);
  return stack;
}

static void
write_samples (Writer *self, const GArray *track)
{
  const SpDocumentMetric *metric = sp_callgraph_get_metric (self->callgraph);
  const SpWeightedStack *rows = (const SpWeightedStack *) track->data;
  g_autoptr (GArray) frames = g_array_new (FALSE, FALSE, sizeof (guint32));
  gboolean is_time = metric->unit == SP_UNIT_NANOSECONDS;

  sp_print (self->out, "\"samples\":{");
  COLUMN ("stack", track->len, "{u}", map_stack (self, rows[i].stack, frames));
  COLUMN ("time", track->len, "{t}e-3", rows[i].time);
  if (is_time)
    COLUMN ("weight", track->len, "{t}e-3", rows[i].weight);
  else
    COLUMN ("weight", track->len, "{l}", rows[i].weight);

  /* Without this, a thread is drawn as busy from each sample to the next. */
  if (g_str_equal (metric->name, "cpu") && (is_time || metric->period > 0))
    COLUMN ("threadCPUDelta", track->len, "{g}",
            (double) rows[i].weight * (double) (is_time ? 1 : metric->period));

  sp_print (self->out, "\"weightType\":{j},\"length\":{u}},\n",
            is_time                         ? "tracing-ms"
            : metric->unit == SP_UNIT_BYTES ? "bytes"
                                            : "samples",
            track->len);
}

static void
write_markers (Writer *self, const GArray *list)
{
  const SpNote *notes = list != NULL ? (const SpNote *) list->data : NULL;
  guint length = list != NULL ? list->len : 0;

  sp_print (self->out, "\"markers\":{");
  COLUMN ("name", length, "{u}", index_of_text (&self->strings, notes[i].name));
  COLUMN ("data", length, "{\"type\":\"Mark\",\"group\":{j},\"name\":{j}}", notes[i].category,
          notes[i].detail);
  COLUMN ("startTime", length, "{t}e-3", notes[i].time);
  COLUMN ("endTime", length, "{t}e-3", notes[i].time + notes[i].duration);
  COLUMN ("phase", length, "{i}", notes[i].duration > 0 ? PHASE_INTERVAL : PHASE_INSTANT);
  COLUMN ("category", length, "0");
  sp_print (self->out, "\"length\":{u}}", length);
}

/* Marks belong to a process, and go to its first thread. */
static void
write_thread (Writer *self, const SpTrack *track, const char *process, const char *name)
{
  sp_print (self->out,
            "{\"name\":{j},\"processName\":{j},\"pid\":\"{i}\",\"tid\":{i},\"isMainThread\":{s},"
            "\"processType\":\"default\",\"processStartupTime\":0,\"processShutdownTime\":null,"
            "\"registerTime\":0,\"unregisterTime\":null,\"pausedRanges\":[],"
            "\"showMarkersInTimeline\":true,\n",
            name, process, track->pid, track->tid, track->pid == track->tid ? "true" : "false");
  write_samples (self, track->rows);
  write_markers (self, g_hash_table_lookup (self->notes, GINT_TO_POINTER (track->pid)));
  g_hash_table_remove (self->notes, GINT_TO_POINTER (track->pid));
  sp_print (self->out, "}");
}

static void
keep_note (const SpNote *note, gpointer user_data)
{
  Writer *self = user_data;
  gpointer pid = GINT_TO_POINTER (MAX (note->pid, 0));
  GArray *list = g_hash_table_lookup (self->notes, pid);
  SpNote copy = *note;

  if (list == NULL)
    g_hash_table_insert (self->notes, pid, list = g_array_new (FALSE, FALSE, sizeof (SpNote)));
  copy.detail = g_string_chunk_insert_const (self->details, note->detail);
  g_array_append_val (list, copy);
}

static void
write_threads (Writer *self, const SpTracks *tracks)
{
  g_autoptr (GArray) no_rows = g_array_new (FALSE, FALSE, sizeof (SpWeightedStack));
  g_autoptr (GList) pids = NULL;

  sp_print (self->out, "\"threads\":[");
  for (guint i = 0; i < tracks->tracks->len && !sp_printer_failed (self->out); i++)
    {
      const SpTrack *track = tracks->tracks->pdata[i];

      sp_print (self->out, i > 0 ? ",\n" : "\n");
      write_thread (self, track, track->process_name->str, track->thread_name->str);
    }

  /* The viewer needs a thread, and so do the marks of a process without samples. */
  pids = g_hash_table_get_keys (self->notes);
  if (pids == NULL && tracks->tracks->len == 0)
    pids = g_list_append (NULL, NULL);
  for (const GList *item = pids; item != NULL; item = item->next)
    {
      int pid = GPOINTER_TO_INT (item->data);

      sp_print (self->out, item != pids || tracks->tracks->len > 0 ? ",\n" : "\n");
      write_thread (self, &(SpTrack){ pid, pid, .rows = no_rows }, pid > 0 ? "Process" : "System",
                    "Marks");
    }
  sp_print (self->out, "],\n");
}

/* The viewer stores the changes of a counter, and adds them up. */
static void
write_counters (Writer *self, int pid)
{
  guint n_written = 0;
  gint64 from, to;

  sp_query_get_time_range (sp_callgraph_get_query (self->callgraph), &from, &to);
  sp_print (self->out, "\"counters\":[");
  for (guint id = 0; id < sp_document_get_n_counters (self->document); id++)
    {
      const SpDocumentCounter *counter = sp_document_get_counter (self->document, id);
      gsize first = 0, end = 0;

      while (end < counter->n_values && counter->times[end] < to)
        first = counter->times[end++] <= from ? end - 1 : first;
      if (end == 0)
        continue;

      sp_print (
          self->out,
          "{s}{\"name\":{j},\"category\":{j},\"description\":{j},\"pid\":\"{i}\","
          "\"mainThreadIndex\":0,\"display\":{\"graphType\":\"line-accumulated\",\"unit\":\"\","
          "\"color\":\"grey\",\"markerSchemaLocation\":null,\"sortWeight\":50,\"label\":{j}},"
          "\"samples\":{",
          n_written++ > 0 ? ",\n" : "\n", counter->name, counter->category, counter->description,
          pid, counter->name);
      COLUMN ("time", end - first, "{t}e-3", MAX (counter->times[first + i], from));
      COLUMN ("count", end - first, "{g}",
              counter->values[first + i] - (i > 0 ? counter->values[first + i - 1] : 0));
      sp_print (self->out, "\"length\":{u}}}", (guint) (end - first));
    }
  sp_print (self->out, "],\n");
}

static void
write_frames (Writer *self)
{
  const SpStack *stacks = self->stacks.stacks;
  guint length = self->frames.items->len;

  sp_print (self->out, "\"stackTable\":{");
  COLUMN ("frame", self->stacks.n_stacks, "{u}", stacks[i].item);
  COLUMN ("prefix", self->stacks.n_stacks, "{s}",
          number_or_null (stacks[i].caller != SP_ID_NONE, stacks[i].caller).text);
  sp_print (self->out, "\"length\":{u}},\n\"frameTable\":{", self->stacks.n_stacks);
  COLUMN ("func", length, "{u}", index_of (&self->functions, FRAME->function, FRAME->function));
  COLUMN ("category", length, "{u}",
          sp_document_get_function (self->document, FRAME->function)->kind);
  COLUMN ("line", length, "{s}", number_or_null (get_line (self, FRAME) > 0, FRAME->line).text);
  COLUMN ("inlineDepth", length, "{i}", !!FRAME->inlined);
  COLUMN ("address", length, "-1");
  COLUMN ("subcategory", length, "0");
  COLUMN ("nativeSymbol", length, "null");
  COLUMN ("innerWindowID", length, "null");
  COLUMN ("column", length, "null");
  sp_print (self->out, "\"length\":{u}},\n", length);
}

static void
write_functions (Writer *self)
{
  guint length = self->functions.items->len;

  sp_print (self->out, "\"funcTable\":{");
  COLUMN ("name", length, "{u}", index_of_text (&self->strings, FUNCTION->name));
  COLUMN ("resource", length, "{i}",
          FUNCTION->module != 0
              ? (int) index_of (&self->modules, FUNCTION->module, FUNCTION->module)
              : -1);
  COLUMN ("source", length, "{s}",
          FUNCTION->file != NULL
              ? number_or_null (TRUE, index_of_text (&self->sources, FUNCTION->file)).text
              : "null");
  COLUMN ("isJS", length, "false");
  COLUMN ("relevantForJS", length, "false");
  COLUMN ("lineNumber", length, "null");
  COLUMN ("columnNumber", length, "null");
  sp_print (self->out, "\"length\":{u}},\n", length);
}

static void
write_places (Writer *self)
{
  guint length = self->modules.items->len;

  sp_print (self->out, "\"resourceTable\":{");
  COLUMN ("lib", length, "{u}", i);
  COLUMN ("name", length, "{u}", index_of_text (&self->strings, MODULE->name));
  COLUMN ("host", length, "null");
  COLUMN ("type", length, "{i}", RESOURCE_LIBRARY);
  sp_print (self->out, "\"length\":{u}},\n\"sources\":{", length);

  length = self->sources.items->len;
  COLUMN ("filename", length, "{u}",
          index_of_text (&self->strings, GSIZE_TO_POINTER (ITEM (sources))));
  COLUMN ("id", length, "null");
  COLUMN ("startLine", length, "1");
  COLUMN ("startColumn", length, "1");
  COLUMN ("sourceMapURL", length, "null");
  sp_print (self->out, "\"length\":{u}},\n", length);
}

static void
write_meta (Writer *self)
{
  const SpDocumentMetric *metric = sp_callgraph_get_metric (self->callgraph);
  GDateTime *date = sp_document_get_date (self->document);
  gint64 duration = sp_document_get_duration (self->document), from, to;

  sp_query_get_time_range (sp_callgraph_get_query (self->callgraph), &from, &to);
  from = CLAMP (from, 0, duration);
  sp_print (self->out, "\"meta\":{\"profilingStartTime\":{t}e-3,\"profilingEndTime\":{t}e-3,", from,
            MAX (MIN (to, duration), from + 1000000));
  COLUMN ("categories", G_N_ELEMENTS (categories),
          "{\"name\":{j},\"color\":{j},\"subcategories\":[\"Other\"]}", categories[i][0],
          categories[i][1]);
  sp_print (
      self->out,
      "\"product\":{j},\"interval\":{t}e-3,\"startTime\":{l},\"importedFrom\":\"Sysprof SP\","
      "\"version\":" GECKO_VERSION ",\"preprocessedProfileVersion\":" PROCESSED_VERSION ","
      "\"processType\":0,\"stackwalk\":1,\"symbolicated\":true,\"symbolicationNotSupported\":true,"
      "\"usesOnlyOneStackType\":true,\"sourceCodeIsNotOnSearchfox\":true,"
      "\"sampleUnits\":{\"time\":\"ms\",\"eventDelay\":\"ms\",\"threadCPUDelta\":\"ns\"},\n"
      "\"markerSchema\":[{\"name\":\"Mark\",\"display\":[\"marker-chart\",\"marker-table\","
      "\"timeline-overview\"],\"chartLabel\":\"{marker.data.name}\",\"tableLabel\":"
      "\"{marker.data.name}\",\"fields\":[{\"key\":\"group\",\"label\":\"Group\",\"format\":"
      "\"string\"},{\"key\":\"name\",\"label\":\"Message\",\"format\":\"string\"}]}]},\n",
      sp_export_get_title (self->callgraph),
      metric->period > 1 ? metric->period : G_GINT64_CONSTANT (1000000),
      date != NULL ? g_date_time_to_unix (date) * 1000 : 0);
}

static void
write_profile (Writer *self, const SpTracks *tracks)
{
  sp_print (self->out, "{");
  write_meta (self);
  if (sp_document_has_times (self->document))
    sp_foreach_note (self->callgraph, tracks, keep_note, self);
  if (tracks->tracks->len > 0)
    write_counters (self, ((const SpTrack *) tracks->tracks->pdata[0])->pid);
  write_threads (self, tracks);

  /* Each table adds items to those that are written after it. */
  sp_print (self->out, "\"shared\":{");
  write_frames (self);
  write_functions (self);
  write_places (self);
  COLUMN ("stringArray", self->strings.items->len, "{j}", GSIZE_TO_POINTER (ITEM (strings)));
  sp_print (self->out, "\"nativeSymbols\":{\"libIndex\":[],\"address\":[],\"name\":[],"
                       "\"functionSize\":[],\"length\":0}},\n");
  COLUMN ("libs", self->modules.items->len,
          "{\"name\":{j},\"debugName\":{j},\"path\":{j},\"debugPath\":{j},\"codeId\":{j},"
          "\"breakpadId\":\"\",\"arch\":\"\"}",
          MODULE->name, MODULE->name, MODULE->path, MODULE->path, MODULE->build_id ?: "");
  sp_print (self->out, "\"pages\":[]}\n");
}

void
sp_write_firefox (SpCallgraph *callgraph, SpPrinter *out)
{
  g_autoptr (SpTracks) tracks = sp_tracks_new (callgraph, out->cancellable);
  g_autoptr (GHashTable) notes =
      g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) g_array_unref);
  g_autoptr (GStringChunk) details = g_string_chunk_new (4096);
  Writer self = { callgraph, sp_callgraph_get_document (callgraph), out, .notes = notes,
                  .details = details };
  List *lists[] = { &self.frames, &self.functions, &self.modules, &self.sources, &self.strings };

  for (gsize i = 0; i < G_N_ELEMENTS (lists); i++)
    lists[i]->items = g_array_new (FALSE, FALSE, sizeof (gsize));

  write_profile (&self, tracks);

  for (gsize i = 0; i < G_N_ELEMENTS (lists); i++)
    {
      sp_id_map_clear (&lists[i]->indexes);
      g_array_unref (lists[i]->items);
    }
  sp_id_map_clear (&self.ends);
  sp_stack_table_clear (&self.stacks);
}
