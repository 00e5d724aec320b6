/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <adwaita.h>

/* Adds the recording options to @list, as rows that unfold. They show and change the settings. */
void sp_option_rows_add (GtkListBox *list, GSettings *settings);
