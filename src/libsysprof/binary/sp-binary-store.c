/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <sys/stat.h>

#include "base/sp-broker-private.h"
#include "binary/sp-debug-search-private.h"
#include "binary/sp-debuginfod-private.h"
#include "binary/sp-process-image-private.h"

/* File systems keep times this coarsely at worst, so a younger file can change and keep its times.
 */
#define MIN_STAMPED_AGE_S 3

struct _SpBinaryStore
{
  GObject parent_instance;
  SpSymbolOptions *options;

  GMutex mutex;
  GHashTable *binaries;   /* as make_key() gives it, or "ID at PATH" → SpBinary */
  GHashTable *keys;       /* as make_stamp() gives it → as make_key() gives it */
  char *download_failure; /* set once the servers have proved unreachable */
};

/* How a file was found. Without a build ID, this decides which checks it must pass. */
typedef enum
{
  TRUST_PATH,    /* by its path; it may have been replaced since */
  TRUST_PROCESS, /* the process had it mapped under this name a moment ago */
  TRUST_USER,    /* a copy in the sysroot, with another inode and time */
} Trust;

G_DEFINE_FINAL_TYPE (SpBinaryStore, sp_binary_store, G_TYPE_OBJECT)

static void
sp_binary_store_finalize (GObject *object)
{
  SpBinaryStore *self = SP_BINARY_STORE (object);

  g_hash_table_unref (self->binaries);
  g_hash_table_unref (self->keys);
  g_object_unref (self->options);
  g_mutex_clear (&self->mutex);
  g_free (self->download_failure);

  G_OBJECT_CLASS (sp_binary_store_parent_class)->finalize (object);
}

static void
sp_binary_store_class_init (SpBinaryStoreClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = sp_binary_store_finalize;
}

static void
sp_binary_store_init (SpBinaryStore *self)
{
  g_mutex_init (&self->mutex);
  self->binaries = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_object_unref);
  self->keys = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
}

SpBinaryStore *
sp_binary_store_new (SpSymbolOptions *options)
{
  SpBinaryStore *self = g_object_new (SP_TYPE_BINARY_STORE, NULL);

  self->options = options != NULL ? sp_symbol_options_copy (options) : sp_symbol_options_new ();
  return self;
}

/* The key under which the store keeps @file. Files with the same build ID are interchangeable only
 * if they were stripped alike. Also, GNU ld leaves the symbol table out of the build ID. So without
 * DWARF, two programs that differ only in the name of a function have the same ID.
 */
static char *
make_key (const SpElfFile *file)
{
  if (file->build_id == NULL)
    return g_strdup (file->identity);
  if (sp_elf_file_lacks_code (file))
    return g_strconcat (file->build_id, " hollow", NULL);
  if (sp_elf_file_find_data (file, ".debug_info") != NULL)
    return g_strdup (file->build_id);
  if (sp_elf_file_find_data (file, ".symtab") != NULL)
    return g_strdup (file->identity);

  return g_strconcat (file->build_id, file->identity != NULL ? " stripped" : " in memory", NULL);
}

static SpBinary *
lookup (SpBinaryStore *self, const char *key)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  SpBinary *binary = key != NULL ? g_hash_table_lookup (self->binaries, key) : NULL;

  return binary != NULL ? g_object_ref (binary) : NULL;
}

/* A build starts the same few programs over and over. The stamp tells that a live process has a
 * file which was opened before, for far less than opening it again. NULL if there is none.
 */
static char *
make_stamp (const SpBinaryRequest *request, struct stat *info)
{
  g_autofree char *path = g_strdup_printf ("/proc/%d/root%s", request->pid, request->path);

  if (request->pid <= 0 || request->path[0] != '/' ||
      (stat (path, info) != 0 && stat (request->path, info) != 0) ||
      (request->build_id == NULL && request->inode != info->st_ino) ||
      info->st_ctime > time (NULL) - MIN_STAMPED_AGE_S)
    return NULL;

  return g_strdup_printf ("%jx:%jx:%jx.%lx %s %s", (uintmax_t) info->st_dev,
                          (uintmax_t) info->st_ino, (uintmax_t) info->st_ctime,
                          info->st_ctim.tv_nsec, request->build_id ?: "-", request->path);
}

