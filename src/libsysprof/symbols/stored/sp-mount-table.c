/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <string.h>

#include "symbols/stored/sp-mount-table-private.h"

#define MAX_CANDIDATES 256

typedef struct
{
  char *device;
  char *point;
  char *type;
  char *options;
  char *root; /* the directory of the file system that the mount shows */
} Mount;

typedef struct
{
  guint layer;
  char *source;
  char *destination;
} Overlay;

typedef struct
{
  GArray *mounts; /* shared with the processes whose tables are the same */
  GArray *overlays;
} View;

struct _SpMountTable
{
  GArray *host;
  GHashTable *views;   /* by pid */
  GHashTable *by_text; /* mountinfo to its mounts */
};

static void
clear_mount (gpointer data)
{
  Mount *mount = data;

  g_free (mount->device);
  g_free (mount->point);
  g_free (mount->type);
  g_free (mount->options);
  g_free (mount->root);
}

static void
clear_overlay (gpointer data)
{
  g_free (((Overlay *) data)->source);
  g_free (((Overlay *) data)->destination);
}

static void
view_free (View *view)
{
  g_array_unref (view->overlays);
  g_free (view);
}

SpMountTable *
sp_mount_table_new (void)
{
  SpMountTable *self = g_new0 (SpMountTable, 1);

  self->views = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) view_free);
  self->by_text =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_array_unref);
  return self;
}

void
sp_mount_table_free (SpMountTable *self)
{
  g_clear_pointer (&self->host, g_array_unref);
  g_hash_table_unref (self->views);
  g_hash_table_unref (self->by_text);
  g_free (self);
}

/* The kernel writes spaces and the like as a backslash and three octal digits. */
static char *
unescape (const char *text)
{
  GString *plain = g_string_new (NULL);

  for (; *text != '\0'; text++)
    if (text[0] == '\\' && strspn (text + 1, "01234567") >= 3)
      {
        g_string_append_c (plain, (text[1] - '0') << 6 | (text[2] - '0') << 3 | (text[3] - '0'));
        text += 3;
      }
    else
      {
        g_string_append_c (plain, *text);
      }

  return g_string_free (plain, FALSE);
}

static char *
dup_option (const char *options, const char *key)
{
  g_auto (GStrv) items = g_strsplit (options, ",", -1);

  for (guint i = 0; items[i] != NULL; i++)
    if (g_str_has_prefix (items[i], key))
      return unescape (items[i] + strlen (key));

  return NULL;
}

/* "DEVICE POINT TYPE OPTIONS ...". Only btrfs tells which directory it shows. */
static void
parse_host_line (char **fields, guint n_fields, GArray *mounts)
{
  Mount mount;

  if (n_fields < 4)
    return;

  mount = (Mount){ unescape (fields[0]), unescape (fields[1]), g_strdup (fields[2]),
                   g_strdup (fields[3]), dup_option (fields[3], "subvol=") };
  if (mount.root == NULL)
    mount.root = g_strdup ("/");
  g_array_append_val (mounts, mount);
}

/* "ID PARENT MAJOR:MINOR ROOT POINT OPTIONS TAG... - TYPE DEVICE OPTIONS", as in proc(5). */
static void
parse_process_line (char **fields, guint n_fields, GArray *mounts)
{
  for (guint i = 6; i + 3 < n_fields; i++)
    if (g_str_equal (fields[i], "-"))
      {
        Mount mount = { unescape (fields[i + 2]), unescape (fields[4]), g_strdup (fields[i + 1]),
                        g_strdup (fields[i + 3]), unescape (fields[3]) };

        g_array_append_val (mounts, mount);
        return;
      }
}

static GArray *
parse_table (const char *text, void (*parse_line) (char **fields, guint n_fields, GArray *mounts))
{
  GArray *mounts = g_array_new (FALSE, FALSE, sizeof (Mount));

  g_array_set_clear_func (mounts, clear_mount);
  while (*text != '\0')
    {
      g_autofree char *line = g_strndup (text, strcspn (text, "\n"));
      g_auto (GStrv) fields = g_strsplit (line, " ", 32);

      parse_line (fields, g_strv_length (fields), mounts);
      text += strlen (line);
      text += *text == '\n';
    }

  return mounts;
}

void
sp_mount_table_set_host (SpMountTable *self, const char *text)
{
  if (self->host == NULL)
    self->host = parse_table (text, parse_host_line);
}

