/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <sysprof.h>

#include "support/sp-test.h"

/* Each refusal of docs/limits.md, under a cap on CPU time and on memory, in MiB. */

#define CAPPED "prlimit --data=$((${CAP:-600} << 20)) --cpu=30 sysprof-cli"

/* Python that writes the file "in", with put(BYTES, COUNT). */
#define SCRIPT(code)                                                                         \
  "python3 -c 'import struct, sys\n"                                                         \
  "def put(data, count=1):\n"                                                                \
  "  for n in [1 << 16] * (count >> 16) + [count & 0xffff]: sys.stdout.buffer.write(data * " \
  "n)\n" code "' | zstd -1 > in"

#define PERF_PIPE                                                                       \
  "put(b\"PERFILE2\" + struct.pack(\"QIHHIIQQQ\", 16, 64, 0, 72, 1, 64, 0, 1000, 7) + " \
  "bytes(32))\n"

typedef struct
{
  const char *name;
  const char *make;
  const char *cause;
} Case;

static const Case files[] = {
  { "stack", SCRIPT ("put(b\"p\"); put(b\";f\", 8001); put(b\" 1\\n\")"), "8000" },
  { "name", SCRIPT ("put(b\"p;a 1\\np;\"); put(b\"x\", 65537); put(b\" 1\\n\")"), "65536" },
  { "folded-line", SCRIPT ("put(b\"p;a 1\\np;b 1\\n\"); put(b\"x\", 65 << 20)"),
    "line 3 is longer" },
  { "inflation", SCRIPT ("put(b\"\\x5e\\x97\\xca\\xfd\"); put(bytes(1024), 1100 << 10)"),
    "inflates to over 1 GiB" },
  { "rounds", "echo 'a;b 1' | zstd | gzip | zstd > in", "compressed" },
  { "window", "echo 'a;b 1' | zstd --long=28 > in", "window" },
  { "pprof-size", SCRIPT ("put(b\"\\n\\2\\10\\1\"); put(bytes(1024), 1100 << 10)"), "1 GiB" },
  { "pprof-entries", SCRIPT ("put(b\"\\n\\2\\10\\1\"); put(b\"2\\0\", 50000001)"),
    "over 50 million" },
  { "pprof-sample-types", SCRIPT ("put(b\"\\n\\2\\10\\1\", 65); put(b\"2\\0\" b\"2\\1a\")"),
    "65 sample types" },
  { "perf-records",
    SCRIPT (PERF_PIPE "put(struct.pack(\"IHHIIIIQ\", 4, 0, 32, 1, 1, 1, 1, 1), 10000001)"),
    "more than 10000000 records" },
};

static void
assert_refused (const char *command, const char *cause)
{
  g_autoptr (SpTestResult) result = sp_test_run (CAPPED " %s", command);

  sp_assert_contains (result->err, cause);
  g_assert_cmpint (result->status, ==, 1);
}

static void
test_file (gconstpointer data)
{
  const Case *item = data;

  sp_test_sh ("%s", item->make);
  g_setenv ("CAP", "2400", TRUE);
  assert_refused ("report in", item->cause);
  g_unsetenv ("CAP");
}

/* Writes "in", with blocks of @head and then a million times @item. */
static void
write_blocks (const char *kind, guint n_blocks, GBytes *head, GBytes *item)
{
  g_autoptr (SpCaptureWriter) writer = sp_capture_writer_new ("in");
  g_autoptr (GByteArray) block = g_bytes_unref_to_array (head);

  for (guint i = 0; i < 1000000; i++)
    g_byte_array_append (block, g_bytes_get_data (item, NULL), g_bytes_get_size (item));
  for (guint i = 0; i < n_blocks; i++)
    sp_capture_writer_add_block (writer, 1000, kind, 1, block->data, block->len);
  g_assert_true (sp_capture_writer_flush (writer));
  g_bytes_unref (item);
}

#define BYTES(text) g_bytes_new (text, sizeof (text) - 1)

/* The limit on rows is more than any cap holds, so the cap is what is reported. */
static void
test_rows (void)
{
  write_blocks ("rows", 50,
                BYTES ("\1cpu\0\0\0\0"
                       "\0\1\0\2\1"),
                BYTES ("\0\2\0"));
  assert_refused ("report in", "do not fit in memory");
}

/* Each allocation has a pointer of its own, and none is freed. */
static void
test_live_blocks (void)
{
  g_autoptr (SpCaptureWriter) writer = sp_capture_writer_new ("in");
  g_autoptr (GByteArray) block = g_byte_array_new ();

  g_byte_array_append (block, (const guint8 *) "\1\1\2\1\0\0", 6);
  for (guint i = 0; i < 4000000; i++)
    g_byte_array_append (block, (const guint8 *) "\1\2\1\0", 4);
  sp_capture_writer_add_block (writer, 1000, "heap", 1, block->data, block->len);
  g_assert_true (sp_capture_writer_flush (writer));

  g_setenv ("CAP", "150", TRUE);
  assert_refused ("report in", "do not fit in memory");
  g_unsetenv ("CAP");
}

/* The command line would also catch GLib's abort, but the app and an IDE would not. */
static void
test_library_refuses (gconstpointer make)
{
  sp_test_sh ("%s", (const char *) make);

  for (guint cap = 60; cap <= 240; cap *= 2)
    {
      g_autoptr (SpTestResult) result = sp_test_run ("CAP=%u; " CAPPED " report in", cap);

      sp_assert_contains (result->err, "cannot read in: ");
      sp_assert_contains (result->err, "do not fit in memory");
      g_assert_cmpint (result->status, ==, 1);
    }
}

