/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "document/sp-document-builder-private.h"
#include "symbols/sp-symbolizer-private.h"

/* The frames of a document that each location of a symbolizer stands for. */
typedef struct
{
  GArray *frames;
  guint32 *starts; /* in @frames, per location and one more */
} SpLocationFrames;

/* Adds the modules, functions and frames of the resolved @symbolizer to @builder. */
void sp_location_frames_init (SpLocationFrames *self,
                              SpDocumentBuilder *builder,
                              SpSymbolizer *symbolizer);
void sp_location_frames_clear (SpLocationFrames *self);

/* At least one frame, the outermost first. */
static inline const guint32 *
sp_location_frames_get (const SpLocationFrames *self, guint32 location, guint *n_frames)
{
  *n_frames = self->starts[location + 1] - self->starts[location];
  return &g_array_index (self->frames, guint32, self->starts[location]);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SpLocationFrames, sp_location_frames_clear)
