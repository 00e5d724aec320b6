/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* Masks the secrets of every document, so that no view or exporter has to. */

#include "base/sp-limits.h"
#include "base/sp-secrets.h"
#include "document/sp-document-private.h"
#include "process/sp-capture-secrets-private.h"

/* @known caches the result for each text, since forked processes and threads repeat the same texts.
 */
static void
mask_text (SpDocumentBuilder *self, GHashTable *known, const char **text, gboolean is_name)
{
  const char *result = *text != NULL ? g_hash_table_lookup (known, *text) : NULL;

  if (result == NULL && *text != NULL)
    {
      g_autofree char *masked = sp_mask_secrets (*text);

      if (g_str_equal (masked, *text))
        result = *text;
      else if (is_name && strlen (masked) <= SP_MAX_NAME_LENGTH)
        result = sp_document_builder_intern (self, masked, NULL);
      else
        result = sp_document_copy_text (self->document, masked);

      g_hash_table_insert (known, (gpointer) *text, (gpointer) result);
    }

  *text = result;
}

void
sp_document_builder_mask_secrets (SpDocumentBuilder *self)
{
  g_autoptr (GHashTable) names = g_hash_table_new (NULL, NULL);
  g_autoptr (GHashTable) lines = g_hash_table_new (g_str_hash, g_str_equal);
  SpDocument *document = self->document;

  if (g_strcmp0 (sp_document_lookup_metadata (document, "secrets"), "kept") == 0)
    return;

  for (guint i = 0; i < document->processes->len; i++)
    {
      SpDocumentProcess *process = &g_array_index (document->processes, SpDocumentProcess, i);

      mask_text (self, names, &process->name, TRUE);
      mask_text (self, lines, &process->command_line, FALSE);
    }

  for (guint i = 0; i < document->threads->len; i++)
    mask_text (self, names, &g_array_index (document->threads, SpDocumentThread, i).name, TRUE);

  for (guint i = 0; i < document->metadata->len; i++)
    {
      SpDocumentMetadata *item = &g_array_index (document->metadata, SpDocumentMetadata, i);
      g_autofree char *masked = sp_mask_metadata (item->key, item->value);

      if (!g_str_equal (masked, item->value))
        item->value = sp_document_copy_text (document, masked);
    }
}
