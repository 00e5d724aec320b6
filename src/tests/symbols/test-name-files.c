/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* The readers of the files that hold names, on good input and bad. */

#include <fcntl.h>
#include <zstd.h>

#include "base/sp-capture-boxed.h"
#include "base/sp-limits.h"
#include "base/sp-regular-file-private.h"
#include "support/sp-test.h"
#include "symbols/jit/sp-jitdump-private.h"
#include "symbols/jit/sp-perf-map-private.h"
#include "symbols/kernel/sp-kernel-symbols-private.h"
#include "symbols/stored/sp-mount-table-private.h"
#include "symbols/stored/sp-names-block-private.h"
#include "symbols/stored/sp-symbols-bundle-private.h"

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SpJitCode, sp_jit_code_clear)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpJitdump, sp_jitdump_free)

#define assert_text(actual, expected)            \
  G_STMT_START                                   \
  {                                              \
    g_autofree char *actual_text = (actual);     \
    g_assert_cmpstr (actual_text, ==, expected); \
  }                                              \
  G_STMT_END

/* The content of the only file in @writer. */
static GByteArray *
read_embedded (SpCaptureWriter *writer)
{
  g_autoptr (SpCaptureReader) reader = sp_capture_writer_create_reader (writer);
  GByteArray *bytes = g_byte_array_new ();
  const SpCaptureFileChunk *chunk;

  while ((chunk = (const SpCaptureFileChunk *) sp_capture_reader_next (reader)) != NULL)
    if (chunk->frame.type == SP_CAPTURE_FRAME_FILE_CHUNK)
      g_byte_array_append (bytes, chunk->data, chunk->n_bytes);

  return bytes;
}

static char *
describe_table (SpNameTable *table)
{
  const GPtrArray *sets = sp_name_table_get_sets (table);
  GString *text = g_string_new (NULL);

  for (guint i = 0; i < sets->len; i++)
    {
      const SpNameSet *set = sets->pdata[i];
      g_autofree char *key = sp_names_block_dup_module_key (set->module);

      g_string_append_printf (text, "%s status %d\n", key, set->status);
      for (guint j = 0; j < set->scopes->len; j++)
        g_string_append_printf (text, "pid %d at %" G_GINT64_FORMAT "\n",
                                g_array_index (set->scopes, SpNameScope, j).pid,
                                g_array_index (set->scopes, SpNameScope, j).time);
      for (guint j = 0; j < set->notices->len; j++)
        g_string_append_printf (text, "%s\n", (char *) set->notices->pdata[j]);

      for (guint j = 0; j < set->entries->len; j++)
        {
          const SpNameEntry *entry = sp_name_set_get_entry (set, j);
          SpLocation location;

          sp_name_set_fill (set, entry, &location);
          g_string_append_printf (text, "%llx since %lld in %llx+%llu",
                                  (unsigned long long) entry->offset, (long long) entry->since,
                                  (unsigned long long) location.function_offset,
                                  (unsigned long long) location.function_size);
          for (const SpInlineFrame *frame = location.frames;
               frame != NULL && frame < location.frames + location.n_frames; frame++)
            g_string_append_printf (text, " %s(%s:%u)%s:%u", frame->function,
                                    frame->decl_file != NULL ? frame->decl_file : "",
                                    frame->decl_line, frame->file != NULL ? frame->file : "",
                                    frame->line);
          g_string_append_c (text, '\n');
        }
    }

  return g_string_free (text, FALSE);
}

/* The example of docs/names-format.md. Captures hold such bytes, so they must always read so. */
static const guint8 plain_block[] =
    "\x05/bin/p\0ab12\0inner\0p.c\0outer\0"
    "\x00\x01\x02\x00\x00\x08\x00"
    "\x02"
    "\x90\x20\x00\x20\x40\x02\x03\x04\x02\x04\x03\x05\x04\x07\x04\x09"
    "\x70\x00\x00\x00\x00";

static gboolean
add_plain_block (SpNameTable *table, const guint8 *plain, gsize size, GError **error)
{
  char packed[256];

  return sp_name_table_add_block (table, packed,
                                  ZSTD_compress (packed, sizeof packed, plain, size, 1), error);
}

