/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "analysis/sp-callgraph.h"
#include "sp-test-formats.h"

#define PPROF "HOME=$PWD go tool pprof "

#define PROFILE                                              \
  "app/10/10/app;main;walk;walk;step_[i] 30\n"               \
  "app/10/11/worker;libc.so.6`start_thread;f(int) 20\n"      \
  "app/10/11/worker;libc.so.6`start_thread;f(long) 10\n"     \
  "sh/20;main;libc.so.6`read;sys_read_[k];copy_user_[k] 5\n" \
  "sh/20;[truncated];deep 1\n"

/* Lines of `SELF TOTAL NAME`, sorted, as the real tool sees them. */
static char *
ask_go (const char *options, const char *path)
{
  return sp_test_output (
      PPROF "-top -nodefraction=0 -nodecount=100000 %s %s > top && "
            "sed -E '1,/flat%%/d; s/ \\((partial-)?inline\\)$//; "
            "s/^ *([0-9]+)B? +\\S+ +\\S+ +([0-9]+)B? +\\S+ +/\\1 \\2 /' top | LC_ALL=C sort",
      options, path);
}

static char *
list_functions (SpDocument *document, const char *metric)
{
  g_autoptr (GString) text = g_string_new (NULL);
  g_autoptr (SpQuery) query = sp_query_new ();
  g_autoptr (SpCallgraph) callgraph = NULL;
  const SpCost *costs;
  guint n_costs;

  sp_query_set_metric (query, metric);
  callgraph = sp_callgraph_new (document, query, NULL, NULL);
  costs = sp_callgraph_get_costs (callgraph, SP_COST_KIND_FUNCTION, &n_costs);
  g_assert_cmpuint (n_costs, >, 1);

  for (guint i = 0; i < n_costs; i++)
    g_string_append_printf (text, "%" G_GINT64_FORMAT " %" G_GINT64_FORMAT " %s\n", costs[i].self,
                            costs[i].total, sp_document_get_function (document, costs[i].id)->name);

  sp_test_save ("functions", text->str, -1);
  return sp_test_output ("LC_ALL=C sort functions");
}

static void
assert_go_agrees (SpDocument *document, const char *metric, const char *options, const char *path)
{
  g_autofree char *ours = list_functions (document, metric);
  g_autofree char *theirs = ask_go (options, path);

  g_assert_cmpstr (ours, ==, theirs);
}

static SpDocument *
export_profile (void)
{
  SpDocument *document = sp_test_document_new (PROFILE);

  sp_test_export (document, NULL, SP_EXPORT_FORMAT_PPROF, "ours.pb.gz");
  return document;
}

static void
test_go_reads_ours (void)
{
  g_autoptr (SpDocument) document = export_profile ();
  g_autofree char *worker = ask_go ("-sample_index=samples -tagfocus=thread=worker", "ours.pb.gz");
  g_autofree char *pid =
      ask_go ("-sample_index=samples -tagfocus=pid=20$ -focus=deep", "ours.pb.gz");
  g_autofree char *top = sp_test_output (PPROF "-top ours.pb.gz 2> errors && test ! -s errors");

  assert_go_agrees (document, NULL, "-sample_index=samples", "ours.pb.gz");
  g_assert_cmpstr (worker, ==, "0 30 start_thread\n10 10 f(long)\n20 20 f(int)\n");
  g_assert_cmpstr (pid, ==, "0 1 [truncated]\n1 1 deep\n");
  sp_assert_contains (top, "File: program\nType: cpu\n");
  sp_assert_contains (top, "of 66ms total");
  sp_assert_contains (top, "step (inline)");
}

