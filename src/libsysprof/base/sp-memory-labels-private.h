/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <glib.h>

#define SP_METRIC_RESIDENT "resident"

/* The frames that stand for resident memory without a stack of its own. */
#define SP_LABEL_EARLIER "[before the recording]"
#define SP_LABEL_FILES "[mapped files]"
#define SP_LABEL_RECORDER "[recorder]"

static inline gboolean
sp_is_memory_label (const char *name)
{
  return g_str_equal (name, SP_LABEL_EARLIER) || g_str_equal (name, SP_LABEL_FILES) ||
         g_str_equal (name, SP_LABEL_RECORDER);
}
