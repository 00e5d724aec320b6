/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "formats/trace/sp-chrome-private.h"
#include "formats/trace/sp-slicer-private.h"

/* Slices made from samples are written as complete events, which take half the space. Their times
 * are whole microseconds, because with fractions a viewer's rounding can make a slice outlast its
 * parent, and the viewer then drops it. Traced calls keep their nanoseconds, so each is written as
 * a begin event and an end event.
 */
typedef struct
{
  gint64 start;
  gint64 end;
  guint32 function;
} Slice;

typedef struct
{
  const SpChromeTrace *trace;
  const SpTrack *track;

  /* In the order in which they began, which is how viewers nest slices of equal extent. */
  GArray *slices;
  /* The positions in @slices of those that have not ended, the outermost first. */
  GArray *open;
} Chart;

static void
start_event (Chart *self, const char *phase, guint32 id)
{
  const SpDocumentFunction *function = sp_document_get_function (self->trace->document, id);
  const char *module = sp_document_get_module (self->trace->document, function->module)->name;

  sp_print (self->trace->out, ",\n{\"ph\":{j},\"cat\":{j},\"name\":{j},\"pid\":{i},\"tid\":{i},",
            phase, module[0] != '\0' ? module : "function",
            sp_chrome_get_event_name (function->name), self->track->pid, self->track->tid);
}

static void
write_edge (gboolean enters, guint32 function, gint64 time, gpointer user_data)
{
  Chart *self = user_data;

  start_event (self, enters ? "B" : "E", function);
  sp_print (self->trace->out, "\"ts\":{t}}", time);
}

static void
collect_edge (gboolean enters, guint32 function, gint64 time, gpointer user_data)
{
  Chart *self = user_data;

  if (enters)
    {
      g_array_append_val (self->open, self->slices->len);
      g_array_append_vals (self->slices, &(Slice){ time, time, function }, 1);
      return;
    }

  g_array_index (self->slices, Slice, g_array_index (self->open, guint, self->open->len - 1)).end =
      time;
  g_array_set_size (self->open, self->open->len - 1);
  if (self->open->len > 0)
    return;

  for (guint i = 0; i < self->slices->len; i++)
    {
      const Slice *slice = &g_array_index (self->slices, Slice, i);

      start_event (self, "X", slice->function);
      sp_print (self->trace->out, "\"ts\":{l},\"dur\":{l}}", slice->start,
                slice->end - slice->start);
    }

  g_array_set_size (self->slices, 0);
}

void
sp_chrome_trace_write_slices (const SpChromeTrace *self, const SpTrack *track)
{
  gboolean is_measured = sp_callgraph_get_metric (self->callgraph)->has_spans;
  g_autoptr (GArray) slices = g_array_new (FALSE, FALSE, sizeof (Slice));
  g_autoptr (GArray) open = g_array_new (FALSE, FALSE, sizeof (guint));
  Chart chart = { self, track, slices, open };
  SpSlicer slicer =
      sp_slicer_make (self->callgraph, is_measured ? write_edge : collect_edge, &chart);
  gint64 tick = is_measured ? 1 : 1000;

  for (guint i = 0; i < track->rows->len && !sp_printer_failed (self->out); i++)
    {
      const SpWeightedStack *row = &g_array_index (track->rows, SpWeightedStack, i);
      gint64 start = row->time / tick;
      gint64 end = sp_chrome_trace_get_row_end (self, track, i) / tick;

      if (end > start)
        sp_slicer_add_row (&slicer, row, start, end);
    }

  sp_slicer_finish (&slicer);
}