static void
test_round_trip (void)
{
  g_autoptr (SpDocument) document = export_profile ();
  g_autofree char *expected = sp_test_fold (document, NULL);
  g_autoptr (SpQuery) query = sp_query_new ();

  sp_test_sh (PPROF "-proto ours.pb.gz > rewritten && gunzip < ours.pb.gz > bare");
  sp_query_add_number (query, SP_FILTER_KIND_TID, 10);
  sp_query_set_inlines (query, FALSE);

  for (const char *const *path = (const char *[]){ "ours.pb.gz", "rewritten", "bare", NULL };
       *path != NULL; path++)
    {
      g_autoptr (SpDocument) copy = sp_test_open (*path);
      const SpDocumentMetric *metric = sp_document_get_metric (copy, 0);
      g_autofree char *selected = sp_test_fold (copy, query);

      sp_assert_exports (copy, expected);
      g_assert_cmpstr (selected, ==, "app;main;walk;walk 30\n");
      g_assert_cmpstr (metric->name, ==, "cpu");
      g_assert_cmpint (metric->unit, ==, SP_UNIT_SAMPLES);
      g_assert_cmpint (metric->period, ==, 1000000);
      g_assert_cmpint (sp_document_get_duration (copy), ==, sp_document_get_duration (document));
      g_assert_null (sp_document_get_damage (copy));
    }
}

static void
test_random_round_trips (void)
{
  for (guint seed = 0; seed < 16; seed++)
    {
      g_autofree char *rows = sp_test_random_folded (seed, 300, seed & 1);
      g_autoptr (SpDocument) document = sp_test_document_new (rows);
      g_autoptr (SpQuery) query = sp_query_new ();
      g_autoptr (SpDocument) copy = NULL;
      g_autofree char *expected = NULL;

      sp_query_set_inlines (query, seed & 2);
      sp_query_set_collapse_recursion (query, seed & 4);
      if (seed & 8)
        sp_query_add_pattern (query, SP_FILTER_KIND_HIDE, "[ab]", NULL);

      expected = sp_test_fold (document, query);
      sp_test_export (document, query, SP_EXPORT_FORMAT_PPROF, "random");
      copy = sp_test_open ("random");
      sp_assert_exports (copy, expected);
    }
}

static void
test_reads_go_profiles (void)
{
  g_autoptr (SpDocument) cpu = NULL;
  g_autoptr (SpDocument) heap = NULL;
  g_autofree char *lines = NULL;
  g_autofree char *copied_lines = NULL;

  sp_test_sh (
      "HOME=$PWD CGO_ENABLED=0 go build -o profiled \"$WORKLOADS/profiled.go\" && ./profiled");
  cpu = sp_test_open ("cpu.pprof");
  heap = sp_test_open ("heap.pprof");

  assert_go_agrees (cpu, "cpu", "-sample_index=samples", "cpu.pprof");
  g_assert_cmpint (sp_document_get_metric (cpu, 0)->period, ==, 10000000);
  g_assert_cmpstr (sp_document_get_process (cpu, 0)->name, ==, "profiled");
  g_assert_nonnull (sp_document_get_date (cpu));

  g_assert_cmpstr (sp_document_get_metric (heap, 0)->name, ==, "inuse_space");
  g_assert_cmpint (sp_document_get_metric (heap, 0)->unit, ==, SP_UNIT_BYTES);
  assert_go_agrees (heap, NULL, "-unit=B", "heap.pprof");
  assert_go_agrees (heap, "alloc_objects", "-sample_index=alloc_objects", "heap.pprof");

  sp_test_export (heap, NULL, SP_EXPORT_FORMAT_PPROF, "heap-copy");
  assert_go_agrees (heap, NULL, "-unit=B", "heap-copy");

  lines = ask_go ("-sample_index=samples -lines", "cpu.pprof");
  sp_assert_contains (lines, "profiled.go:");
  sp_test_export (cpu, NULL, SP_EXPORT_FORMAT_PPROF, "cpu-copy");
  copied_lines = ask_go ("-sample_index=samples -lines", "cpu-copy");
  g_assert_cmpstr (copied_lines, ==, lines);

  sp_test_sh ("gunzip < cpu.pprof | head -c 100 > cut");
  sp_test_assert_refused ("cut", G_IO_ERROR_INVALID_DATA, "before any of its names");
}

