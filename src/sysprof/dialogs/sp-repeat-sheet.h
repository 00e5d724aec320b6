/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "sp-tab.h"

/* Asks how often to record, and then does so in @tab. */
void sp_repeat_sheet_show (SpTab *tab);
