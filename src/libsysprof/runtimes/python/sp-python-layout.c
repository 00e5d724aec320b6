/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "runtimes/python/sp-python-private.h"

/* All numbers here come from offsetof() with each version's own headers. */

#define FIRST_MINOR 9
#define LAST_MINOR 15
#define FIRST_DESCRIBED_MINOR 13

/* clang-format off */
static const SpPythonLayout fixed_layouts[] = {
  { 9, .runtime_interpreters = 32, .runtime_gil = 352, .interpreter_threads = 8,
    .thread_next = 8, .thread_id = 176, .thread_frame = 24,
    .frame_previous = 24, .frame_code = 32, .frame_instruction = 104, .frame_locals = 360,
    .code_file = 104, .code_name = 112, .code_lines = 120, .code_first_line = 40 },
  { 10, .runtime_interpreters = 32, .runtime_gil = 352, .interpreter_threads = 8,
    .thread_next = 8, .thread_id = 176, .thread_frame = 24,
    .frame_previous = 24, .frame_code = 32, .frame_instruction = 96, .frame_locals = 352,
    .code_file = 104, .code_name = 112, .code_lines = 120, .code_first_line = 40 },
  { 11, .runtime_interpreters = 40, .runtime_gil = 360, .interpreter_threads = 16,
    .thread_next = 8, .thread_id = 160, .thread_frame = 56, .cframe_frame = 8, .cframe_previous = 16,
    .frame_previous = 48, .frame_code = 32, .frame_instruction = 56, .frame_locals = 72,
    .frame_owner = 68, .code_file = 112, .code_name = 128, .code_lines = 136,
    .code_first_line = 72, .code_instructions = 184, .type_shared_keys = 872 },
  { 12, .runtime_interpreters = 40, .interpreter_threads = 72, .interpreter_gil = 384,
    .thread_next = 8, .thread_id = 144, .thread_frame = 56, .cframe_previous = 8,
    .frame_previous = 8, .frame_instruction = 56, .frame_locals = 72,
    .frame_owner = 70, .code_file = 112, .code_name = 128, .code_lines = 136,
    .code_first_line = 68, .code_instructions = 192, .type_shared_keys = 880 },
};

/* From 3.13 on, _PyRuntime begins with the offsets, as _Py_DebugOffsets. But that changes its own
 * layout with each version. These are the indices of its words in 3.13, 3.14 and 3.15.
 */
#define FIELD(name) G_STRUCT_OFFSET (SpPythonLayout, name)
static const struct
{
  glong field;
  guint8 words[LAST_MINOR - FIRST_DESCRIBED_MINOR + 1];
} descriptions[] = {
  { FIELD (runtime_interpreters), {  5,  5,  5 } },
  { FIELD (interpreter_next),     {  8,  8,  8 } },
  { FIELD (interpreter_threads),  {  9,  9,  9 } },
  { FIELD (interpreter_gil),      { 14, 15, 15 } },
  { FIELD (thread_next),          { 21, 24, 24 } },
  { FIELD (thread_frame),         { 23, 26, 26 } },
  { FIELD (thread_id),            { 25, 28, 31 } },
  { FIELD (frame_previous),       { 29, 32, 40 } },
  { FIELD (frame_code),           { 30, 33, 41 } },
  { FIELD (frame_instruction),    { 31, 34, 42 } },
  { FIELD (frame_locals),         { 32, 35, 43 } },
  { FIELD (frame_owner),          { 33, 36, 44 } },
  { FIELD (frame_copy_index),     {  0, 38, 46 } },
  { FIELD (code_file),            { 35, 40, 48 } },
  { FIELD (code_name),            { 37, 42, 50 } },
  { FIELD (code_lines),           { 38, 43, 51 } },
  { FIELD (code_first_line),      { 39, 44, 52 } },
  { FIELD (code_instructions),    { 43, 48, 56 } },
  { FIELD (code_copies),          {  0, 49, 57 } },
};
/* clang-format on */

#define COOKIE "xdebugpy"
#define FREE_THREADED_WORD 2
#define RELEASE_CANDIDATE 0xc

static gboolean
read_description (SpPythonLayout *self, SpBinary *binary, guint minor)
{
  guint64 words[64];

  if (sp_binary_read (binary, sp_binary_find_export (binary, "_PyRuntime"), words, sizeof words) !=
          sizeof words ||
      memcmp (words, COOKIE, strlen (COOKIE)) != 0)
    return FALSE;

  *self = (SpPythonLayout){ minor, words[FREE_THREADED_WORD] != 0 };
  self->type_shared_keys = 864 + sp_python_get_header_size (self);

  for (guint i = 0; i < G_N_ELEMENTS (descriptions); i++)
    {
      guint word = descriptions[i].words[minor - FIRST_DESCRIBED_MINOR];

      G_STRUCT_MEMBER (guint, self, descriptions[i].field) = word != 0 ? words[word] : 0;
    }

  return TRUE;
}

/* As PY_VERSION_HEX. Before 3.11, only the functions that each version has added tell it. */
static guint32
find_version (SpBinary *binary)
{
  guint64 vaddr = sp_binary_find_export (binary, "Py_Version");
  guint32 version = 0;

  if (vaddr != 0)
    sp_binary_read (binary, vaddr, &version, sizeof version);
  else if (sp_binary_find_export (binary, "PyIter_Send") != 0)
    version = 0x030a00f0;
  else if (sp_binary_find_export (binary, "PyFrame_GetCode") != 0)
    version = 0x030900f0;

  return version;
}

gboolean
sp_python_layout_init (SpPythonLayout *self, SpBinary *binary, char **problem)
{
  guint32 version = find_version (binary);
  guint minor = version >> 16 & 0xff;
  gboolean is_settled = (version >> 4 & 0xf) >= RELEASE_CANDIDATE;
  g_autofree char *name = NULL;

  if (sp_binary_is_64_bit (binary) && version >> 24 == 3 && minor >= FIRST_MINOR &&
      minor <= LAST_MINOR && is_settled)
    {
      if (minor < FIRST_DESCRIBED_MINOR)
        *self = fixed_layouts[minor - FIRST_MINOR];
      if (minor < FIRST_DESCRIBED_MINOR || read_description (self, binary, minor))
        return TRUE;
    }

  name = version == 0
             ? g_strdup ("a Python before 3.9")
             : g_strdup_printf ("%s%sPython %u.%u", sp_binary_is_64_bit (binary) ? "" : "32-bit ",
                                is_settled ? "" : "an alpha or beta of ", version >> 24, minor);
  *problem = g_strdup_printf ("The functions of %s cannot be read, so stacks show only its "
                              "interpreter. Run the program with a 64-bit Python 3.%u to 3.%u%s",
                              name, FIRST_MINOR, LAST_MINOR,
                              minor >= 12 ? ", or with `python -X perf`" : "");
  return FALSE;
}
