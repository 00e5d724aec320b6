/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <glib.h>

/* Timers and wakeups attach to the thread-default main context. Release them with sp_timer_clear().
 */

/* Like g_timeout_add(). */
GSource *sp_timer_add (guint interval_ms, GSourceFunc func, gpointer user_data);

/* Calls @func once for any number of sp_wakeup_trigger() calls, which any thread may make. */
GSource *sp_wakeup_add (GSourceFunc func, gpointer user_data);
void sp_wakeup_trigger (GSource *source);

void sp_timer_clear (GSource **source);
