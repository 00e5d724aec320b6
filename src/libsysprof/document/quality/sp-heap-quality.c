/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* The findings about what the metrics of the heap leave out. */

#include "document/sp-document-private.h"

#include "base/sp-memory-labels-private.h"
#include "document/sp-weight-text-private.h"

/* Stacks, an allocator's own tables and the like take some memory in any program. */
#define MIN_RESIDENT_GAP (16 << 20)

static void
add_finding (SpDocument *self,
             SpFindingKind kind,
             SpHeapGap gap,
             gint64 whole,
             const char *summary,
             const char *remedy)
{
  SpFinding finding = {
    .kind = kind,
    .module = SP_NO_ID,
    .share = whole > 0 ? (double) gap.size / (double) whole : 0,
    .serious = kind == SP_FINDING_KIND_MISSED_HEAP_EVENTS || gap.size >= whole / 100,
    .summary = sp_document_copy_text (self, summary),
    .remedy = remedy,
  };

  g_array_append_val (self->findings, finding);
}

static char *
describe_processes (SpHeapGap gap)
{
  return g_strdup_printf ("%u process%s", gap.n_processes, gap.n_processes == 1 ? "" : "es");
}

static gint64
get_total (SpDocument *self, const char *name)
{
  const SpDocumentMetric *metric = sp_document_lookup_metric (self, name, NULL);

  return metric != NULL ? metric->total : 0;
}

gint64
sp_document_measure_resident_gap (SpDocument *self)
{
  const SpDocumentMetric *resident = sp_document_lookup_metric (self, SP_METRIC_RESIDENT, NULL);
  gint64 peak = get_total (self, "peak"), gap = -peak;

  for (gsize row = 0; resident != NULL && row < resident->n_rows; row++)
    {
      guint32 leaf =
          sp_document_function_of (self, self->stacks.stacks[resident->stacks[row]].item);

      if (!sp_is_memory_label (sp_document_function_at (self, leaf)->name))
        gap += sp_metric_weight_at (resident, row);
    }

  return gap / sp_document_get_n_runs (self) >= MIN_RESIDENT_GAP && gap >= peak / 2 ? gap : 0;
}

static void
assess_resident (SpDocument *self)
{
  gint64 gap = sp_document_measure_resident_gap (self);
  g_autofree char *size = sp_format_weight (SP_UNIT_BYTES, gap / sp_document_get_n_runs (self));
  g_autofree char *summary = g_strdup_printf ("%s of the resident memory are in no recorded block, "
                                              "so the metrics of the heap leave them out.",
                                              size);

  if (gap > 0 && sp_document_lookup_metric (self, "peak", NULL) != NULL)
    add_finding (
        self, SP_FINDING_KIND_RESIDENT_GAP, (SpHeapGap){ .size = gap },
        get_total (self, SP_METRIC_RESIDENT), summary,
        "They may be a runtime's own heap, stacks, or freed memory that the allocator keeps. "
        "The metric resident shows which code first touched them.");
}

void
sp_document_assess_heap (SpDocument *self)
{
  const SpHeap *heap = self->heap;
  gint64 leaked = get_total (self, "leaked");

  assess_resident (self);

  if (heap != NULL && heap->missed.n_processes > 0)
    {
      g_autofree char *processes = describe_processes (heap->missed);
      g_autofree char *size = sp_format_weight (SP_UNIT_BYTES, heap->missed.size);
      g_autofree char *summary =
          g_strdup_printf ("Some allocations or frees of %s were missed. So the %s that were not "
                           "seen freed there do not count as leaked, and the peak may be wrong.",
                           processes, size);

      add_finding (self, SP_FINDING_KIND_MISSED_HEAP_EVENTS, heap->missed,
                   leaked + MIN (heap->missed.size, G_MAXINT64 - leaked), summary,
                   "The recording's notices may name the cause. The metrics allocated and "
                   "allocations still show what was seen.");
    }

  if (heap != NULL && heap->unsearched.n_processes > 0)
    {
      g_autofree char *processes = describe_processes (heap->unsearched);
      g_autofree char *size = sp_format_weight (SP_UNIT_BYTES, heap->unsearched.size);
      g_autofree char *summary =
          g_strdup_printf ("The memory of %s was not searched for pointers, so the metric "
                           "unreachable leaves out the %s that were never freed there.",
                           processes, size);

      add_finding (self, SP_FINDING_KIND_NOT_SEARCHED, heap->unsearched, leaked, summary,
                   "The metric leaked shows those blocks.");
    }
}
