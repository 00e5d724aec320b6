/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "base/sp-progress.h"
#include "binary/sp-binary-private.h"

/* Finds the file behind a mapping. For as long as it lives, it keeps one SpBinary per build ID, or
 * per file if the build ID does not guarantee the same names. Any thread may use it. It holds a
 * bounded number of descriptors, however many binaries there are.
 */
#define SP_TYPE_BINARY_STORE (sp_binary_store_get_type ())
G_DECLARE_FINAL_TYPE (SpBinaryStore, sp_binary_store, SP, BINARY_STORE, GObject)

/* What is known of a mapping. Only @path is required; leave the rest zero if it is unknown. */
typedef struct
{
  const char *path; /* as the kernel gave it; may end in " (deleted)", or be "[vdso]" */
  /* Lower-case hex. If it is given, a file is accepted or refused by this alone. */
  const char *build_id;
  guint64 inode; /* compared if there is no build ID, except under a sysroot */

  /* Without a build ID, a file that was modified after this time (as g_get_real_time() gives it)
   * is refused: file systems reuse inodes. The end of the recording will do.
   */
  gint64 not_after;

  /* A process on this machine that may still have the mapping. Never a pid from a capture. */
  int pid;
  guint64 start;
  guint64 end;
  guint64 offset;

  /* NULL-terminated. Other places where the file may be, tried before @path: its translations
   * through mounts and overlays.
   */
  const char *const *host_paths;

  /* NULL-terminated. More debug directories for this binary, such as a Flatpak runtime's. */
  const char *const *debug_dirs;
} SpBinaryRequest;

/* @options may be NULL. */
SpBinaryStore *sp_binary_store_new (SpSymbolOptions *options);

/* Returns a new reference. Tries the live process (exe, map_files, root), the sysroot, the path,
 * the debug directories, then the process's memory; never the network. It takes some tens of
 * microseconds. Failures are not remembered.
 *
 * "[vdso]" needs a pid or a build ID, since it differs between kernels.
 *
 * The error is fit to show, and its code tells why there will be no names:
 *   G_IO_ERROR_NOT_FOUND          no such file
 *   G_IO_ERROR_WRONG_ETAG         the file is not the one that was mapped
 *   G_IO_ERROR_INVALID_DATA       it is not ELF, or is malformed
 *   G_IO_ERROR_NOT_REGULAR_FILE, G_IO_ERROR_PERMISSION_DENIED and so on
 */
SpBinary *
sp_binary_store_find (SpBinaryStore *self, const SpBinaryRequest *request, GError **error);

/* Whether sp_binary_store_fetch() can do more than sp_binary_store_find(): the options allow
 * debuginfod, and a server is named.
 */
gboolean sp_binary_store_can_fetch (SpBinaryStore *self);

/* Like sp_binary_store_find(), but downloads from debuginfod what this machine lacks: the binary,
 * its debug file and its dwz file. Blocks, so never call it while a capture is unsaved. If the
 * binary is there, a failed download only adds a notice to it; G_IO_ERROR_CANCELLED always
 * fails. @progress is nullable, and is called on this thread.
 */
SpBinary *sp_binary_store_fetch (SpBinaryStore *self,
                                 const SpBinaryRequest *request,
                                 SpProgressFunc progress,
                                 gpointer progress_data,
                                 GCancellable *cancellable,
                                 GError **error);
