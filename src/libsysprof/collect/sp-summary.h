/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "document/sp-document-load.h"
#include "record/sp-local-profiler.h"

G_BEGIN_DECLS

SP_EXPORT void sp_local_profiler_prepare_summary (SpLocalProfiler *self);
SP_EXPORT SpDocument *sp_local_profiler_load_summary (SpLocalProfiler *self,
                                                      SpSymbolOptions *options,
                                                      GCancellable *cancellable,
                                                      SpProgressFunc progress,
                                                      gpointer progress_data,
                                                      GError **error);

G_END_DECLS
