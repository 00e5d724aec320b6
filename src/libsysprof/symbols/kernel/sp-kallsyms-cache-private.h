/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <glib.h>

/* The kernel takes longer to print /proc/kallsyms than a short recording takes altogether. Its
 * built-in functions do not move until the next boot, so that part of the table is cached in the
 * user's cache directory. Only that user can read the file, since it reveals the kernel's load
 * address.
 */

/* @text holds the first part of the current /proc/kallsyms. If the cache is from this boot and
 * begins with the same bytes, replaces @text with the cached table and returns TRUE.
 */
gboolean sp_kallsyms_cache_load (GByteArray *text);

void sp_kallsyms_cache_save (const guint8 *text, gsize size);
