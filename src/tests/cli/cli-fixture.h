/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "support/sp-test.h"

/* Calls sp_test_init(), clears what in the environment would change a report, and writes:
 *
 *   app.folded   main;parse;scan 600, main;draw 300, main 100
 *   app.syscap   a sample each millisecond for a second, under `main`. For 0.6 s thread 10 of
 *                process 10 `app` runs `parse`; for 0.3 s its thread 11 `painter` runs `draw`,
 *                calling itself; for 0.1 s process 20 `helper` runs `idle`. Two marks `ui/frame`
 *                cover 0.6 to 0.65 s and 0.7 to 0.8 s.
 */
void fixture_init (int *argc, char ***argv);

void fixture_write (const char *path, const char *content);

/* Asserts that `sysprof-cli ARGUMENTS` succeeds and prints exactly @expected. */
void fixture_assert_output (const char *arguments, const char *expected);

/* Asserts that it ends with @status, prints no result, and has @reason in its message. */
void fixture_assert_fails (const char *arguments, int status, const char *reason);

/* Runs a command line on a terminal of @columns, and returns all that it shows. */
char *fixture_run_on_terminal (int columns, const char *command);

/* Asserts on the member @key of the JSON that `sysprof-cli ARGUMENTS` prints, a list of objects.
 * @expected has a line for each, with the values of the space-separated @fields.
 */
void fixture_assert_list (const char *arguments,
                          const char *key,
                          const char *fields,
                          const char *expected);
