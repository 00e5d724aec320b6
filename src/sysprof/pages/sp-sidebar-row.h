/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <gtk/gtk.h>

/* A row of the start page's sidebar. @details is a label. @button shows under the pointer. */
GtkWidget *sp_sidebar_row_new (const char *title, GtkWidget *details, GtkWidget *button);