/* A sample type, its names, a function and a location. */
#define PPROF_HEAD                                                              \
  "put(b\"\\n\\4\\10\\1\\20\\1\" b\"2\\0\" b\"2\\1a\" b\"*\\4\\10\\1\\20\\1\" " \
  "b\"\\42\\6\\10\\1\\42\\2\\10\\1\")\n"

/* Run with `-m slow`, on a machine with 20 GiB. */
static void
test_rows_themselves (void)
{
  g_setenv ("CAP", "30000", TRUE);
  write_blocks ("rows", 201,
                BYTES ("\1cpu\0\0\0\0"
                       "\0\1\0\2\1"),
                BYTES ("\0\2\0"));
  assert_refused ("report in", "more than 200");
  write_blocks ("calls", 1001, BYTES ("\1\1\0\5"), BYTES ("\3\0\2"));
  assert_refused ("report in", "more than 2000000000 calls and returns");
  g_unsetenv ("CAP");
}

static void
test_marks_and_waits (void)
{
  write_blocks ("marks", 30, BYTES ("\0\0\0\0g\0n\0\0"), BYTES ("\0\0\3"));
  assert_refused ("report in", "marks do not fit in memory");
  write_blocks ("waits", 40, BYTES ("\0"), BYTES ("\0\2\1\0"));
  assert_refused ("report in", "do not fit in memory");
}

static void
test_metrics (void)
{
  g_autoptr (SpCaptureWriter) writer = sp_capture_writer_new ("in");

  for (guint i = 0; i < 257; i++)
    {
      char block[16] = "";

      g_snprintf (block, sizeof block, "\1m%03u", i);
      sp_capture_writer_add_block (writer, 1000, "rows", 1, block, 9);
    }
  sp_capture_writer_flush (writer);
  assert_refused ("report in", "more than 256 metrics");
}

static void
test_embedded_file (void)
{
  g_autoptr (SpCaptureWriter) writer = sp_capture_writer_new ("in");
  g_autoptr (SpTestResult) result = NULL;
  g_autofree char *data = NULL;
  gsize size;

  sp_test_sh ("head -c 1100M /dev/zero | gzip -1 > zeroes");
  g_assert_true (g_file_get_contents ("zeroes", &data, &size, NULL));
  sp_capture_writer_add_file (writer, 1000, -1, -1, "__symbols__.gz", data, size);
  sp_capture_writer_add_sample (writer, 1000, 0, 1, 1, (guint64[]){ 0x1000 }, 1);
  sp_capture_writer_flush (writer);

  /* Only that file is refused. */
  result = sp_test_run ("CAP=2400; " CAPPED " report in");
  sp_assert_contains (result->err, "__symbols__");
  g_assert_cmpint (result->status, <=, 1);
}

static void
test_annotation (void)
{
  g_autoptr (SpTestResult) result = NULL;

  sp_test_sh ("echo 'int main (void) { __asm__ (\".fill 4200000, 1, 0x90\"); for (volatile int i = "
              "0; i < 50000000; i++); }' > large.c &&"
              "cc -g -o large large.c && sysprof-cli record -f -o in -- ./large && truncate -s 65M "
              "large.c");
  result = sp_test_run (CAPPED " annotate in main --asm 2>&1");
  sp_assert_contains (result->out, "larger than 4 MiB");
  sp_assert_contains (result->out, "larger than 64 MiB");
}

/* The header of a compressed section claims 5 GiB. */
static void
test_elf_section (void)
{
  g_autofree char *output = sp_test_output (
      "cc -O2 -g -gz -o claims \"$WORKLOADS/shares.c\" &&"
      "at=$(readelf -SW claims | sed -n 's/.*\\.debug_info *PROGBITS *[0-9a-f]* "
      "\\([0-9a-f]*\\).*/0x\\1/p') &&"
      "printf '\\0\\0\\0\\100\\1' | dd of=claims bs=1 seek=$((at + 8)) conv=notrunc &&" CAPPED
      " record -f -o in -- ./claims 100 && sysprof-cli report in 2>&1");

  sp_assert_contains (output, ".debug_info");
  sp_assert_contains (output, "sixty");
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);

  for (guint i = 0; i < G_N_ELEMENTS (files); i++)
    {
      g_autofree char *path = g_strconcat ("/limits/", files[i].name, NULL);

      g_test_add_data_func (path, &files[i], test_file);
    }
  g_test_add_func ("/limits/rows", test_rows);
  g_test_add_data_func ("/limits/no-room/pprof-samples",
                        SCRIPT (PPROF_HEAD "put(b\"\\22\\4\\10\\1\\20\\1\", 8000000)"),
                        test_library_refuses);
  g_test_add_data_func ("/limits/no-room/pprof-strings",
                        SCRIPT (PPROF_HEAD "put(b\"2\\0\", 40000000)"), test_library_refuses);
  g_test_add_data_func (
      "/limits/no-room/stacks",
      SCRIPT ("for n in range(300000): put(b\"f%d;\" % n + b\"g;\" * 30 + b\"h 1\\n\")"),
      test_library_refuses);
  g_test_add_func ("/limits/live-blocks", test_live_blocks);
  if (g_test_slow ())
    g_test_add_func ("/limits/rows-themselves", test_rows_themselves);
  g_test_add_func ("/limits/marks-and-waits", test_marks_and_waits);
  g_test_add_func ("/limits/metrics", test_metrics);
  g_test_add_func ("/limits/embedded-file", test_embedded_file);
  g_test_add_func ("/limits/annotation", test_annotation);
  g_test_add_func ("/limits/elf-section", test_elf_section);
  return g_test_run ();
}
