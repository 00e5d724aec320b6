/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <errno.h>
#include <stdlib.h>

#include "base/sp-gunzip-private.h"
#include "base/sp-limits.h"
#include "symbols/stored/sp-embedded-names-private.h"

#define KALLSYMS_PATH "/proc/kallsyms"
#define MOUNTS_PATH "/proc/mounts"
#define MAX_MOUNTS_SIZE (16 << 20)

void
sp_embedded_names_init (SpEmbeddedNames *self)
{
  *self = (SpEmbeddedNames){
    .table = sp_name_table_new (),
    .mounts = sp_mount_table_new (),
    .report = sp_name_set_new (NULL),
    .joiner = sp_capture_joiner_new (SP_MAX_EMBEDDED_FILE_SIZE),
    .files =
        g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_bytes_unref),
    .token_names = g_ptr_array_new (),
    .strings = g_string_chunk_new (4096),
  };
}

void
sp_embedded_names_clear (SpEmbeddedNames *self)
{
  sp_name_table_free (self->table);
  sp_mount_table_free (self->mounts);
  sp_name_set_free (self->report);
  g_clear_pointer (&self->joiner, sp_capture_joiner_free);
  g_hash_table_unref (self->files);
  g_clear_pointer (&self->bundle, sp_symbols_bundle_free);
  sp_id_map_clear (&self->tokens);
  g_ptr_array_unref (self->token_names);
  g_string_chunk_free (self->strings);
}

/* A compressed "X.gz" stands in for "X". */
static gboolean
is_file (const char *path, const char *name)
{
  gsize length = strlen (name);

  return strncmp (path, name, length) == 0 &&
         (path[length] == '\0' || g_str_equal (path + length, ".gz"));
}

gboolean
sp_embedded_names_is_replaced (const char *path)
{
  return is_file (path, SP_SYMBOLS_BUNDLE_PATH) ||
         sp_capture_parse_block_path (path, SP_NAMES_BLOCK_KIND) == SP_NAMES_BLOCK_VERSION;
}

gint32
sp_embedded_path_get_pid (const char *path, const char **rest)
{
  guint64 pid;
  char *end;

  if (!g_str_has_prefix (path, "/proc/") || !g_ascii_isdigit (path[6]))
    return -1;

  pid = g_ascii_strtoull (path + 6, &end, 10);
  if (rest != NULL)
    *rest = end;

  return pid <= G_MAXINT32 && *end == '/' ? (gint32) pid : -1;
}

static gboolean
is_mountinfo (const char *path)
{
  const char *rest;

  return sp_embedded_path_get_pid (path, &rest) >= 0 && is_file (rest, "/mountinfo");
}

/* The content of the file, followed by a NUL that its size does not count. */
static GBytes *
unpack (SpEmbeddedNames *self, const char *path, GBytes *bytes, gsize limit)
{
  g_autoptr (GError) error = NULL;
  GBytes *plain =
      g_str_has_suffix (path, ".gz") ? sp_gunzip (bytes, limit, &error) : g_bytes_ref (bytes);

  if (error != NULL)
    sp_name_set_add_notice (self->report,
                            "Names are missing: cannot inflate the file %s in the capture: %s.",
                            path, error->message);

  return plain;
}

static void
add_file (SpEmbeddedNames *self, const char *path, GBytes *bytes)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GBytes) text = NULL;

  if (g_str_has_prefix (path, SP_CAPTURE_BLOCK_PREFIX))
    {
      if (!sp_name_table_add_block (self->table, g_bytes_get_data (bytes, NULL),
                                    g_bytes_get_size (bytes), &error))
        sp_name_set_fail (self->report, error);
    }
  else if (is_file (path, SP_SYMBOLS_BUNDLE_PATH) || is_file (path, KALLSYMS_PATH))
    {
      if (!g_hash_table_contains (self->files, path))
        g_hash_table_insert (self->files, g_strdup (path), g_bytes_ref (bytes));
    }
  else if ((text = unpack (self, path, bytes, MAX_MOUNTS_SIZE)) != NULL &&
           g_bytes_get_size (text) > 0)
    {
      if (is_file (path, MOUNTS_PATH))
        sp_mount_table_set_host (self->mounts, g_bytes_get_data (text, NULL));
      else
        sp_mount_table_set_process (self->mounts, sp_embedded_path_get_pid (path, NULL),
                                    g_bytes_get_data (text, NULL));
    }
}

