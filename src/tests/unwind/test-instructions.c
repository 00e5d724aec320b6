/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "support/sp-test.h"
#include "unwind/sp-cfi-private.h"
#include "unwind/sp-emulator-private.h"
#include "unwind/sp-x86-instruction-private.h"

/* The C library has every extension that string functions can use, up to AVX-512. */
static void
test_lengths_agree_with_objdump (void)
{
  g_autofree char *listing = sp_test_output (
      "objdump -d --insn-width=15 -j .text \"$(gcc -print-file-name=libc.so.6)\" | cut -s -f 2");
  guint n_instructions = 0;
  guint n_refused = 0;

  for (char *rest = listing, *line; (line = strsep (&rest, "\n")) != NULL && line[0] != '\0';)
    {
      guint8 bytes[2 * SP_X86_MAX_LENGTH] = { 0 };
      SpX86Instruction instruction;
      guint length = 0;

      for (const char *at = line; g_ascii_isxdigit (at[0]); at += 3)
        bytes[length++] = g_ascii_xdigit_value (at[0]) * 16 + g_ascii_xdigit_value (at[1]);

      n_instructions++;

      /* objdump shows fwait as part of the next instruction. */
      if (!sp_x86_instruction_decode (&instruction, bytes, sizeof bytes) || bytes[0] == 0x9b)
        n_refused++;
      else if (instruction.length != length)
        g_error ("%s is not %u bytes long", line, instruction.length);

      g_assert_false (bytes[0] != 0x9b &&
                      sp_x86_instruction_decode (&instruction, bytes, length - 1));
    }

  g_assert_cmpuint (n_instructions, >, 100000);
  g_assert_cmpuint (n_refused, <, n_instructions / 1000);
}

/* Where code has CFI, that is the answer which following its instructions has to give. */
static void
test_tracing_agrees_with_cfi (gconstpointer data)
{
  const char *prefix = data;
  g_autofree char *path =
      sp_test_output ("printf %%s \"$(%sgcc -print-file-name=libc.so.6)\"", prefix);
  g_autofree char *listing =
      sp_test_output ("%sobjdump -d --no-show-raw-insn -j .text %s | awk -F '[:\t]+' '/^ / && $2 "
                      "!~ /nop|xchg  *%%ax/ { if (call || NR %% 16 == 0) print call + 0, $1; } { "
                      "call = $2 ~ /^(call|bl$|blr$)/ }'",
                      prefix, path);
  g_autoptr (SpBinary) binary = sp_binary_new (path, NULL, NULL);
  const SpArchitecture *architecture = sp_architecture_find (sp_binary_get_machine (binary));
  SpCode code = { .binary = binary };
  guint n_places = 0, n_emulated = 0, n_wrong = 0;

  for (char *at = listing; at[0] != '\0'; at++)
    {
      gboolean exact = g_ascii_strtoull (at, &at, 10) == 0;
      guint64 vaddr = g_ascii_strtoull (at, &at, 16);
      SpUnwindRule known = { 0 }, emulated = { 0 };
      guint ra = architecture->ra;
      guint64 end;

      if (!sp_cfi_decode (architecture, binary, vaddr - !exact, &known, &end) ||
          known.kind != SP_RULE_INVALID || known.n_ops > 0)
        continue;

      n_places++;
      if (sp_emulate_to_return (architecture, &code, vaddr, exact, &emulated) != SP_EMULATOR_RULE)
        continue;

      n_emulated++;
      if (emulated.cfa_register == known.cfa_register &&
          (emulated.cfa_offset != known.cfa_offset ||
           ((emulated.saved & known.saved) >> ra & 1 && emulated.offsets[ra] != known.offsets[ra])))
        {
          g_test_message ("%" G_GINT64_MODIFIER "x %s: %d, not %d", vaddr,
                          exact ? "exact" : "return", emulated.cfa_offset, known.cfa_offset);
          n_wrong++;
        }
    }

  g_test_message ("%u places, %u emulated, %u wrong", n_places, n_emulated, n_wrong);
  g_assert_cmpuint (n_places, >, 10000);
  g_assert_cmpuint (n_emulated, >, 0.8 * n_places);
  /* The few that differ are in hand-written functions whose CFI leaves out their pushes. */
  g_assert_cmpuint (n_wrong, <, n_emulated / 1000);
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);
  g_test_add_func ("/unwind/x86-64/instruction-lengths", test_lengths_agree_with_objdump);
  g_test_add_data_func ("/unwind/x86-64/tracing", "", test_tracing_agrees_with_cfi);
  g_test_add_data_func ("/unwind/aarch64/tracing", "aarch64-linux-gnu-",
                        test_tracing_agrees_with_cfi);
  return g_test_run ();
}
