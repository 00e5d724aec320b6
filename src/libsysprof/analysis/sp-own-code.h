/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "document/sp-document.h"

G_BEGIN_DECLS

/* Whether a function is the user's own code. The first call takes time in proportion to the
 * document, and later ones are instant.
 */
SP_EXPORT gboolean sp_document_is_own_function (SpDocument *self, guint32 function);

/* The frame to which the memory of @stack is charged. */
SP_EXPORT guint32 sp_document_find_allocating_frame (SpDocument *self, guint32 stack);

G_END_DECLS
