/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* Records and files that are written here, for what this machine's kernel and perf never do. */

#include <sysprof.h>
#include <zstd.h>

#include "perf-event/sp-perf-record-private.h"
#include "support/sp-test-document.h"
#include "support/sp-test.h"

#define BASIC_FIELDS                                                                        \
  (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_CPU | \
   PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN)
#define MS 1000000

typedef struct
{
  GByteArray *bytes;
  gboolean big_endian;
  gsize record_start;
} File;

static void
file_clear (File *self)
{
  g_byte_array_unref (self->bytes);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (File, file_clear)

static void
put_at (File *self, gsize offset, guint size, guint64 value)
{
  for (guint i = 0; i < size; i++)
    self->bytes->data[offset + i] = value >> 8 * (self->big_endian ? size - 1 - i : i);
}

static void
put (File *self, guint size, guint64 value)
{
  g_byte_array_set_size (self->bytes, self->bytes->len + size);
  put_at (self, self->bytes->len - size, size, value);
}

#define put_words(self, ...)                         \
  G_STMT_START                                       \
  {                                                  \
    const guint64 words[] = { __VA_ARGS__ };         \
    for (guint w = 0; w < G_N_ELEMENTS (words); w++) \
      put (self, 8, words[w]);                       \
  }                                                  \
  G_STMT_END

static void
put_pair (File *self, guint32 first, guint32 second)
{
  put (self, 4, first);
  put (self, 4, second);
}

static void
put_text (File *self, const char *text, gsize size)
{
  for (gsize i = 0; i < size; i++)
    put (self, 1, i < strlen (text) ? text[i] : 0);
}

static void
begin (File *self, guint32 type, guint16 misc)
{
  self->record_start = self->bytes->len;
  put (self, 4, type);
  put (self, 2, misc);
  put (self, 2, 0);
}

static void
finish (File *self)
{
  put_at (self, self->record_start + 6, 2, self->bytes->len - self->record_start);
}

static void
finish_with_trailer (File *self, gint64 time)
{
  put_pair (self, 1, 1);
  put_words (self, time, time != 0);
  put_pair (self, 0, 0);
  finish (self);
}

static File
begin_file (gboolean big_endian)
{
  File self = { g_byte_array_new (), big_endian };

  put_words (&self, G_GUINT64_CONSTANT (0x32454c4946524550), 16);
  return self;
}

/* Sampled at 1000 Hz. */
static void
add_event (File *self, guint64 id, guint32 type, guint64 config, const char *name)
{
  guint freq = self->big_endian ? 63 - 10 : 10;
  guint sample_id_all = self->big_endian ? 63 - 18 : 18;

  begin (self, 64, 0);
  put_pair (self, type, 64);
  put_words (self, config, 1000, BASIC_FIELDS, 0, 1ULL << freq | 1ULL << sample_id_all, 0, 0, id);
  finish (self);

  begin (self, 78, 0);
  put_words (self, 2, id);
  put_text (self, name, 32);
  finish (self);
}

static File
begin_clock_file (gboolean big_endian)
{
  File self = begin_file (big_endian);

  add_event (&self, 1, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, "cpu-clock");
  return self;
}

static void
add_exec (File *self, gint64 time, gint32 pid, const char *name)
{
  begin (self, PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC);
  put_pair (self, pid, pid);
  put_text (self, name, 16);
  finish_with_trailer (self, time);
}

/* The record is 72 bytes longer than @path_size. */
static void
add_mmap (File *self, gint64 time, gint32 pid, const char *path, gsize path_size)
{
  begin (self, PERF_RECORD_MMAP, PERF_RECORD_MISC_USER);
  put_pair (self, pid, pid);
  put_words (self, 0x1000, 0x1000, 0);
  put_text (self, path, path_size);
  finish_with_trailer (self, time);
}

/* The record is 80 bytes longer than @padding. */
static void
add_sample (File *self, gint64 time, gint32 pid, guint64 id, guint64 period, gsize padding)
{
  begin (self, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER);
  put_words (self, 0x1010);
  put_pair (self, pid, pid);
  put_words (self, time, id);
  put_pair (self, 0, 0);
  put_words (self, period, 2, PERF_CONTEXT_USER, 0x1010);
  put_text (self, "", padding);
  finish (self);
}

static SpDocument *
try_to_load (gconstpointer data, gsize size, GError **error)
{
  unlink ("perf.data");
  g_assert_true (
      g_file_set_contents_full ("perf.data", data, size, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
  return sp_document_new_from_file ("perf.data", NULL, NULL, NULL, NULL, error);
}

static SpDocument *
load (const File *file)
{
  g_autoptr (GError) error = NULL;
  SpDocument *document = try_to_load (file->bytes->data, file->bytes->len, &error);

  g_assert_no_error (error);
  return document;
}

/* Ring by ring, as perf writes them: the child's samples come before the fork that made it. */
static void
add_family (File *file)
{
  add_sample (file, 4 * MS, 2, 1, 1, 0);
  add_sample (file, 7 * MS, 2, 1, 1, 0);
  add_sample (file, 8 * MS, 2, 1, 1, 0);
  add_mmap (file, 6 * MS, 2, "/missing/b", 16);
  add_exec (file, 1 * MS, 1, "a");
  add_mmap (file, 2 * MS, 1, "/missing/a", 16);
  begin (file, PERF_RECORD_FORK, 0);
  put_pair (file, 2, 1);
  put_pair (file, 2, 1);
  put_words (file, 3 * MS);
  finish_with_trailer (file, 3 * MS);
  add_exec (file, 5 * MS, 2, "b");
}

#define FAMILY "a;[truncated];a+0x10 1\nb;[truncated];b+0x10 2\n"

static void
test_records_apply_in_order_of_time (gconstpointer big_endian)
{
  g_auto (File) file = begin_clock_file (big_endian != NULL);
  g_autoptr (SpDocument) document = NULL;

  add_family (&file);
  document = load (&file);
  sp_assert_folded (document, NULL, FAMILY);
  g_assert_null (sp_document_get_damage (document));
}

static void
add_compressed_family (File *file)
{
  g_auto (File) plain = { g_byte_array_new () };
  guint8 packed[1024] = { 0 };
  gsize size;

  add_family (&plain);
  size = ZSTD_compress (packed, sizeof packed, plain.bytes->data, plain.bytes->len, 1);

  for (gsize done = 0; done < size; done += 13)
    {
      begin (file, 83, 0);
      put_words (file, MIN (13, size - done));
      g_byte_array_append (file->bytes, packed + done, 16);
      finish (file);
    }
}

static void
test_padded_compression_of_newer_perf (void)
{
  g_auto (File) file = begin_clock_file (FALSE);
  g_autoptr (SpDocument) document = NULL;

  add_compressed_family (&file);
  document = load (&file);
  sp_assert_folded (document, NULL, FAMILY);
}

static void
test_a_mapping_as_large_as_a_sample_is_not_stridden_over (void)
{
  g_auto (File) file = begin_clock_file (FALSE);
  g_autoptr (SpDocument) document = NULL;

  add_exec (&file, 1, 1, "a");
  add_mmap (&file, 2, 1, "/missing/a", 16);

  for (guint i = 0; i < 300; i++)
    {
      if (i == 100)
        add_mmap (&file, 10 + i, 1, "/missing/b", 4096 - 72);
      add_sample (&file, 10 + i, 1, 1, 1, 4096 - 80);
    }

  document = load (&file);
  sp_assert_folded (document, NULL, "a;[truncated];a+0x10 100\na;[truncated];b+0x10 200\n");
}

static const char aarch64_source[] =
    ".macro begin name; .type \\name,%function; .size \\name,8; \\name: .cfi_startproc; .endm\n"
    "begin root; .cfi_undefined x30; bl middle; nop; .cfi_endproc\n"
    "begin middle; .cfi_def_cfa_offset 16; .cfi_offset x30,-8; bl leaf; nop; .cfi_endproc\n"
    "begin leaf; nop; nop; .cfi_endproc\n";

static void
test_the_file_chooses_the_machine (void)
{
  const guint64 root = 0x400800, middle = root + 8, leaf = root + 16;
  g_auto (File) file = begin_file (FALSE);
  g_autofree char *path = g_canonicalize_filename ("arm", NULL);
  g_autoptr (SpDocument) document = NULL;

  g_assert_true (g_file_set_contents ("arm.s", aarch64_source, -1, NULL));
  sp_test_sh ("aarch64-linux-gnu-gcc -nostdlib -static -Wl,-Ttext=0x400800,-e0,--build-id=none -o "
              "arm arm.s");

  /* The registers are x30, sp and pc. */
  begin (&file, 64, 0);
  put_pair (&file, PERF_TYPE_SOFTWARE, 96);
  put_words (&file, PERF_COUNT_SW_CPU_CLOCK, MS,
             PERF_SAMPLE_TID | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER, 0, 0, 0, 0, 0, 0,
             7ULL << 30, 16);
  finish (&file);

  begin (&file, 80, 0);
  put_words (&file, 6);
  put (&file, 4, 12);
  put_text (&file, "aarch64", 12);
  finish (&file);

  add_exec (&file, 0, 1, "arm");
  begin (&file, PERF_RECORD_MMAP, PERF_RECORD_MISC_USER);
  put_pair (&file, 1, 1);
  put_words (&file, 0x400000, 0x1000, 0);
  put_text (&file, path, 4096);
  finish (&file);

  begin (&file, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER);
  put_pair (&file, 1, 1);
  put_words (&file, PERF_SAMPLE_REGS_ABI_64, middle + 4, 0x7000, leaf, 16, 0, root + 4, 16);
  finish (&file);

  document = load (&file);
  sp_assert_folded (document, NULL, "arm;root;middle;leaf 1\n");
}

static void
test_cycles_of_two_kinds_of_core (void)
{
  g_auto (File) file = begin_file (FALSE);
  g_autoptr (SpDocument) document = NULL;
  g_autoptr (GString) metrics = g_string_new (NULL);

  add_event (&file, 1, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY, "dummy");
  add_event (&file, 2, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES, "cache-misses");
  add_event (&file, 3, PERF_TYPE_HARDWARE, 4ULL << 32, "cpu_core/cycles/");
  add_event (&file, 4, PERF_TYPE_HARDWARE, 8ULL << 32, "cpu_atom/cycles/");
  for (guint id = 2; id <= 4; id++)
    add_sample (&file, id, 1, id, 100 * id, 0);

  document = load (&file);
  for (guint i = 0; i < sp_document_get_n_metrics (document); i++)
    g_string_append_printf (metrics, "%s=%" G_GINT64_FORMAT " ",
                            sp_document_get_metric (document, i)->name,
                            (gint64) sp_document_get_metric (document, i)->total);

  g_assert_cmpstr (metrics->str, ==,
                   "cpu=2 cache-misses=200 cpu_core/cycles/=300 cpu_atom/cycles/=400 ");
}

static void
test_losses_count_once (void)
{
  g_auto (File) file = begin_clock_file (FALSE);
  g_autoptr (SpDocument) document = NULL;

  add_sample (&file, 10 * MS, 1, 1, 1, 0);
  begin (&file, PERF_RECORD_LOST, 0);
  put_words (&file, 1, 40);
  finish_with_trailer (&file, 50 * MS);

  for (guint i = 0; i < 2; i++)
    {
      begin (&file, i == 0 ? PERF_RECORD_THROTTLE : PERF_RECORD_UNTHROTTLE, 0);
      put_words (&file, (60 + 3 * i) * MS, 1, 9);
      finish_with_trailer (&file, (60 + 3 * i) * MS);
    }

  add_sample (&file, 70 * MS, 1, 1, 1, 0);
  begin (&file, PERF_RECORD_LOST_SAMPLES, 0);
  put_words (&file, 42);
  finish_with_trailer (&file, 0);

  document = load (&file);
  g_assert_cmpuint (sp_document_get_quality (document)->lost, ==, 42);
  g_assert_cmpuint (sp_document_get_quality (document)->throttled, ==, 3);
  g_assert_cmpint (sp_document_get_gap (document, 0)->duration, ==, 40 * MS);
}

static void
test_a_malformed_record_costs_only_itself (void)
{
  g_auto (File) file = begin_clock_file (FALSE);
  g_autoptr (SpDocument) document = NULL;
  g_autofree char *place = g_strdup_printf ("at byte %u ", file.bytes->len);

  add_sample (&file, 1, 1, 1, 1, 0);
  put_at (&file, file.bytes->len - 24, 8, G_MAXUINT64 / 8 + 2);
  add_family (&file);

  document = load (&file);
  sp_assert_folded (document, NULL, FAMILY);
  sp_assert_contains (sp_document_get_damage (document), place);
}

static void
mutate (const guint8 *data, gsize size, guint n_rounds)
{
  for (guint round = 0; round < n_rounds; round++)
    {
      g_autofree guint8 *copy = g_memdup2 (data, size);
      g_autoptr (SpDocument) document = NULL;
      g_autoptr (GError) error = NULL;

      for (guint i = 0; i < 1 + size / 1000; i++)
        memset (copy + g_test_rand_int_range (8, size - 8),
                g_test_rand_bit () ? 0xff : g_test_rand_int (), g_test_rand_bit () ? 1 : 8);

      document = try_to_load (copy, round % 4 == 0 ? (gsize) g_test_rand_int_range (8, size) : size,
                              &error);
      if (document == NULL)
        sp_assert_contains (error->message, "cannot read perf.data: ");
    }
}

static void
test_mutations_load_or_are_refused (void)
{
  g_auto (File) file = begin_clock_file (FALSE);
  g_autofree char *real = NULL;
  gsize size;

  add_family (&file);
  add_compressed_family (&file);
  mutate (file.bytes->data, file.bytes->len, 400);

  sp_test_sh (
      "gcc -O2 -static -s -o shares $WORKLOADS/shares.c && perf record -q -N --no-bpf-event -e "
      "cpu-clock:u,page-faults/period=9/u --call-graph dwarf,512 -o real ./shares 5");
  g_assert_true (g_file_get_contents ("real", &real, &size, NULL));
  mutate ((const guint8 *) real, size, 300);
}

static void
test_a_sample_with_every_field (gconstpointer big_endian)
{
  g_auto (File) file = { g_byte_array_new (), big_endian != NULL };
  SpPerfLayout layout = {
    .sample_type = BASIC_FIELDS | PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ADDR |
                   PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_READ | PERF_SAMPLE_RAW |
                   PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
    .read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID | PERF_FORMAT_TOTAL_TIME_RUNNING,
    .branch_sample_type = PERF_SAMPLE_BRANCH_HW_INDEX,
    .register_mask = 0x180,
    .swap = file.big_endian != (G_BYTE_ORDER == G_BIG_ENDIAN),
  };
  SpPerfRecord record;
  guint64 id;

  begin (&file, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER);
  put_words (&file, 7, 0x1234);
  put_pair (&file, 10, 11);
  put_words (&file, 999, 0, 7, 0);
  put_pair (&file, 3, 0);
  put_words (&file, 250, 2, 0, 100, 7, 200, 8, 1, 0x1234);
  put_pair (&file, 4, 0);
  put_words (&file, 1, 0, 0, 0, 0, PERF_SAMPLE_REGS_ABI_64, 1, 2, 16);
  put_text (&file, "the stack", 16);
  put_words (&file, 4000);
  finish (&file);

  g_assert_true (sp_perf_record_decode (&record, &layout, file.bytes->data, file.bytes->len));
  g_assert_cmpint (record.tid, ==, 11);
  g_assert_cmpint (record.cpu, ==, 3);
  g_assert_cmpuint (record.sample.period, ==, 250);
  g_assert_cmpuint (sp_perf_sample_get_count (&record.sample, &layout, 1, &id), ==, 200);
  g_assert_cmpuint (id, ==, 8);
  g_assert_cmpstr ((const char *) record.sample.stack, ==, "the stack");
  g_assert_cmpuint (record.sample.stack_size, ==, 16);
  g_assert_cmpint (sp_perf_record_peek_time (&layout, file.bytes->data, 40), ==, 999);
  g_assert_cmpuint (sp_perf_record_peek_id (&layout, file.bytes->data, 40), ==, 7);

  for (gsize size = 1; size < file.bytes->len; size++)
    {
      g_autofree guint8 *cut = NULL;

      put_at (&file, 6, 2, size);
      cut = g_memdup2 (file.bytes->data, size);
      g_assert_false (sp_perf_record_decode (&record, &layout, cut, size));
    }
}

static void
test_a_path_does_not_run_into_the_trailer (void)
{
  g_auto (File) file = { g_byte_array_new (), G_BYTE_ORDER == G_BIG_ENDIAN };
  SpPerfLayout layout = { .sample_type = BASIC_FIELDS, .sample_id_all = TRUE };
  SpPerfRecord record;

  add_mmap (&file, 55, 9, "/seven7", 8);
  g_assert_true (sp_perf_record_decode (&record, &layout, file.bytes->data, file.bytes->len));
  g_assert_cmpstr (record.mmap.path, ==, "/seven7");
  g_assert_cmpint (record.pid, ==, 9);
  g_assert_cmpint (sp_perf_record_peek_time (&layout, file.bytes->data, file.bytes->len), ==, 55);

  file.bytes->data[47] = '8';
  g_assert_false (sp_perf_record_decode (&record, &layout, file.bytes->data, file.bytes->len));
}

static void
add_deferring_sample (File *self, gint64 time, guint64 cookie)
{
  begin (self, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER);
  put_words (self, 0x1010);
  put_pair (self, 1, 1);
  put_words (self, time, 1);
  put_pair (self, 0, 0);
  put_words (self, 1, 2, SP_PERF_CONTEXT_USER_DEFERRED, cookie);
  finish (self);
}

static void
test_deferred_chains (gconstpointer big_endian)
{
  g_auto (File) file = begin_clock_file (big_endian != NULL);
  g_autoptr (SpDocument) document = NULL;
  g_autofree char *folded = NULL;

  add_exec (&file, MS, 1, "a");
  add_mmap (&file, 2 * MS, 1, "/missing/a", 16);
  add_deferring_sample (&file, 3 * MS, 77);
  add_deferring_sample (&file, 4 * MS, 77);
  add_deferring_sample (&file, 5 * MS, 78);
  begin (&file, SP_PERF_RECORD_CALLCHAIN_DEFERRED, PERF_RECORD_MISC_USER);
  put_words (&file, 77, 2, 0x1010, 0x1101);
  finish_with_trailer (&file, 6 * MS);

  document = load (&file);
  g_assert_null (sp_document_get_damage (document));
  folded = sp_test_output ("sysprof-cli export perf.data --format folded");
  sp_assert_contains (folded, ";a+0x100;a+0x10 2\n");
  sp_assert_contains (folded, "a;[truncated];a+0x10 1\n");
}

static void
test_calls_from_branches (void)
{
  g_auto (File) file = begin_file (FALSE);
  g_autoptr (SpDocument) document = NULL;
  g_autofree char *folded = NULL;

  begin (&file, 64, 0);
  put_pair (&file, PERF_TYPE_HARDWARE, 80);
  put_words (&file, PERF_COUNT_HW_CPU_CYCLES, 1000, BASIC_FIELDS | PERF_SAMPLE_BRANCH_STACK, 0,
             1 << 18, 0, 0, 0, PERF_SAMPLE_BRANCH_CALL_STACK, 1);
  finish (&file);
  add_exec (&file, MS, 1, "a");
  add_mmap (&file, 2 * MS, 1, "/missing/a", 16);

  begin (&file, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER);
  put_words (&file, 0x1010);
  put_pair (&file, 1, 1);
  put_words (&file, 3 * MS, 1, 0, 1, 3, PERF_CONTEXT_USER, 0x1010, 0x1999);
  put_words (&file, 2, 0x1200, 0x1000, 0, 0x1300, 0x1180, 0);
  finish (&file);

  document = load (&file);
  g_assert_null (sp_document_get_damage (document));
  folded = sp_test_output ("sysprof-cli export perf.data --format folded");
  sp_assert_contains (folded, ";a+0x300;a+0x200;a+0x10 1\n");
}

static void
test_other_events_throttling_is_left_out (void)
{
  g_auto (File) file = begin_clock_file (FALSE);
  g_autoptr (SpDocument) document = NULL;

  add_event (&file, 2, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES, "cache-misses");
  add_sample (&file, MS, 1, 1, 1, 0);
  add_sample (&file, MS, 1, 2, 1, 0);
  for (guint i = 0; i < 2; i++)
    {
      begin (&file, i == 0 ? PERF_RECORD_THROTTLE : PERF_RECORD_UNTHROTTLE, 0);
      put_words (&file, (2 + 3 * i) * MS, 2, 2);
      put_pair (&file, 1, 1);
      put_words (&file, (2 + 3 * i) * MS, 2, 0);
      finish (&file);
    }

  document = load (&file);
  g_assert_null (sp_document_get_damage (document));
  g_assert_cmpuint (sp_document_get_quality (document)->throttled, ==, 0);
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);
  g_test_add_data_func ("/perf-records/sample/little-endian", NULL, test_a_sample_with_every_field);
  g_test_add_data_func ("/perf-records/sample/big-endian", "", test_a_sample_with_every_field);
  g_test_add_func ("/perf-records/path", test_a_path_does_not_run_into_the_trailer);
  g_test_add_data_func ("/perf-records/order/little-endian", NULL,
                        test_records_apply_in_order_of_time);
  g_test_add_data_func ("/perf-records/order/big-endian", "", test_records_apply_in_order_of_time);
  g_test_add_func ("/perf-records/padded-compression", test_padded_compression_of_newer_perf);
  g_test_add_func ("/perf-records/stride",
                   test_a_mapping_as_large_as_a_sample_is_not_stridden_over);
  g_test_add_func ("/perf-records/aarch64", test_the_file_chooses_the_machine);
  g_test_add_func ("/perf-records/cycles", test_cycles_of_two_kinds_of_core);
  g_test_add_func ("/perf-records/losses", test_losses_count_once);
  g_test_add_func ("/perf-records/throttling", test_other_events_throttling_is_left_out);
  g_test_add_data_func ("/perf-records/deferred/little-endian", NULL, test_deferred_chains);
  g_test_add_data_func ("/perf-records/deferred/big-endian", "", test_deferred_chains);
  g_test_add_func ("/perf-records/branches", test_calls_from_branches);
  g_test_add_func ("/perf-records/malformed", test_a_malformed_record_costs_only_itself);
  g_test_add_func ("/perf-records/mutations", test_mutations_load_or_are_refused);
  return g_test_run ();
}
