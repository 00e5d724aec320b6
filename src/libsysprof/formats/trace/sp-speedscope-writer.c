/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "formats/sp-format-private.h"
#include "formats/trace/sp-slicer-private.h"
#include "formats/trace/sp-tracks-private.h"

typedef struct
{
  SpCallgraph *callgraph;
  SpDocument *document;
  SpPrinter *out;
  guint32 *indexes; /* function → position in the list of frames */
  GArray *frames;
  gboolean has_events;
} Writer;

static void
write_frames (Writer *self)
{
  guint n_costs;
  const SpCost *costs = sp_callgraph_get_costs (self->callgraph, SP_COST_KIND_FUNCTION, &n_costs);

  for (guint i = 0; i < n_costs; i++)
    {
      const SpDocumentFunction *function = sp_document_get_function (self->document, costs[i].id);
      const char *module = sp_document_get_module (self->document, function->module)->path;
      const char *file = function->file != NULL ? function->file : module;

      self->indexes[costs[i].id] = i;
      sp_print (self->out, file[0] != '\0' ? "{s}{\"name\":{j},\"file\":{j}}" : "{s}{\"name\":{j}}",
                i > 0 ? ",\n" : "\n", function->name, file);
    }
}

static void
write_stack (Writer *self, guint32 stack)
{
  sp_callgraph_read_stack (self->callgraph, stack, self->frames);

  for (guint i = 0; i < self->frames->len; i++)
    {
      guint32 frame = g_array_index (self->frames, guint32, i);

      sp_print (self->out, i > 0 ? ",{u}" : "[{u}",
                self->indexes[sp_document_get_frame (self->document, frame)->function]);
    }

  sp_print (self->out, "]");
}

static void
write_samples (Writer *self,
               const char *name,
               const SpWeightedStack *rows,
               guint n_rows,
               gint64 weight)
{
  SpUnit unit = sp_callgraph_get_metric (self->callgraph)->unit;

  sp_print (self->out,
            "{\"type\":\"sampled\",\"name\":{j},\"unit\":{j},\"startValue\":0,\"endValue\":{l},\n"
            "\"samples\":[",
            name,
            unit == SP_UNIT_NANOSECONDS ? "nanoseconds"
            : unit == SP_UNIT_BYTES     ? "bytes"
                                        : "none",
            weight);

  for (guint i = 0; i < n_rows && !sp_printer_failed (self->out); i++)
    {
      sp_print (self->out, i > 0 ? ",\n" : "\n");
      write_stack (self, rows[i].stack);
    }

  sp_print (self->out, "],\n\"weights\":[");
  for (guint i = 0; i < n_rows; i++)
    sp_print (self->out, i > 0 ? ",{l}" : "{l}", rows[i].weight);
  sp_print (self->out, "]}");
}

static void
write_edge (gboolean enters, guint32 function, gint64 time, gpointer user_data)
{
  Writer *self = user_data;

  sp_print (self->out, "{s}{\"type\":{j},\"frame\":{u},\"at\":{l}}",
            self->has_events ? ",\n" : "\n", enters ? "O" : "C", self->indexes[function], time);
  self->has_events = TRUE;
}

/* Traced calls keep their real times, and back-to-back calls of one function stay separate. */
static void
write_events (Writer *self, const char *name, const SpWeightedStack *rows, guint n_rows)
{
  SpSlicer slicer = sp_slicer_make (self->callgraph, write_edge, self);

  sp_print (self->out, "{\"type\":\"evented\",\"name\":{j},\"unit\":\"nanoseconds\",\"events\":[",
            name);
  self->has_events = FALSE;

  /* Threads that share their ids, as after a merge, could overlap. */
  for (guint i = 0; i < n_rows && !sp_printer_failed (self->out); i++)
    sp_slicer_add_row (&slicer, &rows[i], MAX (rows[i].time, slicer.end),
                       MAX (rows[i].time + rows[i].weight, slicer.end));

  sp_slicer_finish (&slicer);
  sp_print (self->out, "],\n\"startValue\":{l},\"endValue\":{l}}", rows[0].time, slicer.end);
}

static char *
name_track (const SpTrack *track)
{
  GString *name = g_string_new (track->process_name->str);

  if (!g_string_equal (track->process_name, track->thread_name))
    g_string_append_printf (name, ": %s", track->thread_name->str);
  if (track->has_ids)
    g_string_append_printf (name, " (%d)", track->tid);

  return g_string_free (name, FALSE);
}

void
sp_write_speedscope (SpCallgraph *callgraph, SpPrinter *out)
{
  SpDocument *document = sp_callgraph_get_document (callgraph);
  g_autoptr (SpTracks) tracks = sp_tracks_new (callgraph, out->cancellable);
  g_autofree guint32 *indexes = g_new0 (guint32, sp_document_get_n_functions (document));
  g_autoptr (GArray) frames = g_array_new (FALSE, FALSE, sizeof (guint32));
  Writer self = { callgraph, document, out, indexes, frames };

  sp_print (out,
            "{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\",\n"
            "\"exporter\":\"sysprof-sp@" PACKAGE_VERSION
            "\",\"name\":{j},\"activeProfileIndex\":0,\n"
            "\"shared\":{\"frames\":[",
            sp_export_get_title (callgraph));
  write_frames (&self);
  sp_print (out, "]},\n\"profiles\":[\n");

  for (guint i = 0; i < tracks->tracks->len; i++)
    {
      const SpTrack *track = g_ptr_array_index (tracks->tracks, i);
      const SpWeightedStack *rows = (SpWeightedStack *) track->rows->data;
      g_autofree char *name = name_track (track);

      if (i > 0)
        sp_print (out, ",\n");
      if (sp_callgraph_get_metric (callgraph)->has_spans)
        write_events (&self, name, rows, track->rows->len);
      else
        write_samples (&self, name, rows, track->rows->len, track->weight);
    }

  /* speedscope refuses a file without a profile. */
  if (tracks->tracks->len == 0)
    write_samples (&self, "No samples", NULL, 0, 0);

  sp_print (out, "]}\n");
}
