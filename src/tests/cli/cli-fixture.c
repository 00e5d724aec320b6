/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "cli-fixture.h"
#include "base/sp-capture-boxed.h"

#define MS G_GINT64_CONSTANT (1000000)

static void
write_capture (void)
{
  g_autoptr (SpCaptureWriter) writer = sp_capture_writer_new ("app.syscap");
  uint64_t root = sp_capture_writer_add_jitmap (writer, "main");
  uint64_t parse = sp_capture_writer_add_jitmap (writer, "parse");
  uint64_t draw = sp_capture_writer_add_jitmap (writer, "draw");
  uint64_t idle = sp_capture_writer_add_jitmap (writer, "idle");
  const gint64 start = 5000 * MS;

  sp_capture_writer_set_time_range (writer, start, start + 1000 * MS);
  sp_capture_writer_set_wall_clock (writer, "2026-01-31T09:30:00Z");
  sp_capture_writer_add_metadata (
      writer, start, -1, -1, "sp.recording.1",
      "sampler=perf\nevent=cpu-clock\nfrequency=1000\nperiod-ns=1000000\ncommand=app --fast\n");
  sp_capture_writer_add_process (writer, start, -1, 10, "app --fast");
  sp_capture_writer_add_process (writer, start, -1, 20, "helper");
  sp_capture_writer_add_metadata (writer, start, -1, 10, "sp.thread.1", "11 painter");
  sp_capture_writer_add_metadata (writer, start, 0, -1, "sp.lost.1", "250 1000000");
  sp_capture_writer_add_mark (writer, start + 600 * MS, 0, 10, 50 * MS, "ui", "frame", NULL);
  sp_capture_writer_add_mark (writer, start + 700 * MS, 0, 10, 100 * MS, "ui", "frame", NULL);

  for (int i = 0; i < 1000; i++)
    {
      gint64 time = start + i * MS + MS / 2;

      if (i < 600)
        sp_capture_writer_add_sample (writer, time, 0, 10, 10, (uint64_t[]){ parse, root }, 2);
      else if (i < 900)
        sp_capture_writer_add_sample (writer, time, 0, 10, 11, (uint64_t[]){ draw, draw, root }, 3);
      else
        sp_capture_writer_add_sample (writer, time, 0, 20, 20, (uint64_t[]){ idle, root }, 2);
    }

  sp_capture_writer_add_metadata (writer, start + 1000 * MS, -1, -1, "sp.totals.1", "");
  g_assert_true (sp_capture_writer_flush (writer));
}

void
fixture_init (int *argc, char ***argv)
{
  g_unsetenv ("COLUMNS");
  g_unsetenv ("NO_COLOR");
  g_setenv ("TERM", "xterm", TRUE);
  g_setenv ("SHELL", "/bin/sh", TRUE);
  g_setenv ("TZ", "UTC", TRUE);
  sp_test_init (argc, argv);

  fixture_write ("app.folded", "main;parse;scan 600\nmain;draw 300\nmain 100\n");
  write_capture ();
}

void
fixture_write (const char *path, const char *content)
{
  g_assert_true (g_file_set_contents (path, content, -1, NULL));
}

void
fixture_assert_output (const char *arguments, const char *expected)
{
  g_autofree char *output = sp_test_output ("sysprof-cli %s", arguments);

  g_assert_cmpstr (output, ==, expected);
}

void
fixture_assert_fails (const char *arguments, int status, const char *reason)
{
  g_autoptr (SpTestResult) result = sp_test_run ("sysprof-cli %s", arguments);

  sp_assert_contains (result->err, reason);
  g_assert_true (g_str_has_prefix (result->err, "sysprof-cli: "));
  g_assert_cmpstr (result->out, ==, "");
  g_assert_cmpint (result->status, ==, status);
}

char *
fixture_run_on_terminal (int columns, const char *command)
{
  g_autofree char *line = g_strdup_printf ("stty cols %d -onlcr; %s", columns, command);
  g_autofree char *quoted = g_shell_quote (line);
  g_autoptr (SpTestResult) result = sp_test_run ("script -qec %s /dev/null </dev/null", quoted);

  return g_steal_pointer (&result->out);
}

void
fixture_assert_list (const char *arguments,
                     const char *key,
                     const char *fields,
                     const char *expected)
{
  g_autoptr (JsonObject) object = sp_test_json ("sysprof-cli %s", arguments);
  JsonArray *list = json_object_get_array_member (object, key);
  g_auto (GStrv) names = g_strsplit (fields, " ", -1);
  g_autoptr (GString) text = g_string_new (NULL);

  for (guint i = 0; i < json_array_get_length (list); i++)
    for (guint field = 0; names[field] != NULL; field++)
      {
        JsonNode *node =
            json_object_get_member (json_array_get_object_element (list, i), names[field]);
        g_autofree char *value = json_node_get_value_type (node) == G_TYPE_STRING
                                     ? json_node_dup_string (node)
                                     : json_to_string (node, FALSE);

        g_string_append_printf (text, "%s%c", value, names[field + 1] != NULL ? ' ' : '\n');
      }

  g_assert_cmpstr (text->str, ==, expected);
}
