/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <glib.h>

/* The kernel takes longer to print its symbols than a short recording takes altogether, and its
 * own functions stay put until the next boot. So that part of the table is kept in the user's
 * cache directory, readable only by that user, since it shows where the kernel lies.
 */

/* @text is the start of what /proc/kallsyms shows now. If this boot's table is kept and begins the
 * same way, replaces @text with it.
 */
gboolean sp_kallsyms_cache_load (GByteArray *text);

void sp_kallsyms_cache_save (const guint8 *text, gsize size);
