/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <glib.h>

#define SP_DPKG_INFO_DIR "/var/lib/dpkg/info"

/* The name of the installed Debian package that has the file @path, or NULL. @info_dir holds dpkg's
 * lists of files. May read them all, which takes some tens of milliseconds.
 */
char *sp_package_find (const char *info_dir, const char *path);

/* Whether this machine has the very file that a profile names by @path and @build_id (nullable).
 * Only then do this machine's packages say anything about it.
 */
gboolean sp_package_file_is_here (const char *path, const char *build_id);

/* The debuginfod server of the distribution with the ID @os_id in os-release(5). For NULL and for
 * other distributions, a server that passes a request on to those of many.
 */
const char *sp_package_get_debuginfod_url (const char *os_id);
