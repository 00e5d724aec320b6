/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <sysprof.h>

/* A number formatted for people. Returned by value, so that `sp_cli_count (n).text` can be an
 * argument without being freed.
 */
typedef struct
{
  char text[40];
} SpCliNumber;

SpCliNumber sp_cli_count (gint64 count);          /* 4,180 */
SpCliNumber sp_cli_duration (double nanoseconds); /* 4.18 s */
SpCliNumber sp_cli_weight (gint64 weight, SpUnit unit);

/* Formats a process or thread id. The result is empty for 0, which formats without ids use. */
SpCliNumber sp_cli_id (int id);

/* Like "41.8%". A share is shown as 0.0% or 100.0% only if it is exactly that. */
SpCliNumber sp_cli_percent (double part, double whole);

/* "" for one and "s" otherwise. */
const char *sp_cli_plural (gint64 count);

/* The heading of a column of weights. */
const char *sp_cli_unit_heading (SpUnit unit);

/* A weight with its unit, like "4,180 samples (4.18 s)". Free the result. */
char *sp_cli_describe_weight (gint64 weight, const SpDocumentMetric *metric);

/* Describes the total weight of @metric in the same way, and its number of calls if it has one. */
char *sp_cli_describe_metric (const SpDocumentMetric *metric);
