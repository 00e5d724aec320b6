/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

/* The frames that stand for time without a stack of its own. */
#define SP_LABEL_RUNNABLE "[runnable]"
#define SP_LABEL_SHORT_WAITS "[short waits]"
#define SP_LABEL_NOT_SAMPLED "[not sampled]"
#define SP_LABEL_KERNEL "[kernel]"

/* The thread of a sample that is known only by its process. GNOME Sysprof writes -1 where it
 * has not looked for one.
 */
#define SP_UNKNOWN_TID (-2)