static void
test_block_layout (void)
{
  g_autoptr (SpNameTable) table = sp_name_table_new ();

  g_assert_true (add_plain_block (table, plain_block, sizeof plain_block - 1, NULL));
  assert_text (describe_table (table),
               "0 ab12 0 /bin/p status 8\n"
               "1010 since 0 in 1000+64 inner(p.c:2)p.c:3 outer(p.c:7)p.c:9\n"
               "1080 since 0 in 1080+0\n");
}

static void
test_block_round_trip (void)
{
  SpModule jit = { .kind = SP_MODULE_ANONYMOUS, .path = "//anon" };
  SpModule kernel = { .kind = SP_MODULE_KERNEL, .path = "[kernel]" };
  g_autoptr (GPtrArray) sets = g_ptr_array_new_with_free_func ((GDestroyNotify) sp_name_set_free);
  g_autoptr (SpCaptureWriter) writer = sp_capture_writer_new (NULL);
  g_autoptr (SpNameTable) table = sp_name_table_new ();
  g_autoptr (GByteArray) block = NULL;
  SpInlineFrame frame = { "late", NULL, "a.js", 0, 4 };
  SpNameSet *set;

  g_ptr_array_add (sets, set = sp_name_set_new (&jit));
  g_array_append_vals (set->scopes, &(SpNameScope){ 7, -5 }, 1);
  sp_name_set_add_symbol (set, 0x20, "early\xff", 0x28, 1);
  sp_name_set_add (set, 99, &(SpLocation){ .n_frames = 1, .frames = &frame, .offset = 0x20 });
  sp_name_set_add_symbol (set, 0x10, NULL, 0x10, 0);
  g_ptr_array_add (sets, set = sp_name_set_new (&kernel));
  sp_name_set_add_symbol (set, G_MAXUINT64 - 8, "top", G_MAXUINT64 - 9, 3);
  sp_name_set_add_notice (set, "Twice.");
  sp_name_set_add_notice (set, "Twice.");
  set->status = SP_MODULE_STATUS_DENIED;

  sp_names_block_write (writer, 0, sets);
  block = read_embedded (writer);
  g_assert_true (sp_name_table_add_block (table, block->data, block->len, NULL));
  assert_text (describe_table (table),
               "2 status 0\npid 7 at -5\n"
               "10 since 0 in 10+0\n"
               "20 since 0 in 28+1 early\xef\xbf\xbd(:0):0\n"
               "20 since 99 in 0+0 late(:0)a.js:4\n"
               "3 status 3\nTwice.\n"
               "fffffffffffffff7 since 0 in fffffffffffffff6+3 top(:0):0\n");

  /* The checksum gives away a changed byte. */
  block->data[block->len / 2] ^= 1;
  g_assert_false (sp_name_table_add_block (table, block->data, block->len, NULL));
}

static void
test_block_damage (void)
{
  /* A zstd header that announces 4 GiB less a byte. */
  static const guint8 huge[] = { 0x28, 0xb5, 0x2f, 0xfd, 0xa0, 0xff, 0xff, 0xff, 0xff };
  g_autoptr (SpNameTable) limited = sp_name_table_new ();
  g_autoptr (GError) error = NULL;
  guint n_refused = 0;

  for (gsize i = 0; i < sizeof plain_block - 1; i++)
    for (guint value = 0; value < 256; value += 17)
      {
        g_autoptr (SpNameTable) table = sp_name_table_new ();
        guint8 copy[sizeof plain_block];

        memcpy (copy, plain_block, sizeof copy);
        copy[i] = value;
        n_refused += !add_plain_block (table, copy, value > 0 ? sizeof copy - 1 : i, NULL);
        g_free (describe_table (table));
      }
  g_assert_cmpuint (n_refused, >, sizeof plain_block);

  g_assert_false (sp_name_table_add_block (limited, huge, sizeof huge, &error));
  g_assert_error (error, G_IO_ERROR, G_IO_ERROR_MESSAGE_TOO_LARGE);
}

static void
test_long_name (void)
{
  g_autoptr (GStringChunk) strings = g_string_chunk_new (16);
  g_autoptr (GString) name = g_string_new ("x");
  const char *stored;

  while (name->len < 2 * SP_MAX_NAME_LENGTH)
    g_string_append (name, "é");

  stored = sp_name_store (strings, name->str, name->len);
  g_assert_cmpuint (strlen (stored), ==, SP_MAX_NAME_LENGTH - 1);
  g_assert_true (g_utf8_validate (stored, -1, NULL));
}

