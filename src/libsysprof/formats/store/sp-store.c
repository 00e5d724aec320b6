/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "formats/store/sp-store-private.h"

#include <errno.h>
#include <fcntl.h>

#include "base/sp-regular-file-private.h"
#include "formats/sp-import.h"
#include "formats/store/sp-splicer-private.h"

#define RAW_SUFFIX ".trace"
#define PROFILE_SUFFIX ".syscap.zst"
#define BOOKMARK_SIZE 21

/* With more windows than this, each window is summed up and shown as a single instant. */
#define MAX_DETAILED_WINDOWS 60

G_DEFINE_BOXED_TYPE (SpStoreEntry, sp_store_entry, sp_store_entry_ref, sp_store_entry_unref)
G_DEFINE_FINAL_TYPE (SpStore, sp_store, G_TYPE_OBJECT)

/**
 * sp_store_entry_ref:
 * @self: an entry
 *
 * Returns: (transfer full): @self
 */
SpStoreEntry *
sp_store_entry_ref (SpStoreEntry *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
clear_file (gpointer data)
{
  SpStoreFile *file = data;

  g_free ((char *) file->item.id);
  g_free ((char *) file->item.tag);
  g_free (file->name);
}

/**
 * sp_store_entry_unref:
 * @self: (transfer full): an entry
 *
 * Drops a reference.
 */
void
sp_store_entry_unref (SpStoreEntry *self)
{
  g_atomic_rc_box_release_full (self, clear_file);
}

char *
sp_store_file_format_name (const SpStoreFile *self)
{
  g_autofree char *tag =
      self->item.tag != NULL ? g_uri_escape_string (self->item.tag, NULL, FALSE) : NULL;

  return g_strdup_printf (
      "%010" G_GUINT64_FORMAT "-%" G_GINT64_FORMAT "-%" G_GINT64_FORMAT "-%s%s%s%s",
      self->item.serial, self->item.start, self->steady_time, self->item.id, tag != NULL ? "-" : "",
      tag ?: "", self->item.is_raw ? RAW_SUFFIX : PROFILE_SUFFIX);
}

SpStoreFile *
sp_store_file_parse_name (const char *name)
{
  gboolean is_raw = g_str_has_suffix (name, RAW_SUFFIX);
  g_autofree char *stem = NULL, *again = NULL;
  g_auto (GStrv) fields = NULL;
  guint64 numbers[3];
  SpStoreFile *self;

  if (!is_raw && !g_str_has_suffix (name, PROFILE_SUFFIX))
    return NULL;

  stem = g_strndup (name, strlen (name) - strlen (is_raw ? RAW_SUFFIX : PROFILE_SUFFIX));
  fields = g_strsplit (stem, "-", 5);
  if (g_strv_length (fields) < 4 || strlen (fields[3]) != 16 ||
      strspn (fields[3], "0123456789abcdef") != 16)
    return NULL;

  for (guint i = 0; i < G_N_ELEMENTS (numbers); i++)
    if (!g_ascii_string_to_unsigned (fields[i], 10, 0, G_MAXINT64 / 2, &numbers[i], NULL))
      return NULL;

  self = g_atomic_rc_box_new (SpStoreFile);
  *self = (SpStoreFile){ { g_strdup (fields[3]), g_uri_unescape_string (fields[4], NULL),
                           numbers[0], (gint64) numbers[1], .is_raw = is_raw },
                         (gint64) numbers[2],
                         g_strdup (name) };

  /* Accept a name only if formatting its fields gives exactly that name again. */
  again = sp_store_file_format_name (self);
  if (g_str_equal (again, name) && g_utf8_validate (self->item.tag ?: "", -1, NULL))
    return self;

  sp_store_entry_unref (&self->item);
  return NULL;
}

static void
sp_store_finalize (GObject *object)
{
  SpStore *self = SP_STORE (object);

  sp_clear_fd (&self->fd);
  g_free (self->path);

  G_OBJECT_CLASS (sp_store_parent_class)->finalize (object);
}

static void
sp_store_class_init (SpStoreClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = sp_store_finalize;
}

static void
sp_store_init (SpStore *self)
{
}

/* The start of a small file, or NULL with errno set. */
static char *
read_head (SpStore *self, const char *name, char *text, gsize size)
{
  sp_autofd int fd = openat (self->fd, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);

  memset (text, 0, size);
  return fd >= 0 && read (fd, text, size - 1) >= 0 ? text : NULL;
}

/**
 * sp_store_new:
 * @path: (type filename): the directory
 * @error: %G_IO_ERROR_NOT_SUPPORTED if it is no store, or one of a later version
 *
 * Returns: (transfer full): the store, or %NULL
 */
SpStore *
sp_store_new (const char *path, GError **error)
{
  g_autoptr (SpStore) self = NULL;
  g_autofree char *name = NULL;
  char text[sizeof SP_STORE_FIRST_LINE];

  g_return_val_if_fail (path != NULL, NULL);

  self = g_object_new (SP_TYPE_STORE, NULL);
  self->path = g_canonicalize_filename (path, NULL);
  name = g_filename_display_name (path);

  /* The marker file is empty if the store's first writer was killed right after creating it. */
  if ((self->fd = open (path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0 ||
      (read_head (self, SP_STORE_MARKER, text, sizeof text) == NULL && errno != ENOENT))
    sp_set_errno_error (error, errno, "cannot open the store %s", name);
  else if (faccessat (self->fd, SP_STORE_MARKER, F_OK, 0) != 0)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
                 "cannot read %s: it is a directory, and not a collector's store", name);
  else if (text[0] != 0 && !g_str_equal (text, SP_STORE_FIRST_LINE))
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
                 "cannot open the store %s: its file " SP_STORE_MARKER
                 " is damaged, or is of a later version of this program",
                 name);
  else
    return g_steal_pointer (&self);

  return NULL;
}

static int
compare_serials (gconstpointer a, gconstpointer b)
{
  const SpStoreEntry *first = *(SpStoreEntry *const *) a, *second = *(SpStoreEntry *const *) b;

  return (first->serial > second->serial) - (first->serial < second->serial);
}

/**
 * sp_store_list:
 * @self: a store
 *
 * Returns: (transfer full) (element-type SpStoreEntry): the raw captures and profiles, by serial
 */
GPtrArray *
sp_store_list (SpStore *self)
{
  GPtrArray *entries = g_ptr_array_new_with_free_func ((GDestroyNotify) sp_store_entry_unref);
  g_autoptr (GDir) dir = NULL;
  const char *name;

  g_return_val_if_fail (SP_IS_STORE (self), entries);

  dir = g_dir_open (self->path, 0, NULL);
  while (dir != NULL && (name = g_dir_read_name (dir)) != NULL)
    {
      g_autoptr (SpStoreEntry) entry = (SpStoreEntry *) sp_store_file_parse_name (name);
      struct stat info;

      if (entry == NULL || fstatat (self->fd, name, &info, AT_SYMLINK_NOFOLLOW) != 0 ||
          !S_ISREG (info.st_mode))
        continue;

      entry->size = info.st_size;
      g_ptr_array_add (entries, g_steal_pointer (&entry));
    }

  g_ptr_array_sort (entries, compare_serials);
  return entries;
}

/**
 * sp_store_load:
 * @self: a store
 * @entry: one of its entries
 * @cancellable: (nullable): a cancellable
 * @error: %G_IO_ERROR_NOT_FOUND if the collector has dropped it meanwhile
 *
 * Its metadata has the `hostname`, and a `label` for each `KEY=VALUE`.
 *
 * Returns: (transfer full): the document, or %NULL
 */
SpDocument *
sp_store_load (SpStore *self, SpStoreEntry *entry, GCancellable *cancellable, GError **error)
{
  g_autoptr (SpSymbolOptions) options = sp_symbol_options_new ();
  g_autofree char *path = NULL;

  g_return_val_if_fail (SP_IS_STORE (self), NULL);
  g_return_val_if_fail (entry != NULL, NULL);

  sp_symbol_options_set_debuginfod (options, FALSE);
  path = g_build_filename (self->path, ((SpStoreFile *) entry)->name, NULL);
  return sp_document_new_from_file (path, options, cancellable, NULL, NULL, error);
}

static gboolean
has_label (SpDocument *document, const char *label)
{
  for (guint i = 0; i < sp_document_get_n_metadata (document); i++)
    {
      const SpDocumentMetadata *item = sp_document_get_metadata (document, i);

      if ((g_str_equal (item->key, SP_STORE_KEY_LABEL) && g_str_equal (item->value, label)) ||
          (g_str_equal (item->key, SP_STORE_KEY_HOST) && g_str_has_prefix (label, "host=") &&
           g_str_equal (item->value, label + strlen ("host="))))
        return TRUE;
    }

  return FALSE;
}

/* Without a @window, labels are not looked at. */
static gboolean
passes (const SpStoreFilter *filter, const SpStoreEntry *entry, SpDocument *window)
{
  for (const char *const *label = filter->labels; window != NULL && label != NULL && *label != NULL;
       label++)
    if (!has_label (window, *label))
      return FALSE;

  return entry->start >= filter->since && entry->start < filter->until &&
         (filter->tag == NULL || g_strcmp0 (entry->tag, filter->tag) == 0);
}

/* Returns whether it was added. */
static gboolean
add_window (SpStore *self,
            SpSplicer *splicer,
            SpStoreEntry *entry,
            const SpStoreFilter *filter,
            const SpStoreFilter *except,
            GCancellable *cancellable)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (SpDocument) window = sp_store_load (self, entry, cancellable, &error);
  const char *damage = window != NULL ? sp_document_get_damage (window) : error->message;

  if (damage != NULL && !g_error_matches (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND))
    {
      g_autofree char *notice =
          g_strdup_printf ("The profile %s is damaged: %s", entry->id, damage);

      sp_splicer_add_notice (splicer, notice);
    }

  if (window == NULL || !passes (filter, entry, window) ||
      (except != NULL && passes (except, entry, window)))
    return FALSE;

  sp_splicer_add (splicer, window, entry->start);
  return TRUE;
}

