/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <errno.h>
#include <fcntl.h>
#include <gio/gunixoutputstream.h>
#include <linux/magic.h>
#include <sp-capture-writer-private.h>
#include <stdio.h>
#include <sys/vfs.h>
#include <zstd.h>

#include "base/sp-regular-file-private.h"
#include "base/sp-temporary-file-private.h"
#include "formats/io/sp-descriptor-path-private.h"
#include "formats/sp-output-file.h"

#define BUFFER_SIZE (256 * 1024)
#define MAX_LINKS 40

/* Higher levels take several times as long to save a few percent more. */
#define COMPRESSION_LEVEL 6

struct _SpOutputFile
{
  GOutputStream parent_instance;

  char *name;
  SpOutputFlags flags;
  GOutputStream *stream;
  GError *first_error;

  char *target;    /* NULL for a device or a pipe */
  char *temporary; /* NULL while the file has no name */
  gboolean is_in_place;
  SpCaptureWriter *writer; /* NULL unless it holds a recording */

  ZSTD_CCtx *compressor;
  guint8 *compressed;
};

G_DEFINE_FINAL_TYPE (SpOutputFile, sp_output_file, G_TYPE_OUTPUT_STREAM)

/* The code ENOTBLK is used here for a block device that the flags do not allow. */
static gboolean
fail (SpOutputFile *self, int code, GError **error)
{
  if (code == EEXIST)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_EXISTS, "%s already exists", self->name);
  else if (code == ENOTBLK)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_REGULAR_FILE,
                 "%s is a block device, and writing would destroy what it holds", self->name);
  else
    sp_set_errno_error (error, code, "cannot write %s", self->name);

  return FALSE;
}

static gboolean
write_raw (SpOutputFile *self, const void *data, gsize size, GCancellable *cancellable)
{
  g_autoptr (GError) error = NULL;
  const char *cause;

  if (g_output_stream_write_all (self->stream, data, size, NULL, cancellable, &error))
    return TRUE;

  /* Drop the start of GIO's message, which only mentions a file descriptor. */
  cause = strstr (error->message, ": ");
  self->first_error = g_error_new (error->domain, error->code, "cannot write %s: %s", self->name,
                                   cause != NULL ? cause + 2 : error->message);
  return FALSE;
}

static void
write_compressed (SpOutputFile *self,
                  const void *data,
                  gsize size,
                  ZSTD_EndDirective directive,
                  GCancellable *cancellable)
{
  ZSTD_inBuffer in = { data, size, 0 };
  gsize left;

  do
    {
      ZSTD_outBuffer out = { self->compressed, BUFFER_SIZE, 0 };

      left = ZSTD_compressStream2 (self->compressor, &out, &in, directive);
      if (ZSTD_isError (left))
        {
          self->first_error = g_error_new (G_IO_ERROR, G_IO_ERROR_FAILED, "cannot compress %s: %s",
                                           self->name, ZSTD_getErrorName (left));
          return;
        }

      if (!write_raw (self, out.dst, out.pos, cancellable))
        return;
    }
  while (in.pos < in.size || (directive == ZSTD_e_end && left > 0));
}

static gboolean
check (SpOutputFile *self, GError **error)
{
  if (self->first_error != NULL)
    g_propagate_error (error, g_error_copy (self->first_error));

  return self->first_error == NULL;
}

static gssize
sp_output_file_write (GOutputStream *stream,
                      const void *data,
                      gsize size,
                      GCancellable *cancellable,
                      GError **error)
{
  SpOutputFile *self = SP_OUTPUT_FILE (stream);

  if (self->first_error == NULL && self->compressor != NULL)
    write_compressed (self, data, size, ZSTD_e_continue, cancellable);
  else if (self->first_error == NULL)
    write_raw (self, data, size, cancellable);

  return check (self, error) ? (gssize) size : -1;
}

static gboolean
sp_output_file_close (GOutputStream *stream, GCancellable *cancellable, GError **error)
{
  SpOutputFile *self = SP_OUTPUT_FILE (stream);

  if (self->temporary != NULL)
    unlink (self->temporary);

  g_clear_pointer (&self->temporary, g_free);
  g_clear_object (&self->stream);
  return TRUE;
}

