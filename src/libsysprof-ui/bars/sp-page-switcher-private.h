/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <adwaita.h>

G_BEGIN_DECLS

/* A tab for each page of a stack. Tabs that do not fit go into a menu, except for that of the
 * current page. Choosing one activates `profile.page`.
 */
#define SP_TYPE_PAGE_SWITCHER (sp_page_switcher_get_type ())
G_DECLARE_FINAL_TYPE (SpPageSwitcher, sp_page_switcher, SP, PAGE_SWITCHER, GtkWidget)

/* The tab shows while @page is visible. */
void
sp_page_switcher_add (SpPageSwitcher *self, GtkWidget *page, const char *name, const char *title);
void sp_page_switcher_set_current (SpPageSwitcher *self, const char *name);

G_END_DECLS
