/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "formats/sp-import.h"

#include <sysprof-capture.h>

#include "base/sp-job-private.h"
#include "base/sp-regular-file-private.h"
#include "document/load/sp-capture-loader-private.h"
#include "formats/sp-format-private.h"
#include "formats/store/sp-store-private.h"

typedef struct
{
  /* A file is recognized by the bytes that it begins with, or else by a function. */
  const char *magic;
  gboolean (*recognize) (const guint8 *head, gsize size);

  SpDocument *(*import) (const SpImport *import, GError **error);
  gboolean needs_seeking;

  /* For a file that cannot be imported: what the error says that it is. */
  const char *description;
} Format;

static SpDocument *
import_capture (const SpImport *import, GError **error)
{
  SpDocument *document =
      sp_capture_load (import->fd, import->damage, import->options, import->cancellable,
                       import->progress, import->progress_data, error);

  if (document == NULL)
    g_prefix_error (error, "cannot read %s: ", import->name);

  return document;
}

/* It begins with the words 0, 3 and 1, of 32 or 64 bits. */
static gboolean
looks_like_java_cpu (const guint8 *head, gsize size)
{
  return size >= 24 && (memcmp (head, "\0\0\0\0\3\0\0\0\1\0\0\0", 12) == 0 ||
                        memcmp (head, "\0\0\0\0\0\0\0\0\3\0\0\0\0\0\0\0\1", 17) == 0);
}

/* The first match counts. Magic bytes come first, because they are certain. */
static const Format formats[] = {
  { SP_CAPTURE_MAGIC, .import = import_capture, .needs_seeking = TRUE },
  { "PERFILE2", .import = sp_import_perf_data, .needs_seeking = TRUE },
  { "2ELIFREP", .import = sp_import_perf_data, .needs_seeking = TRUE },
  { "heap profile:", .import = sp_import_gperftools },
  { "PERFFILE", .description = "a perf.data from before Linux 3.4. Convert it with `perf script`" },
  { "--- ", .description = "one of pprof's texts of contention, threads or a Java heap. Convert it "
                           "with `go tool pprof -proto`" },
  { "goroutine profile:", .description = "the text of a Go profile. Fetch it without `debug=1`" },
  { "threadcreate profile:",
    .description = "the text of a Go profile. Fetch it without `debug=1`" },
  { "JAVA PROFILE", .description = "a heap dump of Java. Record with -XX:StartFlightRecording" },
  { "Nettrace",
    .description = "a trace of .NET. Convert it with `dotnet-trace convert --format speedscope`" },
  { "gmon\1", .description = "a profile of gprof, which has no stacks. Record the program itself" },
  { "\177ELF", .description = "a program, which has to be recorded first" },
  { "\3757zXZ", .description = "compressed with xz. Unpack it with `xz -d`" },
  { "BZh9", .description = "compressed with bzip2. Unpack it with `bzip2 -d`" },
  { "PK\3\4", .description = "a zip archive. Unpack it with `unzip`" },
  { "<?xml", .description = "XML or SVG" },
  { .recognize = sp_looks_like_jfr, .import = sp_import_jfr },
  { .recognize = sp_looks_like_json, .import = sp_import_json },
  { .recognize = sp_looks_like_gperftools, .import = sp_import_gperftools },
  { .recognize = looks_like_java_cpu,
    .description =
        "a CPU profile in pprof's old format for Java. Convert it with `go tool pprof -proto`" },
  { .recognize = sp_looks_like_pprof, .import = sp_import_pprof },
  { .recognize = sp_looks_like_callgrind, .import = sp_import_callgrind },
  { .recognize = sp_looks_like_perf_script, .import = sp_import_perf_script },
  { .recognize = sp_looks_like_folded, .import = sp_import_folded },
};

static const Format *
find_format (const guint8 *head, gsize size)
{
  for (const Format *format = formats; format < formats + G_N_ELEMENTS (formats); format++)
    if (format->magic != NULL ? size >= strlen (format->magic) &&
                                    memcmp (head, format->magic, strlen (format->magic)) == 0
                              : format->recognize (head, size))
      return format;

  return NULL;
}

SpDocument *
sp_import_refuse (SpInput *input, const char *description, GError **error)
{
  if (sp_input_get_damage (input) != NULL)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA, "cannot read %s: %s",
                 sp_input_get_name (input), sp_input_get_damage (input));
  else
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
                 "cannot read %s: it is %s.\n"
                 "The readable formats are syscap, perf.data, perf script, pprof, JFR, callgrind, "
                 "the JSON of Chrome, Firefox and speedscope, and folded text in UTF-8, each plain "
                 "or compressed with zstd or gzip.",
                 sp_input_get_name (input), description);

  return NULL;
}

