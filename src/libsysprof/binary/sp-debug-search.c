/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <libdeflate.h>
#include <libgen.h>

#include "binary/elf/sp-section-data-private.h"
#include "binary/sp-debug-search-private.h"
#include "binary/sp-debuginfod-private.h"

#define DELETED_SUFFIX " (deleted)"
#define CHECKSUM_BLOCK_SIZE (1 << 20)

/* One search for a file: what it must match, and the best candidate so far. */
typedef struct
{
  const char *build_id;
  gboolean has_checksum;
  guint32 checksum;
  const SpElfFile *binary; /* the binary whose debug file is sought; never a match */

  SpElfFile *found;
  char *refusal;
} Lookup;

static void
add_unique (GPtrArray *paths, char *path)
{
  if (g_ptr_array_find_with_equal_func (paths, path, g_str_equal, NULL))
    g_free (path);
  else
    g_ptr_array_add (paths, path);
}

static void
add_all (GPtrArray *paths, const char *const *more)
{
  for (; more != NULL && *more != NULL; more++)
    add_unique (paths, g_strdup (*more));
}

/* Whether @pid sees another file system tree. A process in another mount namespace does, even if
 * its root directory is the same as ours.
 */
static gboolean
has_other_root (int pid)
{
  static const char *const links[] = { "root", "ns/mnt" };

  for (guint i = 0; i < G_N_ELEMENTS (links); i++)
    {
      g_autofree char *theirs = g_strdup_printf ("/proc/%d/%s", pid, links[i]);
      g_autofree char *ours = g_strconcat ("/proc/self/", links[i], NULL);
      struct stat a, b;

      if (stat (theirs, &a) == 0 && stat (ours, &b) == 0 &&
          (a.st_dev != b.st_dev || a.st_ino != b.st_ino))
        return TRUE;
    }

  return FALSE;
}

void
sp_debug_search_init (SpDebugSearch *self, SpSymbolOptions *options, const SpBinaryRequest *request)
{
  const char *sysroot = sp_symbol_options_get_sysroot (options);

  self->path = g_strdup (request->path);
  if (g_str_has_suffix (self->path, DELETED_SUFFIX))
    self->path[strlen (self->path) - strlen (DELETED_SUFFIX)] = 0;

  self->places = g_ptr_array_new_with_free_func (g_free);
  self->roots = g_ptr_array_new_with_free_func (g_free);
  self->directories = g_ptr_array_new_with_free_func (g_free);
  self->uses_downloads = sp_debuginfod_is_enabled (options);

  add_all (self->directories, sp_symbol_options_get_debug_dirs (options));
  add_all (self->directories, request->debug_dirs);

  if (request->pid > 0 && has_other_root (request->pid))
    {
      g_ptr_array_add (self->roots, g_strdup_printf ("/proc/%d/root", request->pid));
      add_unique (self->directories, g_strconcat (self->roots->pdata[0], "/app/lib/debug", NULL));
    }
  if (sysroot != NULL)
    g_ptr_array_add (self->roots, g_strdup (sysroot));
  g_ptr_array_add (self->roots, g_strdup (""));

  for (guint i = 0; i < self->roots->len; i++)
    {
      const char *root = self->roots->pdata[i];

      if (root[0] == 0)
        add_all (self->places, request->host_paths);
      if (self->path[0] != '[')
        add_unique (self->places, g_build_filename (root, self->path, NULL));
      add_unique (self->directories, g_strconcat (root, "/usr/lib/debug", NULL));
    }
}

void
sp_debug_search_clear (SpDebugSearch *self)
{
  g_clear_pointer (&self->path, g_free);
  g_clear_pointer (&self->places, g_ptr_array_unref);
  g_clear_pointer (&self->roots, g_ptr_array_unref);
  g_clear_pointer (&self->directories, g_ptr_array_unref);
}

void
sp_debug_files_clear (SpDebugFiles *self)
{
  g_clear_pointer (&self->separate, sp_elf_file_unref);
  g_clear_pointer (&self->shared, sp_elf_file_unref);
  g_clear_pointer (&self->shared_id, g_free);
  g_clear_pointer (&self->places, g_strfreev);
  g_clear_pointer (&self->notice, g_free);
}

static gboolean
has_dwarf (const SpElfFile *file)
{
  return file != NULL && sp_elf_file_find_data (file, ".debug_info") != NULL;
}

SpElfFile *
sp_debug_files_get_dwarf (const SpDebugFiles *self, SpElfFile *file)
{
  if (has_dwarf (file))
    return file;
  return has_dwarf (self->separate) ? self->separate : NULL;
}

/* Reads the link to a dwz file, and returns that file's ID. .gnu_debugaltlink holds a path and a
 * build ID. DWARF 5's .debug_sup holds a version, a flag that says whether this is itself the
 * shared file, a path and a checksum.
 */
