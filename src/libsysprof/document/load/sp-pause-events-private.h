/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "document/sp-document-builder-private.h"

/* The user and the recorded programs each have a switch. The recording is paused while either is
 * on. The end of a run turns both off.
 */
typedef enum
{
  SP_PAUSER_USER = 1 << 0,
  SP_PAUSER_PROGRAM = 1 << 1,
} SpPauser;

typedef struct
{
  gint64 time;
  SpPauser pausers;
  gboolean pauses;
} SpPauseEvent;

/* Adds the pauses that @events (SpPauseEvent, in any order) make. The last ends by @end_time. */
void sp_pause_events_replay (GArray *events, gint64 end_time, SpDocumentBuilder *builder);
