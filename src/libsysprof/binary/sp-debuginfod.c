/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <dlfcn.h>
#include <errno.h>
#if HAVE_DEBUGINFOD
#include <elfutils/debuginfod.h>
#endif

#include "base/sp-regular-file-private.h"
#include "binary/sp-debuginfod-private.h"

gboolean
sp_debuginfod_is_enabled (SpSymbolOptions *options)
{
  const char *urls = g_getenv ("DEBUGINFOD_URLS");

  return HAVE_DEBUGINFOD && sp_symbol_options_get_debuginfod (options) && urls != NULL &&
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

#if HAVE_DEBUGINFOD

/* Linking the library would load libcurl and its TLS stack at every start. */
static struct
{
  typeof (debuginfod_begin) *begin;
  typeof (debuginfod_end) *end;
  typeof (debuginfod_find_debuginfo) *find_debuginfo;
  typeof (debuginfod_find_executable) *find_executable;
  typeof (debuginfod_set_progressfn) *set_progressfn;
  typeof (debuginfod_set_user_data) *set_user_data;
  typeof (debuginfod_get_user_data) *get_user_data;
} library;

static gpointer
load_library (gpointer unused)
{
  void *handle = dlopen (DEBUGINFOD_SONAME, RTLD_NOW | RTLD_LOCAL);

#define LOAD(name) (library.name = dlsym (handle, "debuginfod_" #name)) != NULL
  if (handle != NULL && LOAD (begin) && LOAD (end) && LOAD (find_debuginfo) &&
      LOAD (find_executable) && LOAD (set_progressfn) && LOAD (set_user_data) &&
      LOAD (get_user_data))
    return handle;
#undef LOAD

  return NULL;
}

/* Called about once a second even while a server is silent. Non-zero ends the download. */
static int
report_progress (debuginfod_client *client, long done, long total)
{
  const SpDownload *download = library.get_user_data (client);

  if (download->progress != NULL)
    {
      g_autofree char *name = g_filename_display_basename (download->name);
      g_autofree char *message = g_strdup_printf ("Downloading debug info for %s", name);

      download->progress (total > 0 ? CLAMP ((double) done / total, 0, 1) : -1, message,
                          download->progress_data);
    }

  return g_cancellable_is_cancelled (download->cancellable);
}

/* libdebuginfod treats a cancelled download as a file that no server has. It leaves an empty file
 * in its cache, which makes later attempts fail, so remove that.
 */
static void
forget_miss (const char *build_id, const char *kind)
{
  g_autofree char *path = sp_debuginfod_get_cached_path (build_id, kind);
  struct stat info;

  if (stat (path, &info) == 0 && info.st_size == 0)
    unlink (path);
}

gboolean
sp_debuginfod_download (const SpDownload *download,
                        const char *build_id,
                        const char *kind,
                        GError **error)
{
  static GOnce once = G_ONCE_INIT;
  debuginfod_client *client;
  int result;

  if (g_cancellable_set_error_if_cancelled (download->cancellable, error))
    return FALSE;

  if (g_once (&once, load_library, NULL) == NULL || (client = library.begin ()) == NULL)
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
                   "cannot download debug info: " DEBUGINFOD_SONAME " is not installed");
      return FALSE;
    }

  library.set_user_data (client, (gpointer) download);
  library.set_progressfn (client, report_progress);
  result = (g_str_equal (kind, "executable") ? library.find_executable : library.find_debuginfo) (
      client, (const guchar *) build_id, 0, NULL);
  library.end (client);

  if (result >= 0)
    close (result);
  else if (g_cancellable_is_cancelled (download->cancellable))
    forget_miss (build_id, kind);

  if (g_cancellable_set_error_if_cancelled (download->cancellable, error))
    return FALSE;

  return result >= 0 ||
         sp_set_errno_error (error, -result, "cannot download from the servers in DEBUGINFOD_URLS");
}

#else

gboolean
sp_debuginfod_download (const SpDownload *download,
                        const char *build_id,
                        const char *kind,
                        GError **error)
{
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED, "this build cannot use debuginfod");
  return FALSE;
}

#endif
