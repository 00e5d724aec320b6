/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "formats/io/sp-input-private.h"
#include "sp-pprof.pb-c.h"

/* The parts of a pprof file, which refer to each other in any order. A part is unpacked only when
 * it is asked for. That way the intact parts of a damaged file can still be read, and memory use
 * stays near the size of the file.
 */
typedef struct _SpPprofFile SpPprofFile;

/* The field numbers of the Profile message. */
typedef enum
{
  SP_PPROF_MEASURES = 1,
  SP_PPROF_SAMPLES = 2,
  SP_PPROF_MAPPINGS = 3,
  SP_PPROF_LOCATIONS = 4,
  SP_PPROF_FUNCTIONS = 5,
  SP_PPROF_STRINGS = 6,
  SP_PPROF_START = 9,
  SP_PPROF_DURATION = 10,
  SP_PPROF_COMMENT = 13, /* of several, only one is read */
  SP_PPROF_DEFAULT_MEASURE = 14,
} SpPprofField;

/* pprof has no field to say that a metric is exact, so our export says it in a comment. */
#define SP_PPROF_EXACT_COMMENT "Every event was counted. Nothing was sampled."

/* The same for a profile that covers a fixed amount of work, and not a stretch of time. */
#define SP_PPROF_WHOLE_COMMENT "One command was recorded from its start to its end."

SpPprofFile *sp_pprof_file_read (SpInput *input, GError **error);
void sp_pprof_file_free (SpPprofFile *self);

/* Describes the first damage that was found, or is NULL. Any function here may find damage. */
const char *sp_pprof_file_get_damage (SpPprofFile *self);
void sp_pprof_file_set_damage (SpPprofFile *self, const char *format, ...) G_GNUC_PRINTF (2, 3);

gint64 sp_pprof_file_get_number (SpPprofFile *self, SpPprofField field);
guint sp_pprof_file_get_length (SpPprofFile *self, SpPprofField table);

/* Gives NULL for a string that is empty or missing. The text need not be UTF-8. */
const char *sp_pprof_file_get_string (SpPprofFile *self, gint64 index);

/* The position of the mapping, location or function with @id, or SP_ID_NONE. */
guint32 sp_pprof_file_find (SpPprofFile *self, SpPprofField table, guint64 id);

/* Gives NULL for a broken part, and for SP_ID_NONE. Hold the result in an sp_pprof_auto. */
gpointer sp_pprof_file_unpack (SpPprofFile *self, SpPprofField table, guint32 position);

static inline void
sp_pprof_clear (gpointer variable)
{
  protobuf_c_message_free_unpacked (*(ProtobufCMessage **) variable, NULL);
}

#define sp_pprof_auto __attribute__ ((cleanup (sp_pprof_clear)))

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpPprofFile, sp_pprof_file_free)