static void
sp_output_file_finalize (GObject *object)
{
  SpOutputFile *self = SP_OUTPUT_FILE (object);

  ZSTD_freeCCtx (self->compressor);
  g_clear_pointer (&self->writer, sp_capture_writer_unref);
  g_clear_error (&self->first_error);
  g_free (self->compressed);
  g_free (self->name);
  g_free (self->target);

  G_OBJECT_CLASS (sp_output_file_parent_class)->finalize (object);
}

static void
sp_output_file_class_init (SpOutputFileClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = sp_output_file_finalize;
  G_OUTPUT_STREAM_CLASS (klass)->write_fn = sp_output_file_write;
  G_OUTPUT_STREAM_CLASS (klass)->close_fn = sp_output_file_close;
}

static void
sp_output_file_init (SpOutputFile *self)
{
}

static gboolean
is_in_procfs (const char *path)
{
  g_autofree char *directory = g_path_get_dirname (path);
  struct statfs info;

  return statfs (directory, &info) == 0 && info.f_type == PROC_SUPER_MAGIC;
}

/* Unlike realpath(), this also follows a link to a file that does not exist yet. It stops at a link
 * that stands for a descriptor, since the file behind that is in use and must not be replaced.
 */
static char *
follow_links (const char *path)
{
  char *target = g_strdup (path);

  for (guint i = 0; i < MAX_LINKS && sp_descriptor_from_path (target) < 0; i++)
    {
      g_autofree char *link = g_file_read_link (target, NULL);
      g_autofree char *directory = g_path_get_dirname (target);

      if (link == NULL || is_in_procfs (target))
        break;

      g_free (target);
      target = link[0] == '/' ? g_strdup (link) : g_build_filename (directory, link, NULL);
    }

  return target;
}

static int
refuse (int code)
{
  errno = code;
  return -1;
}