static const char kallsyms[] = "0000000000000000 A fixed_percpu_data\n"
                               "ffffffff81000000 T _text\n"
                               "ffffffff81000000 T startup\n"
                               "ffffffff81000100 t __do_sys_getpid\n"
                               "ffffffff81000100 T __x64_sys_getpid\n"
                               "ffffffff81000100 T __ia32_sys_getpid\n"
                               "ffffffff81000180 t $x\n"
                               "not a line\n"
                               "ffffffff81000200 t _RNvCs1234_6kernel4init\n"
                               "ffffffff81000300 T _etext\n"
                               "ffffffff81000400 D jiffies\n"
                               "ffffffffc0100000 t late\t[ext4]\n"
                               "ffffffffc0000100 t second\t[loop]\n"
                               "ffffffffc0000000 t first\t[loop]";

static SpKernelSymbols *
parse_kallsyms (const char *text)
{
  g_autoptr (GBytes) bytes = g_bytes_new_static (text, strlen (text));

  return sp_kernel_symbols_new_for_text (bytes);
}

static const char *
kernel_name (SpKernelSymbols *symbols, guint64 address)
{
  g_autoptr (SpNameSet) set = sp_name_set_new (NULL);

  sp_kernel_symbols_resolve (symbols, &address, 1, set);
  return set->frames->len > 0 ? g_array_index (set->frames, SpInlineFrame, 0).function : NULL;
}

static void
test_kallsyms (void)
{
  g_autoptr (SpKernelSymbols) symbols = parse_kallsyms (kallsyms);

  g_assert_null (kernel_name (symbols, 0xffffffff80ffffff));
  g_assert_cmpstr (kernel_name (symbols, 0xffffffff81000000), ==, "startup");
  g_assert_cmpstr (kernel_name (symbols, 0xffffffff810001ff), ==, "__x64_sys_getpid");
  g_assert_cmpstr (kernel_name (symbols, 0xffffffff81000200), ==, "kernel::init");
  g_assert_null (kernel_name (symbols, 0xffffffff81000300));
  g_assert_null (kernel_name (symbols, 0xffffffff81000400));
  g_assert_cmpstr (kernel_name (symbols, 0xffffffffc00000ff), ==, "first");
  g_assert_cmpstr (kernel_name (symbols, 0xffffffffc0000100), ==, "second");
  g_assert_null (kernel_name (symbols, 0xffffffffc0080000));
  g_assert_cmpstr (kernel_name (symbols, 0xffffffffc0100010), ==, "late");
  g_assert_null (kernel_name (symbols, 0xffffffffd0000000));
}

static void
test_kallsyms_of_another_boot (void)
{
  g_autoptr (SpKernelSymbols) symbols = parse_kallsyms (kallsyms);

  g_assert_false (sp_kernel_symbols_relocate (symbols, "absent", 1));
  g_assert_true (sp_kernel_symbols_relocate (symbols, "_text", 0xffffffff85000000));
  g_assert_cmpstr (kernel_name (symbols, 0xffffffff85000100), ==, "__x64_sys_getpid");
  g_assert_null (kernel_name (symbols, 0xffffffffc4000000));
}

static void
test_kallsyms_hidden (void)
{
  g_autoptr (SpKernelSymbols) symbols =
      parse_kallsyms ("0000000000000000 T _text\n0000000000000000 T schedule\n");
  g_autoptr (SpNameSet) set = sp_name_set_new (NULL);

  sp_kernel_symbols_resolve (symbols, (guint64[]){ 0xffffffff81000000 }, 1, set);
  g_assert_cmpuint (set->entries->len, ==, 0);
  g_assert_cmpint (set->status, ==, SP_MODULE_STATUS_DENIED);
}

static void
test_running_kernel (void)
{
  g_autoptr (SpKernelSymbols) symbols = sp_kernel_symbols_new ();
  static const char *const names[] = { "do_exit", "vfs_read", "schedule", "do_exit" };

  /* Each address may lie beyond what has been read so far. */
  for (guint i = 0; i < G_N_ELEMENTS (names) && sp_test_require_root (); i++)
    {
      g_autofree char *line = sp_test_output ("grep -m1 ' [Tt] %s$' /proc/kallsyms", names[i]);

      g_assert_cmpstr (kernel_name (symbols, g_ascii_strtoull (line, NULL, 16) + 1), ==, names[i]);
    }
}