static View *
ensure_view (SpMountTable *self, gint32 pid)
{
  View *view = g_hash_table_lookup (self->views, GINT_TO_POINTER (pid));

  if (view == NULL)
    {
      view = g_new0 (View, 1);
      view->overlays = g_array_new (FALSE, FALSE, sizeof (Overlay));
      g_array_set_clear_func (view->overlays, clear_overlay);
      g_hash_table_insert (self->views, GINT_TO_POINTER (pid), view);
    }

  return view;
}

void
sp_mount_table_set_process (SpMountTable *self, gint32 pid, const char *text)
{
  View *view = ensure_view (self, pid);

  if (view->mounts == NULL && (view->mounts = g_hash_table_lookup (self->by_text, text)) == NULL)
    {
      view->mounts = parse_table (text, parse_process_line);
      g_hash_table_insert (self->by_text, g_strdup (text), view->mounts);
    }
}

void
sp_mount_table_add_overlay (SpMountTable *self,
                            gint32 pid,
                            guint layer,
                            const char *source,
                            const char *destination)
{
  GArray *overlays = ensure_view (self, pid)->overlays;
  guint index = overlays->len;

  if (overlays->len == MAX_CANDIDATES)
    return;

  while (index > 0 && g_array_index (overlays, Overlay, index - 1).layer > layer)
    index--;

  g_array_insert_vals (overlays, index,
                       &(Overlay){ layer, g_strdup (source), g_strdup (destination) }, 1);
}

gboolean
sp_mount_table_is_empty (const SpMountTable *self)
{
  return g_hash_table_size (self->views) == 0;
}

gboolean
sp_mount_table_has_process (const SpMountTable *self, gint32 pid)
{
  return g_hash_table_contains (self->views, GINT_TO_POINTER (pid));
}

/* The rest of @path after @directory, which is empty or begins with a slash; or NULL. */
static const char *
skip_directory (const char *path, const char *directory)
{
  gsize length = strlen (directory);

  while (length > 0 && directory[length - 1] == '/')
    length--;

  if (strncmp (path, directory, length) != 0 || (path[length] != '/' && path[length] != '\0'))
    return NULL;

  return path + length;
}

static void
add_candidate (GPtrArray *candidates, const char *directory, const char *rest)
{
  g_autofree char *path = g_build_filename (directory, rest, NULL);

  if (path[0] == '/' && candidates->len < MAX_CANDIDATES &&
      !g_ptr_array_find_with_equal_func (candidates, path, g_str_equal, NULL))
    g_ptr_array_add (candidates, g_steal_pointer (&path));
}

/* The innermost mount that contains @path. Of two on the same mount point, the later hides the
 * earlier.
 */
static const Mount *
find_mount (const GArray *mounts, const char *path)
{
  const Mount *found = NULL;

  for (guint i = 0; mounts != NULL && i < mounts->len; i++)
    {
      const Mount *mount = &g_array_index (mounts, Mount, i);

      if (skip_directory (path, mount->point) != NULL &&
          (found == NULL || strlen (mount->point) >= strlen (found->point)))
        found = mount;
    }

  return found;
}

/* Every tmpfs has the device "tmpfs", so for such types the name alone proves nothing. */
static gboolean
is_same_file_system (const Mount *host, const Mount *mount)
{
  if (!g_str_equal (host->device, mount->device) || !g_str_equal (host->type, mount->type))
    return FALSE;

  if (g_str_equal (mount->type, "overlay"))
    {
      g_autofree char *ours = dup_option (host->options, "lowerdir=");
      g_autofree char *theirs = dup_option (mount->options, "lowerdir=");

      return g_strcmp0 (ours, theirs) == 0;
    }

  return strchr (mount->device, '/') != NULL || g_str_equal (host->point, mount->point);
}

static void
add_layers (const Mount *mount, const char *inner, GPtrArray *candidates)
{
  g_autofree char *upper = dup_option (mount->options, "upperdir=");
  g_autofree char *lower = dup_option (mount->options, "lowerdir=");
  g_auto (GStrv) layers = g_strsplit (lower != NULL ? lower : "", ":", MAX_CANDIDATES);

  if (upper != NULL)
    add_candidate (candidates, upper, inner);

  for (guint i = 0; layers[i] != NULL; i++)
    if (layers[i][0] != '\0')
      add_candidate (candidates, layers[i], inner);
}

