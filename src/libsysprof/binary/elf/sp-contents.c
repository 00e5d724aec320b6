/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/uio.h>

#include "base/sp-regular-file-private.h"
#include "binary/elf/sp-contents-private.h"

/* Copying a file this small costs less than the reads that it saves. */
#define MAX_COPIED_SIZE (128 * 1024)
#define MAX_DESCRIPTORS 256

/* One of @bytes, @fd and @anchor holds the contents. @anchor is a mapping of the file, which is
 * used once we hold too many descriptors. It is never dereferenced. The kernel copies out of it for
 * us, so a truncated file gives an error and not SIGBUS.
 */
struct _SpContents
{
  GBytes *bytes;
  int fd;
  guint8 *anchor;
  guint64 size;
  struct timespec modified;
};

static int n_descriptors;

gboolean
sp_read_exactly (int fd, guint64 offset, void *buffer, gsize size)
{
  for (gsize done = 0; done < size;)
    {
      gssize n = pread (fd, (guint8 *) buffer + done, size - done, offset + done);

      if (n > 0)
        done += n;
      else if (n == 0 || errno != EINTR)
        return FALSE;
    }

  return TRUE;
}

static gboolean
read_anchor (guint8 *address, void *buffer, gsize size)
{
  struct iovec to = { buffer, size };
  struct iovec from = { address, size };
  sp_autofd int memory = -1;

  if (process_vm_readv (getpid (), &to, 1, &from, 1, 0) == (gssize) size)
    return TRUE;

  /* Sandboxes filter that call, and it stops at 2 GiB. */
  memory = open ("/proc/self/mem", O_RDONLY | O_CLOEXEC);
  return memory >= 0 && sp_read_exactly (memory, (guintptr) address, buffer, size);
}

static gboolean
has_spare_descriptor (void)
{
  struct rlimit limit = { 0 };

  getrlimit (RLIMIT_NOFILE, &limit);
  return (rlim_t) g_atomic_int_get (&n_descriptors) < MIN (limit.rlim_cur / 8, MAX_DESCRIPTORS);
}

SpContents *
sp_contents_new_take_fd (int fd, const struct stat *info)
{
  SpContents *self = g_new0 (SpContents, 1);

  self->fd = fd;
  self->size = info->st_size;
  self->modified = info->st_mtim;

  if (self->size <= MAX_COPIED_SIZE)
    {
      g_autofree guint8 *copy = g_malloc (self->size);

      if (sp_read_exactly (fd, 0, copy, self->size))
        self->bytes = g_bytes_new_take (g_steal_pointer (&copy), self->size);
    }
  else if (!has_spare_descriptor () && self->size <= G_MAXSSIZE)
    {
      void *anchor = mmap (NULL, self->size, PROT_READ, MAP_PRIVATE, fd, 0);

      if (anchor != MAP_FAILED)
        self->anchor = anchor;
    }

  if (self->bytes != NULL || self->anchor != NULL)
    sp_clear_fd (&self->fd);
  else
    g_atomic_int_inc (&n_descriptors);

  return self;
}

SpContents *
sp_contents_new_for_bytes (GBytes *bytes)
{
  SpContents *self = g_new0 (SpContents, 1);

  self->fd = -1;
  self->bytes = g_bytes_ref (bytes);
  self->size = g_bytes_get_size (bytes);

  return self;
}

void
sp_contents_free (SpContents *self)
{
  if (self->fd >= 0)
    g_atomic_int_add (&n_descriptors, -1);
  if (self->anchor != NULL)
    munmap (self->anchor, self->size);
  sp_clear_fd (&self->fd);
  g_clear_pointer (&self->bytes, g_bytes_unref);
  g_free (self);
}

guint64
sp_contents_get_size (const SpContents *self)
{
  return self->size;
}

gboolean
sp_contents_read (const SpContents *self, guint64 offset, void *buffer, gsize size)
{
  if (offset > self->size || size > self->size - offset)
    return FALSE;
  if (size == 0)
    return TRUE;
  if (self->fd >= 0)
    return sp_read_exactly (self->fd, offset, buffer, size);
  if (self->anchor != NULL)
    return read_anchor (self->anchor + offset, buffer, size);

  memcpy (buffer, (const guint8 *) g_bytes_get_data (self->bytes, NULL) + offset, size);
  return TRUE;
}

gboolean
sp_contents_was_modified (const SpContents *self)
{
  struct stat info;

  return self->fd >= 0 && fstat (self->fd, &info) == 0 &&
         (info.st_mtim.tv_sec != self->modified.tv_sec ||
          info.st_mtim.tv_nsec != self->modified.tv_nsec);
}
