/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "runtimes/python/sp-python-private.h"

/* What has been read of a code object. */
typedef struct _SpPythonCode SpPythonCode;

/* NULL if there is none at @address. Returns @known, which is nullable, if it is still that one. */
SpPythonCode *sp_python_code_read (const SpPythonHeap *heap, guint64 address, SpPythonCode *known);
void sp_python_code_free (SpPythonCode *self);

/* Adds a frame at the byte @offset. Returns whether its first variable is the Thread that runs it.
 */
gboolean sp_python_code_add_frame (SpPythonCode *self, gint64 offset, GByteArray *readings);
