/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <unistd.h>

#include "output/sp-cli-message.h"
#include "record/sp-cli-process.h"
#include "record/sp-cli-runs.h"

struct _SpCliRuns
{
  GArray *fds;
};

static void
close_fd (gpointer data)
{
  close (*(int *) data);
}

SpCliRuns *
sp_cli_runs_new (void)
{
  SpCliRuns *self = g_new (SpCliRuns, 1);

  /* Each command begins as a copy of this process, and pays for unmapping it. With a fixed
   * threshold, the large buffers of one run go back to the kernel before the next.
   */
  mallopt (M_MMAP_THRESHOLD, 128 * 1024);

  self->fds = g_array_new (FALSE, FALSE, sizeof (int));
  g_array_set_clear_func (self->fds, close_fd);
  return self;
}

void
sp_cli_runs_free (SpCliRuns *self)
{
  g_array_unref (self->fds);
  g_free (self);
}

static void
set_scratch_error (GError **error, int code)
{
  g_set_error (error, G_IO_ERROR, g_io_error_from_errno (code),
               "cannot write a temporary file (set TMPDIR to use another directory): %s",
               g_strerror (code));
}

int
sp_cli_open_scratch_file (GError **error)
{
  g_autofree char *path = g_build_filename (g_get_tmp_dir (), "sysprof-run-XXXXXX", NULL);
  int fd = g_mkstemp_full (path, O_RDWR | O_CLOEXEC, 0600);

  if (fd < 0)
    set_scratch_error (error, errno);
  else
    unlink (path);
  return fd;
}

gboolean
sp_cli_runs_begin (SpCliRuns *self, SpProfiler *profiler, GError **error)
{
  g_autoptr (SpCaptureWriter) writer = NULL;
  int fd = sp_cli_open_scratch_file (error);

  if (fd < 0)
    return FALSE;

  if ((writer = sp_capture_writer_new_from_fd (fd)) == NULL)
    {
      set_scratch_error (error, errno);
      close (fd);
      return FALSE;
    }

  g_array_append_val (self->fds, fd);
  sp_profiler_set_writer (profiler, writer);
  return TRUE;
}

void
sp_cli_runs_drop_last (SpCliRuns *self)
{
  g_array_remove_index (self->fds, self->fds->len - 1);
}

guint
sp_cli_runs_get_length (SpCliRuns *self)
{
  return self->fds->len;
}

gboolean
sp_cli_runs_save (SpCliRuns *self, SpOutputFile *file, GError **error)
{
  g_auto (GStrv) paths = g_new0 (char *, self->fds->len + 1);
  g_autoptr (SpSymbolOptions) symbols = sp_symbol_options_new ();

  for (guint i = 0; i < self->fds->len; i++)
    {
      lseek (g_array_index (self->fds, int, i), 0, SEEK_SET);
      paths[i] = g_strdup_printf ("/dev/fd/%d", g_array_index (self->fds, int, i));
    }

  /* No command is started from here on, so none inherits the limit. */
  sp_cli_raise_descriptor_limit ();
  sp_symbol_options_set_debuginfod (symbols, FALSE);
  return sp_merge_captures ((const char *const *) paths, symbols, G_OUTPUT_STREAM (file), NULL,
                            NULL, NULL, NULL, error) &&
         sp_output_file_commit (file, NULL, error);
}

gboolean
sp_cli_parse_runs (const char *option,
                   const char *text,
                   guint minimum,
                   guint *n_runs,
                   GError **error)
{
  guint64 value;

  if (!g_ascii_string_to_unsigned (text, 10, minimum, SP_CLI_MAX_RUNS, &value, NULL))
    {
      g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                   "%s: “%s” is not a whole number from %u to %d", option, text, minimum,
                   SP_CLI_MAX_RUNS);
      return FALSE;
    }

  *n_runs = value;
  return TRUE;
}
