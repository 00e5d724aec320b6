/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "details/sp-list-page-private.h"

G_BEGIN_DECLS

/* The pages of this folder. */
G_DECLARE_FINAL_TYPE (SpBusPage, sp_bus_page, SP, BUS_PAGE, SpListPage)
G_DECLARE_FINAL_TYPE (SpComparePage, sp_compare_page, SP, COMPARE_PAGE, SpPage)
G_DECLARE_FINAL_TYPE (SpCountersPage, sp_counters_page, SP, COUNTERS_PAGE, SpListPage)
G_DECLARE_FINAL_TYPE (SpFilesPage, sp_files_page, SP, FILES_PAGE, SpListPage)
G_DECLARE_FINAL_TYPE (SpLocksPage, sp_locks_page, SP, LOCKS_PAGE, SpListPage)
G_DECLARE_FINAL_TYPE (SpLogsPage, sp_logs_page, SP, LOGS_PAGE, SpListPage)
G_DECLARE_FINAL_TYPE (SpMarksPage, sp_marks_page, SP, MARKS_PAGE, SpListPage)
G_DECLARE_FINAL_TYPE (SpMemoryPage, sp_memory_page, SP, MEMORY_PAGE, SpPage)
G_DECLARE_FINAL_TYPE (SpProcessTreePage, sp_process_tree_page, SP, PROCESS_TREE_PAGE, SpListPage)
G_DECLARE_FINAL_TYPE (SpProcessesPage, sp_processes_page, SP, PROCESSES_PAGE, SpListPage)
G_DECLARE_FINAL_TYPE (SpSourcePage, sp_source_page, SP, SOURCE_PAGE, SpPage)
G_DECLARE_FINAL_TYPE (SpSummaryPage, sp_summary_page, SP, SUMMARY_PAGE, SpPage)
G_DECLARE_FINAL_TYPE (SpWaitPage, sp_wait_page, SP, WAIT_PAGE, SpPage)

G_END_DECLS