static SpBinary *
lookup_stamp (SpBinaryStore *self, const char *stamp)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  const char *key = stamp != NULL ? g_hash_table_lookup (self->keys, stamp) : NULL;

  return key != NULL ? g_object_ref (g_hash_table_lookup (self->binaries, key)) : NULL;
}

/* The store has adopted @file. */
static void
add_stamp (SpBinaryStore *self, const char *stamp, const SpElfFile *file)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);

  g_hash_table_insert (self->keys, g_strdup (stamp), make_key (file));
}

/* For a file that is gone: the binary that was last seen with this path and build ID, or else a
 * stripped one with that ID.
 */
static SpBinary *
recall (SpBinaryStore *self, const char *build_id, const SpDebugSearch *search)
{
  g_autofree char *place = g_strconcat (build_id, " at ", search->path, NULL);
  g_autofree char *stripped = g_strconcat (build_id, " stripped", NULL);
  SpBinary *binary = lookup (self, place);

  return binary != NULL ? binary : lookup (self, stripped);
}

/* Returns the store's binary for @file. A new one is created if there is none, or if the existing
 * one is @stale (nullable).
 */
static SpBinary *
adopt (SpBinaryStore *self, SpElfFile *file, const SpDebugSearch *search, SpBinary *stale)
{
  g_autofree char *key = make_key (file);
  g_autoptr (SpBinary) binary = lookup (self, key);
  SpBinary *known;

  if (binary == NULL || binary == stale)
    {
      g_clear_object (&binary);
      binary = sp_binary_new_take_file (sp_elf_file_ref (file), search, self->options);
    }

  if (key == NULL)
    return g_steal_pointer (&binary);

  /* Another thread may have been quicker. */
  g_mutex_lock (&self->mutex);
  known = g_hash_table_lookup (self->binaries, key);
  if (known == NULL || known == stale)
    g_hash_table_insert (self->binaries, g_steal_pointer (&key), known = g_object_ref (binary));
  if (file->build_id != NULL)
    g_hash_table_insert (self->binaries, g_strconcat (file->build_id, " at ", search->path, NULL),
                         g_object_ref (known));
  g_object_ref (known);
  g_mutex_unlock (&self->mutex);

  return known;
}

/* Returns why @file is not the one that was mapped, or NULL. */
static const char *
find_mismatch (const SpBinaryRequest *request, const SpElfFile *file, Trust trust)
{
  if (request->build_id != NULL)
    return g_strcmp0 (request->build_id, file->build_id) != 0 ? "its build ID differs" : NULL;
  if (trust == TRUST_USER)
    return NULL;
  if (request->inode != 0 && file->identity != NULL && request->inode != file->inode)
    return "its inode differs";
  if (trust == TRUST_PATH && request->inode == 0 && g_str_has_suffix (request->path, " (deleted)"))
    return "that one was deleted";
  if (trust == TRUST_PATH && request->not_after != 0 && file->changed > request->not_after)
    return "it was modified after the recording";

  return NULL;
}

/* Keeps the first error, unless that only says that nothing was there. */
static void
keep_error (GError **kept, GError *error)
{
  if (*kept != NULL && !g_error_matches (*kept, G_IO_ERROR, G_IO_ERROR_NOT_FOUND))
    g_error_free (error);
  else
    {
      g_clear_error (kept);
      *kept = error;
    }
}

/* Takes @file, which is nullable. */
static SpElfFile *
verify (const SpBinaryRequest *request, SpElfFile *file, Trust trust, GError **kept)
{
  const char *mismatch = file != NULL ? find_mismatch (request, file, trust) : NULL;

  if (mismatch == NULL)
    return file;

  if (kept != NULL)
    keep_error (kept,
                g_error_new (G_IO_ERROR, G_IO_ERROR_WRONG_ETAG,
                             "%s is not the file that was profiled: %s", file->path, mismatch));
  sp_elf_file_unref (file);
  return NULL;
}

/* The pid may run another program by now, so the link must still lead to the same name. */
static SpElfFile *
open_link (const SpBinaryRequest *request, const SpDebugSearch *search, const char *name)
{
  g_autofree char *link = g_strdup_printf ("/proc/%d/%s", request->pid, name);
  g_autofree char *target = g_file_read_link (link, NULL);
  g_autofree char *deleted = g_strconcat (search->path, " (deleted)", NULL);

  if (target == NULL ||
      (!g_str_has_suffix (target, search->path) && !g_str_has_suffix (target, deleted)))
    return NULL;

  return verify (request, sp_elf_file_open_as (link, search->path, NULL), TRUST_PROCESS, NULL);
}

