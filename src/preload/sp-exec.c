/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: BSD-2-Clause */

/* A program that is run without our variables gets them added at the end of its environment. Its
 * copy of this module takes them out again, so it sees only what it was given.
 *
 * The hook can run in the child of vfork(), so it changes nothing but its own stack.
 */

#include "sp-exec.h"

#include <alloca.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collector/sp-ring-link-private.h"
#include "sp-hook.h"

#define PRELOAD "LD_PRELOAD="
#define MODULE_PREFIX "libsysprof-sp-"
#define MARKER "SYSPROF_SP_ADDED=1"
#define N_ADDED 4

/* The new environment is built on the stack. */
#define MAX_VARIABLES 2048

static char variable[128];
static char modules[2 * PATH_MAX]; /* ours from LD_PRELOAD, each followed by a colon */

/* The loader takes the last of several values. */
static char *
find_last (char *const *environment, const char *prefix)
{
  char *found = NULL;

  for (; environment != NULL && *environment != NULL; environment++)
    if (strncmp (*environment, prefix, strlen (prefix)) == 0)
      found = *environment;

  return found;
}

static bool
read_at (int fd, void *bytes, size_t size, off_t offset)
{
  return syscall (SYS_pread64, fd, bytes, size, offset) == (long) size;
}

typedef enum
{
  PROGRAM_LOADS_MODULES, /* or it is a script, or cannot be read */
  PROGRAM_IGNORES_MODULES,
  PROGRAM_REJECTS_MODULES, /* its loader would print an error, or give up */
} Program;

static Program
classify_elf (int fd, const ElfW (Ehdr) * header)
{
  ElfW (Phdr) segment = { 0 };
  char loader[64] = "";

  if (header->e_phentsize != sizeof segment)
    return PROGRAM_REJECTS_MODULES;

  for (size_t i = 0; i < header->e_phnum && segment.p_type != PT_INTERP; i++)
    read_at (fd, &segment, sizeof segment, (off_t) (header->e_phoff + i * sizeof segment));
  if (segment.p_type != PT_INTERP)
    return PROGRAM_IGNORES_MODULES;

  read_at (fd, loader, MIN (segment.p_filesz, sizeof loader - 1), (off_t) segment.p_offset);
  return strstr (loader, "ld-musl") != NULL ? PROGRAM_REJECTS_MODULES : PROGRAM_LOADS_MODULES;
}

static Program
classify_program (int directory, const char *path)
{
  Program program = PROGRAM_LOADS_MODULES;
  ElfW (Ehdr) header;
  struct stat info;
  int fd;

  if (fstatat (directory, path, &info, 0) != 0 || !S_ISREG (info.st_mode))
    return program;
  if (((info.st_mode & S_ISUID) && info.st_uid != getuid ()) ||
      ((info.st_mode & S_ISGID) && info.st_gid != getgid ()))
    return PROGRAM_IGNORES_MODULES;
  if ((fd = (int) syscall (SYS_openat, directory, path, O_RDONLY | O_CLOEXEC)) < 0)
    return program;

  if (read_at (fd, &header, sizeof header, 0) && memcmp (header.e_ident, ELFMAG, SELFMAG) == 0)
    program = header.e_ident[EI_CLASS] == ELFCLASS64 ? classify_elf (fd, &header)
                                                     : PROGRAM_REJECTS_MODULES;

  syscall (SYS_close, fd);
  return program;
}

/* Not so in another root directory. A module without a directory is found by LD_LIBRARY_PATH, which
 * a program has only if it @inherits our variables.
 */
static bool
can_reach_modules (bool inherits)
{
  size_t length = strcspn (modules, ":");
  char *path = alloca (length + 1);

  *(char *) mempcpy (path, modules, length) = 0;
  return path[0] == '/' ? access (path, R_OK) == 0 : inherits;
}

static void
run_with_variables (const SpHook *hook, SpCall *call, size_t position, size_t n, const char *theirs)
{
  char *const *given = (char *const *) call->arguments[position];
  char *preload = alloca (sizeof PRELOAD + strlen (modules) + strlen (theirs));
  char **environment = alloca ((n + N_ADDED + 1) * sizeof *environment);
  SpCall changed = *call;

  stpcpy (stpcpy (stpcpy (preload, PRELOAD), modules), theirs);
  for (size_t i = 0; i < n; i++)
    environment[i] = given[i];
  environment[n] = environment[n + 1] = (char *) MARKER;
  environment[n + 2] = preload;
  environment[n + 3] = find_last (given, SP_RING_VARIABLE "=") ?: variable;
  environment[n + N_ADDED] = NULL;

  changed.arguments[position] = (uintptr_t) environment;
  call->result = sp_hook_call_original (hook, &changed);
}

static bool
is_module (const char *item, size_t length)
{
  return memmem (item, length, MODULE_PREFIX, strlen (MODULE_PREFIX)) != NULL;
}

