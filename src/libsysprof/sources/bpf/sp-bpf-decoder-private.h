/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "runtimes/python/sp-python-private.h"
#include "sources/bpf/sp-bpf-protocol.h"

/* What the program in the kernel has read at one sample. */
typedef struct
{
  gint64 start_time;
  gint64 end_time;
  guint64 pc;
  guint32 process_id;
  guint weight;
  guint deep_weight;     /* as in SpBpfEnd */
  guint64 thread_object; /* Python's Thread, or 0 */
  GByteArray *frames;    /* as readings */
  GArray *stack_blocks;  /* the deep ones come last */
} SpBpfSample;

/* Appends all that it has. Returns the size of @readings without the deep blocks. */
gsize sp_bpf_sample_add_readings (const SpBpfSample *self, GByteArray *readings);

/* The memory that it takes. */
gsize sp_bpf_sample_get_size (const SpBpfSample *self);
void sp_bpf_sample_free (SpBpfSample *self);

/* Puts the program's records together. Those of different CPUs come mixed. */
typedef struct _SpBpfDecoder SpBpfDecoder;

SpBpfDecoder *sp_bpf_decoder_new (void);
void sp_bpf_decoder_free (SpBpfDecoder *self);

/* Returns a sample if the record is its last. @heap is NULL unless the process runs Python. */
SpBpfSample *sp_bpf_decoder_add (SpBpfDecoder *self,
                                 const SpBpfHeader *header,
                                 gsize data_size,
                                 const SpPythonHeap *heap);
