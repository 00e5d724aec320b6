/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/xattr.h>

#include "base/sp-regular-file-private.h"
#include "sp-tracer.h"

/* Decides which programs would notice the tracer. Those are left alone, and get no samples. */

/* A thread has one tracer at most. These names among an executable's symbols or libraries show that
 * it traces its children or itself. LeakSanitizer does so at exit, and fails the program otherwise.
 */
static const struct
{
  const char *name;
  gboolean is_prefix;
  const char *reason;
} signs[] = {
  { "__asan_init", FALSE, "is built with a sanitizer, which needs ptrace for itself" },
  { "__hwasan_init", FALSE, "is built with a sanitizer, which needs ptrace for itself" },
  { "__lsan_init", FALSE, "is built with a sanitizer, which needs ptrace for itself" },
  { "liblsan.so", TRUE, "is built with a sanitizer, which needs ptrace for itself" },
  { "ptrace", FALSE, "uses ptrace itself" },
  { "syscall.PtraceCont", FALSE, "uses ptrace itself" },
  { "libsysprof-sp-1.so", TRUE, "uses ptrace itself" },
};

/* An executable of CPython has this function, or takes it from its library. */
#define PYTHON_SIGN "Py_BytesMain"

/* A Go program that can call C has the first. It begins in the C library only if it has C code
 * beyond that of Go's own packages.
 */
#define CGO_SIGN "_cgo_topofstack"
#define C_START_SIGN "__libc_start_main"

typedef struct
{
  const char *refusal; /* nullable */
  gboolean needs_close_look;
} Verdict;

gboolean
sp_admission_has_own_filter (SpTracer *tracer, const SpProcStatus *status)
{
  return status->n_seccomp_filters != 0 && status->n_seccomp_filters != tracer->n_own_filters;
}

const char *
sp_admission_check_thread (SpTracer *tracer, const SpProcStatus *status)
{
  /* The filters that this process has too are known to allow the calls. */
  if (sp_admission_has_own_filter (tracer, status))
    return "has a seccomp filter, which may forbid timers";

  return status->has_shadow_stack ? "has a shadow stack" : NULL;
}

static gboolean
has_name (const Elf_Data *names, const char *name, gboolean is_prefix)
{
  g_autofree char *pattern = g_strconcat ("-", name, NULL);
  gsize length = strlen (pattern) + !is_prefix;

  pattern[0] = 0;
  return names != NULL && names->d_buf != NULL &&
         memmem (names->d_buf, names->d_size, pattern, length) != NULL;
}

static Verdict
judge_names (const Elf_Data *names)
{
  for (guint i = 0; i < G_N_ELEMENTS (signs); i++)
    if (has_name (names, signs[i].name, signs[i].is_prefix))
      return (Verdict){ signs[i].reason };

  return (Verdict){ .needs_close_look = has_name (names, PYTHON_SIGN, FALSE) ||
                                        (has_name (names, CGO_SIGN, FALSE) &&
                                         has_name (names, C_START_SIGN, FALSE)) };
}

static Verdict
judge_file (int fd)
{
  Elf *elf = elf_begin (fd, ELF_C_READ, NULL);
  Verdict verdict = { 0 };
  gsize names = 0;
  GElf_Shdr header;
  GElf_Ehdr file;

  if (gelf_getclass (elf) != ELFCLASS64 &&
      (gelf_getehdr (elf, &file) == NULL || file.e_machine != EM_386))
    verdict.refusal = "is not a 64-bit program";

  /* The dynamic symbols are far fewer, and say enough of a program that has them. */
  for (Elf_Scn *section = NULL; (section = elf_nextscn (elf, section)) != NULL;)
    if (gelf_getshdr (section, &header) != NULL &&
        ((header.sh_type == SHT_DYNSYM && header.sh_size > header.sh_entsize) ||
         (header.sh_type == SHT_SYMTAB && names == 0)))
      names = header.sh_link;

  if (verdict.refusal == NULL && names != 0)
    verdict = judge_names (elf_getdata (elf_getscn (elf, names), NULL));

  elf_end (elf);
  return verdict;
}

static char *
get_executable_link (gint32 pid)
{
  return g_strdup_printf ("/proc/%d/exe", pid);
}

