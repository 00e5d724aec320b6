/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <fcntl.h>
#include <glib/gi18n.h>
#include <glib/gstdio.h>
#include <sys/file.h>

#include "history/sp-history-entry.h"

#define GROUP "Run"

G_DEFINE_FINAL_TYPE (SpHistoryEntry, sp_history_entry, G_TYPE_OBJECT)

static guint changed_signal;

static void
read_text (GKeyFile *file, const char *key, char **text, const char *fallback)
{
  g_free (*text);
  *text = g_key_file_get_string (file, GROUP, key, NULL) ?: g_strdup (fallback);
}

void
sp_history_entry_reload (SpHistoryEntry *self)
{
  g_autofree char *path = g_build_filename (self->folder, "run.ini", NULL);
  g_autoptr (GKeyFile) file = g_key_file_new ();
  g_autofree char *choices = NULL;
  GStatBuf info;

  g_key_file_load_from_file (file, path, G_KEY_FILE_NONE, NULL);
  read_text (file, "title", &self->title, _("Recording"));
  read_text (file, "description", &self->description, "");
  read_text (file, "name", &self->name, "");
  read_text (file, "choices", &choices, "");
  self->is_pinned = g_key_file_get_boolean (file, GROUP, "pinned", NULL);
  self->has_ended = g_key_file_get_boolean (file, GROUP, "ended", NULL);
  self->date = g_key_file_get_int64 (file, GROUP, "date", NULL);
  if (self->date <= 0 && g_stat (self->folder, &info) == 0)
    self->date = (gint64) info.st_mtime * G_USEC_PER_SEC;

  g_clear_pointer (&self->choices, g_variant_unref);
  self->choices = g_variant_parse (G_VARIANT_TYPE_VARDICT, choices, NULL, NULL, NULL);
  if (self->choices == NULL)
    self->choices = g_variant_ref_sink (g_variant_new ("a{sv}", NULL));
}

SpHistoryEntry *
sp_history_entry_new (const char *folder)
{
  SpHistoryEntry *self = g_object_new (SP_TYPE_HISTORY_ENTRY, NULL);

  self->folder = g_strdup (folder);
  sp_history_entry_reload (self);
  return self;
}

gboolean
sp_history_entry_save (SpHistoryEntry *self, GError **error)
{
  g_autofree char *path = g_build_filename (self->folder, "run.ini", NULL);
  g_autofree char *choices = g_variant_print (self->choices, FALSE);
  g_autoptr (GKeyFile) file = g_key_file_new ();
  g_autofree char *text = NULL;
  gboolean is_saved;

  g_key_file_set_int64 (file, GROUP, "date", self->date);
  g_key_file_set_string (file, GROUP, "title", self->title);
  g_key_file_set_string (file, GROUP, "description", self->description);
  g_key_file_set_string (file, GROUP, "name", self->name);
  g_key_file_set_string (file, GROUP, "choices", choices);
  g_key_file_set_boolean (file, GROUP, "pinned", self->is_pinned);
  g_key_file_set_boolean (file, GROUP, "ended", self->has_ended);

  /* Syncing could stall the window for as long as the capture takes to reach the disk. */
  text = g_key_file_to_data (file, NULL, NULL);
  is_saved = g_file_set_contents_full (
      path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING, 0600,
      error);
  g_signal_emit (self, changed_signal, 0);
  return is_saved;
}

void
sp_history_entry_hold (SpHistoryEntry *self)
{
  if (self->n_holders++ == 0 &&
      (self->lock = open (self->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) >= 0)
    flock (self->lock, LOCK_SH);
}

void
sp_history_entry_release (SpHistoryEntry *self)
{
  if (--self->n_holders == 0 && self->lock >= 0)
    close (g_steal_fd (&self->lock));
}

gboolean
sp_history_entry_is_in_use (SpHistoryEntry *self)
{
  int fd = open (self->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  gboolean is_locked = fd >= 0 && flock (fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;

  if (fd >= 0)
    close (fd);
  return is_locked || self->n_holders > 0;
}

char *
sp_history_entry_dup_capture_path (SpHistoryEntry *self, guint repeat, gboolean is_whole)
{
  return g_strdup_printf ("%s/%u.%s", self->folder, repeat + 1,
                          is_whole || repeat == 0 ? "syscap" : "part");
}

static GStrv
list_files (SpHistoryEntry *self)
{
  g_autoptr (GDir) dir = g_dir_open (self->folder, 0, NULL);
  GPtrArray *paths = g_ptr_array_new ();

  for (const char *name; dir != NULL && (name = g_dir_read_name (dir)) != NULL;)
    g_ptr_array_add (paths, g_build_filename (self->folder, name, NULL));
  g_ptr_array_add (paths, NULL);
  return (GStrv) g_ptr_array_free (paths, FALSE);
}

guint64
sp_history_entry_measure (SpHistoryEntry *self)
{
  g_auto (GStrv) paths = list_files (self);
  guint64 size = 0;
  GStatBuf info;

  for (char **path = paths; *path != NULL; path++)
    size += g_lstat (*path, &info) == 0 ? info.st_size : 0;
  return size;
}

void
sp_history_entry_delete_files (SpHistoryEntry *self)
{
  g_auto (GStrv) paths = list_files (self);

  for (char **path = paths; *path != NULL; path++)
    g_unlink (*path);
  g_rmdir (self->folder);
}

static void
sp_history_entry_finalize (GObject *object)
{
  SpHistoryEntry *self = SP_HISTORY_ENTRY (object);

  g_free (self->folder);
  g_free (self->title);
  g_free (self->description);
  g_free (self->name);
  g_variant_unref (self->choices);
  G_OBJECT_CLASS (sp_history_entry_parent_class)->finalize (object);
}

static void
sp_history_entry_class_init (SpHistoryEntryClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = sp_history_entry_finalize;
  changed_signal = g_signal_new ("changed", SP_TYPE_HISTORY_ENTRY, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                 NULL, G_TYPE_NONE, 0);
}

static void
sp_history_entry_init (SpHistoryEntry *self)
{
  self->lock = -1;
}