static char *
read_shared_link (SpElfFile *file, char **path)
{
  const SpElfSection *standard = sp_elf_file_find_data (file, ".debug_sup");
  gsize size;
  g_autofree guint8 *bytes = sp_section_dup (
      file, standard != NULL ? standard : sp_elf_file_find_data (file, ".gnu_debugaltlink"), &size);
  SpCursor cursor = sp_elf_file_cursor (file, bytes, size);
  const char *name;
  const guint8 *id;

  sp_cursor_take (&cursor, standard != NULL ? 3 : 0);
  name = sp_cursor_string (&cursor);
  size = standard != NULL ? sp_cursor_varint (&cursor) : sp_cursor_left (&cursor);
  if ((id = sp_cursor_take (&cursor, size)) == NULL || cursor.failed)
    return NULL;

  if (path != NULL)
    *path = g_strdup (name);
  return sp_build_id_format (id, MIN (size, 64));
}

static gboolean
has_checksum (const SpElfFile *file, guint32 wanted)
{
  guint64 size = sp_contents_get_size (file->contents);
  g_autofree guint8 *block = g_malloc (CHECKSUM_BLOCK_SIZE);
  guint32 checksum = 0;

  for (guint64 offset = 0; offset < size; offset += CHECKSUM_BLOCK_SIZE)
    {
      gsize n = MIN (size - offset, CHECKSUM_BLOCK_SIZE);

      if (!sp_contents_read (file->contents, offset, block, n))
        return FALSE;
      checksum = libdeflate_crc32 (checksum, block, n);
    }

  return checksum == wanted;
}

/* Returns why @file is not what is sought, or NULL. */
static const char *
examine (const Lookup *lookup, SpElfFile *file)
{
  g_autofree char *own_id = NULL;

  if (lookup->build_id == NULL)
    return lookup->has_checksum && has_checksum (file, lookup->checksum)
               ? NULL
               : "is from another build: its checksum differs";

  if (file->build_id == NULL)
    own_id = read_shared_link (file, NULL);
  if (g_strcmp0 (own_id != NULL ? own_id : file->build_id, lookup->build_id) != 0)
    return "is from another build: its build ID differs";

  return sp_elf_file_get_problem (file) != NULL ? "is damaged" : NULL;
}

static int
rate (const Lookup *lookup, const SpElfFile *file)
{
  if (file == NULL)
    return -1;
  if (lookup->binary == NULL)
    return sp_elf_file_lacks_code (file) ? 1 : 2;
  if (has_dwarf (file))
    return 2;
  return sp_elf_file_find_data (file, ".symtab") != NULL ? 1 : -1;
}

G_GNUC_PRINTF (2, 3)
static void
try_path (Lookup *lookup, const char *format, ...)
{
  g_autoptr (SpElfFile) file = NULL;
  g_autoptr (GError) error = NULL;
  g_autofree char *path = NULL;
  const char *fault;
  struct stat info;
  va_list args;

  if (rate (lookup, lookup->found) == 2)
    return;

  va_start (args, format);
  path = g_strdup_vprintf (format, args);
  va_end (args);

  /* debuginfod remembers a failed download as an empty file. */
  if (stat (path, &info) != 0 || S_ISDIR (info.st_mode) ||
      (S_ISREG (info.st_mode) && info.st_size == 0))
    return;

  if ((file = sp_elf_file_open (path, &error)) == NULL)
    {
      if (lookup->refusal == NULL)
        lookup->refusal = g_strdup (error->message);
    }
  else if (lookup->binary != NULL && g_strcmp0 (file->identity, lookup->binary->identity) == 0)
    return;
  else if ((fault = examine (lookup, file)) != NULL)
    {
      if (lookup->refusal == NULL)
        lookup->refusal = g_strdup_printf ("%s %s", path, fault);
    }
  else if (rate (lookup, file) > rate (lookup, lookup->found))
    {
      g_clear_pointer (&lookup->found, sp_elf_file_unref);
      lookup->found = g_steal_pointer (&file);
    }
}

static void
try_build_id (const SpDebugSearch *self, Lookup *lookup, const char *suffix, const char *download)
{
  const char *id = lookup->build_id;

  if (!sp_build_id_is_valid (id))
    return;

  for (guint i = 0; i < self->directories->len; i++)
    try_path (lookup, "%s/.build-id/%.2s/%s%s", (char *) self->directories->pdata[i], id, id + 2,
              suffix);

  if (self->uses_downloads)
    {
      g_autofree char *path = sp_debuginfod_get_cached_path (id, download);

      try_path (lookup, "%s", path);
    }
}

/* A debug directory may mirror the whole tree, or only the part below /usr or /app as in Flatpak,
 * or hold the files directly.
 */
static void
try_directories (const SpDebugSearch *self, Lookup *lookup, const char *name)
{
  g_autofree char *parent = g_path_get_dirname (self->path);
  const char *below_prefix = strchr (parent + 1, '/');

  for (guint i = 0; i < self->directories->len; i++)
    {
      const char *directory = self->directories->pdata[i];

      try_path (lookup, "%s%s/%s", directory, parent, name);
      if (below_prefix != NULL)
        try_path (lookup, "%s%s/%s", directory, below_prefix, name);
      try_path (lookup, "%s/%s", directory, name);
    }
}