static SpDocument *
merge (SpStore *self,
       GPtrArray *entries,
       const SpStoreFilter *filter,
       const SpStoreFilter *except,
       GCancellable *cancellable,
       SpProgressFunc progress,
       gpointer progress_data,
       GError **error)
{
  g_autoptr (SpSplicer) splicer = NULL;
  guint n_added = 0;

  splicer = sp_splicer_new (NULL, entries->len > MAX_DETAILED_WINDOWS ? SP_SPLICE_SUM_UP : 1);
  sp_splicer_count_events (splicer);
  for (guint i = 0; i < entries->len; i++)
    {
      if (progress != NULL)
        progress ((double) i / entries->len, "Reading the store", progress_data);
      if (!((SpStoreEntry *) entries->pdata[i])->is_raw)
        n_added += add_window (self, splicer, entries->pdata[i], filter, except, cancellable);
      if (g_cancellable_set_error_if_cancelled (cancellable, error))
        return NULL;
    }

  if (n_added > 0)
    return sp_splicer_finish (splicer, cancellable, error);

  g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND, "the store %s has no such profile",
               self->path);
  return NULL;
}

/**
 * sp_store_merge:
 * @self: a store
 * @entries: (element-type SpStoreEntry): some of its entries, by serial. Raw captures are left out
 * @labels: (nullable) (array zero-terminated=1): `KEY=VALUE` strings that a profile must all have.
 *   The key `host` is for the machine's name
 * @cancellable: (nullable): a cancellable
 * @progress: (nullable) (scope call) (closure progress_data): told how far the work is
 * @progress_data: data for @progress
 * @error: %G_IO_ERROR_NOT_FOUND if no profile is left
 *
 * Puts profiles on one timeline, each at its time and as a run. One that is damaged gives a notice.
 *
 * Returns: (transfer full): the document, or %NULL
 */
