/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <glib.h>

/* A headless Chromium with one page of 1000 × 700 pixels, driven through its DevTools pipe. An
 * exception in the page fails the test.
 */
typedef struct _SpTestBrowser SpTestBrowser;

SpTestBrowser *sp_test_browser_new (void);
void sp_test_browser_free (SpTestBrowser *self);

/* @path may end in a fragment. Returns once the page has loaded. */
void sp_test_browser_open (SpTestBrowser *self, const char *path);

/* Gives the value of a JavaScript expression, or of its promise, as a string. */
char *sp_test_browser_evaluate (SpTestBrowser *self, const char *expression);

/* Moves the mouse to the middle of the element that @expression gives, and maybe clicks. */
void sp_test_browser_point (SpTestBrowser *self, const char *expression, gboolean click);

/* @key is a character, or a name such as `Escape`. */
void sp_test_browser_press (SpTestBrowser *self, const char *key);
void sp_test_browser_type (SpTestBrowser *self, const char *text);

void sp_test_browser_resize (SpTestBrowser *self, int width, int height);
void sp_test_browser_allow_scripts (SpTestBrowser *self, gboolean allow);

/* Presses the mouse at one part of an element's width, and lets go at another. */
void sp_test_browser_drag (SpTestBrowser *self, const char *expression, double from, double to);

/* Expressions for a flame graph. assert_page() uses the variable `browser`. */
#define FRAMES "[...document.querySelectorAll('.frame')]"
#define TOOLTIP "frame.querySelector('title').textContent"
#define NAMES(filter) FRAMES filter ".map(frame => " TOOLTIP ".replace(/ \\([^(]*$/, ''))"
#define FRAME(name) \
  FRAMES ".find(frame => " TOOLTIP ".startsWith('" name " (')).querySelector('rect')"
#define WIDTH(name) "Math.round(" FRAME (name) ".getBoundingClientRect().width + 1)"
#define DETAILS "document.getElementById('details').textContent"

#define UNTIL(condition)                                              \
  "new Promise(function poll(done) { (" condition ") ? done(true) : " \
  "setTimeout(poll, 20, done); })"

#define assert_page(expression, expected)                                    \
  G_STMT_START                                                               \
  {                                                                          \
    g_autofree char *value = sp_test_browser_evaluate (browser, expression); \
    g_assert_cmpstr (value, ==, expected);                                   \
  }                                                                          \
  G_STMT_END
