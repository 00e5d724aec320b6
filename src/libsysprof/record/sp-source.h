/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <sysprof-capture.h>

#include "record/sp-spawnable.h"

G_BEGIN_DECLS

#define SP_TYPE_SOURCE (sp_source_get_type ())

SP_EXPORT
G_DECLARE_INTERFACE (SpSource, sp_source, SP, SOURCE, GObject)

/**
 * SpSourceInterface:
 * @set_writer: gives the writer for the next recording
 * @add_pid: adds a target, before @prepare or while running
 * @modify_spawn: changes the command, before it is spawned
 * @prepare: does the slow part of starting
 * @get_is_ready: whether @prepare is done. If not, the source emits `ready` later
 * @start: begins to record
 * @stop: ends the recording, at any time after @prepare. The source then emits `finished`
 *
 * Every method is optional. They are called in this order, and again for each recording.
 */
struct _SpSourceInterface
{
  GTypeInterface parent_iface;

  void (*set_writer) (SpSource *self, SpCaptureWriter *writer);
  void (*add_pid) (SpSource *self, GPid pid);
  void (*modify_spawn) (SpSource *self, SpSpawnable *spawnable);
  void (*prepare) (SpSource *self);
  gboolean (*get_is_ready) (SpSource *self);
  void (*start) (SpSource *self);
  void (*stop) (SpSource *self);
};

SP_EXPORT void sp_source_set_writer (SpSource *self, SpCaptureWriter *writer);
SP_EXPORT void sp_source_add_pid (SpSource *self, GPid pid);
SP_EXPORT void sp_source_modify_spawn (SpSource *self, SpSpawnable *spawnable);
SP_EXPORT void sp_source_prepare (SpSource *self);
SP_EXPORT gboolean sp_source_get_is_ready (SpSource *self);
SP_EXPORT void sp_source_start (SpSource *self);
SP_EXPORT void sp_source_stop (SpSource *self);
SP_EXPORT void sp_source_emit_ready (SpSource *self);
SP_EXPORT void sp_source_emit_finished (SpSource *self);
SP_EXPORT void sp_source_emit_failed (SpSource *self, const GError *error);

G_END_DECLS
