/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "sp-application.h"
#include "sp-settings.h"
#include "support/sp-test-ui.h"

/* Starts the app inside the test, with no window yet. */
void sp_test_app_init (int *argc, char ***argv);

/* A window on screen with default settings and an empty history. It shows @path, or the start page
 * if that is NULL. */
SpWindow *sp_test_window_new (const char *path, int width, int height);

void sp_test_window_open (SpWindow *window, const char *path);

/* Destroys the window, and waits until it and its tabs are finalized. */
void sp_test_window_free (SpWindow *window);

/* Waits until the tab neither records nor loads. Returns its view, if it shows one. */
SpProfileView *sp_test_wait_for_tab (SpWindow *window);

/* Records @command, as if it had been typed on the start page. */
void sp_test_start_command (SpWindow *window, const char *command);

/* Waits until the live profile has a function with the name @function. */
void sp_test_wait_for_live (SpWindow *window, const char *function);

/* The total share of the function @name in the Summary's first table, from 0 to 1. */
double sp_test_shown_share (SpWindow *window, const char *name);

/* Waits for a dialog with the text @question, and clicks @button in it. */
void sp_test_answer (SpWindow *window, const char *question, const char *button);

/* Returns the page's widget once it is up to date. */
GtkWidget *sp_test_show_page (SpWindow *window, const char *name);

/* Writes a capture with something for every page. A program draws 60 frames, one every 20 ms. Each
 * takes 6 ms of `paint`, except that frame 30 takes 16 ms of a function whose name looks like
 * markup. There is a sample every millisecond.
 */
void sp_test_write_full_capture (const char *path);

#define SP_TEST_SLOW_FUNCTION "load & <icons"

typedef SpWindow SpTestWindow;
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpTestWindow, sp_test_window_free)
