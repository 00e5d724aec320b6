/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "runtimes/python/sp-python-layout.h"
#include "runtimes/sp-runtime-private.h"

/* Returns FALSE, with @problem set, for a version that is not known. */
gboolean sp_python_layout_init (SpPythonLayout *self, SpBinary *binary, char **problem);

/* The Python objects in one process. The state of sp_python_runtime begins with it. */
typedef struct
{
  SpPythonLayout layout;
  SpTargetMemory *memory;
  guint64 runtime; /* the address of _PyRuntime */
  guint64 code_type;
  guint64 string_type;
} SpPythonHeap;

static inline guint64
sp_python_get_type (const SpPythonHeap *self, guint64 object)
{
  return sp_peek_u64 (self->memory, object + sp_python_get_header_size (&self->layout) - 8);
}

/* A str as UTF-8, or NULL. */
char *sp_python_dup_string (const SpPythonHeap *self, guint64 object);

/* Calls sp_target_memory_guard() for the characters of a str. */
void sp_python_guard_string (const SpPythonHeap *self, guint64 object);

/* The content of a bytes object, or NULL. */
GBytes *sp_python_dup_bytes (const SpPythonHeap *self, guint64 object);

/* The attribute @name of an instance of a class, or 0. It knows the versions up to 3.13. */
guint64 sp_python_get_attribute (const SpPythonHeap *self, guint64 object, const char *name);

/* Adds the name of the Thread @object to @readings, unless the kernel knows it. */
void sp_python_read_thread_name (const SpPythonHeap *self, guint64 object, GByteArray *readings);

/* The line of the instruction at the byte @offset, or 0 if it has none. */
guint sp_python_find_line (guint minor, GBytes *table, guint first_line, gint64 offset);
