/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <glib.h>

/* The period, in nanoseconds, of a clock that samples a little less than @frequency times a second.
 * It is chosen so as not to run in step with a program's loop whose period is a round number.
 */
guint64 sp_perf_choose_clock_period (guint frequency);

/* The same for an event that happens about @per_second times a second. The period is a number of
 * events.
 */
guint64 sp_perf_choose_event_period (guint frequency, guint64 per_second);