/* "NAME@SINCE ..." of the functions at @address. */
static char *
find_code (SpJitCode *code, guint64 address)
{
  g_autoptr (GPtrArray) found = g_ptr_array_new ();
  GString *text = g_string_new (NULL);

  sp_jit_code_find (code, address, 0, found);
  for (guint i = 0; i < found->len; i++)
    g_string_append_printf (text, "%s%s@%d", i > 0 ? " " : "",
                            ((SpJitFunction *) found->pdata[i])->name,
                            (int) ((SpJitFunction *) found->pdata[i])->since);

  return g_string_free (text, FALSE);
}

static void
test_overlapping_code (void)
{
  g_autoptr (GPtrArray) found = g_ptr_array_new ();
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  g_auto (SpJitCode) code = { 0 };

  for (guint round = 0; round < 300; round++)
    {
      guint64 address = g_rand_int_range (random, 0, 1100);
      guint n_found = 0;

      sp_jit_code_add (&code, &(SpJitFunction){ g_rand_int_range (random, 0, 1000),
                                                g_rand_int_range (random, 1, round % 10 ? 20 : 500),
                                                0, "f" });
      sp_jit_code_find (&code, address, round / 4, found);

      for (guint i = round / 4; i <= round; i++)
        {
          SpJitFunction *function = &g_array_index (code.functions, SpJitFunction, i);

          if (address >= function->start && address < function->start + function->size)
            g_assert_true (n_found < found->len && found->pdata[n_found++] == function);
        }
      g_assert_cmpuint (n_found, ==, found->len);
    }
}

static gboolean
read_map (SpPerfMap *map, gboolean complete, SpJitCode *code, GError **error)
{
  sp_autofd int fd = open ("map", O_RDONLY | O_CLOEXEC);

  return sp_perf_map_read (map, fd, "map", complete, code, error);
}

static void
test_perf_map (void)
{
  g_auto (SpJitCode) code = { 0 };
  g_autoptr (GError) error = NULL;
  SpPerfMap map = { 0 };

  sp_test_sh ("printf '1000 10 a name; with spaces\\r\\n\\n0x0000000000002000 0x10 java\\n3000 10 "
              "cut' > map");
  g_assert_true (read_map (&map, FALSE, &code, NULL));
  assert_text (find_code (&code, 0x100f), "a name; with spaces@0");
  assert_text (find_code (&code, 0x1010), "");
  assert_text (find_code (&code, 0x2000), "java@0");
  assert_text (find_code (&code, 0x3000), "");

  sp_test_sh ("printf ' no more\\nrubbish\\nffffffffffffffff 10 wraps\\n1008 1 later\\n4000 1 "
              "last' >> map");
  g_assert_false (read_map (&map, TRUE, &code, &error));
  sp_assert_contains (error->message, "line 5 of the perf map map");
  assert_text (find_code (&code, 0x3000), "cut no more@0");
  assert_text (find_code (&code, 0x1008), "a name; with spaces@0 later@0");
  assert_text (find_code (&code, 0x4000), "last@0");
  assert_text (find_code (&code, G_MAXUINT64), "");

  /* A JVM writes its whole map anew on each request. */
  sp_test_sh ("for i in $(seq 50); do echo 5${i}0 10 anew$i; done > map");
  g_assert_true (read_map (&map, TRUE, &code, NULL));
  assert_text (find_code (&code, 0x510), "anew1@0");
}

static void
test_perf_map_cut_by_a_buffer (void)
{
  g_auto (SpJitCode) code = { 0 };
  SpPerfMap map = { 0 };

  sp_test_sh (
      "{ printf '1000 10 %%04070d\\n' 0; echo 2000 10 the whole name; } | head -c 4096 > map");
  g_assert_true (read_map (&map, TRUE, &code, NULL));
  g_assert_cmpuint (sp_jit_code_get_length (&code), ==, 1);
}

typedef struct
{
  GString *bytes;
  gboolean swap;
} Dump;