static void
add_mounted (SpMountTable *self, const Mount *mount, const char *path, GPtrArray *candidates)
{
  g_autofree char *inner =
      g_build_filename (mount->root, skip_directory (path, mount->point), NULL);
  gboolean bound_on_host = FALSE;

  for (guint i = 0; i < self->host->len; i++)
    {
      const Mount *host = &g_array_index (self->host, Mount, i);
      const char *rest = skip_directory (inner, host->root);

      if (!is_same_file_system (host, mount))
        continue;

      if (rest != NULL)
        add_candidate (candidates, host->point, rest);
      bound_on_host |= g_str_equal (host->point, mount->point) && !g_str_equal (host->point, "/");
    }

  /* /proc/mounts shows a bind mount as if it were the whole file system. */
  if (bound_on_host)
    add_candidate (candidates, "/", path);

  if (candidates->len == 0 && g_str_equal (mount->type, "overlay"))
    add_layers (mount, inner, candidates);
}

char **
sp_mount_table_translate (SpMountTable *self, gint32 pid, const char *path)
{
  const View *view = g_hash_table_lookup (self->views, GINT_TO_POINTER (pid));
  g_autoptr (GPtrArray) candidates = g_ptr_array_new_with_free_func (g_free);
  const Mount *mount;

  if (view == NULL || path[0] != '/')
    return NULL;

  mount = find_mount (view->mounts, path);
  for (guint i = 0; i < view->overlays->len; i++)
    {
      const Overlay *overlay = &g_array_index (view->overlays, Overlay, i);
      const char *rest = skip_directory (path, overlay->destination);

      /* A volume that is mounted inside an image hides the image's files. */
      if (rest != NULL &&
          (mount == NULL || skip_directory (overlay->destination, mount->point) != NULL))
        add_candidate (candidates, overlay->source, rest);
    }

  if (candidates->len == 0)
    {
      if (mount == NULL || self->host == NULL)
        return NULL;
      add_mounted (self, mount, path, candidates);
    }

  if (candidates->len > 0 && g_str_equal (candidates->pdata[0], path))
    return NULL;

  g_ptr_array_add (candidates, NULL);
  return (char **) g_ptr_array_free (g_steal_pointer (&candidates), FALSE);
}

/* Flatpak keeps the files of app or runtime ID in .../KIND/ID/ARCH/BRANCH/COMMIT/files, and their
 * debug files in the runtime ID.Debug. Those of a platform come with its SDK.
 */
static void
add_flatpak_debug_dir (const char *files, GPtrArray *directories)
{
  g_auto (GStrv) parts = g_strsplit (files, "/", -1);
  guint n = g_strv_length (parts);
  g_autofree char *installation = NULL;
  g_autofree char *rest = NULL;
  char *platform;

  if (n < 7 || !g_str_equal (parts[n - 1], "files") ||
      !(g_str_equal (parts[n - 6], "app") || g_str_equal (parts[n - 6], "runtime")))
    return;

  platform = g_str_has_suffix (parts[n - 5], ".Platform") ? strrchr (parts[n - 5], '.') : NULL;
  if (platform != NULL)
    g_strlcpy (platform, ".Sdk", sizeof ".Platform");

  rest = g_strdup_printf ("runtime/%s.Debug/%s/%s/active/files", parts[n - 5], parts[n - 4],
                          parts[n - 3]);
  parts[n - 6][0] = '\0';
  for (guint i = n - 5; i < n; i++)
    g_clear_pointer (&parts[i], g_free);

  installation = g_strjoinv ("/", parts);
  add_candidate (directories, installation, rest);
}

char **
sp_mount_table_list_debug_dirs (SpMountTable *self, gint32 pid)
{
  static const char *const prefixes[] = { "/app", "/usr" };
  GPtrArray *directories = g_ptr_array_new ();

  for (guint i = 0; i < G_N_ELEMENTS (prefixes); i++)
    {
      g_autofree char *inner = g_build_filename (prefixes[i], "lib/debug", NULL);
      g_auto (GStrv) own = sp_mount_table_translate (self, pid, inner);
      g_auto (GStrv) files = sp_mount_table_translate (self, pid, prefixes[i]);

      for (guint j = 0; own != NULL && own[j] != NULL; j++)
        add_candidate (directories, own[j], NULL);
      for (guint j = 0; files != NULL && files[j] != NULL; j++)
        add_flatpak_debug_dir (files[j], directories);
    }

  g_ptr_array_add (directories, NULL);
  return (char **) g_ptr_array_free (directories, FALSE);
}
