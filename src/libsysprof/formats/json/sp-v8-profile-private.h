/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "base/sp-id-map-private.h"
#include "formats/json/sp-json-tree-private.h"

/* The CPU profile of one thread, which a trace delivers in pieces. */
typedef struct
{
  SpNamedProfile *profile;
  guint32 thread;
  gint64 time; /* of the last sample so far, or the start */
  gint64 end;  /* 0 if not known */
  GArray *nodes;
  SpIdMap positions; /* a node's id → its position */
  GArray *samples;
} SpV8Profile;

SpV8Profile *sp_v8_profile_new (SpNamedProfile *profile, guint32 thread);
void sp_v8_profile_free (SpV8Profile *self);

/* @part has nodes and samples, and @timing their times. In a .cpuprofile they are one object. */
void sp_v8_profile_add (SpV8Profile *self, const SpJsonValue *part, const SpJsonValue *timing);
void sp_v8_profile_write (SpV8Profile *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpV8Profile, sp_v8_profile_free)
