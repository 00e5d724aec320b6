/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "blocks/sp-block-kinds-private.h"

#include "blocks/sp-calls-block-private.h"
#include "blocks/sp-causes-block-private.h"
#include "blocks/sp-heap-block-private.h"
#include "blocks/sp-marks-block-private.h"
#include "blocks/sp-memory-block-private.h"
#include "blocks/sp-rows-block-private.h"
#include "blocks/sp-waits-block-private.h"

#define KIB ((gsize) 1024)

const SpBlockKindInfo sp_block_kinds[SP_N_BLOCK_KINDS] = {
  [SP_BLOCK_CALLS] = { "calls", 1, 512 * KIB, sp_calls_block_visit },
  [SP_BLOCK_CAUSES] = { "causes", 1, 256 * KIB, sp_causes_block_visit },
  [SP_BLOCK_HEAP] = { "heap", 1, 512 * KIB, sp_heap_block_visit },
  [SP_BLOCK_MARKS] = { "marks", 1, 512 * KIB, sp_marks_block_visit },
  [SP_BLOCK_MEMORY] = { "memory", 1, 256 * KIB, sp_memory_block_visit },
  [SP_BLOCK_ROWS] = { "rows", 1, 256 * KIB, sp_rows_block_visit },
  [SP_BLOCK_WAITS] = { "waits", 1, 256 * KIB, sp_waits_block_visit },
};

gboolean
sp_block_kind_from_path (const char *path, SpBlockKind *kind)
{
  for (guint i = 0; i < SP_N_BLOCK_KINDS; i++)
    if (sp_capture_parse_block_path (path, sp_block_kinds[i].name) == sp_block_kinds[i].version)
      {
        *kind = i;
        return TRUE;
      }

  return FALSE;
}
