/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "record/tracking/sp-module-opener-private.h"

/* Some programs move their code onto huge pages: they map anonymous memory over it, and copy it
 * back in. This finds the file that such memory stands for.
 */
typedef struct _SpCopiedCode SpCopiedCode;

/* Returns NULL unless the anonymous @map of @pid lies where a binary has its code. */
SpCopiedCode *sp_copied_code_new (SpModuleOpener *opener, gint32 pid, const SpProcMap *map);
void sp_copied_code_free (SpCopiedCode *self);

/* If the memory holds that code by now, returns the mapping of the file that it equals. */
const SpProcMap *sp_copied_code_check (SpCopiedCode *self, gint32 pid);

/* Whether it has been checked so often that the memory must hold something else. */
gboolean sp_copied_code_is_hopeless (const SpCopiedCode *self);
