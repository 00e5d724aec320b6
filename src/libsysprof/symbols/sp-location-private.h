/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "binary/sp-binary-private.h"
#include "process/sp-module-private.h"

typedef enum
{
  /* In a module: a file, the vDSO, the kernel or anonymous memory. */
  SP_LOCATION_CODE,
  /* In no mapping of its process, or in a guest or a hypervisor. */
  SP_LOCATION_UNMAPPED,
  /* A jitmap token, which stands for a name and nothing else. */
  SP_LOCATION_TOKEN,
  /* The token that ends a stack which does not reach its root. */
  SP_LOCATION_TRUNCATED,
} SpLocationKind;

/* What one address of a stack meant. */
typedef struct
{
  SpLocationKind kind;
  guint32 n_frames;            /* 0 if it has no name */
  const SpInlineFrame *frames; /* innermost first; all but the last are inlined */
  const SpModule *module;      /* NULL unless the kind is SP_LOCATION_CODE */

  /* The offset in the module; see SpModule. For a return address it is that of the byte before. */
  guint64 offset;

  /* The range of the function around @offset, whether or not it has a name. If the range is not
   * known, it begins at @offset and has size 0.
   */
  guint64 function_offset;
  guint64 function_size;
} SpLocation;

/* Where a module's names came from, or why it has none. The values are stored in captures, and
 * from SP_MODULE_STATUS_STRIPPED to SP_MODULE_STATUS_DEBUG_INFO each is better than the last.
 */
typedef enum
{
  SP_MODULE_STATUS_UNKNOWN = 0,
  /* The file was not found, or the JIT wrote no perf map or jitdump. */
  SP_MODULE_STATUS_MISSING = 1,
  /* The file is not the one that ran, or the kernel is not the one that was recorded. */
  SP_MODULE_STATUS_MISMATCH = 2,
  /* No permission, a JIT file of another user, or kernel addresses hidden by kptr_restrict. */
  SP_MODULE_STATUS_DENIED = 3,
  SP_MODULE_STATUS_MALFORMED = 4,
  /* No symbols at all. */
  SP_MODULE_STATUS_STRIPPED = 5,
  /* Only the dynamic symbols. */
  SP_MODULE_STATUS_EXPORTED = 6,
  /* Functions, but no inlines. */
  SP_MODULE_STATUS_SYMBOLS = 7,
  SP_MODULE_STATUS_DEBUG_INFO = 8,
} SpModuleStatus;
