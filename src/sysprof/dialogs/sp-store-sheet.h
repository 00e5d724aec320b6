/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "sp-window.h"

/* Whether @run, which is loaded, is a whole store with windows to compare. */
gboolean sp_store_sheet_applies (SpRun *run);

/* Asks for two periods or labels of that store, and compares their windows in a new tab. */
void sp_store_sheet_show (SpWindow *window, SpRun *run);
