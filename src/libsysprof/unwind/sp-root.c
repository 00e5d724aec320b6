/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "unwind/sp-root-private.h"

#include <string.h>

#include "unwind/sp-emulator-private.h"

#define MAX_LAUNCHER_SIZE 4096

/* The most bytes between the address that main() returns to and the call of exit(). */
#define MAX_DISTANCE_TO_EXIT 12

static gboolean
is_one_of (const char *name, const char *const *names)
{
  for (; name != NULL && *names != NULL; names++)
    {
      /* Compilers add suffixes such as ".cold" and ".abi0". */
      gsize length = strlen (*names);

      if (strncmp (name, *names, length) == 0 &&
          (name[length] == '\0' || name[length] == '.' || name[length] == '@'))
        return TRUE;
    }

  return FALSE;
}

gboolean
sp_root_is_go_start (SpBinary *binary, guint64 vaddr)
{
  static const char *const names[] = { "runtime.clone",       "runtime.goexit",
                                       "runtime.mcall",       "runtime.morestack",
                                       "runtime.mstart",      "runtime.rt0_go",
                                       "runtime.systemstack", NULL };

  return is_one_of (sp_binary_find_symbol (binary, vaddr, NULL, NULL), names);
}

gboolean
sp_root_is_python_loop (SpBinary *binary, guint64 vaddr)
{
  static const char *const names[] = { "_PyEval_EvalFrameDefault", NULL };

  return is_one_of (sp_binary_find_symbol (binary, vaddr, NULL, NULL), names);
}

gboolean
sp_root_is_entry (const SpArchitecture *architecture, SpCode *code, guint64 vaddr)
{
  guint64 entry = sp_binary_get_entry (code->binary);

  return entry != 0 && sp_emulate_reaches (architecture, code, entry, vaddr);
}

static gboolean
is_c_library (SpBinary *binary)
{
  const char *path = sp_binary_get_path (binary);
  const char *slash = strrchr (path, '/');
  const char *name = slash != NULL ? slash + 1 : path;

  return g_str_has_prefix (name, "libc.so") || g_str_has_prefix (name, "libc-2.") ||
         g_str_has_prefix (name, "ld-musl-");
}

/* Whether [@start, @end) has a direct call to one of @names. */
static gboolean
calls (SpBinary *binary, guint64 start, guint64 end, const char *const *names)
{
  const SpArchitecture *architecture = sp_architecture_find (sp_binary_get_machine (binary));
  SpCode code = { .binary = binary };

  if (architecture == NULL || end - start > MAX_LAUNCHER_SIZE)
    return FALSE;

  for (guint64 vaddr = start; vaddr < end; vaddr++)
    {
      guint64 target = architecture->get_call_target (&code, vaddr);
      guint64 function = 0;

      if (target != 0 &&
          is_one_of (sp_binary_find_symbol (binary, target, &function, NULL), names) &&
          function == target)
        return TRUE;
    }

  return FALSE;
}

gboolean
sp_root_is_launcher (SpBinary *binary, guint64 vaddr)
{
  static const char *const launchers[] = { "__libc_start_call_main",
                                           "__libc_start_main",
                                           "__libc_start_main_impl",
                                           "libc_start_main_stage2",
                                           "start_thread",
                                           "_start",
                                           NULL };
  static const char *const exits[] = { "exit", "pthread_exit", "__pthread_exit", NULL };
  static const char *const setjmps[] = { "_setjmp", NULL };
  guint64 entry = sp_binary_get_entry (binary);
  guint64 start, end;
  gboolean has_fde = sp_binary_find_fde (binary, vaddr, &start, &end);
  const char *name;

  if (has_fde && start == entry)
    return TRUE;

  name = sp_binary_find_symbol (binary, vaddr, NULL, NULL);
  if (is_one_of (name, launchers))
    return TRUE;
  if (!is_c_library (binary))
    return FALSE;

  /* These functions are static, so a stripped library has no names for them. glibc's two are its
   * only callers of _setjmp(), and musl's hand their result straight to an exit function.
   */
  if (has_fde)
    return calls (binary, start, vaddr, setjmps);

  return name == NULL && calls (binary, vaddr, vaddr + MAX_DISTANCE_TO_EXIT, exits);
}
