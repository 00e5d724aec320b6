/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "document/sp-document.h"

/* Matches the functions of two sides' documents, by identities that stay the same when the program
 * is rebuilt.
 */
typedef struct _SpFunctionMatcher SpFunctionMatcher;

/* The first @n_before of @documents are one side, and the rest the other. */
SpFunctionMatcher *sp_function_matcher_new (GPtrArray *documents, guint n_before);
void sp_function_matcher_free (SpFunctionMatcher *self);

/* Matching functions get the same number. Numbers count from 0 in the order of first use. @name is
 * set to the name that the matches share, which the matcher owns.
 */
guint32 sp_function_matcher_identify (SpFunctionMatcher *self,
                                      guint document,
                                      guint32 function,
                                      const char **name);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpFunctionMatcher, sp_function_matcher_free)
