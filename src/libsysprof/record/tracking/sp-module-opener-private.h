/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "process/sp-procfs-private.h"
#include "symbols/live/sp-name-recorder-private.h"

/* Turns the mappings of live processes into modules. It opens each binary at once, because the file
 * may later be deleted or be reachable no more.
 */
typedef struct _SpModuleOpener SpModuleOpener;

/* @model and @names must outlive it. */
SpModuleOpener *
sp_module_opener_new (SpProcessModel *model, SpNameRecorder *names, SpSymbolOptions *options);
void sp_module_opener_free (SpModuleOpener *self);

/* @build_id is nullable. A module is returned even if its binary cannot be had. */
SpModule *sp_module_opener_open (SpModuleOpener *self,
                                 gint32 pid,
                                 const SpProcMap *map,
                                 const char *build_id);