SpDocument *
sp_store_merge (SpStore *self,
                GPtrArray *entries,
                const char *const *labels,
                GCancellable *cancellable,
                SpProgressFunc progress,
                gpointer progress_data,
                GError **error)
{
  g_return_val_if_fail (SP_IS_STORE (self), NULL);
  g_return_val_if_fail (entries != NULL, NULL);

  return merge (self, entries, &(SpStoreFilter){ 0, G_MAXINT64, NULL, labels }, NULL, cancellable,
                progress, progress_data, error);
}

/**
 * sp_store_select:
 * @self: a store
 * @filter: which profiles to take
 * @except: (nullable): which of those to leave, such as the other side of a comparison
 * @cancellable: (nullable): a cancellable
 * @progress: (nullable) (scope call) (closure progress_data): told how far the work is
 * @progress_data: data for @progress
 * @error: %G_IO_ERROR_NOT_FOUND if no profile is left
 *
 * Merges some of the store's profiles, as sp_store_merge() does.
 *
 * Returns: (transfer full): the document, or %NULL
 */
SpDocument *
sp_store_select (SpStore *self,
                 const SpStoreFilter *filter,
                 const SpStoreFilter *except,
                 GCancellable *cancellable,
                 SpProgressFunc progress,
                 gpointer progress_data,
                 GError **error)
{
  g_autoptr (GPtrArray) entries = NULL;
  g_autoptr (GPtrArray) chosen = g_ptr_array_new ();

  g_return_val_if_fail (SP_IS_STORE (self), NULL);
  g_return_val_if_fail (filter != NULL, NULL);

  entries = sp_store_list (self);
  for (guint i = 0; i < entries->len; i++)
    if (passes (filter, entries->pdata[i], NULL))
      g_ptr_array_add (chosen, entries->pdata[i]);

  return merge (self, chosen, filter, except, cancellable, progress, progress_data, error);
}

