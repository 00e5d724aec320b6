/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <gtk/gtk.h>

/* Binds the keys of the app's own actions. */
void sp_shortcuts_install (GtkApplication *application);

/* Shows a list of the app's shortcuts and those of the profile view. */
void sp_shortcuts_show (GtkWidget *owner);
