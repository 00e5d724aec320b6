/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "sources/sp-record-options.h"

/* What the other machine needs to know of @options, as `a{sv}`: the pids, and each property that is
 * not at its default. Strings go as bytes, since arguments need not be UTF-8.
 */
GVariant *sp_remote_options_encode (SpRecordOptions *options);
SpRecordOptions *sp_remote_options_decode (GVariant *variant, GError **error);
