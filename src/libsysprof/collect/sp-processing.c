/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "collect/sp-processing-private.h"

#include "formats/store/sp-splicer-private.h"
#include "formats/syscap/sp-syscap-private.h"

/* Times are rounded to this step, which makes a profile a third of the size that it has with exact
 * times.
 */
#define TIME_STEP_NS (10 * 1000 * 1000)

static gboolean
process_capture (SpStoreWriter *writer,
                 const SpStoreLimits *limits,
                 GRegex *filter,
                 SpStoreFile *file,
                 GCancellable *cancellable,
                 GError **error)
{
  g_autoptr (GError) failure = NULL;
  g_autoptr (SpDocument) capture =
      sp_store_load (sp_store_writer_get_store (writer), &file->item, cancellable, &failure);
  const char *pattern =
      capture != NULL ? sp_document_lookup_metadata (capture, SP_STORE_KEY_FILTER) : NULL;
  g_autoptr (GRegex) own_filter = NULL;
  g_autoptr (SpSplicer) splicer = NULL;
  g_autoptr (SpDocument) profile = NULL;
  g_autoptr (SpCaptureReader) reader = NULL;
  SpStoreFile fields = *file;

  if (capture == NULL)
    {
      if (failure->code == G_IO_ERROR_INVALID_DATA || failure->code == G_IO_ERROR_NOT_SUPPORTED ||
          failure->code == G_IO_ERROR_PARTIAL_INPUT || failure->code == G_IO_ERROR_NOT_FOUND)
        sp_store_writer_remove (writer, file, NULL);
      g_propagate_error (error, g_steal_pointer (&failure));
      return FALSE;
    }

  if (filter == NULL && pattern != NULL &&
      (filter = own_filter = g_regex_new (pattern, 0, 0, error)) == NULL)
    return FALSE;

  splicer = sp_splicer_new (filter, TIME_STEP_NS);
  sp_splicer_add (splicer, capture, file->item.start);
  if (sp_document_get_damage (capture) != NULL)
    sp_splicer_add_notice (splicer, sp_document_get_damage (capture));

  fields.item.is_raw = FALSE;
  return (profile = sp_splicer_finish (splicer, cancellable, error)) != NULL &&
         (reader = sp_compact_capture_from_document (profile, cancellable, error)) != NULL &&
         sp_store_writer_add (writer, limits, &fields, sp_capture_reader_get_fd (reader), error);
}

int
sp_process_raw_captures (SpStoreWriter *writer,
                         const SpStoreLimits *limits,
                         GRegex *filter,
                         GCancellable *cancellable,
                         GError **error)
{
  const GPtrArray *files = sp_store_writer_get_files (writer);
  g_autoptr (GPtrArray) captures =
      g_ptr_array_new_with_free_func ((GDestroyNotify) sp_store_entry_unref);
  GError *first_error = NULL;
  int n_done = 0;

  for (guint i = 0; i < files->len; i++)
    if (((SpStoreEntry *) files->pdata[i])->is_raw)
      g_ptr_array_add (captures, sp_store_entry_ref (files->pdata[i]));

  /* Making room for one profile may delete a raw capture that comes later in this list. */
  for (guint i = 0; i < captures->len; i++)
    if (g_ptr_array_find ((GPtrArray *) files, captures->pdata[i], NULL))
      n_done += process_capture (writer, limits, filter, captures->pdata[i], cancellable,
                                 first_error == NULL ? &first_error : NULL);

  if (first_error == NULL)
    return n_done;

  g_propagate_error (error, first_error);
  return -1;
}
