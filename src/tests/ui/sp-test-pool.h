/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "sp-test-view.h"

/* A view on @page of one second of a program with these threads:
 *
 *   10      sets up for 100 ms, and then joins 11
 *   11      parses, and from 200 to 800 ms waits for the lock `cache`
 *   12      holds that lock, mostly asleep in nap(), and wakes 11
 *   13, 14  are idle
 *   15      waits from 100 to 400 ms for a socket whose peer was not recorded
 */
SpProfileView *sp_test_pool_open (const char *page);

/* Chooses a metric as its menu does. */
void sp_test_view_set_metric (SpProfileView *view, const char *metric);
