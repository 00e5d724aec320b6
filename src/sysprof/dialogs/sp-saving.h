/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "sp-tab.h"

typedef void (*SpSavedFunc) (SpTab *tab, gboolean saved);

/* Asks where to save @run, and saves it. @func may be NULL. */
void sp_save_run (SpTab *tab, SpRun *run, SpSavedFunc func);

/* Asks for a file, and exports the profile that is shown to it, with its filters applied. */
void sp_export_profile (SpTab *tab, SpExportFormat format);

/* Asks the user about the runs that could not be written to the history, and then tells @func
 * whether the tab may close.
 */
void sp_confirm_closing (SpTab *tab, SpSavedFunc func);
gboolean sp_needs_confirmation (SpTab *tab);
