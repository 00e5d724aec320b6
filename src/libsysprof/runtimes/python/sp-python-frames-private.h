/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "runtimes/python/sp-python-private.h"

/* What has been read of the code objects of one process. */
GHashTable *sp_python_codes_new (void);

/* Appends the frames of the PyThreadState at @thread to @readings.
 * If it is one of the module `threading`, returns its Thread object, and else 0.
 */
guint64 sp_python_read_frames (const SpPythonHeap *heap,
                               GHashTable *codes,
                               guint64 thread,
                               GByteArray *readings);
