/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

/* The program in the kernel includes this file too, so it uses no library. */

/* Offsets of the fields of CPython's structures. Those that a version lacks are 0. */
typedef struct
{
  unsigned minor; /* of the version, 3.N */
  int is_free_threaded;

  unsigned runtime_interpreters;
  unsigned runtime_gil; /* it lies here up to 3.11, and later an interpreter points at it */
  unsigned interpreter_next;
  unsigned interpreter_threads;
  unsigned interpreter_gil;

  unsigned thread_next;
  unsigned thread_id;    /* a pthread_t up to 3.10, and later the kernel's id */
  unsigned thread_frame; /* in 3.11 and 3.12 it points at a _PyCFrame */
  unsigned cframe_frame;
  unsigned cframe_previous;

  unsigned frame_previous;
  unsigned frame_code;
  unsigned frame_instruction; /* an index up to 3.10, and later a pointer */
  unsigned frame_locals;
  unsigned frame_owner; /* in 3.11 this is is_entry */
  unsigned frame_copy_index;

  unsigned code_file;
  unsigned code_name;
  unsigned code_lines;
  unsigned code_first_line;
  unsigned code_instructions;
  unsigned code_copies; /* a free-threaded build has a copy of the instructions for each thread */

  unsigned type_shared_keys;
} SpPythonLayout;

/* The size of a PyObject, which all other objects begin with. */
static inline unsigned
sp_python_get_header_size (const SpPythonLayout *layout)
{
  return layout->is_free_threaded ? 32 : 16;
}

/* From 3.12 on, a call of the interpreter's loop puts a frame without code on the C stack. These
 * have an owner from this number on.
 */
#define SP_PYTHON_FIRST_SHIM_OWNER 3
