/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <fcntl.h>
#include <gelf.h>

#include "base/sp-own-files-private.h"
#include "base/sp-regular-file-private.h"
#include "sources/instrument/sp-preloading-private.h"

static void
prepend (SpSpawnable *spawnable, const char *key, const char *item)
{
  const char *before = sp_spawnable_getenv (spawnable, key);
  g_autofree char *value =
      g_strjoin (":", item, before != NULL && before[0] != 0 ? before : NULL, NULL);

  sp_spawnable_setenv (spawnable, key, value);
}

char *
sp_preloading_find_module (const char *name, GError **error)
{
  g_autofree char *file = g_strdup_printf ("libsysprof-sp-%s.so", name);
  g_autofree char *directory = sp_find_own_directory (file, "../preload");

  if (directory != NULL)
    return g_build_filename (directory, file, NULL);

  g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
               "cannot find %s, which belongs in " PRELOAD_SUBDIR "/ beside the library", file);
  return NULL;
}

gboolean
sp_preloading_add (SpSpawnable *spawnable, const char *name, GError **error)
{
  g_autofree char *path = sp_preloading_find_module (name, error);
  g_autofree char *directory = path != NULL ? g_path_get_dirname (path) : NULL;

  if (path == NULL)
    return FALSE;

  /* The loader splits LD_PRELOAD at spaces, but not LD_LIBRARY_PATH. So such a directory goes in
   * the latter.
   */
  if (strchr (directory, ' ') != NULL)
    prepend (spawnable, "LD_LIBRARY_PATH", directory);

  prepend (spawnable, "LD_PRELOAD",
           strchr (directory, ' ') != NULL ? strrchr (path, '/') + 1 : path);
  return TRUE;
}

static int
open_program (SpSpawnable *spawnable, struct stat *info)
{
  const char *program = sp_spawnable_get_argv (spawnable)[0];
  const char *search = sp_spawnable_getenv (spawnable, "PATH");
  const char *cwd = sp_spawnable_get_cwd (spawnable);
  sp_autofd int dir_fd = open (cwd != NULL ? cwd : ".", O_PATH | O_CLOEXEC);
  g_auto (GStrv) directories = g_strsplit (search != NULL ? search : "/bin:/usr/bin", ":", -1);

  if (strchr (program, '/') != NULL)
    return sp_regular_file_open (dir_fd, program, info, NULL);

  for (guint i = 0; directories[i] != NULL; i++)
    {
      g_autofree char *path = g_build_filename (directories[i], program, NULL);

      if (faccessat (dir_fd, path, X_OK, 0) == 0)
        return sp_regular_file_open (dir_fd, path, info, NULL);
    }

  return -1;
}

static const char *
find_obstacle_in_elf (Elf *elf, gboolean *is_foreign)
{
  gsize n_segments = 0;
  GElf_Phdr segment;

  if (elf_kind (elf) != ELF_K_ELF || elf_getphdrnum (elf, &n_segments) != 0)
    return NULL;

  for (gsize i = 0; i < n_segments && gelf_getphdr (elf, i, &segment) != NULL; i++)
    if (segment.p_type == PT_INTERP)
      {
        Elf_Data *loader = elf_getdata_rawchunk (elf, (gint64) segment.p_offset,
                                                 MIN (segment.p_filesz, PATH_MAX), ELF_T_BYTE);
        gboolean is_musl = loader != NULL && memmem (loader->d_buf, loader->d_size, "ld-musl", 7);

        *is_foreign = is_musl || gelf_getclass (elf) != ELFCLASS64;
        return !*is_foreign ? NULL : is_musl ? "uses musl" : "has another word size";
      }

  return "is linked statically";
}

const char *
sp_preloading_find_obstacle (SpSpawnable *spawnable, gboolean *is_foreign)
{
  struct stat info;
  sp_autofd int fd =
      sp_spawnable_get_argv (spawnable)[0] != NULL ? open_program (spawnable, &info) : -1;
  const char *obstacle;
  Elf *elf;

  if (fd < 0)
    return NULL;
  if ((info.st_mode & S_ISUID) && info.st_uid != getuid ())
    return "is setuid";
  if ((info.st_mode & S_ISGID) && info.st_gid != getgid ())
    return "is setgid";

  elf_version (EV_CURRENT);
  elf = elf_begin (fd, ELF_C_READ, NULL);
  obstacle = find_obstacle_in_elf (elf, is_foreign);
  elf_end (elf);
  return obstacle;
}
