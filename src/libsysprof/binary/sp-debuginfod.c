/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "base/sp-own-files-private.h"
#include "base/sp-regular-file-private.h"
#include "binary/sp-debuginfod-private.h"

#define PROGRAM "sysprof-download"

/* The dynamic loader's exit status when a library is missing. */
#define STATUS_NO_LIBRARY 127

static const char *
get_servers (SpSymbolOptions *options)
{
  return sp_symbol_options_get_debuginfod_urls (options) ?: g_getenv ("DEBUGINFOD_URLS") ?: "";
}

gboolean
sp_debuginfod_is_enabled (SpSymbolOptions *options)
{
  const char *urls = get_servers (options);

  return HAVE_DEBUGINFOD && sp_symbol_options_get_debuginfod (options) &&
         urls[strspn (urls, " \t\n")] != 0;
}

/* The places that debuginfod_find_debuginfo(3) documents. */
char *
sp_debuginfod_get_cached_path (const char *build_id, const char *kind)
{
  const char *chosen = g_getenv ("DEBUGINFOD_CACHE_PATH");
  g_autofree char *old = g_build_filename (g_get_home_dir (), ".debuginfod_client_cache", NULL);

  if (chosen == NULL && g_file_test (old, G_FILE_TEST_EXISTS))
    chosen = old;

  return chosen != NULL ? g_build_filename (chosen, build_id, kind, NULL)
                        : g_build_filename (g_get_user_cache_dir (), "debuginfod_client", build_id,
                                            kind, NULL);
}

static GSubprocess *
start_download (const char *servers, const char *build_id, const char *kind, GError **error)
{
  g_autoptr (GSubprocessLauncher) launcher =
      g_subprocess_launcher_new (G_SUBPROCESS_FLAGS_STDOUT_PIPE);
  g_autofree char *directory = sp_find_own_directory (PROGRAM, "../" PROGRAM);
  g_autofree char *program = g_build_filename (directory ?: "/", PROGRAM, NULL);
  g_autofree char *cached = sp_debuginfod_get_cached_path (build_id, kind);

  if (directory == NULL)
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
                   "cannot download debug info: " PROGRAM " is not installed");
      return NULL;
    }

  g_subprocess_launcher_setenv (launcher, "DEBUGINFOD_URLS", servers, TRUE);
  return g_subprocess_launcher_spawn (launcher, error, program, kind, build_id, cached, NULL);
}

/* Returns when the download has ended or was cancelled, and closes the pipe. */
static void
follow_progress (const SpDownload *download, GSubprocess *child)
{
  g_autoptr (GDataInputStream) lines =
      g_data_input_stream_new (g_subprocess_get_stdout_pipe (child));
  g_autofree char *name = g_filename_display_basename (download->name);
  g_autofree char *message = g_strdup_printf ("Downloading debug info for %s", name);
  char *line;

  while ((line = g_data_input_stream_read_line (lines, NULL, download->cancellable, NULL)) != NULL)
    {
      char *rest;
      double done = g_ascii_strtod (line, &rest);
      double total = g_ascii_strtod (rest, NULL);

      if (download->progress != NULL)
        download->progress (total > 0 ? CLAMP (done / total, 0, 1) : -1, message,
                            download->progress_data);
      g_free (line);
    }
}

gboolean
sp_debuginfod_download (const SpDownload *download,
                        SpSymbolOptions *options,
                        const char *build_id,
                        const char *kind,
                        GError **error)
{
  const char *servers = get_servers (options);
  g_autoptr (GSubprocess) child = NULL;
  int status;

  if (g_cancellable_set_error_if_cancelled (download->cancellable, error) ||
      (child = start_download (servers, build_id, kind, error)) == NULL)
    return FALSE;

  follow_progress (download, child);
  if (!g_subprocess_wait (child, NULL, error) ||
      g_cancellable_set_error_if_cancelled (download->cancellable, error))
    return FALSE;

  status = g_subprocess_get_if_exited (child) ? g_subprocess_get_exit_status (child) : EINTR;
  if (status == STATUS_NO_LIBRARY)
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
                   "cannot download debug info: libdebuginfod is not installed");
      return FALSE;
    }

  return status == 0 ||
         sp_set_errno_error (error, status, "cannot download from the debuginfod servers");
}