/* Appends a field for each character of @layout: `4` and `8` are numbers, and `s` a string. */
static void
put (Dump *dump, const char *layout, ...)
{
  va_list args;

  va_start (args, layout);
  for (; *layout != '\0'; layout++)
    {
      const char *text = *layout == 's' ? va_arg (args, const char *) : NULL;
      guint64 value = *layout != 's' ? va_arg (args, guint) : 0;
      guint size = *layout == '4' ? 4 : 8;

      if (text != NULL)
        g_string_append_len (dump->bytes, text, strlen (text) + 1);
      for (guint i = 0; text == NULL && i < size; i++)
        g_string_append_c (dump->bytes, value >> 8 * (dump->swap ? size - 1 - i : i));
    }
  va_end (args);
}

static GString *
make_jitdump (gboolean swap, guint padding, guint flags, guint line_bias)
{
  Dump dump = { g_string_new (NULL), swap };

  put (&dump, "44444488", 0x4A695444, 1, 40, 62, padding, 1, 0, flags);
  put (&dump,
       "44888"
       "844s"
       "844s",
       2, 32 + 21 + 18, 9, 0x1000, 2, 0x1000 + line_bias, 3, 0, "a.js", 0x1004 + line_bias, 8, 0,
       "\xff");
  put (&dump, "448448888s8", 0, 56 + 6 + 8, 10, 1, 1, 0x1000, 0x1000, 8, 77, "first", 0);
  put (&dump, "4488", 4, 24, 15, 0);
  put (&dump, "4484488888", 1, 64, 20, 1, 1, 0x2000, 0x1000, 0x2000, 8, 77);
  put (&dump, "448448888s8", 0, 56 + 7 + 8, 30, 1, 1, 0x1000, 0x1000, 8, 78, "second", 0);
  return dump.bytes;
}

