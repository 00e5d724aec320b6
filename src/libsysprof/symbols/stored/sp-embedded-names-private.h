/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "symbols/stored/sp-mount-table-private.h"
#include "symbols/stored/sp-names-block-private.h"
#include "symbols/stored/sp-symbols-bundle-private.h"

/* All that the frames of a capture say about names. */
typedef struct
{
  SpNameTable *table;
  SpMountTable *mounts;
  /* Collects the notices about these frames. It holds no names. */
  SpNameSet *report;

  SpCaptureJoiner *joiner;
  GHashTable *files; /* path to GBytes, until they are asked for */
  SpSymbolsBundle *bundle;

  SpIdMap tokens; /* to an index in @token_names */
  GPtrArray *token_names;
  GStringChunk *strings;
} SpEmbeddedNames;

void sp_embedded_names_init (SpEmbeddedNames *self);
void sp_embedded_names_clear (SpEmbeddedNames *self);

void sp_embedded_names_add_frame (SpEmbeddedNames *self, const SpCaptureFrame *frame);

/* Call these after the last frame was added. Each returns NULL if the capture lacks what it asks
 * for.
 */
SpSymbolsBundle *sp_embedded_names_get_bundle (SpEmbeddedNames *self);
GBytes *sp_embedded_names_take_kallsyms (SpEmbeddedNames *self);
const char *sp_embedded_names_get_token (const SpEmbeddedNames *self, guint64 token);

/* Whether the embedded file @path holds names that sp_symbolizer_write() replaces. */
gboolean sp_embedded_names_is_replaced (const char *path);

/* The pid in "/proc/PID/...", or -1. @rest (nullable) is set to what follows it. */
gint32 sp_embedded_path_get_pid (const char *path, const char **rest);
