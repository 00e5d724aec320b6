/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <adwaita.h>

void sp_preferences_show (GtkWindow *parent);

/* Makes the app follow the style that the user has chosen. */
void sp_preferences_apply_style (void);