/* Returns -1 with errno set. */
static int
open_destination (SpOutputFile *self, const char *path)
{
  g_autofree char *target = follow_links (path);
  g_autofree char *directory = g_path_get_dirname (target);
  int inherited = sp_descriptor_from_path (target);
  struct stat info;

  if (inherited >= 0)
    return (fcntl (inherited, F_GETFL) & O_ACCMODE) == O_RDONLY
               ? refuse (EBADF)
               : fcntl (inherited, F_DUPFD_CLOEXEC, 3);

  /* Let the kernel follow the links, so that its restrictions on links in shared directories such
   * as /tmp apply.
   */
  if (stat (path, &info) != 0)
    {
      if (errno != ENOENT || path[0] == '\0' || g_str_has_suffix (path, "/"))
        return -1;
    }
  else if (S_ISBLK (info.st_mode))
    /* With O_EXCL the kernel refuses a device that is mounted. */
    return (self->flags & SP_OUTPUT_FLAGS_BLOCK_DEVICE) != 0
               ? open (path, O_WRONLY | O_CLOEXEC | O_EXCL)
               : refuse (ENOTBLK);
  else if (!S_ISREG (info.st_mode))
    return open (path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
  else if (g_file_test (target, G_FILE_TEST_IS_SYMLINK))
    /* follow_links() stopped at a descriptor of another process, such as /proc/PID/fd/1. */
    return open (path, O_WRONLY | O_CLOEXEC | O_APPEND);
  else if ((self->flags & SP_OUTPUT_FLAGS_OVERWRITE) == 0)
    return refuse (EEXIST);
  else if (faccessat (AT_FDCWD, path, W_OK, AT_EACCESS) != 0)
    return -1;

  self->target = g_steal_pointer (&target);
  return sp_temporary_file_open_in (directory, &self->temporary);
}

static int
get_fd (SpOutputFile *self)
{
  return g_unix_output_stream_get_fd (G_UNIX_OUTPUT_STREAM (self->stream));
}

static gboolean
begin_compressing (SpOutputFile *self, GError **error)
{
  self->compressor = ZSTD_createCCtx ();
  if (self->compressor == NULL)
    return fail (self, ENOMEM, error);

  self->compressed = g_malloc (BUFFER_SIZE);
  ZSTD_CCtx_setParameter (self->compressor, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
  ZSTD_CCtx_setParameter (self->compressor, ZSTD_c_checksumFlag, 1);
  return TRUE;
}

SpOutputFile *
sp_output_file_new (const char *path, SpOutputFlags flags, GError **error)
{
  g_autoptr (SpOutputFile) self = NULL;
  int fd;

  g_return_val_if_fail (path != NULL, NULL);

  self = g_object_new (SP_TYPE_OUTPUT_FILE, NULL);
  self->name = g_filename_display_name (path);
  self->flags = flags;

  fd = open_destination (self, path);
  if (fd < 0)
    {
      fail (self, errno, error);
      return NULL;
    }

  self->stream = g_unix_output_stream_new (fd, TRUE);

  if (g_str_has_suffix (path, ".zst") && !begin_compressing (self, error))
    return NULL;

  return g_steal_pointer (&self);
}

int
sp_output_file_get_direct_fd (SpOutputFile *self)
{
  g_return_val_if_fail (SP_IS_OUTPUT_FILE (self), -1);
  g_return_val_if_fail (self->stream != NULL, -1);

  return self->target == NULL ? get_fd (self) : -1;
}

/* A capture writer truncates a regular file and writes at its own offsets, but an inherited
 * descriptor may already hold output. So the writer is created on /dev/null, which puts it in
 * append-only mode, and its descriptor is then replaced by @fd. Returns NULL with errno set on
 * failure.
 */
static SpCaptureWriter *
create_appending_writer (int fd)
{
  sp_autofd int device = open ("/dev/null", O_WRONLY | O_CLOEXEC);
  SpCaptureWriter *writer = device >= 0 ? sp_capture_writer_new_from_fd (device) : NULL;

  if (writer != NULL && dup3 (fd, writer->fd, O_CLOEXEC) < 0)
    g_clear_pointer (&writer, sp_capture_writer_unref);

  return writer;
}

SpCaptureWriter *
sp_output_file_begin_capture (SpOutputFile *self, GError **error)
{
  struct stat info;

  g_return_val_if_fail (SP_IS_OUTPUT_FILE (self), NULL);
  g_return_val_if_fail (self->stream != NULL && self->writer == NULL, NULL);

  self->writer = fstat (get_fd (self), &info) == 0 && info.st_size > 0
                     ? create_appending_writer (get_fd (self))
                     : sp_capture_writer_new_from_fd (get_fd (self));
  if (self->writer != NULL && sp_capture_writer_flush (self->writer))
    return self->writer;

  fail (self, errno, &self->first_error);
  check (self, error);
  return NULL;
}

gboolean
sp_output_file_copy_fd (SpOutputFile *self, int fd, GCancellable *cancellable, GError **error)
{
  g_autofree guint8 *buffer = NULL;
  off_t offset = 0;
  gssize n_read;

  g_return_val_if_fail (SP_IS_OUTPUT_FILE (self), FALSE);

  buffer = g_malloc (BUFFER_SIZE);

  while (self->first_error == NULL &&
         (n_read = TEMP_FAILURE_RETRY (pread (fd, buffer, BUFFER_SIZE, offset))) != 0)
    {
      if (n_read < 0)
        sp_set_errno_error (&self->first_error, errno, "cannot read the data for %s", self->name);
      else if (!g_output_stream_write_all (G_OUTPUT_STREAM (self), buffer, n_read, NULL,
                                           cancellable, error))
        return FALSE;

      offset += n_read;
    }

  return check (self, error);
}

static int
link_descriptor (int fd, const char *path)
{
  char link[32];

  g_snprintf (link, sizeof link, "/proc/self/fd/%d", fd);
  return linkat (AT_FDCWD, link, AT_FDCWD, path, AT_SYMLINK_FOLLOW);
}

static int
rename_without_replacing (const char *from, const char *to)
{
  int result = renameat2 (AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE);

  if (result == 0 || (errno != EINVAL && errno != ENOSYS))
    return result;

  /* NFS and many FUSE file systems do not support RENAME_NOREPLACE. */
  if (access (to, F_OK) != 0)
    return rename (from, to);

  errno = EEXIST;
  return -1;
}

/* Returns -1 with errno set. */
static int
put_in_place (SpOutputFile *self)
{
  int fd = get_fd (self);
  gboolean overwrite = (self->flags & SP_OUTPUT_FLAGS_OVERWRITE) != 0;
  g_autofree char *directory = g_path_get_dirname (self->target);

  /* Sync before replacing a file, so that a crash cannot leave an empty file in place of the old
   * one. Also sync a file with a temporary name: that is the case on network file systems, which
   * report a full disk only now.
   */
  if ((self->temporary != NULL || access (self->target, F_OK) == 0) && fsync (fd) != 0 &&
      errno != EINVAL)
    return -1;

  if (self->temporary == NULL && link_descriptor (fd, self->target) == 0)
    return 0;

  /* linkat() cannot replace a file, so link to a hidden name and then rename that. */
  while (self->temporary == NULL)
    {
      g_autofree char *path = NULL;

      if (errno != EEXIST || !overwrite)
        return -1;

      path = g_strdup_printf ("%s/.sysprof-%08x", directory, g_random_int ());
      if (link_descriptor (fd, path) == 0)
        self->temporary = g_steal_pointer (&path);
    }

  if ((overwrite ? rename : rename_without_replacing) (self->temporary, self->target) != 0)
    return -1;

  g_clear_pointer (&self->temporary, g_free);
  return 0;
}

gboolean
sp_output_file_publish (SpOutputFile *self, GError **error)
{
  g_return_val_if_fail (SP_IS_OUTPUT_FILE (self), FALSE);
  g_return_val_if_fail (self->stream != NULL, FALSE);

  if (self->first_error == NULL && self->target != NULL && !self->is_in_place &&
      put_in_place (self) != 0)
    fail (self, errno, &self->first_error);

  self->is_in_place = self->first_error == NULL;
  return check (self, error);
}

/* Replaces the recording, which is in place, with a compressed copy. */
static void
compress_capture (SpOutputFile *self, GCancellable *cancellable)
{
  GError **error = &self->first_error;
  g_autoptr (SpOutputFile) copy =
      sp_output_file_new (self->target, SP_OUTPUT_FLAGS_OVERWRITE, error);

  /* The .zst suffix may be on a symbolic link and not on its target, so compression may have to be
   * turned on here.
   */
  if (copy == NULL || (copy->compressor == NULL && !begin_compressing (copy, error)) ||
      !sp_output_file_copy_fd (copy, get_fd (self), cancellable, error))
    {
      g_prefix_error (error, "the capture is saved, but not compressed: ");
      return;
    }

  write_compressed (copy, NULL, 0, ZSTD_e_end, cancellable);
  if (!sp_output_file_publish (copy, error))
    g_prefix_error (error, "the capture is saved, but not compressed: ");
}

static void
finish_capture (SpOutputFile *self, GCancellable *cancellable)
{
  if (!sp_capture_writer_flush (self->writer))
    fail (self, errno, &self->first_error);
  else if (self->target == NULL && !self->writer->is_stream)
    /* Move to the end, so that others who share the descriptor write after the capture. */
    lseek (get_fd (self), 0, SEEK_END);
  else if (self->target != NULL && self->compressor != NULL && sp_output_file_publish (self, NULL))
    compress_capture (self, cancellable);
}

gboolean
sp_output_file_commit (SpOutputFile *self, GCancellable *cancellable, GError **error)
{
  g_return_val_if_fail (SP_IS_OUTPUT_FILE (self), FALSE);
  g_return_val_if_fail (!g_output_stream_is_closed (G_OUTPUT_STREAM (self)), FALSE);

  if (self->first_error == NULL)
    g_cancellable_set_error_if_cancelled (cancellable, &self->first_error);

  if (self->first_error == NULL && self->writer != NULL)
    finish_capture (self, cancellable);
  else if (self->first_error == NULL && self->compressor != NULL)
    write_compressed (self, NULL, 0, ZSTD_e_end, cancellable);

  sp_output_file_publish (self, NULL);
  g_output_stream_close (G_OUTPUT_STREAM (self), NULL, NULL);
  return check (self, error);
}
