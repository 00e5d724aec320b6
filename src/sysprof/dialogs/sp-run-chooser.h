/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "sp-tab.h"

/* Asks for the baseline of the profile of @tab, or with SP_DIFF_SIDE_AFTER for more runs of its own
 * program. They are other open profiles, or files.
 */
void sp_choose_runs (SpTab *tab, SpDiffSide side);