static void
test_awkward_names_and_empty_profiles (void)
{
  g_autoptr (SpDocument) document = sp_test_document_with_names (sp_test_awkward_names);
  g_autoptr (SpDocument) empty = sp_test_document_new ("");
  g_autofree char *expected = sp_test_fold (document, NULL);
  g_autoptr (SpDocument) copy = NULL;

  sp_test_export (document, NULL, SP_EXPORT_FORMAT_PPROF, "awkward");
  copy = sp_test_open ("awkward");
  sp_assert_exports (copy, expected);
  g_clear_object (&copy);

  sp_test_export (empty, NULL, SP_EXPORT_FORMAT_PPROF, "empty");
  copy = sp_test_open ("empty");
  sp_assert_exports (copy, "");
  sp_test_sh (PPROF "-raw awkward && " PPROF "-raw empty");
}

static void
test_damage_never_invents_a_stack (void)
{
  g_autoptr (SpDocument) document = export_profile ();
  g_autofree char *whole = sp_test_fold (document, NULL);
  g_autofree char *data = NULL;
  guint n_partial = 0;
  gsize size;

  sp_test_sh ("gunzip < ours.pb.gz > bare");
  g_assert_true (g_file_get_contents ("bare", &data, &size, NULL));

  for (gsize length = 0; length < size; length++)
    {
      g_autoptr (SpDocument) cut = NULL;
      g_autofree char *folded = NULL;
      g_auto (GStrv) lines = NULL;

      sp_test_save ("cut", data, length);
      cut = sp_document_new_from_file ("cut", NULL, NULL, NULL, NULL, NULL);
      if (cut == NULL)
        continue;

      folded = sp_test_fold (cut, NULL);
      lines = g_strsplit (folded, "\n", -1);
      for (guint i = 0; lines[i] != NULL; i++)
        sp_assert_contains (whole, lines[i]);

      n_partial += folded[0] != '\0' && sp_document_get_damage (cut) != NULL;
    }

  g_assert_cmpuint (n_partial, >, size / 3);

  for (gsize at = 0; at < size; at++)
    {
      g_autoptr (SpDocument) changed = NULL;
      g_autoptr (GError) error = NULL;
      char original = data[at];

      data[at] ^= 1 << at % 8;
      sp_test_save ("changed", data, size);
      data[at] = original;

      changed = sp_document_new_from_file ("changed", NULL, NULL, NULL, NULL, &error);
      g_assert_true ((changed == NULL) == (error != NULL));
    }
}

/* One sample type, `samples/count`, and a mapping of /bin/x from 0x1000 on. */
#define HEAD                        \
  "\x32\x00\x32\x07samples\x32\x05" \
  "count\x32\x06/bin/x"             \
  "\x0a\x04\x08\x01\x10\x02"        \
  "\x1a\x07\x08\x01\x10\x80\x20\x28\x03"

#define SAVE(path, bytes) sp_test_save (path, bytes, sizeof (bytes) - 1)

static void
test_addresses_without_names (void)
{
  g_autoptr (SpDocument) document = NULL;

  /* Location 1 at 0x1010, with a sample of 5. A sample of 7 has location 9, which is missing. */
  SAVE ("bare", HEAD "\x22\x07\x08\x01\x10\x01\x18\x90\x20"
                     "\x12\x04\x08\x01\x10\x05"
                     "\x12\x04\x08\x09\x10\x07");
  document = sp_test_open ("bare");

  sp_assert_exports (document, "x;x+0x10 5\n");
  g_assert_cmpuint (sp_document_get_quality (document)->unnamed, ==, 5);
  g_assert_cmpstr (sp_document_get_damage (document), ==, "location 9 is missing");
}

