/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "base/sp-wait-cause.h"

#define SP_N_WAIT_CAUSES (SP_WAIT_CAUSE_EVENTS + 1)

/* The frames that stand for time without a stack of its own. */
#define SP_LABEL_RUNNABLE "[runnable]"
#define SP_LABEL_SHORT_WAITS "[short waits]"
#define SP_LABEL_NOT_SAMPLED "[not sampled]"
#define SP_LABEL_KERNEL "[kernel]"
#define SP_LABEL_IDLE "[idle]"
#define SP_LABEL_UNKNOWN_WAKER "[unknown waker]"

/* The frame that ends the stack of a wait, such as `[lock cache_mutex]`. @object may be empty. */
char *sp_wait_label_new (SpWaitCause cause, const char *object);
/* Fails for any other name. @object is nullable. */
gboolean sp_wait_label_parse (const char *label, SpWaitCause *cause, char **object);

/* The thread id for a sample whose process is known but whose thread is not. It cannot be -1, which
 * GNOME Sysprof writes when it has not looked for a thread.
 */
#define SP_UNKNOWN_TID (-2)
