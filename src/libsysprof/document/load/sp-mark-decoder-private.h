/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "base/sp-cursor-private.h"
#include "document/sp-document-builder-private.h"

/* Adds the marks of a `marks` block. FALSE if it is malformed; those before the fault are kept. */
gboolean sp_decode_marks (SpDocumentBuilder *builder, gint32 pid, gint64 time, SpCursor block);