SpDocument *
sp_import_input (SpInput *input,
                 const char *path,
                 SpSymbolOptions *options,
                 SpProgressFunc progress,
                 gpointer progress_data,
                 GCancellable *cancellable,
                 GError **error)
{
  SpImport import = {
    .input = input,
    .name = sp_input_get_name (input),
    .path = path,
    .options = options,
    .progress = progress,
    .progress_data = progress_data,
    .cancellable = cancellable,
    .fd = -1,
  };
  sp_autofd int fd = -1;
  const Format *format;
  const guint8 *head;
  gsize size;

  if ((head = sp_input_peek (input, &size, error)) == NULL)
    return NULL;

  if (size == 0)
    return sp_import_refuse (input, "empty", error);

  if ((format = find_format (head, size)) == NULL)
    return sp_import_refuse (input, "not a profile in a known format", error);

  if (format->import == NULL)
    return sp_import_refuse (input, format->description, error);

  if (format->needs_seeking)
    {
      if ((import.fd = fd = sp_input_open_seekable (input, &import.size, error)) < 0)
        return NULL;

      import.damage = sp_input_get_damage (input);
    }

  return format->import (&import, error);
}

static gboolean
is_perf_directory (const char *path)
{
  g_autofree char *data = g_build_filename (path, "data", NULL);
  g_autofree char *marker = g_build_filename (path, SP_STORE_MARKER, NULL);

  return g_file_test (data, G_FILE_TEST_IS_REGULAR) && !g_file_test (marker, G_FILE_TEST_EXISTS);
}

static SpDocument *
import_store (const char *path,
              GCancellable *cancellable,
              SpProgressFunc progress,
              gpointer progress_data,
              GError **error)
{
  g_autoptr (SpStore) store = sp_store_new (path, error);
  g_autoptr (GPtrArray) entries = store != NULL ? sp_store_list (store) : NULL;

  return store != NULL
             ? sp_store_merge (store, entries, NULL, cancellable, progress, progress_data, error)
             : NULL;
}

SpDocument *
sp_document_new_from_file (const char *path,
                           SpSymbolOptions *options,
                           GCancellable *cancellable,
                           SpProgressFunc progress,
                           gpointer progress_data,
                           GError **error)
{
  g_autoptr (SpInput) input = NULL;
  g_autofree char *inner = NULL;

  g_return_val_if_fail (path != NULL, NULL);
  g_return_val_if_fail (options == NULL || SP_IS_SYMBOL_OPTIONS (options), NULL);

  /* perf writes a directory with --threads and with --kcore. */
  if (is_perf_directory (path))
    path = inner = g_build_filename (path, "data", NULL);
  else if (g_file_test (path, G_FILE_TEST_IS_DIR))
    return import_store (path, cancellable, progress, progress_data, error);

  input = sp_input_open (path, progress, progress_data, cancellable, error);
  return input != NULL
             ? sp_import_input (input, path, options, progress, progress_data, cancellable, error)
             : NULL;
}

typedef struct
{
  char *path;
  SpSymbolOptions *options;
} Request;

static void
request_free (gpointer data)
{
  Request *request = data;

  g_clear_object (&request->options);
  g_free (request->path);
  g_free (request);
}

static gpointer
run_request (gpointer data,
             GCancellable *cancellable,
             SpProgressFunc progress,
             gpointer progress_data,
             GError **error)
{
  Request *request = data;

  return sp_document_new_from_file (request->path, request->options, cancellable, progress,
                                    progress_data, error);
}

void
sp_document_new_from_file_async (const char *path,
                                 SpSymbolOptions *options,
                                 GCancellable *cancellable,
                                 SpProgressFunc progress,
                                 gpointer progress_data,
                                 GDestroyNotify progress_destroy,
                                 GAsyncReadyCallback callback,
                                 gpointer user_data)
{
  Request *request;

  g_return_if_fail (path != NULL);
  g_return_if_fail (options == NULL || SP_IS_SYMBOL_OPTIONS (options));

  request = g_new (Request, 1);
  request->path = g_strdup (path);
  request->options = options != NULL ? sp_symbol_options_copy (options) : NULL;

  sp_job_start (run_request, request, request_free, cancellable, progress, progress_data,
                progress_destroy, callback, user_data);
}

SpDocument *
sp_document_new_from_file_finish (GAsyncResult *result, GError **error)
{
  return sp_job_finish (result, error);
}
