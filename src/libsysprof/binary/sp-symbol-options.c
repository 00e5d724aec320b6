/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "binary/sp-symbol-options.h"

/**
 * SpSymbolOptions:
 *
 * Where to look for binaries, their debug info and their sources, and how much of it to read.
 *
 * Whatever takes the options copies them, so later changes do not affect work that has begun.
 */
struct _SpSymbolOptions
{
  GObject parent_instance;
  GPtrArray *debug_dirs;
  GPtrArray *source_maps; /* pairs of prefixes */
  char *sysroot;
  char *debuginfod_urls;
  gboolean inlines;
  gboolean debuginfod;
};

G_DEFINE_FINAL_TYPE (SpSymbolOptions, sp_symbol_options, G_TYPE_OBJECT)

static void
sp_symbol_options_finalize (GObject *object)
{
  SpSymbolOptions *self = SP_SYMBOL_OPTIONS (object);

  g_ptr_array_unref (self->debug_dirs);
  g_ptr_array_unref (self->source_maps);
  g_free (self->sysroot);
  g_free (self->debuginfod_urls);

  G_OBJECT_CLASS (sp_symbol_options_parent_class)->finalize (object);
}

static void
sp_symbol_options_class_init (SpSymbolOptionsClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = sp_symbol_options_finalize;
}

static void
sp_symbol_options_init (SpSymbolOptions *self)
{
  self->debug_dirs = g_ptr_array_new_null_terminated (1, g_free, TRUE);
  self->source_maps = g_ptr_array_new_with_free_func (g_free);
  self->inlines = TRUE;
  self->debuginfod = TRUE;
}

/**
 * sp_symbol_options_new:
 *
 * Returns: (transfer full): options with the system's debug directories, inlines and debuginfod
 */
SpSymbolOptions *
sp_symbol_options_new (void)
{
  return g_object_new (SP_TYPE_SYMBOL_OPTIONS, NULL);
}

static gpointer
copy_string (gconstpointer text, gpointer unused)
{
  return g_strdup (text);
}

/**
 * sp_symbol_options_copy:
 * @self: the options
 *
 * Returns: (transfer full): an independent copy
 */
SpSymbolOptions *
sp_symbol_options_copy (SpSymbolOptions *self)
{
  SpSymbolOptions *copy;

  g_return_val_if_fail (SP_IS_SYMBOL_OPTIONS (self), NULL);

  copy = sp_symbol_options_new ();
  g_ptr_array_extend (copy->debug_dirs, self->debug_dirs, copy_string, NULL);
  g_ptr_array_extend (copy->source_maps, self->source_maps, copy_string, NULL);
  copy->sysroot = g_strdup (self->sysroot);
  copy->debuginfod_urls = g_strdup (self->debuginfod_urls);
  copy->inlines = self->inlines;
  copy->debuginfod = self->debuginfod;

  return copy;
}

/**
 * sp_symbol_options_add_debug_dir:
 * @self: the options
 * @path: (type filename): a directory
 *
 * Searches @path before `/usr/lib/debug`. It may hold a `.build-id` tree, a mirror of the
 * binaries' directories, or just the binaries and debug files themselves.
 */
void
sp_symbol_options_add_debug_dir (SpSymbolOptions *self, const char *path)
{
  g_return_if_fail (SP_IS_SYMBOL_OPTIONS (self));
  g_return_if_fail (path != NULL);

  g_ptr_array_add (self->debug_dirs, g_canonicalize_filename (path, NULL));
}

/**
 * sp_symbol_options_get_debug_dirs:
 * @self: the options
 *
 * Returns: (transfer none) (array zero-terminated=1) (element-type filename): the directories
 *   that were added, as absolute paths
 */
const char *const *
sp_symbol_options_get_debug_dirs (SpSymbolOptions *self)
{
  g_return_val_if_fail (SP_IS_SYMBOL_OPTIONS (self), NULL);

  return (const char *const *) self->debug_dirs->pdata;
}

/**
 * sp_symbol_options_set_sysroot:
 * @self: the options
 * @path: (type filename) (nullable): a copy of the recorded machine's root directory
 *
 * Looks for the capture's binaries, and for `/usr/lib/debug`, under @path first.
 */
void
sp_symbol_options_set_sysroot (SpSymbolOptions *self, const char *path)
{
  char *absolute;

  g_return_if_fail (SP_IS_SYMBOL_OPTIONS (self));

  absolute = path != NULL ? g_canonicalize_filename (path, NULL) : NULL;
  g_free (self->sysroot);
  self->sysroot = absolute;
}

/**
 * sp_symbol_options_get_sysroot:
 * @self: the options
 *
 * Returns: (type filename) (nullable): the sysroot, as an absolute path
 */
const char *
sp_symbol_options_get_sysroot (SpSymbolOptions *self)
{
  g_return_val_if_fail (SP_IS_SYMBOL_OPTIONS (self), NULL);

  return self->sysroot;
}

/**
 * sp_symbol_options_set_inlines:
 * @self: the options
 * @inlines: whether to read DWARF
 *
 * Without DWARF, names come from symbol tables alone: no inlined functions, files or lines.
 */
