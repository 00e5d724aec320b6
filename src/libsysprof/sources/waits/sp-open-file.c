/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "sources/waits/sp-open-file-private.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "base/sp-broker-private.h"
#include "base/sp-regular-file-private.h"

/* The permissions of a descriptor's link are those that it was opened with. */
mode_t
sp_open_file_read_access (int folder, const char *link)
{
  struct stat info;

  return fstatat (folder, link, &info, AT_SYMLINK_NOFOLLOW) == 0
             ? info.st_mode & (S_IRUSR | S_IWUSR)
             : 0;
}

static gboolean
is_named_pipe (const char *path)
{
  struct statx info;

  /* The server of a remote file may be the very thing that does not answer. */
  return statx (AT_FDCWD, path, AT_STATX_DONT_SYNC, STATX_TYPE, &info) == 0 &&
         S_ISFIFO (info.stx_mode);
}

gboolean
sp_open_file_read (SpOpenFile *self, gint32 pid, int fd)
{
  char path[48];

  /* The sandbox of the helper's child hides the descriptors of all other processes from it. */
  if (sp_broker != NULL)
    {
      sp_autofd int answer = sp_broker->open_description (pid, fd);

      return answer >= 0 && read (answer, self, sizeof *self) == sizeof *self;
    }

  *self = (SpOpenFile){ 0 };
  g_snprintf (path, sizeof path, "/proc/%d/fd/%d", pid, fd);
  if (readlink (path, self->target, sizeof self->target - 1) <= 0)
    return FALSE;

  if (self->target[0] == '/')
    self->is_named_pipe = is_named_pipe (path);
  else if (g_str_has_prefix (self->target, "socket:"))
    getxattr (path, "system.sockprotoname", self->protocol, sizeof self->protocol - 1);
  else
    self->access = sp_open_file_read_access (AT_FDCWD, path);
  return TRUE;
}
