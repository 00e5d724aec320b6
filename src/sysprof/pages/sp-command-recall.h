/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <gtk/gtk.h>

/* Lets the user bring back the commands of the history, each with its directory and environment:
 * from the menu of @button, or with Up and Down in @entry. They go into @settings.
 */
void sp_command_recall_install (GtkWidget *entry, GtkMenuButton *button, GSettings *settings);
