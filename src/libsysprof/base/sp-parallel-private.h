/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <glib.h>

typedef void (*SpParallelFunc) (guint index, gpointer user_data);

/* Calls @func for each index below @n, on up to one thread per processor. The calls start in
 * ascending order. The caller's thread takes part, and the others inherit its priority.
 */
void sp_parallel_for (guint n, SpParallelFunc func, gpointer user_data);