static char *
get_bookmark_file (const char *name)
{
  g_autofree char *hash = g_compute_checksum_for_string (G_CHECKSUM_SHA256, name, -1);

  return g_strdup_printf (SP_STORE_BOOKMARK_PREFIX "%.16s", hash);
}

static guint64
read_bookmark (SpStore *self, const char *file)
{
  char text[BOOKMARK_SIZE + 1];

  return read_head (self, file, text, sizeof text) != NULL
             ? MIN (g_ascii_strtoull (text, NULL, 10), G_MAXINT64 / 4)
             : 0;
}

/**
 * sp_store_get_bookmark:
 * @self: a store
 * @name: any text, such as the address of a server
 *
 * Returns: the serial that was last set under @name, or 0
 */
guint64
sp_store_get_bookmark (SpStore *self, const char *name)
{
  g_autofree char *file = get_bookmark_file (name);

  g_return_val_if_fail (SP_IS_STORE (self), 0);

  return read_bookmark (self, file);
}

/**
 * sp_store_set_bookmark:
 * @self: a store that this process collects into
 * @name: any text
 * @serial: that of the last profile that was dealt with
 * @error: why it is not on the disk
 *
 * Remembers how far an upload has come. Later profiles always get higher serials. Only the first
 * call for a name takes space.
 *
 * Returns: whether it is safely written
 */
gboolean
sp_store_set_bookmark (SpStore *self, const char *name, guint64 serial, GError **error)
{
  g_autofree char *file = get_bookmark_file (name);
  g_autofree char *text = g_strdup_printf ("%020" G_GUINT64_FORMAT "\n", serial);
  sp_autofd int fd = -1;

  g_return_val_if_fail (SP_IS_STORE (self), FALSE);

  fd = openat (self->fd, file, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0600);
  return (fd >= 0 && pwrite (fd, text, BOOKMARK_SIZE, 0) == BOOKMARK_SIZE && fdatasync (fd) == 0) ||
         sp_set_errno_error (error, errno, "cannot write to the store %s", self->path);
}

guint64
sp_store_find_last_bookmark (SpStore *self)
{
  g_autoptr (GDir) dir = g_dir_open (self->path, 0, NULL);
  guint64 last = 0;
  const char *name;

  while (dir != NULL && (name = g_dir_read_name (dir)) != NULL)
    if (g_str_has_prefix (name, SP_STORE_BOOKMARK_PREFIX))
      last = MAX (last, read_bookmark (self, name));

  return last;
}
