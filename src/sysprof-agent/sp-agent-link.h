/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <sysprof.h>

/* Exports the D-Bus interface org.gnome.Sysprof.Agent for @profiler to the peer at the other end of
 * the two descriptors. Method calls are held back until the command runs. @profiler is stopped when
 * the peer disconnects.
 */
GDBusConnection *
sp_agent_link_open (int read_fd, int write_fd, SpProfiler *profiler, GError **error);

/* Emits the signal Log. Returns FALSE if the peer has gone. */
gboolean sp_agent_link_log (GDBusConnection *link, const char *text);

/* Sends what is queued, unless the peer takes too long to read it. */
void sp_agent_link_flush (GDBusConnection *link);