static SpElfFile *
open_in_process (const SpBinaryRequest *request, const SpDebugSearch *search)
{
  g_autofree char *mapping = g_strdup_printf (
      "map_files/%" G_GINT64_MODIFIER "x-%" G_GINT64_MODIFIER "x", request->start, request->end);
  SpElfFile *file = open_link (request, search, mapping);
  int fd;

  /* The broker gives a descriptor, with no path to compare. So use it only if a build ID or an
   * inode can verify the file.
   */
  if (file == NULL && sp_broker != NULL && (request->build_id != NULL || request->inode != 0) &&
      (fd = sp_broker->open_mapped (request->pid, request->start)) >= 0)
    file = verify (request, sp_elf_file_new_take_fd (fd, search->path, NULL), TRUST_PROCESS, NULL);

  return file != NULL ? file : open_link (request, search, "exe");
}

static SpElfFile *
open_by_path (SpBinaryStore *self,
              const SpBinaryRequest *request,
              const SpDebugSearch *search,
              GError **kept)
{
  const char *sysroot = sp_symbol_options_get_sysroot (self->options);
  g_autofree char *copy = sysroot != NULL ? g_build_filename (sysroot, search->path, NULL) : NULL;
  SpElfFile *file = NULL;

  for (guint i = 0; i < search->places->len && file == NULL; i++)
    {
      const char *path = search->places->pdata[i];
      GError *error = NULL;

      if ((file = sp_elf_file_open (path, &error)) == NULL)
        keep_error (kept, error);
      file = verify (request, file, g_strcmp0 (path, copy) == 0 ? TRUST_USER : TRUST_PATH, kept);
    }

  return file;
}

/* Our own vDSO can be used if its build ID matches, or if a live process has its vDSO above 4 GiB.
 * It is then a 64-bit process like ours.
 */
static SpElfFile *
open_vdso (const SpBinaryRequest *request)
{
  gboolean is_like_ours =
      request->pid > 0 && request->start > G_MAXUINT32 && sizeof (gpointer) == 8;

  if (request->build_id == NULL && !is_like_ours)
    return NULL;

  return verify (request, sp_process_image_read_own_vdso (), TRUST_PROCESS, NULL);
}

static SpElfFile *
open_file (SpBinaryStore *self,
           const SpBinaryRequest *request,
           const SpDebugSearch *search,
           GError **kept)
{
  SpElfFile *file = NULL;

  if (g_str_equal (request->path, "[vdso]"))
    file = open_vdso (request);
  else if (request->pid > 0)
    file = open_in_process (request, search);

  return file != NULL ? file : open_by_path (self, request, search, kept);
}

/* A debug file is the last resort: it gives names, but nothing to unwind or disassemble. */
static SpElfFile *
open_substitute (const SpBinaryRequest *request, const SpDebugSearch *search, const GError *reason)
{
  g_autoptr (SpElfFile) copy =
      request->build_id != NULL ? sp_debug_search_find_binary (search, request->build_id) : NULL;
  SpElfFile *image = NULL;

  /* Reading the memory of a mapped device could act on hardware. */
  if ((copy == NULL || sp_elf_file_lacks_code (copy)) && request->pid > 0 &&
      !g_error_matches (reason, G_IO_ERROR, G_IO_ERROR_NOT_REGULAR_FILE))
    image = verify (request, sp_process_image_read (request), TRUST_PROCESS, NULL);

  return image != NULL ? image : g_steal_pointer (&copy);
}

SpBinary *
sp_binary_store_find (SpBinaryStore *self, const SpBinaryRequest *request, GError **error)
{
  g_auto (SpDebugSearch) search = { 0 };
  g_autoptr (SpElfFile) file = NULL;
  g_autoptr (GError) kept = NULL;
  g_autofree char *stamp = NULL;
  SpBinaryRequest known = *request;
  struct stat info;
  SpBinary *binary;

  if (!sp_build_id_is_valid (known.build_id))
    known.build_id = NULL;
  if ((binary = lookup (self, known.build_id)) != NULL ||
      (binary = lookup_stamp (self, stamp = make_stamp (&known, &info))) != NULL)
    return binary;

  sp_debug_search_init (&search, self->options, &known);
  if ((file = open_file (self, &known, &search, &kept)) != NULL)
    {
      binary = adopt (self, file, &search, NULL);
      if (stamp != NULL && file->identity != NULL && file->inode == info.st_ino)
        add_stamp (self, stamp, file);
      return binary;
    }

  if (known.build_id != NULL)
    binary = recall (self, known.build_id, &search);
  if (binary != NULL && !sp_elf_file_lacks_code (sp_binary_get_file (binary)))
    return binary;
  g_clear_object (&binary);

  if ((file = open_substitute (&known, &search, kept)) != NULL)
    return adopt (self, file, &search, NULL);

  if (kept != NULL)
    g_propagate_error (error, g_steal_pointer (&kept));
  else
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND, "%s is not a file on this machine",
                 request->path);
  return NULL;
}

