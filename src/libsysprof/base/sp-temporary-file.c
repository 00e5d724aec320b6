/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>

#include "base/sp-regular-file-private.h"
#include "base/sp-temporary-file-private.h"

int
sp_temporary_file_open_in (const char *directory, char **path)
{
  int fd = -1;

  *path = NULL;

  /* An O_TMPFILE file can be given a name later only through /proc, so do not use one without it.
   */
  if (access ("/proc/self/fd", X_OK) == 0)
    fd = open (directory, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);

  if (fd < 0)
    {
      g_autofree char *name = g_build_filename (directory, ".sysprof-XXXXXX", NULL);

      fd = g_mkstemp_full (name, O_RDWR | O_CLOEXEC, 0600);
      if (fd >= 0)
        *path = g_steal_pointer (&name);
    }

  return fd;
}

int
sp_temporary_file_open (GError **error)
{
  /* /tmp comes last because it is often held in memory. */
  const char *directories[] = { g_getenv ("TMPDIR"), "/var/tmp", "/tmp" };
  int fd;

  for (gsize i = 0; i < G_N_ELEMENTS (directories); i++)
    {
      g_autofree char *path = NULL;

      if (directories[i] == NULL || directories[i][0] == '\0')
        continue;

      fd = sp_temporary_file_open_in (directories[i], &path);
      if (path != NULL)
        unlink (path);
      if (fd >= 0)
        return fd;
    }

  fd = memfd_create ("sysprof-scratch", MFD_CLOEXEC);
  if (fd < 0)
    sp_set_errno_error (error, errno, "cannot create a temporary file");

  return fd;
}
