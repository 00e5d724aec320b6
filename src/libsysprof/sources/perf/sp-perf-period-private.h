/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <glib.h>

/* The period, in nanoseconds, of a clock that samples a little less than @frequency times a
 * second. It is not in step with a loop that has a round period.
 */
guint64 sp_perf_choose_clock_period (guint frequency);

/* Likewise for an event that happens about @per_second times. */
guint64 sp_perf_choose_event_period (guint frequency, guint64 per_second);
