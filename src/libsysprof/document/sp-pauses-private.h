/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "document/sp-document-builder-private.h"

/* The times during which a recording was paused. They have no samples and no waits. Each is also a
 * mark of this group, which shows it in the views, and carries it through an export.
 */
#define SP_PAUSE_GROUP "Sysprof SP"
#define SP_PAUSE_NAME "Paused"

typedef struct
{
  gint64 from; /* on the recording's clock */
  gint64 to;
} SpPause;

/* Sorts the pauses that were added so far, and joins those that overlap. */
void sp_document_builder_settle_pauses (SpDocumentBuilder *self);

/* Finds the last part of @from to @to that lies in no pause. Moves @to to its end and sets @start,
 * or returns FALSE if there is none. The times are on the recording's clock.
 */
gboolean sp_document_find_unpaused (SpDocument *self, gint64 from, gint64 *to, gint64 *start);

/* How much of @from to @to lies in pauses. The times are the document's. */
gint64 sp_document_measure_pauses (SpDocument *self, gint64 from, gint64 to);
