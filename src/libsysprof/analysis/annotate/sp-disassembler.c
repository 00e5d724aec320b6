/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <elf.h>
#include <errno.h>
#include <gio/gunixinputstream.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "analysis/annotate/sp-disassembler-private.h"
#include "base/sp-regular-file-private.h"

#define MAX_CODE_SIZE (4 << 20)

typedef struct
{
  guint machine;
  const char *name; /* objdump's name for it */
  const char *triplet;
} Architecture;

static const Architecture architectures[] = {
  { EM_X86_64, "i386:x86-64", "x86_64-linux-gnu" },
  { EM_386, "i386", "x86_64-linux-gnu" },
  { EM_AARCH64, "aarch64", "aarch64-linux-gnu" },
  { EM_RISCV, "riscv", "riscv64-linux-gnu" },
  { EM_PPC64, "powerpc:common64", "powerpc64le-linux-gnu" },
  { EM_S390, "s390:64-bit", "s390x-linux-gnu" },
};

/* Copies the code to a file of raw bytes for objdump. That way objdump never parses an untrusted
 * ELF file or sees an untrusted name, and code from a file that is deleted or was never on disk
 * works too.
 */
static int
copy_code (SpBinary *binary, guint64 vaddr, gsize size, GError **error)
{
  g_autofree guint8 *code = g_malloc (size);
  int fd;

  if (sp_binary_read (binary, vaddr, code, size) != size)
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND, "the machine code of %s is not here",
                   sp_binary_get_path (binary));
      return -1;
    }

  fd = memfd_create ("code", MFD_CLOEXEC);
  if (fd < 0 || write (fd, code, size) != (gssize) size)
    {
      sp_set_errno_error (error, errno, "cannot make a file for objdump");
      sp_clear_fd (&fd);
    }

  return fd;
}

static GPid
spawn_objdump (SpBinary *binary,
               const Architecture *architecture,
               guint64 vaddr,
               int code,
               int *output,
               GError **error)
{
  g_autofree char *cross_name = g_strconcat (architecture->triplet, "-objdump", NULL);
  g_autofree char *program = g_find_program_in_path (cross_name);
  g_autofree char *origin = g_strdup_printf ("--adjust-vma=0x%" G_GINT64_MODIFIER "x", vaddr);
  gboolean is_big = sp_binary_is_big_endian (binary) && architecture->machine != EM_AARCH64;
  GPid pid;

  if (program == NULL && (program = g_find_program_in_path ("objdump")) == NULL)
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
                   "objdump was not found; install binutils");
      return 0;
    }

  /* GSubprocess is not used because it may install a SIGCHLD handler, which a library must not do.
   */
  return g_spawn_async_with_pipes_and_fds (
             NULL,
             (const char *[]){ program, "-Dzw", "--no-show-raw-insn", "-b", "binary", "-m",
                               architecture->name, is_big ? "-EB" : "-EL", origin,
                               "/proc/self/fd/0", NULL },
             NULL, G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, code, -1, -1,
             NULL, NULL, 0, &pid, NULL, output, NULL, error)
             ? pid
             : 0;
}

/* Appends the name of the target of a jump or call, which is recognized by a last operand that is a
 * bare address.
 */
static void
name_target (SpBinary *binary, GString *text, guint64 own_start)
{
  const char *operand = strrchr (text->str, ' ');
  const char *name;
  guint64 target, start;

  if (operand == NULL || !g_str_has_prefix (operand, " 0x") || strchr (text->str, '#') != NULL ||
      g_str_has_prefix (text->str, "adr") ||
      !g_ascii_string_to_unsigned (operand + 3, 16, 0, G_MAXUINT64, &target, NULL) ||
      (name = sp_binary_find_symbol (binary, target, &start, NULL)) == NULL)
    return;

  /* For a jump within the function, give only the offset, since the name can be very long. */
  g_string_append_printf (text, " <%s", start == own_start && target != start ? "" : name);
  if (target != start)
    g_string_append_printf (text, "+0x%" G_GINT64_MODIFIER "x", target - start);
  g_string_append_c (text, '>');
}

/* Parses a line of objdump's output, such as "1139:\tadd\tx0, x0, #1\t// comment". */
static void
parse_line (SpBinary *binary, char *line, guint64 own_start, GArray *instructions)
{
  SpInstruction instruction;
  GString *text;
  char *rest;
  char *comment;

  instruction.vaddr = g_ascii_strtoull (line, &rest, 16);
  if (rest == line || !g_str_has_prefix (rest, ":\t") || !g_utf8_validate (rest, -1, NULL))
    return;

  if ((comment = strstr (rest, "//")) != NULL)
    *comment = 0;
  rest = g_strstrip (rest + 2);

  text = g_string_new (NULL);
  for (; *rest != 0; rest++)
    {
      g_string_append_c (text, *rest == '\t' ? ' ' : *rest);
      while (*rest == '\t' && text->len < 7)
        g_string_append_c (text, ' ');
    }

  name_target (binary, text, own_start);
  instruction.text = g_string_free (text, FALSE);
  g_array_append_val (instructions, instruction);
}

static void
clear_instruction (gpointer data)
{
  g_free (((SpInstruction *) data)->text);
}

/* Takes @output. */
static GArray *
read_listing (SpBinary *binary,
              int output,
              guint64 vaddr,
              GCancellable *cancellable,
              GError **error)
{
  g_autoptr (GInputStream) raw = g_unix_input_stream_new (output, TRUE);
  g_autoptr (GDataInputStream) lines = g_data_input_stream_new (raw);
  g_autoptr (GArray) instructions = g_array_new (FALSE, FALSE, sizeof (SpInstruction));
  GError *failure = NULL;
  char *line;

  g_array_set_clear_func (instructions, clear_instruction);

  while ((line = g_data_input_stream_read_line (lines, NULL, cancellable, &failure)) != NULL)
    {
      parse_line (binary, line, vaddr, instructions);
      g_free (line);
    }

  if (failure == NULL)
    return g_steal_pointer (&instructions);

  g_propagate_error (error, failure);
  return NULL;
}

GArray *
sp_disassemble (SpBinary *binary,
                guint64 vaddr,
                guint64 size,
                GCancellable *cancellable,
                GError **error)
{
  const Architecture *architecture = NULL;
  g_autoptr (GArray) instructions = NULL;
  sp_autofd int code = -1;
  int status = 0;
  int output;
  GPid pid;

  for (guint i = 0; i < G_N_ELEMENTS (architectures); i++)
    if (architectures[i].machine == sp_binary_get_machine (binary))
      architecture = &architectures[i];

  if (architecture == NULL || size > MAX_CODE_SIZE)
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
                           architecture == NULL ? "the binary's architecture is not supported"
                                                : "the function is larger than 4 MiB");
      return NULL;
    }

  if ((code = copy_code (binary, vaddr, size, error)) < 0 ||
      (pid = spawn_objdump (binary, architecture, vaddr, code, &output, error)) == 0)
    return NULL;

  if ((instructions = read_listing (binary, output, vaddr, cancellable, error)) == NULL)
    kill (pid, SIGKILL);
  while (waitpid (pid, &status, 0) < 0 && errno == EINTR)
    continue;

  if (instructions != NULL && (status != 0 || instructions->len == 0))
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_FAILED,
                   "objdump failed on %s code; install binutils for %s", architecture->name,
                   architecture->triplet);
      return NULL;
    }

  return g_steal_pointer (&instructions);
}
