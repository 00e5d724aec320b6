/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <collector/sp-ring-protocol-private.h>

#include "record/sp-recording-private.h"

/* Reads the stack of a thread that allocates under a runtime's frames, and waits for that. */
typedef struct _SpStackAnswerer SpStackAnswerer;

typedef struct
{
  guint n_addresses;
  gboolean truncated;
  guint64 addresses[SP_RING_MAX_STACK_DEPTH];

  gsize n_guards; /* as in SpRingHeader */
  guint64 guards[SP_RING_MAX_GUARDS];
} SpStackAnswer;

SpStackAnswerer *sp_stack_answerer_new (SpRecording *recording);
void sp_stack_answerer_free (SpStackAnswerer *self);

/* @pc is within the call of the allocator. The result is NULL if the thread cannot be read, and
 * lasts until the next call.
 */
const SpStackAnswer *sp_stack_answerer_read (SpStackAnswerer *self,
                                             gint32 pid,
                                             gint32 tid,
                                             guint64 pc,
                                             const SpStackQuestion *question);
