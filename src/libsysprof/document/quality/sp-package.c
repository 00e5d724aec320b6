/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "document/quality/sp-package-private.h"

#include <string.h>

#include "binary/elf/sp-elf-file-private.h"

/* A package's name usually begins like the name of its file. Packages that share a prefix of up to
 * this length with it are searched first.
 */
#define MAX_HINT_LENGTH 6

static gboolean
lists_file (const char *info_dir, const char *list, const char *path)
{
  g_autofree char *list_path = g_build_filename (info_dir, list, NULL);
  /* Where /lib is a link into /usr, a package may list the file with or without /usr. */
  const char *plain = g_str_has_prefix (path, "/usr/") ? path + strlen ("/usr") : path;
  g_autofree char *line = g_strconcat (plain, "\n", NULL);
  g_autofree char *text = NULL;

  if (!g_file_get_contents (list_path, &text, NULL, NULL))
    return FALSE;

  for (const char *at = text; (at = strstr (at, line)) != NULL; at++)
    {
      const char *start = at - text >= 4 && g_str_has_prefix (at - 4, "/usr") ? at - 4 : at;

      if (start == text || start[-1] == '\n')
        return TRUE;
    }

  return FALSE;
}

char *
sp_package_find (const char *info_dir, const char *path)
{
  g_autoptr (GDir) dir = g_dir_open (info_dir, 0, NULL);
  g_autofree char *name = g_path_get_basename (path);
  gsize hint_length = MIN (strcspn (name, ".-"), MAX_HINT_LENGTH);

  for (int round = 0; dir != NULL && round < 2; round++)
    {
      const char *list;

      g_dir_rewind (dir);
      while ((list = g_dir_read_name (dir)) != NULL)
        if (g_str_has_suffix (list, ".list") &&
            (strncmp (list, name, hint_length) == 0) == (round == 0) &&
            lists_file (info_dir, list, path))
          return g_strndup (list, MIN (strcspn (list, ":"), strlen (list) - strlen (".list")));
    }

  return NULL;
}

gboolean
sp_package_file_is_here (const char *path, const char *build_id)
{
  g_autoptr (SpElfFile) file = build_id != NULL ? sp_elf_file_open (path, NULL) : NULL;

  return file != NULL && g_strcmp0 (file->build_id, build_id) == 0;
}

const char *
sp_package_get_debuginfod_url (const char *os_id)
{
  if (g_strcmp0 (os_id, "debian") == 0)
    return "https://debuginfod.debian.net";

  if (g_strcmp0 (os_id, "ubuntu") == 0)
    return "https://debuginfod.ubuntu.com";

  return "https://debuginfod.elfutils.org";
}