static void
test_names_addresses_by_build_id (void)
{
  g_autoptr (SpDocument) named = NULL;
  g_autoptr (SpDocument) stale = NULL;
  g_autofree char *folded = NULL;

  /* pprof itself converts this, the older heap format, and leaves its addresses bare. */
  sp_test_sh (
      "echo 'int inner (void) { return 1; } int main (void) { return inner (); }' > x.c && "
      "gcc -no-pie -o x x.c && address () { nm x | sed -n \"s/0*\\(.*\\) T $1$/0x\\1/p\"; } && "
      "printf 'heap profile: 1: 64 [1: 64] @ heapprofile\\n1: 64 [1: 64] @ %%#x %%#x\\n\\n"
      "MAPPED_LIBRARIES:\\n00401000-00402000 r-xp 00001000 00:00 0 %%s\\n' "
      "$(($(address inner) + 2)) $(($(address main) + 2)) \"$PWD/x\" > heap && " PPROF
      "-buildid=$(readelf -n x | sed -n 's/.*Build ID: //p') "
      "-symbolize=none -proto heap > bare");
  named = sp_test_open ("bare");
  sp_assert_exports (named, "x;main;inner 64\n");

  sp_test_sh ("sed -i 's/inner/other/g; s/1/2/' x.c && gcc -no-pie -o x x.c");
  stale = sp_test_open ("bare");
  folded = sp_test_fold (stale, NULL);
  sp_assert_contains (folded, "x;x+0x");
  sp_assert_lacks (folded, "other");
}

static void
test_refuses_a_difference (void)
{
  SAVE ("negative", HEAD "\x12\x0b\x10\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01");
  sp_test_assert_refused ("negative", G_IO_ERROR_INVALID_DATA, "negative values");
}

/* Three samples, each in a location with one function. The functions a, b and c have @ids. */
static SpDocument *
open_with_function_ids (const char *ids)
{
  g_autoptr (GString) file = g_string_new ("\x0a\x04\x08\x04\x10\x04");

  for (char i = 1; i <= 3; i++)
    g_string_append_len (file,
                         (const char[]){ 0x12, 4, 0x08, i, 0x10, 1, 0x22, 6,          0x08, i,
                                         0x22, 2, 0x08, i, 0x2a, 4, 0x08, ids[i - 1], 0x10, i },
                         20);
  g_string_append_len (file,
                       "2\0"
                       "2\1a"
                       "2\1b"
                       "2\1c"
                       "2\1n",
                       14);
  sp_test_save ("ids.pb", file->str, (gssize) file->len);
  return sp_test_open ("ids.pb");
}

static void
test_wrong_function_ids (void)
{
  g_autoptr (SpDocument) doubled = open_with_function_ids ("\1\1\3");
  g_autoptr (SpDocument) without = open_with_function_ids ("\0\0\0");

  sp_assert_contains (sp_document_get_damage (doubled), "function 1 is defined twice");
  sp_assert_exports (doubled, "[unknown]+0x0 1\na 1\nc 1\n");
  sp_assert_exports (without, "a 1\nb 1\nc 1\n");
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);
  g_test_add_func ("/pprof/go-reads-ours", test_go_reads_ours);
  g_test_add_func ("/pprof/round-trip", test_round_trip);
  g_test_add_func ("/pprof/random-round-trips", test_random_round_trips);
  g_test_add_func ("/pprof/reads-go-profiles", test_reads_go_profiles);
  g_test_add_func ("/pprof/awkward-names-and-empty-profiles",
                   test_awkward_names_and_empty_profiles);
  g_test_add_func ("/pprof/damage-never-invents-a-stack", test_damage_never_invents_a_stack);
  g_test_add_func ("/pprof/addresses-without-names", test_addresses_without_names);
  g_test_add_func ("/pprof/names-addresses-by-build-id", test_names_addresses_by_build_id);
  g_test_add_func ("/pprof/refuses-a-difference", test_refuses_a_difference);
  g_test_add_func ("/pprof/wrong-function-ids", test_wrong_function_ids);
  return g_test_run ();
}
