/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

/* The KIND of a span in a `waits` block. See docs/capture-format.md. */
typedef enum
{
  SP_SPAN_RUNNING,
  SP_SPAN_RUNNABLE,
  SP_SPAN_BLOCKED,
  SP_SPAN_SHORT_WAIT, /* blocked, and over before its stack could be read */

  SP_SPAN_STATE_MASK = 3,
  SP_SPAN_HAS_STACK = 1 << 2,
  SP_SPAN_CONTINUES = 1 << 3,
} SpSpanKind;

/* The frames that stand for time without a stack of its own. */
#define SP_LABEL_RUNNABLE "[runnable]"
#define SP_LABEL_SHORT_WAITS "[short waits]"
#define SP_LABEL_NOT_SAMPLED "[not sampled]"
#define SP_LABEL_KERNEL "[kernel]"

/* The thread of a sample that is known only by its process. GNOME Sysprof writes -1 where it
 * has not looked for one.
 */
#define SP_UNKNOWN_TID (-2)
