/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "details/sp-listing-private.h"

G_BEGIN_DECLS

/* What the Memory page shows. Each stack is charged to one function, as in the verdict. */

typedef enum
{
  SP_MEMORY_PEAK,
  SP_MEMORY_RESIDENT,
  SP_MEMORY_LEAKED,
  SP_MEMORY_UNREACHABLE,
  SP_MEMORY_ALLOCATED,
  SP_MEMORY_ALLOCATIONS,
  SP_MEMORY_TEMPORARY,
  SP_N_MEMORY_METRICS,
} SpMemoryMetric;

const char *sp_memory_metric_get_name (SpMemoryMetric metric);

typedef struct
{
  guint32 function;
  gint64 weights[SP_N_MEMORY_METRICS];
} SpMemoryRow;

/* Makes the items SpMemoryRow. The first has the totals, and is not among the rows. */
void sp_memory_list (SpListing *listing, GCancellable *cancellable);

/* The SpMemoryRow of the listing's own metric, which is their first weight, the largest first. NULL
 * if that metric is not one of memory.
 */
GArray *sp_memory_list_functions (SpListing *listing);

#define SP_MEMORY_N_TIMES 400
#define SP_MEMORY_MAX_LAYERS 7

/* The heap over time. */
typedef struct
{
  SpListing *listing;
  SpHeapHistory *history; /* nullable */
  guint n_layers;
  guint32 functions[SP_MEMORY_MAX_LAYERS]; /* the largest first. SP_NO_ID stands for all others */
  gint64 bytes[SP_MEMORY_MAX_LAYERS][SP_MEMORY_N_TIMES];
} SpMemoryLayers;

/* Takes @listing. */
SpMemoryLayers *sp_memory_layers_new (SpListing *listing);
void sp_memory_layers_compute (SpMemoryLayers *self, GCancellable *cancellable);
void sp_memory_layers_free (SpMemoryLayers *self);

G_END_DECLS
