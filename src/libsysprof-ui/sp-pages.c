/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "details/sp-details-private.h"
#include "graphs/sp-graph-pages-private.h"
#include "sp-pages-private.h"

const char *const sp_numbered_pages[] = { "summary", "flame-graph", "call-tree",   "functions",
                                          "source",  "compare",     "flame-chart", "marks",
                                          "memory",  NULL };

GType *
sp_pages_list (void)
{
  const GType types[] = {
    sp_summary_page_get_type (),   sp_memory_page_get_type (),       sp_flame_page_get_type (),
    sp_chart_page_get_type (),     sp_call_tree_page_get_type (),    sp_functions_page_get_type (),
    sp_source_page_get_type (),    sp_compare_page_get_type (),      sp_locks_page_get_type (),
    sp_marks_page_get_type (),     sp_counters_page_get_type (),     sp_logs_page_get_type (),
    sp_processes_page_get_type (), sp_process_tree_page_get_type (), sp_bus_page_get_type (),
    sp_files_page_get_type (),     sp_wait_page_get_type (),         G_TYPE_INVALID,
  };

  return g_memdup2 (types, sizeof types);
}
