/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "sources/timer/sp-tracer-protocol-private.h"
#include "sources/waits/sp-thread-copy-private.h"

/* The recorder's end of one sysprof-tracer process. A thread reads its events. Thread-safe. */
typedef struct _SpTracerLink SpTracerLink;

typedef struct
{
  SpTracerEvent event;
  gpointer data; /* followed by a NUL */
} SpTracerMessage;

void sp_tracer_message_free (SpTracerMessage *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpTracerMessage, sp_tracer_message_free)

/* A thread can have only one tracer, so the sampler and the memory profiler of a @recording share
 * one. Whichever comes first starts it. @config is the sampler's SP_TRACER_CONFIGURE.
 */
SpTracerLink *
sp_tracer_link_new (SpRecording *recording, const SpTracerRequest *config, GError **error);
SpTracerLink *sp_tracer_link_new_for_errands (SpRecording *recording, GError **error);

/* Does not wait for the tracer, which leaves its targets by itself once it has no owner. */
void sp_tracer_link_free (SpTracerLink *self);

/* The errands. They block, and an error is a clause about the process, such as "it has ended". */

/* Has @pid load the module at @path, and call its SP_TRACER_MODULE_ENTRY with @argument. */
gboolean sp_tracer_link_load (SpTracerLink *self,
                              GPid pid,
                              const char *path,
                              const char *argument,
                              GError **error);

/* Stops all threads of @pid, and returns their SpHeldThread. The caller must then release them. */
GBytes *sp_tracer_link_hold (SpTracerLink *self, GPid pid, GError **error);
/* Returns whether they have stood still until now. */
gboolean sp_tracer_link_release (SpTracerLink *self);

/* Waits until @pid is traced. With @awaits_exec, it is a command that has not started yet. */
gboolean sp_tracer_link_attach (SpTracerLink *self, GPid pid, gboolean awaits_exec, GError **error);

/* Returns FALSE if @pid cannot be traced. */
gboolean sp_tracer_link_look_closely (SpTracerLink *self, GPid pid);

void sp_tracer_link_start (SpTracerLink *self);

/* Samples of @pid then come at once, and not together with others. */
void sp_tracer_link_hurry (SpTracerLink *self, GPid pid);

/* Has the tracer leave its targets, and waits for its last event. */
void sp_tracer_link_finish (SpTracerLink *self);

/* The oldest event, if it is no later than @time. */
SpTracerMessage *sp_tracer_link_pop (SpTracerLink *self, gint64 time);

/* Appends each SpTracerStop since the last call. */
void sp_tracer_link_read_stops (SpTracerLink *self, GArray *stops);

/* Whether the tracer has sent its last event. */
gboolean sp_tracer_link_has_ended (SpTracerLink *self);
