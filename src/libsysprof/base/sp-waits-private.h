/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

/* The frames that stand for time without a stack of its own. */
#define SP_LABEL_RUNNABLE "[runnable]"
#define SP_LABEL_SHORT_WAITS "[short waits]"
#define SP_LABEL_NOT_SAMPLED "[not sampled]"
#define SP_LABEL_KERNEL "[kernel]"

/* The thread id for a sample whose process is known but whose thread is not. It cannot be -1, which
 * GNOME Sysprof writes when it has not looked for a thread.
 */
#define SP_UNKNOWN_TID (-2)