gboolean
sp_binary_store_can_fetch (SpBinaryStore *self)
{
  return sp_debuginfod_is_enabled (self->options);
}

/* Returns whether the file is now in the cache. A server that cannot be reached is tried only once,
 * since every try may take until a timeout.
 */
static gboolean
download_file (SpBinaryStore *self, const SpDownload *download, const char *id, const char *kind)
{
  g_autoptr (GError) error = NULL;

  if (!sp_build_id_is_valid (id) || g_atomic_pointer_get (&self->download_failure) != NULL)
    return FALSE;
  if (sp_debuginfod_download (download, self->options, id, kind, &error))
    return TRUE;

  if (!g_error_matches (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND) &&
      !g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED) &&
      g_atomic_pointer_compare_and_exchange (&self->download_failure, NULL, error->message))
    error->message = NULL;

  return FALSE;
}

/* An SpBinary never changes, so replace it with a new one after a debug file was downloaded for it.
 */
static void
renew (SpBinaryStore *self, SpBinary **binary, const SpDebugSearch *search)
{
  g_autoptr (SpBinary) stale = *binary;

  *binary = adopt (self, sp_binary_get_file (stale), search, stale);
}

static void
download_debug_files (SpBinaryStore *self,
                      const SpDownload *download,
                      const SpBinaryRequest *request,
                      SpBinary **binary)
{
  g_auto (SpDebugSearch) search = { 0 };
  const SpDebugFiles *files;
  const char *failure;

  sp_debug_search_init (&search, self->options, request);

  if (sp_binary_get_names (*binary) != SP_BINARY_NAMES_DEBUG_INFO &&
      download_file (self, download, sp_binary_get_build_id (*binary), "debuginfo"))
    renew (self, binary, &search);

  files = sp_binary_get_debug_files (*binary);
  if (files->shared == NULL && download_file (self, download, files->shared_id, "debuginfo"))
    renew (self, binary, &search);

  failure = g_atomic_pointer_get (&self->download_failure);
  if (failure != NULL && sp_binary_get_names (*binary) != SP_BINARY_NAMES_DEBUG_INFO)
    {
      g_autofree char *notice = g_strdup_printf ("Debug info is missing: %s.", failure);

      sp_binary_set_download_notice (*binary, notice);
    }
}

SpBinary *
sp_binary_store_fetch (SpBinaryStore *self,
                       const SpBinaryRequest *request,
                       SpProgressFunc progress,
                       gpointer progress_data,
                       GCancellable *cancellable,
                       GError **error)
{
  const SpDownload download = { request->path, progress, progress_data, cancellable };
  g_autoptr (SpBinary) binary = sp_binary_store_find (self, request, NULL);
  gboolean can_fetch = sp_binary_store_can_fetch (self);
  const char *failure;

  if (can_fetch && (binary == NULL || sp_elf_file_lacks_code (sp_binary_get_file (binary))) &&
      !download_file (self, &download, request->build_id, "executable") && binary == NULL)
    download_file (self, &download, request->build_id, "debuginfo");

  if (g_cancellable_set_error_if_cancelled (cancellable, error))
    return NULL;

  g_clear_object (&binary);
  if ((binary = sp_binary_store_find (self, request, error)) == NULL)
    {
      if ((failure = g_atomic_pointer_get (&self->download_failure)) != NULL)
        g_prefix_error (error, "%s; ", failure);
      return NULL;
    }

  if (can_fetch)
    download_debug_files (self, &download, request, &binary);

  return g_cancellable_set_error_if_cancelled (cancellable, error) ? NULL
                                                                   : g_steal_pointer (&binary);
}