static void
add_chunk (SpEmbeddedNames *self, const SpCaptureFileChunk *chunk)
{
  const char *path = chunk->path;
  g_autoptr (GBytes) bytes = NULL;
  size_t size;
  void *data;

  if (self->joiner == NULL ||
      !(sp_embedded_names_is_replaced (path) || is_file (path, KALLSYMS_PATH) ||
        is_file (path, MOUNTS_PATH) || is_mountinfo (path)))
    return;

  data = sp_capture_joiner_add (self->joiner, chunk, &size);
  if (data == NULL && errno != EAGAIN)
    sp_name_set_add_notice (self->report,
                            "Names are missing: the file %s in the capture is too large.", path);
  if (data == NULL)
    return;

  bytes = g_bytes_new_with_free_func (data, size, free, data);
  add_file (self, path, bytes);
}

static void
add_tokens (SpEmbeddedNames *self, const SpCaptureJitmap *jitmap)
{
  SpCaptureJitmapIter iter = { 0 };
  const char *name;
  guint64 token;

  while ((name = sp_capture_jitmap_next (jitmap, &iter, &token)) != NULL)
    if (name[0] != '\0' && sp_id_map_lookup (&self->tokens, token) == SP_ID_NONE)
      {
        sp_id_map_insert (&self->tokens, token, self->token_names->len);
        g_ptr_array_add (self->token_names,
                         (char *) sp_name_store (self->strings, name, strlen (name)));
      }
}

void
sp_embedded_names_add_frame (SpEmbeddedNames *self, const SpCaptureFrame *frame)
{
  const SpCaptureOverlay *overlay = (const SpCaptureOverlay *) frame;

  if (frame->type == SP_CAPTURE_FRAME_FILE_CHUNK)
    add_chunk (self, (const SpCaptureFileChunk *) frame);
  else if (frame->type == SP_CAPTURE_FRAME_JITMAP)
    add_tokens (self, (const SpCaptureJitmap *) frame);
  else if (frame->type == SP_CAPTURE_FRAME_OVERLAY)
    sp_mount_table_add_overlay (self->mounts, frame->pid, overlay->layer, overlay->source,
                                overlay->source + overlay->source_length + 1);
}

static GBytes *
take_file (SpEmbeddedNames *self, const char *path, const char *packed_path)
{
  const char *found = g_hash_table_contains (self->files, path) ? path : packed_path;
  GBytes *bytes = g_hash_table_lookup (self->files, found);

  if (bytes == NULL)
    return NULL;

  bytes = unpack (self, found, bytes, SP_MAX_EMBEDDED_FILE_SIZE);
  g_hash_table_remove (self->files, path);
  g_hash_table_remove (self->files, packed_path);
  return bytes;
}

SpSymbolsBundle *
sp_embedded_names_get_bundle (SpEmbeddedNames *self)
{
  g_autoptr (GBytes) bytes = NULL;
  g_autoptr (GError) error = NULL;

  if (self->bundle == NULL &&
      (bytes = take_file (self, SP_SYMBOLS_BUNDLE_PATH, SP_SYMBOLS_BUNDLE_PATH ".gz")) != NULL &&
      g_bytes_get_size (bytes) > 0 &&
      (self->bundle = sp_symbols_bundle_new (bytes, &error)) == NULL)
    sp_name_set_fail (self->report, error);

  return self->bundle;
}

GBytes *
sp_embedded_names_take_kallsyms (SpEmbeddedNames *self)
{
  return take_file (self, KALLSYMS_PATH, KALLSYMS_PATH ".gz");
}

const char *
sp_embedded_names_get_token (const SpEmbeddedNames *self, guint64 token)
{
  guint32 index = sp_id_map_lookup (&self->tokens, token);

  return index != SP_ID_NONE ? self->token_names->pdata[index] : NULL;
}
