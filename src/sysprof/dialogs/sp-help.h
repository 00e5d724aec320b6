/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <gtk/gtk.h>

/* Opens the manual's page on the app in the user's browser. */
void sp_help_show (GtkWidget *owner);
