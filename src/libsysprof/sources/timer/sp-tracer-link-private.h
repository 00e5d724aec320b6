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

/* Starts the tracer. @config is its first request. */
SpTracerLink *sp_tracer_link_new (const SpTracerRequest *config, GError **error);

/* Does not wait for the tracer, which leaves its targets by itself. */
void sp_tracer_link_free (SpTracerLink *self);

/* Waits until @pid is traced. With @awaits_exec, it is a command that has not started yet. */
gboolean sp_tracer_link_attach (SpTracerLink *self, GPid pid, gboolean awaits_exec, GError **error);

/* Returns FALSE if @pid cannot be traced. */
gboolean sp_tracer_link_look_closely (SpTracerLink *self, GPid pid);

void sp_tracer_link_start (SpTracerLink *self);

/* Has the tracer leave its targets, and waits for its last event. */
void sp_tracer_link_finish (SpTracerLink *self);

/* The oldest event, if it is no later than @time. */
SpTracerMessage *sp_tracer_link_pop (SpTracerLink *self, gint64 time);

/* Whether the tracer has sent its last event. */
gboolean sp_tracer_link_has_ended (SpTracerLink *self);
