/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "unwind/sp-unwinder-private.h"

typedef enum
{
  SP_TOUCH_NONE,        /* a sample that cannot have touched new pages */
  SP_TOUCH_ADDRESS,     /* a sample of page faults */
  SP_TOUCH_AFTER_FAULT, /* a sample of CPU time that was spent on a page fault */
  SP_TOUCH_KERNEL,      /* one of any other time in the kernel, which may have filled a buffer */
  SP_TOUCH_AMID_FAULTS, /* one in user code, in a frame that has had faults since its last sample */
  SP_TOUCH_STORE, /* one at a write to memory, of which it is not known whether it has faulted */
} SpTouchKind;

/* A sample of a thread that may have been touching memory for the first time. */
typedef struct
{
  SpTouchKind kind;
  gint32 tid;
  gint64 time;
  /* What it stands for: the bytes of so many small pages, or nanoseconds of CPU time. */
  gint64 weight;
  guint64 address; /* of the fault or the write. For the other kinds it is a later guess, or 0 */
  gboolean truncated;
  SpRegisters registers; /* those that are known, to guess by */

  /* The tracker fills in the rest. */
  gboolean is_recorders; /* it is of the code that the recorder has loaded into the program */
  guint32 program;       /* see sp_process_get_id() */
  guint32 epoch;         /* see sp_process_get_epoch() */
  guint n_addresses;
  guint64 addresses[]; /* of the user's side only */
} SpTouch;

static inline SpTouch *
sp_touch_ref (SpTouch *self)
{
  return g_rc_box_acquire (self);
}

static inline void
sp_touch_unref (SpTouch *self)
{
  g_rc_box_release (self);
}

/* Whether @path is that of a module that the recorder loads into programs. */
static inline gboolean
sp_is_preload_module (const char *path)
{
  return strstr (path, "/libsysprof-sp-memprof.so") != NULL ||
         strstr (path, "/libsysprof-sp-trace.so") != NULL;
}
