/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "runtimes/sp-target-memory-private.h"

#include <errno.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/sp-broker-private.h"
#include "base/sp-id-map-private.h"
#include "base/sp-regular-file-private.h"

/* It divides the size of a page, so a block is readable as a whole or not at all. */
#define BLOCK_SIZE 1024
#define N_BLOCKS 512

/* The deepest stack takes some tens of accesses for each frame, and a few of those are new blocks.
 */
#define MAX_ACCESSES 1000000
#define MAX_FETCHES 40000

typedef struct
{
  guint64 address;
  guint64 generation;
  gboolean is_readable;
} Tag;

struct _SpTargetMemory
{
  SpReadMemoryFunc func;
  gpointer user_data;
  gint32 pid;
  gint32 tid;
  int fd; /* see read_process() */

  GArray *guards;

  guint64 generation;
  guint n_accesses;
  guint n_fetches;
  Tag tags[N_BLOCKS];
  guint8 blocks[N_BLOCKS][BLOCK_SIZE];
};

/* Some seccomp profiles deny process_vm_readv(). The sandboxed helper cannot use it either, but its
 * broker can open /proc/PID/mem for it. Once that was needed, @fd keeps it.
 */
static gsize
read_process (gint32 pid, gint32 tid, int *fd, guint64 address, void *data, gsize size)
{
  gssize n_read = -1;

  if (*fd < 0)
    {
      n_read = process_vm_readv (tid, &(struct iovec){ data, size }, 1,
                                 &(struct iovec){ GSIZE_TO_POINTER (address), size }, 1, 0);
      if (n_read < 0 && (errno == EPERM || errno == ENOSYS))
        *fd = sp_open_proc (pid, tid, "mem");
    }

  if (*fd >= 0)
    n_read = pread (*fd, data, size, (off_t) address);

  return MAX (n_read, 0);
}

gsize
sp_thread_read_memory (gint32 pid, gint32 tid, guint64 address, void *data, gsize size)
{
  sp_autofd int fd = -1;

  return read_process (pid, tid, &fd, address, data, size);
}

static gsize
read_live (guint64 address, void *data, gsize size, gpointer user_data)
{
  SpTargetMemory *self = user_data;

  return read_process (self->pid, self->tid, &self->fd, address, data, size);
}

SpTargetMemory *
sp_target_memory_new_for_func (SpReadMemoryFunc func, gpointer user_data)
{
  SpTargetMemory *self = g_new0 (SpTargetMemory, 1);

  self->func = func;
  self->user_data = user_data;
  self->fd = -1;
  self->generation = 1;
  return self;
}

SpTargetMemory *
sp_target_memory_new (void)
{
  SpTargetMemory *self = sp_target_memory_new_for_func (read_live, NULL);

  self->user_data = self;
  return self;
}

void
sp_target_memory_free (SpTargetMemory *self)
{
  sp_clear_fd (&self->fd);
  g_free (self);
}

void
sp_target_memory_open (SpTargetMemory *self, gint32 pid, gint32 tid)
{
  sp_clear_fd (&self->fd);
  self->pid = pid;
  self->tid = tid;
  self->generation++;
  sp_target_memory_begin_walk (self);
}

void
sp_target_memory_refresh (SpTargetMemory *self)
{
  self->generation++;
}

void
sp_target_memory_begin_walk (SpTargetMemory *self)
{
  self->n_accesses = self->n_fetches = 0;
}

static const guint8 *
find_block (SpTargetMemory *self, guint64 address)
{
  gsize index = sp_id_map_hash (address) % N_BLOCKS;
  Tag *tag = &self->tags[index];

  if (address == 0 || self->n_accesses >= MAX_ACCESSES || self->n_fetches >= MAX_FETCHES)
    return NULL;

  self->n_accesses++;
  if (tag->address != address || tag->generation != self->generation)
    {
      self->n_fetches++;
      *tag = (Tag){ address, self->generation,
                    self->func (address, self->blocks[index], BLOCK_SIZE, self->user_data) ==
                        BLOCK_SIZE };
    }

  return tag->is_readable ? self->blocks[index] : NULL;
}

void
sp_target_memory_set_guards (SpTargetMemory *self, GArray *guards)
{
  self->guards = guards;
}

gboolean
sp_target_memory_has_guards (const SpTargetMemory *self)
{
  return self->guards != NULL;
}

void
sp_target_memory_guard (SpTargetMemory *self, guint64 address)
{
  if (self->guards != NULL && find_block (self, address - address % BLOCK_SIZE) != NULL)
    g_array_append_val (self->guards, address);
}

gboolean
sp_target_memory_read (SpTargetMemory *self, guint64 address, void *data, gsize size)
{
  for (gsize n_done = 0, n; n_done < size; n_done += n, address += n)
    {
      const guint8 *block = find_block (self, address - address % BLOCK_SIZE);

      if (block == NULL)
        {
          memset (data, 0, size);
          return FALSE;
        }

      n = MIN (size - n_done, BLOCK_SIZE - address % BLOCK_SIZE);
      memcpy ((guint8 *) data + n_done, block + address % BLOCK_SIZE, n);
    }

  return TRUE;
}

gsize
sp_target_memory_append (SpTargetMemory *self, guint64 address, gsize size, GByteArray *array)
{
  guint start = array->len;

  g_byte_array_set_size (array, start + size);
  size = self->func (address, array->data + start, size, self->user_data);
  g_byte_array_set_size (array, start + size);
  return size;
}

char *
sp_target_memory_dup (SpTargetMemory *self, guint64 address, guint64 size, gsize max_size)
{
  g_autofree char *data = size <= max_size ? g_malloc (size + 1) : NULL;

  if (data == NULL || !sp_target_memory_read (self, address, data, size))
    return NULL;

  data[size] = 0;
  return g_steal_pointer (&data);
}

char *
sp_target_memory_dup_string (SpTargetMemory *self, guint64 address, gsize max_size)
{
  gsize size = 0;

  while (size <= max_size && sp_peek_u8 (self, address + size) != 0)
    size++;

  return size > 0 ? sp_target_memory_dup (self, address, size, max_size) : NULL;
}