void
sp_symbol_options_set_inlines (SpSymbolOptions *self, gboolean inlines)
{
  g_return_if_fail (SP_IS_SYMBOL_OPTIONS (self));

  self->inlines = !!inlines;
}

/**
 * sp_symbol_options_get_inlines:
 * @self: the options
 *
 * Returns: whether inlined functions, files and lines are read
 */
gboolean
sp_symbol_options_get_inlines (SpSymbolOptions *self)
{
  g_return_val_if_fail (SP_IS_SYMBOL_OPTIONS (self), FALSE);

  return self->inlines;
}

/**
 * sp_symbol_options_set_debuginfod:
 * @self: the options
 * @debuginfod: whether downloads are allowed
 *
 * Allows missing files to be downloaded from debuginfod servers. Nothing is downloaded while
 * recording, or if no server is named.
 */
void
sp_symbol_options_set_debuginfod (SpSymbolOptions *self, gboolean debuginfod)
{
  g_return_if_fail (SP_IS_SYMBOL_OPTIONS (self));

  self->debuginfod = !!debuginfod;
}

/**
 * sp_symbol_options_get_debuginfod:
 * @self: the options
 *
 * Returns: whether downloads are allowed
 */
gboolean
sp_symbol_options_get_debuginfod (SpSymbolOptions *self)
{
  g_return_val_if_fail (SP_IS_SYMBOL_OPTIONS (self), FALSE);

  return self->debuginfod;
}

/**
 * sp_symbol_options_set_debuginfod_urls:
 * @self: the options
 * @urls: (nullable): servers, with spaces between them, or %NULL for those in `DEBUGINFOD_URLS`
 *
 * Chooses where missing files are downloaded from.
 */
void
sp_symbol_options_set_debuginfod_urls (SpSymbolOptions *self, const char *urls)
{
  char *copy;

  g_return_if_fail (SP_IS_SYMBOL_OPTIONS (self));

  copy = g_strdup (urls);
  g_free (self->debuginfod_urls);
  self->debuginfod_urls = copy;
}

/**
 * sp_symbol_options_get_debuginfod_urls:
 * @self: the options
 *
 * Returns: (nullable): the servers that were chosen in place of `DEBUGINFOD_URLS`
 */
const char *
sp_symbol_options_get_debuginfod_urls (SpSymbolOptions *self)
{
  g_return_val_if_fail (SP_IS_SYMBOL_OPTIONS (self), NULL);

  return self->debuginfod_urls;
}

/**
 * sp_symbol_options_add_source_map:
 * @self: the options
 * @from: (type filename): a directory as the debug info names it; `.` for all relative paths
 * @to: (type filename): where that directory is now
 *
 * Finds the sources of a tree that has moved since it was built. Maps are tried in the order in
 * which they were added.
 */
void
sp_symbol_options_add_source_map (SpSymbolOptions *self, const char *from, const char *to)
{
  g_return_if_fail (SP_IS_SYMBOL_OPTIONS (self));
  g_return_if_fail (from != NULL && to != NULL);

  g_ptr_array_add (self->source_maps, g_strdup (from));
  g_ptr_array_add (self->source_maps, g_canonicalize_filename (to, NULL));
}

/* Adds @path with its leading directories @from replaced by @to, if it has them. */
static void
add_mapped (GStrvBuilder *paths, const char *path, const char *from, const char *to)
{
  g_autofree char *mapped = NULL;
  gsize length = strlen (from);

  while (length > 0 && from[length - 1] == '/')
    length--;

  if (strncmp (path, from, length) == 0 && path[length] == '/')
    mapped = g_build_filename (to, path + length, NULL);
  else if (length == 1 && from[0] == '.' && path[0] != '/')
    mapped = g_build_filename (to, path, NULL);

  if (mapped != NULL)
    g_strv_builder_add (paths, mapped);
}

/**
 * sp_symbol_options_map_source:
 * @self: the options
 * @path: (type filename): a source file as the debug info names it
 *
 * Returns: (transfer full) (array zero-terminated=1) (element-type filename): where the file may
 *   be, the likeliest first: under the source maps, under the sysroot, and at @path
 */
char **
sp_symbol_options_map_source (SpSymbolOptions *self, const char *path)
{
  g_autoptr (GStrvBuilder) paths = NULL;
  g_autofree char *plain = NULL;

  g_return_val_if_fail (SP_IS_SYMBOL_OPTIONS (self), NULL);
  g_return_val_if_fail (path != NULL, NULL);

  /* A path such as "/tree/build/../src/a.c" must not depend on a build directory that is gone. */
  paths = g_strv_builder_new ();
  plain = path[0] == '/' ? g_canonicalize_filename (path, NULL) : g_strdup (path);

  for (guint i = 0; i < self->source_maps->len; i += 2)
    {
      add_mapped (paths, plain, self->source_maps->pdata[i], self->source_maps->pdata[i + 1]);
      if (strcmp (plain, path) != 0)
        add_mapped (paths, path, self->source_maps->pdata[i], self->source_maps->pdata[i + 1]);
    }

  if (self->sysroot != NULL)
    add_mapped (paths, plain, "/", self->sysroot);
  g_strv_builder_add (paths, path);
  if (strcmp (plain, path) != 0)
    g_strv_builder_add (paths, plain);

  return g_strv_builder_end (paths);
}
