/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "symbols/jit/sp-jit-process-private.h"
#include "symbols/kernel/sp-kernel-symbols-private.h"
#include "symbols/sp-stack-iter-private.h"
#include "symbols/sp-symbolizer-private.h"
#include "symbols/stored/sp-embedded-names-private.h"

/* Internals that are shared by the source files of SpSymbolizer. */

/* A module, together with the processes in which its offsets have the same names. Usually one
 * source serves all processes. There are several if the module is JIT code, is seen from another
 * mount namespace, or has names stored for only some processes.
 */
typedef struct
{
  SpModule *module;  /* NULL for addresses outside every mapping */
  gboolean shared;   /* whether it is the source for all ordinary processes */
  GArray *processes; /* SpNameScope */
  char **host_paths; /* as sp_mount_table_translate() gives them */
  char **debug_dirs;
  SpJitProcess *jit;
  SpBinary *binary;

  SpIdMap by_offset; /* to a location, or to a history if SP_HISTORY_BIT is set */
  GArray *locations;

  /* The names from `names` blocks (nullable), from GNOME Sysprof's `__symbols__` (nullable), and
   * from files on this machine. After resolving, @found has the final status and notices.
   */
  const SpNameSet *stored;
  SpNameSet *bundled;
  SpNameSet *found;
} SpNameSource;

/* An id with this bit set is the index of an SpCodeHistory, not of a location. A history lists the
 * JIT functions that occupied one address over time, as entries of the source's stored or found
 * names.
 */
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
      /* SpCodeVersion, oldest first. The first holds from the earliest time, and may have no name.
       */
      *versions;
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

  /* Keyed by module key. For a set that applies to one process, the key starts with the id of that
   * process.
   */
  GHashTable *stored_sets;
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

  /* pid → an SpIdMap from each address that the bundle named to the location that got the name. */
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
