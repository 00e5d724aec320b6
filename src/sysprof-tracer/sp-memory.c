/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/uio.h>

#include "base/sp-broker-private.h"
#include "base/sp-regular-file-private.h"
#include "sp-tracer.h"

static int
open_memory (gint32 tid)
{
  char path[32];

  g_snprintf (path, sizeof path, "/proc/%d/mem", tid);
  return open (path, O_RDWR | O_CLOEXEC);
}

/* Some seccomp profiles deny process_vm_readv() and process_vm_writev(). */
static gboolean
was_denied (gssize result)
{
  return result < 0 && (errno == EPERM || errno == ENOSYS);
}

gboolean
sp_memory_read (gint32 tid, guint64 address, void *data, gsize size)
{
  gssize n_read = process_vm_readv (tid, &(struct iovec){ data, size }, 1,
                                    &(struct iovec){ GSIZE_TO_POINTER (address), size }, 1, 0);
  sp_autofd int fd = was_denied (n_read) ? open_memory (tid) : -1;

  return (fd >= 0 ? pread (fd, data, size, (off_t) address) : n_read) == (gssize) size;
}

gboolean
sp_memory_write (gint32 tid, guint64 address, const void *data, gsize size)
{
  gssize n_written = process_vm_writev (tid, &(struct iovec){ (void *) data, size }, 1,
                                        &(struct iovec){ GSIZE_TO_POINTER (address), size }, 1, 0);

  return was_denied (n_written) ? sp_memory_write_code (tid, address, data, size)
                                : n_written == (gssize) size;
}

gboolean
sp_memory_write_code (gint32 tid, guint64 address, const void *data, gsize size)
{
  sp_autofd int fd = open_memory (tid);

  return fd >= 0 && pwrite (fd, data, size, (off_t) address) == (gssize) size;
}

/* An access through this file grows a stack, and process_vm_readv() does not. */
void
sp_memory_grow_stack (gint32 tid, guint64 address)
{
  sp_autofd int fd = open_memory (tid);
  G_GNUC_UNUSED gssize n_read = pread (fd, &(char){ 0 }, 1, (off_t) address);
}

guint64
sp_memory_get_auxiliary (gint32 tid, guint64 type)
{
  sp_autofd int fd = sp_open_proc (tid, 0, "auxv");
  union
  {
    Elf64_auxv_t wide[64];
    Elf32_auxv_t narrow[128];
  } entries = { 0 };

  if (fd < 0 || read (fd, &entries, sizeof entries) <= 0)
    return 0;

  /* Types are small numbers, so in a 32-bit program the first value shows in the first wide type.
   */
  if (entries.wide[0].a_type > G_MAXUINT32)
    {
      for (guint i = 0; i < G_N_ELEMENTS (entries.narrow); i++)
        if (entries.narrow[i].a_type == type)
          return entries.narrow[i].a_un.a_val;
      return 0;
    }

  for (guint i = 0; i < G_N_ELEMENTS (entries.wide); i++)
    if (entries.wide[i].a_type == type)
      return entries.wide[i].a_un.a_val;

  return 0;
}
