/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "document/sp-document.h"

/* Makes a document with waits from lines of words. Times are in milliseconds.
 *
 *   set KEY VALUE                           metadata; by default a command with timed waits
 *   run FROM TO                             one of several runs
 *   process PID NAME FROM TO [PARENT]       the lines that follow are about its threads
 *   TID FROM TO run STACK
 *   TID FROM TO wait STACK [CAUSE [NAME [COUNTERPART...]]]
 *   TID TIME wakes WOKEN STACK
 *   TID TIME queued TOTAL                   its time in the queue for CPUs so far
 *
 * A STACK is `root;...;leaf`, and names that begin with `lib_` or `pthread_` are of a library. In
 * it, `~` stands for a space. A
 * wait with a CAUSE is observed once a millisecond. The NAME `-` stands for none.
 */
SpDocument *scenario_load (const char *text);

/* The lines of sp_test_document_fold(), with weights in milliseconds. @tid may be 0. */
char *scenario_fold (SpDocument *document, const char *metric, int tid);

#define assert_rows(document, metric, expected)                    \
  G_STMT_START                                                     \
  {                                                                \
    g_autofree char *folded = scenario_fold (document, metric, 0); \
    g_assert_cmpstr (folded, ==, expected);                        \
  }                                                                \
  G_STMT_END
