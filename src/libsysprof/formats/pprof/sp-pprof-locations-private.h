/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "binary/sp-symbol-options.h"
#include "document/sp-document-builder-private.h"
#include "formats/pprof/sp-pprof-file-private.h"

/* Turns pprof's locations into frames. If the file gives no name for a location, the name comes
 * from the binary with the build ID of its mapping, if this machine has that binary.
 */
typedef struct _SpPprofLocations SpPprofLocations;

/* @options and @cancellable are nullable. */
SpPprofLocations *sp_pprof_locations_new (SpPprofFile *file,
                                          SpDocumentBuilder *builder,
                                          SpSymbolOptions *options,
                                          GCancellable *cancellable);
void sp_pprof_locations_free (SpPprofLocations *self);

/* The name of the first program among the mappings, or NULL. */
const char *sp_pprof_locations_get_program (SpPprofLocations *self);

/* Appends the frames of a location to @stack, the outermost first. FALSE if it is missing. */
gboolean sp_pprof_locations_append (SpPprofLocations *self, guint64 id, GArray *stack);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpPprofLocations, sp_pprof_locations_free)
