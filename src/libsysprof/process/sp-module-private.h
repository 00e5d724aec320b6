/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "binary/sp-binary-private.h"

typedef enum
{
  SP_MODULE_FILE,
  SP_MODULE_VDSO,
  /* Memory that no ELF file backs, which is where JITs put their code. */
  SP_MODULE_ANONYMOUS,
  SP_MODULE_KERNEL,
} SpModuleKind;

/* A file or other object that is mapped into processes. A model holds one module for each
 * combination of path, build ID and inode, shared by all processes, for as long as the model lives.
 * The fields never change, and any thread may read them.
 *
 * Offsets in a file or the vDSO are file offsets. In the other kinds they are the addresses
 * themselves, so an offset in anonymous memory means something only together with a process and a
 * time.
 */
typedef struct
{
  guint32 id; /* counts from 0 within the model */
  SpModuleKind kind;
  char *path;       /* as the process saw it, in no particular encoding, with any " (deleted)" */
  char *build_id;   /* lower-case hex, or NULL */
  guint64 inode;    /* 0 if not known */
  SpBinary *binary; /* private: use the functions below */

  /* While recording, the names of a runtime's module. It is set before the module is mapped. */
  struct _SpFrameTable *frame_table;
} SpModule;

/* Whether it is no file, but stands for the functions of a runtime, as `[python]` does. */
static inline gboolean
sp_module_is_of_runtime (const SpModule *self)
{
  return self->kind == SP_MODULE_FILE && self->path[0] == '[';
}

/* The kind of module that a mapping of @path is. */
SpModuleKind sp_module_kind_for_path (const char *path, gboolean has_build_id);

SpModule *sp_module_new (guint32 id,
                         SpModuleKind kind,
                         const char *path,
                         const char *build_id,
                         guint64 inode);
void sp_module_free (SpModule *self);

/* Takes a reference to @binary, unless the module has one already. Thread-safe. */
void sp_module_set_binary (SpModule *self, SpBinary *binary);

/* NULL until somebody has opened it. Thread-safe. */
static inline SpBinary *
sp_module_get_binary (const SpModule *self)
{
  return g_atomic_pointer_get (&((SpModule *) self)->binary);
}

/* @module is mapped, from its @offset on, at the addresses from @start up to but not including
 * @end.
 */
typedef struct
{
  guint64 start;
  guint64 end;
  guint64 offset;
  gint64 time; /* when it was mapped */
  SpModule *module;
} SpMapping;

static inline guint64
sp_mapping_get_offset (const SpMapping *self, guint64 address)
{
  return address - self->start + self->offset;
}
