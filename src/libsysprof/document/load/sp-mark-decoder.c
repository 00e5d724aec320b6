/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "document/load/sp-mark-decoder-private.h"

#include "blocks/sp-marks-block-private.h"

gboolean
sp_decode_marks (SpDocumentBuilder *builder, gint32 pid, gint64 time, SpCursor block)
{
  SpMarksIter iter;

  sp_marks_iter_init (&iter, time, block);
  while (sp_marks_iter_next (&iter))
    sp_document_builder_add_mark (builder, iter.time, iter.duration, -1, pid, iter.series.group,
                                  iter.series.name, iter.message);

  return !sp_block_iter_failed (&iter.block);
}
