/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <elf.h>

#include "runtimes/v8/sp-v8-private.h"

#define AT(member) G_STRUCT_OFFSET (SpV8Layout, member)

/* By the start of the symbol's name, since the name of the field's type follows and changes. Of two
 * for one member, a version has only one, or else both agree.
 */
static const struct
{
  const char *prefix;
  glong member;
} wanted[] = {
  { "_ZN2v88internal7Version6major_E", AT (version) },
  { "v8dbg_DeoptimizationDataInliningPositionsIndex", AT (deopt_inlinings) },
  { "v8dbg_DeoptimizationDataLiteralArrayIndex", AT (deopt_literals) },
  { "v8dbg_DeoptimizationDataSharedFunctionInfoIndex", AT (deopt_shared) },
  { "v8dbg_DeoptimizationDataWrappedSharedFunctionInfoIndex", AT (deopt_shared) },
  { "v8dbg_class_Code__instruction_start__", AT (code_start) },
  { "v8dbg_class_JSFunction__shared__", AT (function_shared) },
  { "v8dbg_class_SharedFunctionInfo__name_or_scope_info__", AT (shared_name) },
  { "v8dbg_class_SharedFunctionInfo__script__", AT (shared_script) },
  { "v8dbg_class_SharedFunctionInfo__script_or_debug_info__", AT (shared_script) },
  { "v8dbg_scopeinfo_idx_first_vars", AT (scope_first_variable) },
  { "v8dbg_type_BytecodeArray__", AT (bytecode_type) },
  { "v8dbg_type_Code__", AT (code_type) },
  { "v8dbg_type_InstructionStream__", AT (stream_type) },
  { "v8dbg_type_ScopeInfo__", AT (scope_type) },
  { "v8dbg_type_Script__", AT (script_type) },
  { "v8dbg_type_SharedFunctionInfo__", AT (shared_type) },
};

typedef struct
{
  SpV8Layout *layout;
  SpBinary *binary;
  guint integer_shift;
} Reader;

static void
read_symbol (const char *name, guint64 vaddr, guint64 size, gpointer user_data)
{
  Reader *reader = user_data;

  if (g_str_equal (name, "v8dbg_SmiShiftSize"))
    sp_binary_read (reader->binary, vaddr, &reader->integer_shift, sizeof (guint));

  for (guint i = 0; i < G_N_ELEMENTS (wanted); i++)
    if (g_str_has_prefix (name, wanted[i].prefix))
      sp_binary_read (reader->binary, vaddr, G_STRUCT_MEMBER_P (reader->layout, wanted[i].member),
                      sizeof (guint));
}

gboolean
sp_v8_layout_init (SpV8Layout *self, SpBinary *binary, char **problem)
{
  Reader reader = { self, binary };

  /* V8 10 does not export these three, and 11 not the last. */
  *self = (SpV8Layout){
    .deopt_literals = 2, .deopt_shared = 6, .deopt_inlinings = 7, .code_start = 40
  };
  sp_binary_list_exports (binary, "v8dbg_", read_symbol, &reader);
  sp_binary_list_exports (binary, wanted[0].prefix, read_symbol, &reader);
  self->is_arm = sp_binary_get_machine (binary) == EM_AARCH64;
  self->stream_type = self->stream_type ?: self->code_type;

  if ((self->is_arm || sp_binary_get_machine (binary) == EM_X86_64) && reader.integer_shift == 31 &&
      self->version >= SP_V8_FIRST_VERSION && self->version <= SP_V8_LAST_VERSION)
    return TRUE;

  *problem = g_strdup_printf (
      "The JavaScript functions of this build of V8 %u cannot be read. Run the program with "
      "Node.js 18 to 26, or with `node --perf-prof --interpreted-frames-native-stack`",
      self->version);
  return FALSE;
}
