/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <glib.h>

/* What is known of the places and names of code that the user did not write. */
typedef enum
{
  /* The path of a binary or a script that a package manager installed. */
  SP_FOREIGN_INSTALLED,
  /* The path of a runtime, a shell, a language's own library or one of our preloads. */
  SP_FOREIGN_RUNTIME,
  /* The name of a program whose job is to run the command in its arguments. */
  SP_FOREIGN_LAUNCHER,
  /* The path of a source file of a standard library or an installed package. */
  SP_FOREIGN_SOURCE,
  /* The name of a function that a compiler, a linker or a standard library adds to a binary. */
  SP_FOREIGN_NATIVE_NAME,
  /* The name of a function of Go's standard library. It applies only within a Go program. */
  SP_FOREIGN_GO_NAME,
  /* The path of Go's own assembly or C, for a function that has no package. */
  SP_FOREIGN_GO_SOURCE,
  /* The name of generated code that belongs to a runtime or to its installed packages. */
  SP_FOREIGN_JIT_NAME,
} SpForeignRule;

gboolean sp_foreign_rule_matches (SpForeignRule rule, const char *text);
