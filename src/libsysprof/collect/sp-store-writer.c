/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "collect/sp-store-writer-private.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/statvfs.h>
#include <zstd.h>

#include "base/sp-regular-file-private.h"

#define PARTIAL SP_STORE_MARKER ".partial"
#define BLOCK_SIZE 4096
#define BOOT_ID_LENGTH 36
#define RAW_LEVEL 1
#define PROFILE_LEVEL 9

struct _SpStoreWriter
{
  SpStore *store;
  int marker; /* the marker file, on which we hold the lock */
  GPtrArray *files;
  guint64 files_size;
  guint n_small_files;
  guint64 last_serial;
  gint64 clock_offset;
};

static guint64
round_up (guint64 size)
{
  return (size + BLOCK_SIZE - 1) / BLOCK_SIZE * BLOCK_SIZE;
}

static SpStoreFile *
file_at (SpStoreWriter *self, guint position)
{
  return self->files->pdata[position];
}

static gboolean
fail (const char *path, GError **error)
{
  return sp_set_errno_error (error, errno, "%s %s",
                             errno == ENOSPC || errno == EDQUOT
                                 ? "storage exhausted: cannot write to"
                                 : "cannot write to the store",
                             path);
}

static gint64
read_uptime (void)
{
  struct timespec now;

  clock_gettime (CLOCK_BOOTTIME, &now);
  return now.tv_sec * G_GINT64_CONSTANT (1000) + now.tv_nsec / 1000000;
}

/* The steady clock is the uptime plus an offset. The marker file stores that offset together with
 * the boot id. After a reboot the clock continues from the time of the newest file, so time while
 * the machine was off does not count.
 */
static gboolean
set_clock (SpStoreWriter *self)
{
  g_autofree char *boot = NULL, *fresh = NULL;
  gsize start = strlen (SP_STORE_FIRST_LINE);
  char text[128] = "";
  gint64 latest = 0;

  g_file_get_contents ("/proc/sys/kernel/random/boot_id", &boot, NULL, NULL);
  for (guint i = 0; i < self->files->len; i++)
    latest = MAX (latest, file_at (self, i)->steady_time);

  if (pread (self->marker, text, sizeof text - 1, 0) > 0 && boot != NULL &&
      strncmp (text + start, boot, BOOT_ID_LENGTH) == 0 &&
      g_ascii_string_to_signed (g_strchomp (text + start + BOOT_ID_LENGTH + 1), 10, 0,
                                G_MAXINT64 / 2, &self->clock_offset, NULL))
    return TRUE;

  self->clock_offset = latest;
  fresh = g_strdup_printf (SP_STORE_FIRST_LINE "%-36.36s %020" G_GINT64_FORMAT "\n", boot ?: "",
                           latest);
  return pwrite (self->marker, fresh, strlen (fresh), 0) == (gssize) strlen (fresh) &&
         fdatasync (self->marker) == 0;
}

static void
count_small_files (SpStoreWriter *self)
{
  g_autoptr (GDir) dir = g_dir_open (self->store->path, 0, NULL);
  const char *name;

  self->n_small_files = 1;
  while (dir != NULL && (name = g_dir_read_name (dir)) != NULL)
    self->n_small_files += g_str_has_prefix (name, SP_STORE_BOOKMARK_PREFIX);
}

static gboolean
remove_at (SpStoreWriter *self, guint position, GError **error)
{
  if (unlinkat (self->store->fd, file_at (self, position)->name, 0) != 0 && errno != ENOENT)
    return fail (self->store->path, error);

  self->files_size -= round_up (file_at (self, position)->item.size);
  g_ptr_array_remove_index (self->files, position);
  return TRUE;
}

/* A writer that is killed can leave a raw capture beside its profile, where it would count twice.
 */
static void
remove_processed_captures (SpStoreWriter *self)
{
  for (guint i = self->files->len; i-- > 0;)
    for (guint j = i + 1; file_at (self, i)->item.is_raw && j < self->files->len; j++)
      if (g_str_equal (file_at (self, i)->item.id, file_at (self, j)->item.id))
        {
          remove_at (self, i, NULL);
          break;
        }
}

