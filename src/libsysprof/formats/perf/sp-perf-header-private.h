/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "base/sp-id-map-private.h"
#include "formats/perf/sp-perf-stream-private.h"

/* One perf event that was sampled or counted. */
typedef struct
{
  SpPerfLayout layout;
  char *name; /* NULL if the file does not say */
  guint32 type;
  guint64 config;
  guint64 period;    /* 0 if it was sampled at a frequency */
  guint64 frequency; /* 0 if it was sampled at a period */
  guint32 stack_size;
  gboolean inherit;
  gboolean exclude_kernel;
  gboolean exclude_user_chain;
} SpPerfEvent;

/* What a perf.data file says about its records. In a piped file this information comes as records,
 * mixed in with the others.
 */
typedef struct
{
  gboolean swap;
  gboolean big_endian;
  gboolean is_unfinished;  /* perf exited before it wrote the size of the data */
  gboolean lacks_features; /* the header lists feature sections that are missing */
  gboolean is_directory;   /* the samples are in other files */
  guint64 data_start;
  guint64 data_end; /* may lie beyond the end of a file that was cut */

  GArray *events;
  SpIdMap event_ids;     /* id → index in @events */
  GHashTable *build_ids; /* path → hex, or "" for a path that had several */

  /* NULL if not known. */
  char *host_name;
  char *kernel_release;
  char *architecture;
  char *version;
  char *cpu;
  char *command;

  /* One moment on the wall clock and on the records' clock, or zeroes. */
  gint64 wall_ns;
  gint64 clock_ns;
} SpPerfHeader;

/* @self must be all zeroes, and needs clearing even after an error. */
gboolean sp_perf_header_read (SpPerfHeader *self, const SpImport *import, GError **error);
void sp_perf_header_clear (SpPerfHeader *self);

/* Processes one of the records that the perf tool adds to the kernel's. */
void sp_perf_header_add_record (SpPerfHeader *self, const SpPerfRawRecord *record);

/* Call after the last record: sets the machine type in each event's layout. */
void sp_perf_header_settle_machine (SpPerfHeader *self);

/* The index of the event that @record belongs to, or SP_ID_NONE. */
guint32 sp_perf_header_find_event (const SpPerfHeader *self, const SpPerfRawRecord *record);

static inline SpPerfEvent *
sp_perf_header_get_event (const SpPerfHeader *self, guint32 index)
{
  return &g_array_index (self->events, SpPerfEvent, index);
}

/* NULL if it is not known. */
const char *sp_perf_header_get_build_id (const SpPerfHeader *self, const char *path);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SpPerfHeader, sp_perf_header_clear)
