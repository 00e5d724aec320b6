/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "runtimes/sp-frame-table-private.h"

#include "binary/sp-name-pool-private.h"

/* A chain has this many bytes of the module. Its address lies in their middle, so that it means the
 * same whether a reader takes it as exact or as a return address.
 */
#define STRIDE 4

/* A program that makes up functions without end must not fill the recorder's memory. */
#define MAX_BYTES (256 * 1024 * 1024)

#define UNKNOWN "[unknown]"

struct _SpFrameTable
{
  guint64 base;
  SpNamePool pool;

  GMutex lock;
  GPtrArray *chains;   /* GBytes of SpInlineFrame, with strings from the pool */
  GHashTable *indices; /* by chain */
  gsize n_bytes;
};

SpFrameTable *
sp_frame_table_new (guint64 base)
{
  SpFrameTable *self = g_new0 (SpFrameTable, 1);

  self->base = base;
  self->chains = g_ptr_array_new_with_free_func ((GDestroyNotify) g_bytes_unref);
  self->indices = g_hash_table_new (g_bytes_hash, g_bytes_equal);
  sp_name_pool_init (&self->pool);
  g_mutex_init (&self->lock);
  sp_frame_table_add_name (self, UNKNOWN);
  return self;
}

void
sp_frame_table_free (SpFrameTable *self)
{
  g_hash_table_unref (self->indices);
  g_ptr_array_unref (self->chains);
  sp_name_pool_clear (&self->pool);
  g_mutex_clear (&self->lock);
  g_free (self);
}

guint64
sp_frame_table_get_base (const SpFrameTable *self)
{
  return self->base;
}

static guint
intern (SpFrameTable *self, const SpInlineFrame *frames, guint n_frames)
{
  SpInlineFrame *copies = g_new (SpInlineFrame, n_frames);
  g_autoptr (GBytes) chain = g_bytes_new_take (copies, n_frames * sizeof *copies);
  gpointer index;

  for (guint i = 0; i < n_frames; i++)
    {
      copies[i] = frames[i];
      copies[i].function = sp_name_pool_add (&self->pool, frames[i].function) ?: UNKNOWN;
      copies[i].file = copies[i].decl_file = sp_name_pool_add (&self->pool, frames[i].file);
    }

  if (g_hash_table_lookup_extended (self->indices, chain, NULL, &index))
    return GPOINTER_TO_UINT (index);

  for (guint i = 0; i < n_frames; i++)
    self->n_bytes += sizeof *copies + strlen (copies[i].function) + strlen (copies[i].file ?: "");

  g_hash_table_insert (self->indices, chain, GUINT_TO_POINTER (self->chains->len));
  g_ptr_array_add (self->chains, g_steal_pointer (&chain));
  return self->chains->len - 1;
}

guint64
sp_frame_table_add (SpFrameTable *self, const SpInlineFrame *frames, guint n_frames)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  gboolean has_room = self->n_bytes < MAX_BYTES && self->chains->len < SP_FRAME_TABLE_SIZE / STRIDE;
  guint64 index = has_room && n_frames > 0 ? intern (self, frames, n_frames) : 0;

  return self->base + index * STRIDE + STRIDE / 2;
}

guint64
sp_frame_table_add_name (SpFrameTable *self, const char *name)
{
  return sp_frame_table_add (self, &(SpInlineFrame){ name }, 1);
}

const SpInlineFrame *
sp_frame_table_lookup (SpFrameTable *self, guint64 offset, guint *n_frames)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  GBytes *chain = offset / STRIDE < self->chains->len ? self->chains->pdata[offset / STRIDE] : NULL;

  *n_frames = chain != NULL ? g_bytes_get_size (chain) / sizeof (SpInlineFrame) : 0;
  return chain != NULL ? g_bytes_get_data (chain, NULL) : NULL;
}

static void
clear_frame (gpointer data)
{
  g_free ((char *) ((SpInlineFrame *) data)->function);
  g_free ((char *) ((SpInlineFrame *) data)->file);
}

GArray *
sp_frame_chain_new (void)
{
  GArray *frames = g_array_new (FALSE, FALSE, sizeof (SpInlineFrame));

  g_array_set_clear_func (frames, clear_frame);
  return frames;
}
