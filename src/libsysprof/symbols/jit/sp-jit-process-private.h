/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "symbols/sp-name-set-private.h"

/* The JIT files of one process on this machine, and the functions that they name. A file is used
 * only if it belongs to the process's user, and is not left over from an earlier owner of the pid.
 *
 * One thread at a time may use it, but another may add jitdumps meanwhile.
 */
typedef struct _SpJitProcess SpJitProcess;

/* When the process lived, as g_get_real_time() counts. */
typedef struct
{
  gint64 started; /* 0 if not known */
  gint64 seen;    /* any moment at which it was alive */
  gint64 ended;   /* when it, or the recording of it, was over; 0 if that is yet to come */
} SpJitLifetime;

/* If the process is still alive, this reads its user and opens its /tmp. Its files can then be read
 * even after it and its namespaces are gone.
 */
SpJitProcess *sp_jit_process_new (gint32 pid, const SpJitLifetime *lifetime);
SpJitProcess *sp_jit_process_ref (SpJitProcess *self);
void sp_jit_process_unref (SpJitProcess *self);

/* Says that the process was forked from @parent at @time, and so began with a copy of its code.
 * Using @self then also uses @parent, so the same thread must own both.
 */
void sp_jit_process_set_parent (SpJitProcess *self, SpJitProcess *parent, gint64 time);

/* Opens the jitdump that the process mapped as @path. */
void sp_jit_process_add_jitdump (SpJitProcess *self, const char *path);

/* Reads what was added to the files since the last call, and returns whether there are new
 * functions. @complete says that the files will not grow any more.
 */
gboolean sp_jit_process_read (SpJitProcess *self, gboolean complete);

/* Adds an entry to @set for each function that occupied @address at the time @from or later. With
 * @only_new, it considers only functions that were read since sp_jit_process_mark_seen(). The
 * strings live as long as @self.
 */
void sp_jit_process_resolve (SpJitProcess *self,
                             guint64 address,
                             gint64 from,
                             gboolean only_new,
                             SpNameSet *set);
void sp_jit_process_mark_seen (SpJitProcess *self);

/* The same for the functions that the process got from its parent. */
void sp_jit_process_resolve_inherited (SpJitProcess *self, guint64 address, SpNameSet *set);

/* Sets the status and the notices of @set. */
void sp_jit_process_report (SpJitProcess *self, SpNameSet *set);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpJitProcess, sp_jit_process_unref)
