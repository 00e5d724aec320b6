/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sp-cli-output.h"

gboolean
sp_cli_is_stdout (const char *path)
{
  return g_str_equal (path, "-") || g_str_equal (path, "/dev/stdout");
}

SpOutputFile *
sp_cli_output_new (const char *path, SpOutputFlags flags, gboolean is_text, GError **error)
{
  g_autoptr (SpOutputFile) output =
      sp_output_file_new (sp_cli_is_stdout (path) ? "/dev/stdout" : path, flags, error);

  if (output == NULL || is_text || !isatty (sp_output_file_get_direct_fd (output)))
    return g_steal_pointer (&output);

  g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                       "this output is not for a terminal. Name a file, or redirect it");
  return NULL;
}

/* Whether @output is the same file as the descriptor @stream. A character device, such as
 * /dev/null, does not count, since it stores nothing that could get mixed up.
 */
static gboolean
is_shared_with (SpOutputFile *output, int stream)
{
  int fd = sp_output_file_get_direct_fd (output);
  struct stat a, b;

  return fd >= 0 && fstat (fd, &a) == 0 && fstat (stream, &b) == 0 && !S_ISCHR (a.st_mode) &&
         a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

gboolean
sp_cli_output_divert_command (SpOutputFile *output, SpProfiler *profiler, GError **error)
{
  int copy;

  if (is_shared_with (output, STDERR_FILENO))
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                           "standard error goes where the capture does, and its text would damage "
                           "it. Send one of them elsewhere");
      return FALSE;
    }

  if (!sp_profiler_get_spawn (profiler) || !is_shared_with (output, STDOUT_FILENO))
    return TRUE;

  if ((copy = fcntl (STDERR_FILENO, F_DUPFD_CLOEXEC, 3)) < 0)
    {
      int code = errno;

      g_set_error (error, G_IO_ERROR, g_io_error_from_errno (code),
                   "cannot send the command's output to standard error: %s", g_strerror (code));
      return FALSE;
    }

  sp_local_profiler_take_spawn_fd (SP_LOCAL_PROFILER (profiler), copy, STDOUT_FILENO);
  return TRUE;
}
