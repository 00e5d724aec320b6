/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <math.h>

#include "base/sp-gunzip-private.h"
#include "sp-gzip-stream.h"
#include "sp-json.h"
#include "support/sp-test.h"

static void
test_json_values (void)
{
  g_autoptr (GString) out = g_string_new (NULL);

  sp_json_append_string (out, "a\"\\\n\177\xc2\x9b\xe2\x80\xa8\xd8\x9c\xff é𝄞");
  g_assert_cmpstr (out->str, ==, "\"a\\\"\\\\\\u000a\\u007f\\u009b\\u2028\\u061c\ufffd é𝄞\"");

  sp_json_append_double (g_string_truncate (out, 0), 2.0 / 3, 3);
  sp_json_append_double (g_string_append_c (out, ' '), NAN, 3);
  sp_json_append_double (g_string_append_c (out, ' '), -INFINITY, 3);
  g_assert_cmpstr (out->str, ==, "0.667 null null");
}

static void
test_gzip_is_whole_or_refused (void)
{
  g_autoptr (GOutputStream) memory = g_memory_output_stream_new_resizable ();
  g_autoptr (GOutputStream) stream = sp_gzip_stream_new (memory, 1);
  g_autofree char *text = g_strnfill (200000, 'x');
  g_autoptr (GBytes) packed = NULL;
  g_autoptr (GBytes) whole = NULL;

  g_assert_true (g_output_stream_write_all (stream, text, strlen (text), NULL, NULL, NULL));
  g_assert_true (g_output_stream_close (stream, NULL, NULL));
  g_assert_false (g_output_stream_is_closed (memory));
  g_output_stream_close (memory, NULL, NULL);
  packed = g_memory_output_stream_steal_as_bytes (G_MEMORY_OUTPUT_STREAM (memory));

  whole = sp_gunzip (packed, strlen (text), NULL);
  g_assert_true (g_str_equal (g_bytes_get_data (whole, NULL), text));

  for (gsize size = 0; size < g_bytes_get_size (packed); size++)
    {
      g_autoptr (GBytes) part = g_bytes_new_from_bytes (packed, 0, size);
      g_autoptr (GError) error = NULL;

      g_assert_null (sp_gunzip (part, strlen (text), &error));
      g_assert_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA);
    }
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);
  g_test_add_func ("/output/json-values", test_json_values);
  g_test_add_func ("/output/gzip-is-whole-or-refused", test_gzip_is_whole_or_refused);
  return g_test_run ();
}
