/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "formats/sp-import.h"
#include "base/sp-job-private.h"
#include "base/sp-regular-file-private.h"
#include "document/sp-capture-loader-private.h"
#include "formats/sp-format-private.h"
#include "formats/store/sp-store.h"

#define MAGIC(text) (text), sizeof (text) - 1

typedef SpDocument *(*Importer) (const SpImport *import, GError **error);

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

/* Files that their first bytes give away: ours, and those that are taken for ours by mistake. */
static const struct
{
  const char *magic;
  gsize size;
  Importer import;
  const char *description;
} signatures[] = {
  { MAGIC ("\x5e\x97\xca\xfd"), import_capture },
  { MAGIC ("PERFILE2"), sp_import_perf_data },
  { MAGIC ("2ELIFREP"), sp_import_perf_data },
  { MAGIC ("\177ELF"), NULL, "a program, which has to be recorded first" },
  { MAGIC ("\3757zXZ"), NULL, "compressed with xz" },
  { MAGIC ("BZh9"), NULL, "compressed with bzip2" },
  { MAGIC ("PK\3\4"), NULL, "a zip archive" },
  { MAGIC ("<?xml"), NULL, "XML or SVG" },
  { MAGIC ("{\""), NULL, "JSON" },
  { MAGIC ("{\n"), NULL, "JSON" },
};

static SpDocument *
refuse (SpInput *input, const char *description, GError **error)
{
  if (sp_input_get_damage (input) != NULL)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA, "cannot read %s: %s",
                 sp_input_get_name (input), sp_input_get_damage (input));
  else
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
                 "cannot read %s: it is %s.\n"
                 "The readable formats are syscap, perf.data, pprof and folded text in UTF-8, "
                 "each plain or compressed with zstd or gzip.",
                 sp_input_get_name (input), description);

  return NULL;
}

static SpDocument *
import_seekable (SpInput *input, Importer importer, SpImport *import, GError **error)
{
  sp_autofd int fd = sp_input_open_seekable (input, &import->size, error);

  import->fd = fd;
  import->name = sp_input_get_name (input);
  import->damage = sp_input_get_damage (input);

  return fd >= 0 ? importer (import, error) : NULL;
}

SpDocument *
sp_import_input (SpInput *input,
                 SpSymbolOptions *options,
                 SpProgressFunc progress,
                 gpointer progress_data,
                 GCancellable *cancellable,
                 GError **error)
{
  SpImport import = {
    .options = options,
    .progress = progress,
    .progress_data = progress_data,
    .cancellable = cancellable,
  };
  const guint8 *head;
  gsize size;

  if ((head = sp_input_peek (input, &size, error)) == NULL)
    return NULL;

  if (size == 0)
    return refuse (input, "empty", error);

  for (gsize i = 0; i < G_N_ELEMENTS (signatures); i++)
    {
      if (size < signatures[i].size || memcmp (head, signatures[i].magic, signatures[i].size) != 0)
        continue;

      return signatures[i].import != NULL
                 ? import_seekable (input, signatures[i].import, &import, error)
                 : refuse (input, signatures[i].description, error);
    }

  if (sp_looks_like_pprof (head, size))
    return sp_import_pprof (input, options, cancellable, error);

  if (sp_looks_like_folded (head, size))
    return sp_import_folded (input, cancellable, error);

  return refuse (input, "not a profile in a known format", error);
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

  g_return_val_if_fail (path != NULL, NULL);
  g_return_val_if_fail (options == NULL || SP_IS_SYMBOL_OPTIONS (options), NULL);

  if (g_file_test (path, G_FILE_TEST_IS_DIR))
    return import_store (path, cancellable, progress, progress_data, error);

  input = sp_input_open (path, progress, progress_data, cancellable, error);
  return input != NULL
             ? sp_import_input (input, options, progress, progress_data, cancellable, error)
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
