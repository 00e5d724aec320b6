/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <glib/gstdio.h>
#include <math.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sp-test.h"

static char *scratch;
static pid_t scratch_owner;

static void
remove_scratch (void)
{
  if (getpid () == scratch_owner && g_chdir ("/") == 0)
    sp_test_sh ("rm -rf '%s'", scratch);
}

void
sp_test_init (int *argc, char ***argv)
{
  g_autofree char *path = g_strconcat (SP_TEST_BUILD_ROOT "/src/sysprof-cli:" SP_TEST_BUILD_ROOT
                                                          "/src/sysprof-agent:" SP_TEST_SOURCE_ROOT
                                                          "/src/tests/support/not-built:",
                                       g_getenv ("PATH"), NULL);
  g_autoptr (GError) error = NULL;

  g_setenv ("PATH", path, TRUE);
  g_setenv ("SOURCE_ROOT", SP_TEST_SOURCE_ROOT, TRUE);
  g_setenv ("BUILD_ROOT", SP_TEST_BUILD_ROOT, TRUE);
  g_setenv ("WORKLOADS", SP_TEST_SOURCE_ROOT "/src/tests/workloads", TRUE);
  g_test_init (argc, argv, NULL);

  scratch = g_dir_make_tmp ("sp-test-XXXXXX", &error);
  g_assert_no_error (error);
  scratch_owner = getpid ();
  g_assert_no_errno (g_chmod (scratch, geteuid () == 0 ? 01777 : 0700));
  g_assert_no_errno (g_chdir (scratch));
  g_assert_no_errno (atexit (remove_scratch));
}

void
sp_test_result_free (SpTestResult *self)
{
  g_free (self->out);
  g_free (self->err);
  g_free (self);
}

static SpTestResult *
run (gboolean must_succeed, const char *format, va_list args)
{
  g_autofree char *command = g_strdup_vprintf (format, args);
  const char *argv[] = { "/bin/sh", "-c", command, NULL };
  SpTestResult *result = g_new0 (SpTestResult, 1);
  g_autoptr (GError) error = NULL;
  int status;

  g_spawn_sync (NULL, (char **) argv, NULL, G_SPAWN_DEFAULT, NULL, NULL, &result->out, &result->err,
                &status, &error);
  g_assert_no_error (error);
  result->status = WIFSIGNALED (status) ? 128 + WTERMSIG (status) : WEXITSTATUS (status);

  if (must_succeed && result->status != 0)
    g_error ("`%s` ended with status %d:\n%s%s", command, result->status, result->out, result->err);

  return result;
}

#define RUN(result, must_succeed, format)        \
  G_STMT_START                                   \
  {                                              \
    va_list args;                                \
    va_start (args, format);                     \
    (result) = run (must_succeed, format, args); \
    va_end (args);                               \
  }                                              \
  G_STMT_END

SpTestResult *
sp_test_run (const char *format, ...)
{
  SpTestResult *result;

  RUN (result, FALSE, format);
  return result;
}

void
sp_test_sh (const char *format, ...)
{
  SpTestResult *result;

  RUN (result, TRUE, format);
  sp_test_result_free (result);
}

char *
sp_test_output (const char *format, ...)
{
  g_autoptr (SpTestResult) result = NULL;

  RUN (result, TRUE, format);
  return g_steal_pointer (&result->out);
}

JsonObject *
sp_test_json (const char *format, ...)
{
  g_autoptr (SpTestResult) result = NULL;
  g_autoptr (GError) error = NULL;
  g_autoptr (JsonNode) root = NULL;

  RUN (result, TRUE, format);
  root = json_from_string (result->out, &error);
  g_assert_no_error (error);
  g_assert_true (root != NULL && JSON_NODE_HOLDS_OBJECT (root));

  return json_node_dup_object (root);
}

const char *
sp_test_unprivileged (void)
{
  static char *prefix;

  if (geteuid () != 0)
    return "";

  if (prefix == NULL)
    {
      sp_test_sh ("mkdir -m 755 '%s/.bin' && cd \"$BUILD_ROOT/src\" && "
                  "install -m 755 sysprof-cli/sysprof-cli sysprof-agent/sysprof-agent "
                  "libsysprof/libsysprof-sp-1.so.0 sysprof-tracer/sysprof-tracer "
                  "$(ls preload/*.so) '%s/.bin'",
                  scratch, scratch);
      prefix =
          g_strdup_printf ("setpriv --reuid=nobody --regid=nogroup --clear-groups "
                           "env HOME='%s' LD_LIBRARY_PATH='%s/.bin' PATH='%s/.bin:/usr/bin:/bin'",
                           scratch, scratch, scratch);
    }

  return prefix;
}

gboolean
sp_test_require_root (void)
{
  if (geteuid () != 0)
    g_test_skip ("needs root");

  return geteuid () == 0;
}

void
sp_test_keep_result (GObject *source, GAsyncResult *result, gpointer place)
{
  *(GAsyncResult **) place = g_object_ref (result);
}

void
sp_test_assert_share (const char *where,
                      const char *what,
                      double part,
                      double total,
                      double expected)
{
  double room = 4 * sqrt (expected * (1 - expected) / total);

  if (!(total > 0 && fabs (part / total - expected) <= room))
    g_error ("%s: %s is %g of %g, expected a share of %.3f ± %.3f", where, what, part, total,
             expected, room);
}

void
sp_test_assert_contains (const char *where, const char *text, const char *needle, gboolean wanted)
{
  if (text == NULL || (strstr (text, needle) != NULL) != wanted)
    g_error ("%s: expected %s“%s” in:\n%s", where, wanted ? "" : "no ", needle,
             text != NULL ? text : "(null)");
}
