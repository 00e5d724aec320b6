/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <glib.h>

/* Since Linux 6.12, a thread that asks for a short time slice gets a busy CPU sooner when it wakes.
 * That takes no privilege, and no more CPU time. Older kernels ignore it.
 */
void sp_ask_for_short_slice (void);