static void
try_beside (const SpDebugSearch *self, Lookup *lookup, const char *name)
{
  for (guint i = 0; i < self->places->len; i++)
    {
      g_autofree char *parent = g_path_get_dirname (self->places->pdata[i]);

      try_path (lookup, "%s/%s", parent, name);
      try_path (lookup, "%s/.debug/%s", parent, name);
    }

  try_directories (self, lookup, name);
}

SpElfFile *
sp_debug_search_find_binary (const SpDebugSearch *self, const char *build_id)
{
  g_autofree char *name = g_path_get_basename (self->path);
  g_autofree char *debug_name = g_strconcat (name, ".debug", NULL);
  Lookup lookup = { .build_id = build_id };

  try_build_id (self, &lookup, "", "executable");
  try_directories (self, &lookup, name);
  try_build_id (self, &lookup, ".debug", "debuginfo");
  try_beside (self, &lookup, debug_name);

  g_free (lookup.refusal);
  return lookup.found;
}

static void
find_separate (const SpDebugSearch *self, SpElfFile *file, SpDebugFiles *files)
{
  gsize size;
  g_autofree guint8 *link =
      sp_section_dup (file, sp_elf_file_find_data (file, ".gnu_debuglink"), &size);
  SpCursor cursor = sp_elf_file_cursor (file, link, size);
  const char *link_name = sp_cursor_string (&cursor);
  Lookup lookup = { .build_id = file->build_id, .binary = file };

  sp_cursor_take (&cursor, -(strlen (link_name) + 1) % 4);
  lookup.checksum = sp_cursor_u32 (&cursor);
  lookup.has_checksum = !cursor.failed;

  try_build_id (self, &lookup, ".debug", "debuginfo");
  if (lookup.has_checksum && link_name[0] != 0)
    try_beside (self, &lookup, link_name);

  /* Also try the usual names. That is safe only with a build ID to verify the file. */
  if (file->build_id != NULL && rate (&lookup, lookup.found) < 2)
    {
      g_autofree char *name = g_path_get_basename (self->path);
      g_autofree char *debug_name = g_strconcat (name, ".debug", NULL);

      try_beside (self, &lookup, debug_name);
      try_directories (self, &lookup, name);
    }

  files->separate = lookup.found;
  if (lookup.found == NULL && lookup.refusal != NULL)
    files->notice =
        g_strdup_printf ("A debug file for %s was refused: %s.", self->path, lookup.refusal);
  g_free (lookup.refusal);
}

static void
find_shared (const SpDebugSearch *self, SpElfFile *dwarf, SpDebugFiles *files)
{
  g_autofree char *link = NULL;
  g_autofree char *name = NULL;
  g_autofree char *real_path = NULL;
  g_autofree char *parent = NULL;
  const char *in_tree;
  Lookup lookup = { 0 };

  if ((lookup.build_id = files->shared_id = read_shared_link (dwarf, &link)) == NULL)
    return;

  name = g_path_get_basename (link);
  parent = g_path_get_dirname (dwarf->path);
  real_path = realpath (dwarf->path, NULL);
  in_tree = strstr (link, "/.dwz/");

  for (guint i = 0; i < self->roots->len && link[0] == '/'; i++)
    try_path (&lookup, "%s%s", (char *) self->roots->pdata[i], link);

  /* A relative link starts from the debug file itself, not from the .build-id entry for it. */
  if (link[0] != '/' && real_path != NULL)
    try_path (&lookup, "%s/%s", dirname (real_path), link);
  if (link[0] != '/')
    try_path (&lookup, "%s/%s", parent, link);

  try_build_id (self, &lookup, ".debug", "debuginfo");
  for (guint i = 0; i < self->directories->len && in_tree != NULL; i++)
    try_path (&lookup, "%s%s", (char *) self->directories->pdata[i], in_tree);
  try_path (&lookup, "%s/%s", parent, name);
  try_beside (self, &lookup, link[0] != '/' ? link : name);

  files->shared = lookup.found;
  if (lookup.found == NULL)
    files->notice = g_strdup_printf (
        "Inlined functions of %s may be missing, for want of its shared debug file: %s%s.",
        self->path, lookup.refusal != NULL ? lookup.refusal : link,
        lookup.refusal != NULL ? "" : " was not found");
  g_free (lookup.refusal);
}

void
sp_debug_search_find_files (const SpDebugSearch *self, SpElfFile *file, SpDebugFiles *files)
{
  g_autoptr (GStrvBuilder) places = g_strv_builder_new ();
  g_autofree char *name = g_path_get_basename (self->path);
  SpElfFile *dwarf;

  if (!has_dwarf (file))
    find_separate (self, file, files);
  if ((dwarf = sp_debug_files_get_dwarf (files, file)) != NULL)
    find_shared (self, dwarf, files);

  for (guint i = 0; i < self->places->len; i++)
    g_strv_builder_add (places, self->places->pdata[i]);
  for (guint i = 0; i < self->directories->len; i++)
    {
      g_autofree char *path = g_build_filename (self->directories->pdata[i], name, NULL);

      g_strv_builder_add (places, path);
    }
  files->places = g_strv_builder_end (places);
}
