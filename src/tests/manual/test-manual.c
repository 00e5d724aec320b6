/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "support/sp-test.h"

/* Runs the commands of each page, in order and as written, where all that they name exists. */

/* A synopsis has placeholders. The suite `install` runs the others, apart from .NET's. */
#define IS_COMMAND "^    (\\$ )?(sysprof-cli|sysprof-agent|gcc|cc|cp|sed|go|curl|jcmd|export) "
#define IS_EXEMPT "\\[|\\bFILE\\b|dotnet|pkg-config"

static void
test_page (gconstpointer page)
{
  g_autoptr (GString) script = g_string_new (NULL);
  g_autofree char *text = sp_test_output ("cat \"$SOURCE_ROOT/%s\"", (const char *) page);
  g_auto (GStrv) lines = g_strsplit (text, "\n", -1);

  for (guint i = 0; lines[i] != NULL; i++)
    if (g_regex_match_simple (IS_COMMAND, lines[i], 0, 0) &&
        !g_regex_match_simple (IS_EXEMPT, lines[i], 0, 0))
      g_string_append_printf (script, "%s\n", lines[i] + strspn (lines[i], " $"));

  g_assert_cmpuint (script->len, >, 0);
  if (!sp_test_require_root ())
    return;

  g_assert_true (g_file_set_contents ("commands", script->str, -1, NULL));
  sp_test_sh ("\"$SOURCE_ROOT/src/tests/support/isolated\" unshare --net --cgroup --mount "
              "\"$SOURCE_ROOT/src/tests/manual/world\"");
}

int
main (int argc, char **argv)
{
  g_autofree char *list = NULL;
  g_auto (GStrv) pages = NULL;

  sp_test_init (&argc, &argv);
  list = sp_test_output ("cd \"$SOURCE_ROOT\" && grep -lP '(?!.*(" IS_EXEMPT "))" IS_COMMAND
                         "' README.md docs/*.md");
  pages = g_strsplit (g_strchomp (list), "\n", -1);

  for (guint i = 0; pages[i] != NULL; i++)
    {
      g_autofree char *path = g_strconcat ("/manual/", pages[i], NULL);

      g_test_add_data_func (path, pages[i], test_page);
    }
  return g_test_run ();
}
