/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* Input decides how large most tables of a document are. So before they grow further, and before a
 * query makes its own, this asks whether there is room.
 */

#include "document/sp-document-private.h"

#include "base/sp-room-private.h"

/* About what the tables take to double, or a query to add them up. */
static gsize
estimate_room (const SpDocument *self)
{
  return (gsize) self->stacks.n_stacks * 40 + (gsize) self->frames->len * 96 +
         (gsize) self->functions->len * 192 + (gsize) self->modules->len * 256 +
         ((gsize) self->threads->len + self->processes->len) * 256;
}

void
sp_document_builder_require_room (SpDocumentBuilder *self)
{
  gsize size = estimate_room (self->document);

  if (size <= self->known_room + self->known_room / 16)
    return;

  self->known_room = size;
  if (!sp_has_room (size))
    sp_document_builder_fail (self, G_IO_ERROR_MESSAGE_TOO_LARGE,
                              "its stacks and names do not fit in memory");
}

gboolean
sp_document_check_room (SpDocument *self, GError **error)
{
  if (sp_has_room (estimate_room (self)))
    return TRUE;

  g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_MESSAGE_TOO_LARGE,
                       "the sums of the profile's stacks do not fit in memory");
  return FALSE;
}
