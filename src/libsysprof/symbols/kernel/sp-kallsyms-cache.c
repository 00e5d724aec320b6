/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <fcntl.h>
#include <stdio.h>

#include "base/sp-broker-private.h"
#include "base/sp-regular-file-private.h"
#include "symbols/kernel/sp-kallsyms-cache-private.h"

#define MAX_SIZE (64 << 20)

/* The file is the table followed by the boot's id, so one that was cut short is not used. */
static char *
read_boot_id (void)
{
  char *id = NULL;

  g_file_get_contents ("/proc/sys/kernel/random/boot_id", &id, NULL, NULL);
  return id;
}

static char *
get_directory (void)
{
  return g_build_filename (g_get_user_cache_dir (), "sysprof-sp", NULL);
}

gboolean
sp_kallsyms_cache_load (GByteArray *text)
{
  g_autofree char *id = read_boot_id ();
  g_autofree char *directory = get_directory ();
  g_autofree char *path = g_build_filename (directory, "kallsyms", NULL);
  struct stat info;
  sp_autofd int fd = sp_regular_file_open (AT_FDCWD, path, &info, NULL);
  g_autofree guint8 *start = NULL;
  guint start_size = text->len;
  gsize size;

  if (fd < 0 || id == NULL || start_size == 0 || info.st_uid != geteuid () ||
      (info.st_mode & 077) != 0 || info.st_size > MAX_SIZE ||
      (gsize) info.st_size < start_size + strlen (id))
    return FALSE;

  size = info.st_size - strlen (id);
  start = g_memdup2 (text->data, start_size);
  g_byte_array_set_size (text, info.st_size);

  if (read (fd, text->data, info.st_size) == info.st_size &&
      memcmp (text->data, start, start_size) == 0 &&
      memcmp (text->data + size, id, strlen (id)) == 0)
    {
      g_byte_array_set_size (text, size);
      return TRUE;
    }

  g_byte_array_append (g_byte_array_set_size (text, 0), start, start_size);
  return FALSE;
}

void
sp_kallsyms_cache_save (const guint8 *text, gsize size)
{
  g_autofree char *id = read_boot_id ();
  g_autofree char *directory = get_directory ();
  g_autofree char *path = g_build_filename (directory, "kallsyms", NULL);
  g_autofree char *temporary = g_strconcat (path, "-XXXXXX", NULL);
  sp_autofd int fd = -1;
  struct stat home;

  /* Under sudo the home may be another user's, where root should leave nothing behind. */
  if (id == NULL || sp_broker != NULL || stat (g_get_home_dir (), &home) != 0 ||
      home.st_uid != geteuid () || g_mkdir_with_parents (directory, 0700) != 0 ||
      (fd = g_mkstemp_full (temporary, O_WRONLY | O_CLOEXEC, 0600)) < 0)
    return;

  if (write (fd, text, size) != (gssize) size ||
      write (fd, id, strlen (id)) != (gssize) strlen (id) || rename (temporary, path) != 0)
    unlink (temporary);
}
