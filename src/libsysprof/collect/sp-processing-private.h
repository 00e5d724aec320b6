/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "collect/sp-store-writer-private.h"

/* Turns every raw capture of a store into a profile, and returns how many, or -1. If @filter is
 * NULL, each gets the filter that it was recorded with. One that cannot be read is reported and
 * removed. After any other error it is kept.
 */
int sp_process_raw_captures (SpStoreWriter *writer,
                             const SpStoreLimits *limits,
                             GRegex *filter,
                             GCancellable *cancellable,
                             GError **error);
