/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <gio/gio.h>

/* A stream that writes gzip to @base, at a @level from 1 to 9. Closing it completes the data and
 * leaves @base open.
 */
GOutputStream *sp_gzip_stream_new (GOutputStream *base, int level);