static gboolean
take_over (SpStoreWriter *self, const char *path, GError **error)
{
  g_autofree char *marker = g_build_filename (path, SP_STORE_MARKER, NULL);

  if (g_mkdir_with_parents (path, 0700) != 0 ||
      (self->marker = open (marker, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0600)) <
          0)
    return fail (path, error);

  if (flock (self->marker, LOCK_EX | LOCK_NB) != 0)
    {
      if (errno != EWOULDBLOCK)
        return fail (path, error);

      g_set_error (error, G_IO_ERROR, G_IO_ERROR_BUSY, "another collector is using the store %s",
                   path);
      return FALSE;
    }

  if ((self->store = sp_store_new (path, error)) == NULL)
    return FALSE;

  self->files = sp_store_list (self->store);
  self->last_serial = sp_store_find_last_bookmark (self->store);
  for (guint i = 0; i < self->files->len; i++)
    {
      self->files_size += round_up (file_at (self, i)->item.size);
      self->last_serial = MAX (self->last_serial, file_at (self, i)->item.serial);
    }

  unlinkat (self->store->fd, PARTIAL, 0);
  remove_processed_captures (self);
  return set_clock (self) || fail (path, error);
}

SpStoreWriter *
sp_store_writer_new (const char *path, GError **error)
{
  SpStoreWriter *self = g_new0 (SpStoreWriter, 1);

  self->marker = -1;
  if (!take_over (self, path, error))
    g_clear_pointer (&self, sp_store_writer_free);
  return self;
}

void
sp_store_writer_free (SpStoreWriter *self)
{
  g_clear_pointer (&self->files, g_ptr_array_unref);
  g_clear_object (&self->store);
  sp_clear_fd (&self->marker);
  g_free (self);
}

SpStore *
sp_store_writer_get_store (SpStoreWriter *self)
{
  return self->store;
}

const GPtrArray *
sp_store_writer_get_files (SpStoreWriter *self)
{
  return self->files;
}

gint64
sp_store_writer_get_steady_time (SpStoreWriter *self)
{
  return read_uptime () + self->clock_offset;
}

/* The bytes left of the quota, which may be negative. Two blocks are set aside for the directory to
 * grow.
 */
static gint64
get_free_quota (SpStoreWriter *self, const SpStoreLimits *limits)
{
  struct stat info = { 0 };
  guint64 used;

  fstat (self->store->fd, &info);
  used =
      self->files_size + round_up (info.st_size) + (guint64) (self->n_small_files + 2) * BLOCK_SIZE;
  return (limits->max_size != 0 ? (gint64) MIN (limits->max_size, G_MAXINT64 / 2)
                                : G_MAXINT64 / 2) -
         (gint64) used;
}

static gint64
get_free_space (SpStoreWriter *self, const SpStoreLimits *limits)
{
  gint64 quota = get_free_quota (self, limits);
  struct statvfs disk;

  return fstatvfs (self->store->fd, &disk) == 0 && disk.f_blocks > 0
             ? MIN (quota, (gint64) (disk.f_bavail * disk.f_frsize))
             : quota;
}

static gboolean
may_drop (const SpStoreFile *file, const SpStoreLimits *limits, const char *spared_id)
{
  return !limits->keeps_old && file->item.tag == NULL && g_strcmp0 (file->item.id, spared_id) != 0;
}

static gint64
sum_droppable (SpStoreWriter *self, const SpStoreLimits *limits, const char *spared_id)
{
  gint64 size = 0;

  for (guint i = 0; i < self->files->len; i++)
    if (may_drop (file_at (self, i), limits, spared_id))
      size += (gint64) round_up (file_at (self, i)->item.size);

  return size;
}

static void
drop_until (SpStoreWriter *self, const SpStoreLimits *limits, gint64 wanted, const char *spared_id)
{
  for (guint i = 0; i < self->files->len && get_free_quota (self, limits) < wanted;)
    if (!may_drop (file_at (self, i), limits, spared_id) || !remove_at (self, i, NULL))
      i++;
}