static SpJitdump *
open_jitdump (const char *data, gsize size)
{
  unlink ("dump");
  g_assert_true (
      g_file_set_contents_full ("dump", data, size, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
  return sp_jitdump_new (open ("dump", O_RDONLY | O_CLOEXEC), "dump");
}

static void
test_jitdump (void)
{
  for (guint variant = 0; variant < 3; variant++)
    {
      g_autoptr (GString) bytes =
          make_jitdump (variant == 1, variant == 2 ? 0xDEADBEEF : 0, 0, variant == 2 ? 64 : 0);
      g_autoptr (SpJitdump) dump = open_jitdump (bytes->str, 0);
      sp_autofd int fd = open ("dump", O_WRONLY | O_CLOEXEC);
      g_auto (SpJitCode) code = { 0 };
      SpInlineFrame frame = { 0 };

      /* A JIT may be in the middle of any record. */
      for (gsize i = 0; i < bytes->len; i++)
        {
          g_assert_cmpint (write (fd, bytes->str + i, 1), ==, 1);
          g_assert_true (sp_jitdump_read (dump, &code, NULL));
        }

      assert_text (find_code (&code, 0x1007), "first@10 second@30");
      assert_text (find_code (&code, 0x2000), "first@20");

      sp_jitdump_find_line (dump, &code, &g_array_index (code.functions, SpJitFunction, 2), 0x1004,
                            &frame);
      g_assert_null (frame.file);
      sp_jitdump_find_line (dump, &code, &g_array_index (code.functions, SpJitFunction, 0), 0x1003,
                            &frame);
      g_assert_cmpuint (frame.line, ==, 3);
      sp_jitdump_find_line (dump, &code, &g_array_index (code.functions, SpJitFunction, 1), 0x2004,
                            &frame);
      g_assert_cmpstr (frame.file, ==, "a.js");
      g_assert_cmpuint (frame.line, ==, 8);
    }
}

static void
test_jitdump_on_another_clock (void)
{
  g_autoptr (GString) bytes = make_jitdump (FALSE, 0, 1, 0);
  g_autoptr (SpJitdump) dump = open_jitdump (bytes->str, bytes->len);
  g_auto (SpJitCode) code = { 0 };

  g_assert_true (sp_jitdump_read (dump, &code, NULL));
  g_assert_true (sp_jitdump_is_untimed (dump));
  assert_text (find_code (&code, 0x1000), "first@0 second@0");
}

static void
test_jitdump_damage (void)
{
  g_autoptr (GString) bytes = make_jitdump (FALSE, 0, 0, 0);
  guint n_refused = 0;

  for (gsize i = 0; i < 2 * bytes->len; i++)
    {
      g_autofree char *copy = g_memdup2 (bytes->str, bytes->len);
      g_autoptr (SpJitdump) dump = NULL;
      g_auto (SpJitCode) code = { 0 };
      SpInlineFrame frame;

      copy[i / 2] = i % 2 ? 0xff : 0;
      dump = open_jitdump (copy, bytes->len);
      n_refused += !sp_jitdump_read (dump, &code, NULL);
      g_assert_true (sp_jitdump_read (dump, &code, NULL));

      /* The damage costs no record before it. */
      if (i / 2 >= 40 + 71 + 70)
        g_assert_cmpstr (g_array_index (code.functions, SpJitFunction, 0).name, ==, "first");
      for (guint j = 0; j < sp_jit_code_get_length (&code); j++)
        sp_jitdump_find_line (dump, &code, &g_array_index (code.functions, SpJitFunction, j),
                              0x1004, &frame);
    }

  g_assert_cmpuint (n_refused, >=, 8);
}

static gboolean
name_location (guint32 location,
               const char **function,
               const SpModule **module,
               guint64 *offset,
               gpointer user_data)
{
  static const SpModule library = { .kind = SP_MODULE_FILE, .path = "/lib/libz.so.1" };
  static const char *const names[] = { "a", "a", "b", NULL };

  *function = names[location];
  *module = &library;
  *offset = 0x30;
  return TRUE;
}

static void
test_bundle_round_trip (void)
{
  static const struct
  {
    gint32 pid;
    guint64 address;
    guint32 location;
    const char *expected;
  } uses[] = {
    { 9, 0x100, 2, "b" },  { 5, 0x100, 0, "a" },           { 5, 0x100, 1, "a" },
    { 5, 0x108, 0, "a" },  { 5, 0x109, 2, "b" },           { 5, 0x10a, 0, NULL },
    { 5, 0x10a, 2, NULL }, { 5, 0x10b, SP_ID_NONE, NULL }, { 5, 0x200, 3, NULL },
    { 5, 0x300, 0, NULL }, { 5, 0x300, SP_ID_NONE, NULL }, { 7, 0x100, SP_ID_NONE, NULL },
  };
  g_autoptr (SpCaptureWriter) writer = sp_capture_writer_new (NULL);
  g_autoptr (SpBundleWriter) collected = sp_bundle_writer_new ();
  g_autoptr (SpSymbolsBundle) bundle = NULL;
  g_autoptr (GBytes) bytes = NULL;
  guint64 start;

  for (guint i = 0; i < G_N_ELEMENTS (uses); i++)
    {
      sp_bundle_writer_add (collected, uses[i].pid, uses[i].address, uses[i].location);

      /* Enough of other processes that the uses are spread over the writer's temporary file. */
      for (guint other = 0; other < 20000; other++)
        sp_bundle_writer_add (collected, 1000 + other % 500, other, SP_ID_NONE);
    }
  sp_bundle_writer_write (collected, writer, 0, name_location, NULL);

  bytes = g_byte_array_free_to_bytes (read_embedded (writer));
  bundle = sp_symbols_bundle_new (bytes, NULL);
  for (guint i = 0; i < G_N_ELEMENTS (uses); i++)
    g_assert_cmpstr (sp_symbols_bundle_lookup (bundle, uses[i].pid, uses[i].address, &start), ==,
                     uses[i].expected);
}

static char *
translate (SpMountTable *table, gint32 pid, const char *path)
{
  g_auto (GStrv) paths = sp_mount_table_translate (table, pid, path);

  return paths != NULL ? g_strjoinv (" | ", paths) : g_strdup ("same");
}

static void
test_mounts (void)
{
  g_autoptr (SpMountTable) table = sp_mount_table_new ();
  g_auto (GStrv) debug_dirs = NULL;

  sp_mount_table_set_host (table, "/dev/sda1 / ext4 rw 0 0\n"
                                  "/dev/sda2 /home btrfs rw,subvolid=5,subvol=/@home 0 0\n"
                                  "/dev/sdb1 /my\\040disk xfs rw 0 0\n"
                                  "/dev/sdc1 /bound xfs rw 0 0\n"
                                  "tmpfs /run tmpfs rw 0 0\n"
                                  "short\n");
  sp_mount_table_set_process (table, 1,
                              "1 0 8:1 / / rw shared:1 - ext4 /dev/sda1 rw\n"
                              "2 1 0:5 /@home /home rw - btrfs /dev/sda2 rw\n"
                              "3 1 0:6 /part /bound rw - xfs /dev/sdc1 rw\n"
                              "4 1 0:6 / /run rw - tmpfs tmpfs rw\n");
  sp_mount_table_set_process (
      table, 2,
      "1 0 0:9 /newroot / rw - tmpfs tmpfs rw\n"
      "2 1 8:1 /covered /usr rw - ext4 /dev/sda1 rw\n"
      "3 2 8:1 /fp/runtime/org.x.Platform/x86_64/45/c0/files /usr ro - ext4 /dev/sda1 rw\n"
      "4 1 0:5 /@home/me/fp/app/org.y/x86_64/stable/c1/files /app ro - btrfs /dev/sda2 rw\n"
      "5 1 8:9 / /a\\040b rw - xfs /dev/sdb1 rw\n"
      "6 1 - broken\n");
  sp_mount_table_set_process (
      table, 3, "1 0 0:7 / / rw - overlay overlay rw,lowerdir=/l1:/l2,upperdir=/up,workdir=/w\n");
  sp_mount_table_set_process (table, 4,
                              "1 0 0:7 / / rw - fuse.fuse-overlayfs fuse-overlayfs rw\n"
                              "2 1 8:1 /volume /data rw - ext4 /dev/sda1 rw\n");
  sp_mount_table_add_overlay (table, 4, 1, "/base", "/");
  sp_mount_table_add_overlay (table, 4, 0, "/top", "/");

  assert_text (translate (table, 1, "/usr/bin/x"), "same");
  assert_text (translate (table, 1, "/home/me/x"), "same");
  assert_text (translate (table, 1, "/run/x"), "same");
  assert_text (translate (table, 1, "/bound/x"), "/bound/part/x | /bound/x");
  assert_text (translate (table, 9, "/usr/bin/x"), "same");
  assert_text (translate (table, 2, "/usr/lib/x"),
               "/fp/runtime/org.x.Platform/x86_64/45/c0/files/lib/x");
  assert_text (translate (table, 2, "/app/x"), "/home/me/fp/app/org.y/x86_64/stable/c1/files/x");
  assert_text (translate (table, 2, "/a b/x"), "/my disk/x");
  assert_text (translate (table, 2, "/apples"), "");
  assert_text (translate (table, 3, "/bin/x"), "/up/bin/x | /l1/bin/x | /l2/bin/x");
  assert_text (translate (table, 4, "/bin/x"), "/top/bin/x | /base/bin/x");
  assert_text (translate (table, 4, "/data/x"), "/volume/x");

  debug_dirs = sp_mount_table_list_debug_dirs (table, 2);
  assert_text (g_strjoinv ("\n", debug_dirs),
               "/home/me/fp/app/org.y/x86_64/stable/c1/files/lib/debug\n"
               "/home/me/fp/runtime/org.y.Debug/x86_64/stable/active/files\n"
               "/fp/runtime/org.x.Platform/x86_64/45/c0/files/lib/debug\n"
               "/fp/runtime/org.x.Sdk.Debug/x86_64/45/active/files");
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);
  g_test_add_func ("/name-files/block/layout", test_block_layout);
  g_test_add_func ("/name-files/block/round-trip", test_block_round_trip);
  g_test_add_func ("/name-files/block/damage", test_block_damage);
  g_test_add_func ("/name-files/long-name", test_long_name);
  g_test_add_func ("/name-files/kallsyms/text", test_kallsyms);
  g_test_add_func ("/name-files/kallsyms/another-boot", test_kallsyms_of_another_boot);
  g_test_add_func ("/name-files/kallsyms/hidden", test_kallsyms_hidden);
  g_test_add_func ("/name-files/kallsyms/running", test_running_kernel);
  g_test_add_func ("/name-files/overlapping-code", test_overlapping_code);
  g_test_add_func ("/name-files/perf-map/growing", test_perf_map);
  g_test_add_func ("/name-files/perf-map/cut-by-a-buffer", test_perf_map_cut_by_a_buffer);
  g_test_add_func ("/name-files/jitdump/growing", test_jitdump);
  g_test_add_func ("/name-files/jitdump/another-clock", test_jitdump_on_another_clock);
  g_test_add_func ("/name-files/jitdump/damage", test_jitdump_damage);
  g_test_add_func ("/name-files/bundle", test_bundle_round_trip);
  g_test_add_func ("/name-files/mounts", test_mounts);
  return g_test_run ();
}