/* Leaves the program only those libraries of @preload that are not ours. */
static void
run_without_modules (const SpHook *hook,
                     SpCall *call,
                     size_t position,
                     size_t n,
                     const char *preload)
{
  char *const *given = (char *const *) call->arguments[position];
  char *theirs = alloca (strlen (preload) + 2), *end = stpcpy (theirs, PRELOAD);
  char **environment = alloca ((n + 1) * sizeof *environment);
  const char *list = preload + strlen (PRELOAD);
  SpCall changed = *call;
  size_t n_kept = 0;

  for (size_t length; *(list += strspn (list, ": ")) != 0; list += length)
    if (!is_module (list, length = strcspn (list, ": ")))
      end = stpcpy (mempcpy (end, list, length), ":");
  end[-1] = 0;

  for (size_t i = 0; i < n; i++)
    if (given[i] != preload || strchr (theirs, '=') != NULL)
      environment[n_kept++] = given[i] == preload ? theirs : given[i];
  environment[n_kept] = NULL;

  changed.arguments[position] = (uintptr_t) environment;
  call->result = sp_hook_call_original (hook, &changed);
}

/* The hook's data is not NULL for execveat(), whose arguments begin with a directory. */
static void
handle_exec (const SpHook *hook, SpCall *call)
{
  size_t first = hook->data != NULL, n = 0;
  char *const *given = (char *const *) call->arguments[first + 2];
  const char *preload = find_last (given, PRELOAD) ?: PRELOAD;
  bool has_modules = strstr (preload, MODULE_PREFIX) != NULL;
  bool is_complete = has_modules && find_last (given, SP_RING_VARIABLE "=") != NULL;
  Program program = classify_program (first ? (int) call->arguments[0] : AT_FDCWD,
                                      (const char *) call->arguments[first]);
  bool fits, is_followed;

  while (given != NULL && given[n] != NULL)
    n++;
  fits = n <= MAX_VARIABLES && strlen (preload) <= PATH_MAX;

  if (program == PROGRAM_LOADS_MODULES && !can_reach_modules (is_complete))
    program = PROGRAM_REJECTS_MODULES;

  is_followed = !sp_ring_is_off () && program == PROGRAM_LOADS_MODULES && (is_complete || fits);
  if (!is_followed && !sp_ring_is_off ())
    sp_ring_link_report (SP_RING_PROBLEM_PROGRAM);

  if (program == PROGRAM_REJECTS_MODULES && has_modules && fits)
    run_without_modules (hook, call, first + 2, n, preload);
  else if (is_followed && !is_complete)
    run_with_variables (hook, call, first + 2, n, preload + strlen (PRELOAD));
  else
    call->result = sp_hook_call_original (hook, call);
}

/* The C library's other ways to run a program all call these two directly. */
static void
hook_if_exec (const SpSymbol *symbol, void *object)
{
  bool has_directory = strcmp (symbol->name, "execveat") == 0;

  if (has_directory || strcmp (symbol->name, "execve") == 0)
    sp_hook_entry (object, symbol, true, handle_exec, has_directory ? symbol->name : NULL);
}

static void
hook_if_libc (const SpObject *object, void *unused)
{
  if (sp_object_is_named (object, "libc.so"))
    sp_object_foreach_export (object, hook_if_exec, (void *) object);
}

static void
note_modules (const char *list)
{
  for (size_t length, used = 0; *(list += strspn (list, ": ")) != 0; list += length)
    {
      length = strcspn (list, ": ");
      if (is_module (list, length) && used + length + 1 < sizeof modules)
        {
          *(char *) mempcpy (modules + used, list, length) = ':';
          used += length + 1;
        }
    }
}

/* Some runtimes look for the auxiliary vector right after the environment. So the words that become
 * free are turned into entries of it that mean nothing.
 */
static void
remove_added (char **environment)
{
  size_t n = 0;

  while (environment[n] != NULL)
    n++;
  if (n < N_ADDED || strcmp (environment[n - N_ADDED], MARKER) != 0)
    return;

  environment[n - N_ADDED] = NULL;
  for (size_t i = n - N_ADDED + 1; i <= n; i++)
    environment[i] = (char *) AT_IGNORE;
}

void
sp_exec_follow (char **environment)
{
  const char *own = find_last (environment, SP_RING_VARIABLE "=");
  const char *preload = find_last (environment, PRELOAD);

  sp_ring_link_open (own != NULL ? own + strlen (SP_RING_VARIABLE "=") : NULL);
  if (own == NULL || preload == NULL || strlen (own) >= sizeof variable)
    return;

  memcpy (variable, own, strlen (own) + 1);
  note_modules (preload + strlen (PRELOAD));

  /* Where both modules are loaded, this is left to the one that starts later. */
  if (sp_ring_user.kind == SP_RING_HEAP && strstr (modules, MODULE_PREFIX "trace") != NULL)
    return;

  remove_added (environment);
  sp_objects_foreach (hook_if_libc, NULL);
}