guint64
sp_store_writer_tidy (SpStoreWriter *self, const SpStoreLimits *limits)
{
  gint64 now = sp_store_writer_get_steady_time (self);

  if (self->n_small_files == 0)
    count_small_files (self);

  for (guint i = self->files->len; limits->max_age > 0 && i-- > 0;)
    if ((double) (now - file_at (self, i)->steady_time) > limits->max_age * 1000)
      remove_at (self, i, NULL);

  drop_until (self, limits, 0, NULL);

  /* Old files are deleted to stay within the quota, but not when something else fills the disk. */
  return MAX (get_free_space (self, limits) < get_free_quota (self, limits)
                  ? get_free_space (self, limits)
                  : get_free_quota (self, limits) + sum_droppable (self, limits, NULL),
              0);
}

static GBytes *
compress (int fd, int level, GError **error)
{
  g_autoptr (GMappedFile) file = g_mapped_file_new_from_fd (fd, FALSE, error);
  gsize size = file != NULL ? ZSTD_compressBound (g_mapped_file_get_length (file)) : 0;
  g_autofree guint8 *data = g_malloc (size);
  ZSTD_CCtx *context;

  if (file == NULL)
    return NULL;

  context = ZSTD_createCCtx ();
  ZSTD_CCtx_setParameter (context, ZSTD_c_compressionLevel, level);
  ZSTD_CCtx_setParameter (context, ZSTD_c_checksumFlag, 1);
  size = ZSTD_compress2 (context, data, size, g_mapped_file_get_contents (file),
                         g_mapped_file_get_length (file));
  ZSTD_freeCCtx (context);

  if (!ZSTD_isError (size))
    return g_bytes_new_take (g_steal_pointer (&data), size);

  g_set_error (error, G_IO_ERROR, G_IO_ERROR_FAILED, "cannot compress: %s",
               ZSTD_getErrorName (size));
  return NULL;
}

static gboolean
write_file (SpStoreWriter *self, const char *name, GBytes *bytes, GError **error)
{
  int directory = self->store->fd;
  sp_autofd int fd = openat (directory, PARTIAL, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  gsize left;
  const char *data = g_bytes_get_data (bytes, &left);
  gssize n_written;

  while (fd >= 0 && left > 0 && (n_written = TEMP_FAILURE_RETRY (write (fd, data, left))) > 0)
    {
      data += n_written;
      left -= n_written;
    }

  if (fd >= 0 && left == 0 && fdatasync (fd) == 0 &&
      renameat (directory, PARTIAL, directory, name) == 0)
    {
      fsync (directory);
      return TRUE;
    }

  fail (self->store->path, error);
  unlinkat (directory, PARTIAL, 0);
  return FALSE;
}

gboolean
sp_store_writer_add (SpStoreWriter *self,
                     const SpStoreLimits *limits,
                     const SpStoreFile *like,
                     int fd,
                     GError **error)
{
  g_autoptr (GBytes) bytes = compress (fd, like->item.is_raw ? RAW_LEVEL : PROFILE_LEVEL, error);
  SpStoreFile fields = *like, *file;
  g_autofree char *name = NULL;
  gint64 needed;

  if (bytes == NULL)
    return FALSE;

  needed = (gint64) round_up (g_bytes_get_size (bytes)) * (like->item.is_raw ? 2 : 1);
  if (get_free_quota (self, limits) + sum_droppable (self, limits, like->item.id) >= needed)
    drop_until (self, limits, needed, like->item.id);

  if (get_free_quota (self, limits) < needed)
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_NO_SPACE,
                   "storage exhausted: the quota has no room for %" G_GINT64_FORMAT " KiB",
                   needed / 1024);
      return FALSE;
    }

  fields.item.serial = ++self->last_serial;
  name = sp_store_file_format_name (&fields);
  if (!write_file (self, name, bytes, error))
    return FALSE;

  file = sp_store_file_parse_name (name);
  file->item.size = g_bytes_get_size (bytes);
  g_ptr_array_add (self->files, file);
  self->files_size += round_up (file->item.size);
  remove_processed_captures (self);
  return TRUE;
}

gboolean
sp_store_writer_remove (SpStoreWriter *self, const SpStoreFile *file, GError **error)
{
  guint position;

  return !g_ptr_array_find (self->files, file, &position) || remove_at (self, position, error);
}
