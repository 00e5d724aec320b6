/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <glib.h>
#include <sysprof-capture.h>

/* The counters of one recording. Each is defined when it first gets a value. */
typedef struct _SpCounterSet SpCounterSet;

/* @root holds "proc" and "sys". */
SpCounterSet *sp_counter_set_new (SpCaptureWriter *writer, const char *root);
void sp_counter_set_free (SpCounterSet *self);

void sp_counter_set_add_integer (SpCounterSet *self,
                                 const char *category,
                                 const char *name,
                                 const char *description,
                                 gint64 value);
void sp_counter_set_add_double (SpCounterSet *self,
                                const char *category,
                                const char *name,
                                const char *description,
                                double value);
gboolean sp_counter_set_has (SpCounterSet *self, const char *category, const char *name);

/* The values that are added until sp_counter_set_commit() are those of @time. */
void sp_counter_set_begin (SpCounterSet *self, gint64 time);
void sp_counter_set_commit (SpCounterSet *self);

/* The rest is for probes. */

/* Seconds since the last round, or 0 in the first. */
double sp_counter_set_get_interval (SpCounterSet *self);

/* Remembers @value under a key, and returns how much it grew since the last round, or 0. */
gint64 sp_counter_set_change (SpCounterSet *self, gint64 value, const char *format, ...)
    G_GNUC_PRINTF (3, 4);

/* These take a path below the root. If the file cannot be read, the text is NULL and the number is
 * -1. The text is valid until the next read. The list is sorted, and may be empty.
 */
char *sp_counter_set_read (SpCounterSet *self, const char *format, ...) G_GNUC_PRINTF (2, 3);
gint64 sp_counter_set_read_number (SpCounterSet *self, const char *format, ...)
    G_GNUC_PRINTF (2, 3);
const GPtrArray *sp_counter_set_list (SpCounterSet *self, const char *directory);
