/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "runtimes/sp-runtime-private.h"

typedef struct
{
  guint64 address;
  guint64 sp; /* 0 if it is not known */
  gboolean exact;
  SpRole role;
  SpFrameTable *table; /* of the runtime that gave it its role */
} SpNativeFrame;

/* The SpNativeFrame of each frame of @stack, innermost first, with no roles yet. */
GArray *sp_native_frames_parse (const SpGuidedStack *stack);

/* Writes @array to @result. The interpreter's frames in @readings take the place of the calls of
 * its loop, and go into @table, which is nullable. The collector and the compiler get a frame that
 * names them.
 */
void sp_interleave (const GArray *array,
                    const SpReadings *readings,
                    SpFrameTable *table,
                    SpGuidedStack *result);