static Verdict
judge_program (SpTracer *tracer, gint32 pid)
{
  g_autofree char *link = get_executable_link (pid);
  g_autofree char *key = NULL;
  sp_autofd int fd = -1;
  struct stat info;
  const Verdict *known;
  Verdict verdict = { 0 };

  if (stat (link, &info) != 0)
    return verdict;

  key = g_strdup_printf ("%ju %ju %jd.%ld", (uintmax_t) info.st_dev, (uintmax_t) info.st_ino,
                         (intmax_t) info.st_ctim.tv_sec, info.st_ctim.tv_nsec);
  if ((known = g_hash_table_lookup (tracer->verdicts, key)) != NULL)
    return *known;

  if ((fd = open (link, O_RDONLY | O_CLOEXEC)) < 0)
    return verdict;

  verdict = judge_file (fd);
  g_hash_table_insert (tracer->verdicts, g_steal_pointer (&key),
                       g_memdup2 (&verdict, sizeof verdict));
  return verdict;
}

const char *
sp_admission_check_program (SpTracer *tracer, gint32 pid, gboolean *needs_close_look)
{
  Verdict verdict = judge_program (tracer, pid);

  if (needs_close_look != NULL)
    *needs_close_look = verdict.needs_close_look;
  return verdict.refusal;
}

/* The kernel withholds set-user-ID and file capabilities from a program whose tracer lacks them. */
gboolean
sp_admission_needs_reexec (gint32 pid, const SpProcStatus *status)
{
  g_autofree char *link = get_executable_link (pid);
  struct stat info;

  if (geteuid () == 0 || status->no_new_privileges)
    return FALSE;

  /* Nothing can be known of a program that its user may run but not read. */
  if (stat (link, &info) != 0)
    return errno == EACCES;

  return ((info.st_mode & S_ISUID) && info.st_uid != status->effective_uid) ||
         (info.st_mode & (S_ISGID | S_IXGRP)) == (S_ISGID | S_IXGRP) ||
         getxattr (link, "security.capability", NULL, 0) > 0;
}

/* The address of a name for the thread's executable. The name that it was started by comes first,
 * since the process is called after it. That may be a script's, though, or a descriptor's.
 */
static guint64
find_executable_name (gint32 tid, const SpCpu *cpu)
{
  guint64 address = sp_memory_get_auxiliary (tid, AT_EXECFN);
  g_autofree char *link = get_executable_link (tid);
  g_autofree char *target = g_file_read_link (link, NULL);
  g_autofree char *path = NULL;
  char name[PATH_MAX] = "";
  struct stat named, running;

  for (guint i = 0; i < sizeof name - 1 && sp_memory_read (tid, address + i, &name[i], 1); i++)
    if (name[i] == 0)
      break;

  path = g_strdup_printf ("/proc/%d/%s/%s", tid, name[0] == '/' ? "root" : "cwd", name);
  if (target == NULL || (stat (path, &named) == 0 && stat (link, &running) == 0 &&
                         named.st_dev == running.st_dev && named.st_ino == running.st_ino))
    return address;

  address = SP_CPU_SP (cpu) - SP_RED_ZONE - PATH_MAX;
  sp_memory_write (tid, address, target, strlen (target) + 1);
  return address;
}

/* The program has done nothing yet that shows outside it. In place of its first system call it is
 * made to exec itself, with the arguments and environment that are at the base of its stack, and
 * is let go before that. If its stack is closed to us, it is first made to open it.
 */
void
sp_admission_reexec (SpThread *thread, gboolean is_entry)
{
  gboolean is_32_bit = thread->call.is_32_bit;
  gsize word = is_32_bit ? 4 : 8;
  guint64 argv = thread->reexec_sp + word, argc = 0;
  gboolean is_own_call = thread->call.number == SYS_prctl;
  SpCpu cpu;

  if (is_entry == is_own_call || !sp_cpu_read (thread->tid, &cpu))
    {
      sp_thread_resume (thread, 0);
      return;
    }

  if (sp_memory_read (thread->tid, thread->reexec_sp, &argc, word))
    {
      guint64 name = find_executable_name (thread->tid, &cpu);

      sp_cpu_rewind_to_call (&cpu, &(SpSystemCall){ SYS_execve,
                                                    { name, argv, argv + (argc + 1) * word },
                                                    .is_32_bit = is_32_bit,
                                                    .own_number = -1 });
      sp_cpu_skip_call (thread->tid, &cpu);
      sp_thread_detach (thread);
    }
  else if (is_entry)
    {
      sp_cpu_rewind_to_call (
          &cpu, &(SpSystemCall){
                    SYS_prctl, { PR_SET_DUMPABLE, 1 }, .is_32_bit = is_32_bit, .own_number = -1 });
      sp_cpu_skip_call (thread->tid, &cpu);
      sp_thread_resume (thread, 0);
    }
  else
    sp_thread_detach (thread);
}
