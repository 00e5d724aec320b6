/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "output/sp-cli-number.h"
#include "output/sp-cli-table.h"

/* What `record` ends with: the verdict, other metrics, and the quality report. */
void sp_cli_print_summary (FILE *stream, SpDocument *document, SpVerdict *verdict);

/* Prints the shares of lost, throttled, truncated and unnamed samples, and each finding with its
 * remedy. Unless @complete is set, prints only the findings that can make the profile misleading.
 */
void sp_cli_print_quality (FILE *stream, SpDocument *document, gboolean complete);

/* Prints @costs of functions, as shares of all of @callgraph. The weight column shows the total
 * cost if @by_total is set, and otherwise the self cost.
 */
void sp_cli_print_functions (FILE *stream,
                             SpCallgraph *callgraph,
                             const SpCost *costs,
                             guint n_costs,
                             const char *heading,
                             gboolean by_total,
                             gboolean full_names);

/* A cell of the column of calls, which stays empty unless the metric counts them. */
SpCliNumber sp_cli_calls (SpCallgraph *callgraph, gint64 calls);

/* The name of the module of @function, which may be empty. */
const char *sp_cli_get_module_name (SpDocument *document, guint32 function);
