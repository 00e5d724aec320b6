/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "symbols/jit/sp-jit-process-private.h"
#include "symbols/kernel/sp-kernel-symbols-private.h"
#include "symbols/sp-stack-iter-private.h"
#include "symbols/sp-symbolizer-private.h"
#include "symbols/stored/sp-embedded-names-private.h"

/* What the files of SpSymbolizer share. */

/* A module, as seen by the processes for which its offsets mean the same. That is all of them,
 * unless it is JIT code, is in another mount namespace, or has names stored for only some.
 */
typedef struct
{
  SpModule *module;  /* NULL for addresses outside every mapping */
  gboolean shared;   /* whether it is the module's default */
  GArray *processes; /* SpNameScope */
  char **host_paths; /* as sp_mount_table_translate() gives them */
  char **debug_dirs;
  SpJitProcess *jit;
  SpBinary *binary;

  SpIdMap by_offset; /* to a location, or to a history if SP_HISTORY_BIT is set */
  GArray *locations;

  /* Names from `names` blocks and from `__symbols__`, both nullable, and from this machine. The
   * last one ends up with the status and the notices that hold.
   */
  const SpNameSet *stored;
  SpNameSet *bundled;
  SpNameSet *found;
} SpNameSource;

/* JIT code at one address over time: entries of the source's stored or found names. */
#define SP_HISTORY_BIT (1u << 31)

typedef struct
{
  gint64 since;
  guint32 entry;
  guint32 location; /* SP_ID_NONE until a sample needs it */
} SpCodeVersion;

typedef struct
{
  SpNameSource *source;
  guint64 offset;
  gboolean stored;
  GArray
      *versions; /* SpCodeVersion, oldest first; the first has no beginning, and may be unnamed */
} SpCodeHistory;

/* Where the name of a location is. */
typedef struct
{
  guint32 entry; /* in the stored names if @stored, else in the found ones; or SP_ID_NONE */
  guint stored : 1;
  guint disputed : 1; /* whether the bundle's name for it may be that of other code */
} SpNameRef;

struct _SpSymbolizer
{
  SpSymbolOptions *options;
  SpBinaryStore *store;
  SpProcessModel *model;
  SpEmbeddedNames embedded;
  gboolean improve;

  gint64 wall_usec;
  gint64 start_time;
  gint64 end_time;
  char *kernel_build_id;
  char *kernel_symbol;
  guint64 kernel_address;
  SpKernelSymbols *kernel;

  GHashTable *stored_sets; /* by module key, with the process's id in front if it is for one */
  gboolean has_scoped_sets;
  GPtrArray *sources;
  GHashTable *sources_by_key;
  SpIdMap sources_by_use; /* process id and module id to an index */

  SpAddressSlot *cache;
  GArray *locations;
  GArray *refs; /* SpNameRef by location */
  GArray *histories;
  SpIdMap tokens; /* to a location */
  GPtrArray *token_frames;
  guint32 unmapped; /* the location of every unnamed address outside the mappings */

  /* Of each pid, which location an address of the bundle was given to. */
  GHashTable *bundle_uses;

  SpIdMap statuses; /* by module id */
  GPtrArray *notices;
};

/* sp-symbolizer-sources.c */
SpNameSource *
sp_symbolizer_ensure_source (SpSymbolizer *self, SpProcess *process, gint64 time, SpModule *module);
void sp_name_source_free (SpNameSource *source);

/* Whether the recording was made on this machine, since it last booted. */
gboolean sp_symbolizer_is_this_boot (const SpSymbolizer *self);

/* A time of the recording as g_get_real_time() counts, or 0 if that is not known. */
gint64 sp_symbolizer_to_wall (const SpSymbolizer *self, gint64 time);
