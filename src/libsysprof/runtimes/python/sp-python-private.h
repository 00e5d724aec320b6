/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "runtimes/sp-runtime-private.h"

/* Offsets of the fields of CPython's structures. Those that a version lacks are 0. */
typedef struct
{
  guint minor; /* of the version, 3.N */
  gboolean is_free_threaded;

  guint runtime_interpreters;
  guint runtime_gil; /* it lies here up to 3.11, and later an interpreter points at it */
  guint interpreter_next;
  guint interpreter_threads;
  guint interpreter_gil;

  guint thread_next;
  guint thread_id;    /* a pthread_t up to 3.10, and later the kernel's id */
  guint thread_frame; /* in 3.11 and 3.12 it points at a _PyCFrame */
  guint cframe_frame;
  guint cframe_previous;

  guint frame_previous;
  guint frame_code;
  guint frame_instruction; /* an index up to 3.10, and later a pointer */
  guint frame_locals;
  guint frame_owner; /* in 3.11 this is is_entry */
  guint frame_copy_index;

  guint code_file;
  guint code_name;
  guint code_lines;
  guint code_first_line;
  guint code_instructions;
  guint code_copies; /* a free-threaded build has a copy of the instructions for each thread */

  guint type_shared_keys;
} SpPythonLayout;

/* Returns FALSE, with @problem set, for a version that is not known. */
gboolean sp_python_layout_init (SpPythonLayout *self, SpBinary *binary, char **problem);

/* The size of a PyObject, which all other objects begin with. */
static inline guint
sp_python_get_header_size (const SpPythonLayout *layout)
{
  return layout->is_free_threaded ? 32 : 16;
}

/* The Python objects in one process. */
typedef struct
{
  SpPythonLayout layout;
  SpTargetMemory *memory;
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

/* The content of a bytes object, or NULL. */
GBytes *sp_python_dup_bytes (const SpPythonHeap *self, guint64 object);

/* The attribute @name of an instance of a class, or 0. It knows the versions up to 3.13. */
guint64 sp_python_get_attribute (const SpPythonHeap *self, guint64 object, const char *name);

/* The line of the instruction at the byte @offset, or 0 if it has none. */
guint sp_python_find_line (guint minor, GBytes *table, guint first_line, gint64 offset);
