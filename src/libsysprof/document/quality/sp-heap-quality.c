/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* The findings about what the metrics of the heap leave out. */

#include "document/sp-document-private.h"

#include "document/sp-weight-text-private.h"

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

void
sp_document_assess_heap (SpDocument *self)
{
  const SpHeap *heap = self->heap;
  gint64 leaked = heap != NULL ? sp_document_lookup_metric (self, "leaked", NULL)->total : 0;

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
