/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <sysprof.h>

#include "document/sp-document-builder-private.h"
#include "support/sp-test.h"

#define MS G_GINT64_CONSTANT (1000000)
#define NONE SP_NO_ID

/* Times are in milliseconds. The program's name is the first word of the command. */
typedef struct
{
  int pid;
  guint32 parent;
  int start;
  int end;
  int cpu;
  const char *command;
} Process;

static SpDocument *
document_new (const Process *processes, gsize n_processes)
{
  g_autoptr (SpDocumentBuilder) builder = sp_document_builder_new ("syscap");
  int end = 0;

  sp_document_builder_add_metric (builder, "cpu", SP_UNIT_SAMPLES, MS);
  for (const Process *it = processes; it < processes + n_processes; it++)
    {
      g_autofree char *program = g_strndup (it->command, strcspn (it->command, " "));
      g_autofree char *name = g_path_get_basename (program);
      guint32 process = sp_document_builder_add_process (builder, it->pid, name, it->command,
                                                         it->parent, it->start * MS, it->end * MS);

      sp_document_builder_add_row (builder, 0, it->start * MS,
                                   sp_document_builder_add_thread (builder, process, it->pid, NULL),
                                   sp_document_builder_add_stack (builder, NULL, 0), it->cpu);
      end = MAX (end, it->end);
    }

  sp_document_builder_set_span (builder, 0, end * MS);
  return sp_document_builder_finish (builder, NULL, NULL);
}

static GArray *
list_commands (SpDocument *document, const SpQuery *query)
{
  g_autoptr (SpCallgraph) callgraph = sp_callgraph_new (document, query, NULL, NULL);

  return sp_callgraph_list_commands (callgraph);
}

/* A line is `TITLE START..END SELF/TOTAL`, and then the time on the chain after a `*`. */
static void
assert_tree (SpDocument *document, const SpQuery *query, const char *expected)
{
  g_autoptr (GArray) commands = list_commands (document, query);
  g_autoptr (GString) text = g_string_new (NULL);

  for (guint i = 0; i < commands->len; i++)
    {
      const SpCommand *command = &g_array_index (commands, SpCommand, i);

      g_string_append_printf (text, "%*s%s%s %d..%d %d/%d", (int) command->depth, "",
                              sp_document_get_process (document, command->process)->title,
                              command->is_fork ? "'" : "", (int) (command->start / MS),
                              (int) (command->end / MS), (int) command->self, (int) command->total);
      if (command->is_on_chain)
        g_string_append_printf (text, " *%d", (int) (command->chain_time / MS));
      g_string_append_c (text, '\n');
    }

  g_assert_cmpstr (text->str, ==, expected);
}

#define DOCUMENT_NEW(processes) document_new (processes, G_N_ELEMENTS (processes))

/* big.c costs the most, but the build does not wait for it. */
static const Process build[] = {
  { 1, NONE, 0, 100, 2, "make -j" },    { 2, 0, 1, 80, 79, "cc1 big.c" },
  { 3, 0, 2, 30, 1, "generate" },       { 4, 0, 31, 33, 2, "make -j" },
  { 4, 3, 33, 90, 1, "gcc -c late.c" }, { 5, 4, 34, 85, 50, "cc1 late.c" },
  { 6, 4, 86, 89, 3, "as /tmp/cc1.s" }, { 7, 0, 91, 99, 8, "ld" },
};

static void
test_chain_of_a_build (void)
{
  g_autoptr (SpDocument) document = DOCUMENT_NEW (build);

  assert_tree (document, NULL,
               "make 0..100 2/146 *5\n"
               " cc1 big.c 1..80 79/79\n"
               " generate 2..30 1/1 *28\n"
               " gcc late.c 31..90 3/56 *5\n"
               "  cc1 late.c 34..85 50/50 *51\n"
               "  as late.c 86..89 3/3 *3\n"
               " ld 91..99 8/8 *8\n");
}

static void
test_range_of_time_cuts_the_chain (void)
{
  g_autoptr (SpDocument) document = DOCUMENT_NEW (build);
  g_autoptr (SpQuery) query = sp_query_new ();

  sp_query_set_time_range (query, 32 * MS, 60 * MS);
  assert_tree (document, query,
               "make 0..100 0/51 *0\n"
               " cc1 big.c 1..80 0/0\n"
               " gcc late.c 31..90 1/51 *2\n"
               "  cc1 late.c 34..85 50/50 *26\n");
}

static void
test_exec_fork_and_daemon (void)
{
  static const Process processes[] = {
    { 1, NONE, 0, 20, 1, "sh run" },
    { 2, 0, 1, 10, 2, "sh run" },
    { 3, 1, 2, 60, 4, "server" },
    { 1, 0, 20, 50, 8, "client" },
  };
  g_autoptr (SpDocument) document = DOCUMENT_NEW (processes);

  assert_tree (document, NULL,
               "sh 0..50 1/15 *11\n"
               " sh' 1..10 2/6 *9\n"
               "  server 2..60 4/4\n"
               " client 20..50 8/8 *30\n");
}

static void
test_pipeline_is_charged_to_its_busy_stage (void)
{
  static const Process processes[] = {
    { 1, NONE, 0, 300, 0, "sh" },
    { 2, 0, 1, 97, 9, "cat" },
    { 3, 0, 2, 98, 95, "xz" },
    { 4, 0, 3, 100, 1, "wc" },
    /* This one does not end with its busy sibling, so it waited for something else. */
    { 5, 0, 100, 200, 99, "compute" },
    { 6, 0, 100, 300, 0, "sleep" },
  };
  g_autoptr (SpDocument) document = DOCUMENT_NEW (processes);

  assert_tree (document, NULL,
               "sh 0..300 0/204 *2\n"
               " cat 1..97 9/9\n"
               " xz 2..98 95/95 *96\n"
               " wc 3..100 1/1 *2\n"
               " compute 100..200 99/99\n"
               " sleep 100..300 0/0 *200\n");
}

static void
assert_well_formed (GArray *list, gint64 total, gint64 length)
{
  const SpCommand *commands = (const SpCommand *) list->data;
  gint64 selves = 0, chain = 0;

  for (guint i = 0; i < list->len; i++)
    {
      const SpCommand *command = &commands[i];
      gint64 below = 0;

      g_assert_cmpuint (i + command->n_descendants, <, list->len);
      for (guint j = i; j <= i + command->n_descendants; j++)
        below += commands[j].self;

      g_assert_cmpint (command->total, ==, below);
      g_assert_cmpint (command->chain_time, >=, 0);
      g_assert_cmpint (command->chain_time, <=, command->end - command->start);
      if (command->parent != NONE)
        {
          g_assert_cmpuint (command->depth, ==, commands[command->parent].depth + 1);
          g_assert_cmpuint (i - command->parent, <=, commands[command->parent].n_descendants);
          g_assert_true (!command->is_on_chain || commands[command->parent].is_on_chain);
        }

      selves += command->self;
      chain += command->chain_time;
    }

  g_assert_cmpint (selves, ==, total);
  g_assert_cmpint (chain, ==, length);
}

/* A damaged capture can give its processes any times, pids and names. */
static void
test_any_processes_add_up (void)
{
  for (guint32 seed = 0; seed < 500; seed++)
    {
      g_autoptr (GRand) rand = g_rand_new_with_seed (seed);
      Process processes[24] = { { 100, NONE, 0, 100, 0, "root" } };
      g_autoptr (SpDocument) document = NULL;
      g_autoptr (GArray) commands = NULL;

      for (int i = 1; i < (int) G_N_ELEMENTS (processes); i++)
        {
          int start = g_rand_int_range (rand, 0, 10) * 10;

          processes[i].pid = g_rand_int_range (rand, 1, 5);
          processes[i].parent = g_rand_int_range (rand, 0, i);
          processes[i].start = start;
          processes[i].end = g_rand_int_range (rand, start / 10, 11) * 10;
          processes[i].cpu = g_rand_int_range (rand, 0, 30);
          processes[i].command = g_rand_boolean (rand) ? "a" : "b";
        }

      document = DOCUMENT_NEW (processes);
      commands = list_commands (document, NULL);
      assert_well_formed (commands, sp_document_get_metric (document, 0)->total, 100 * MS);
    }
}

static void
test_titles (void)
{
  static const char *const cases[][3] = {
    { "/usr/lib/gcc/cc1 -quiet -MD x.d -MF y.c -include pre.c src/lex.c -dumpbase z.c -o /tmp/c.s",
      "cc1 lex.c" },
    { "cc1plus a/util.cpp", "cc1plus a/util.cpp", "a/util.cpp" },
    { "cc1plus b/util.cpp", "cc1plus b/util.cpp" },
    { "/usr/bin/clang-14 -cc1 -main-file-name ui.cc -o ui.o -x c++ ../gui/ui.cc",
      "clang-14 ui.cc" },
    { "aarch64-linux-gnu-g++-12 -c main.cc", "aarch64-linux-gnu-g++-12 main.cc" },
    { "rustc --crate-name app --edition=2021 src/main.rs --emit=link", "rustc main.rs" },
    { "rustc /cargo/regex-1.9/src/lib.rs", "rustc regex-1.9/src/lib.rs" },
    { "rustc /cargo/log-0.4/src/lib.rs", "rustc log-0.4/src/lib.rs" },
    { "rustc src/lib.rs", "rustc src/lib.rs" },
    { "cc1 two.c -o /tmp/ccA1.s", "cc1 two.c" },
    { "as -o two.o /tmp/ccA1.s", "as two.c" },
    { "as -o start.o start.S", "as start.S" },
    { "gcc one.c two.c", "gcc", "one.c two.c" },
    { "gcc -o app one.o", "gcc" },
    { "cc1", "cc1", "" },
    { "/usr/bin/vim  lex.c", "vim", " lex.c" },
  };
  Process processes[G_N_ELEMENTS (cases)];
  g_autoptr (SpDocument) document = NULL;

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    processes[i] = (Process){ (int) i + 1, NONE, 0, 1, 1, cases[i][0] };

  document = DOCUMENT_NEW (processes);
  g_assert_cmpstr (sp_document_get_process (document, 0)->source, ==, "src/lex.c");
  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_assert_cmpstr (sp_document_get_process (document, i)->title, ==, cases[i][1]);
      if (cases[i][2] != NULL)
        g_assert_cmpstr (sp_document_get_process (document, i)->arguments, ==, cases[i][2]);
    }
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);

  g_test_add_func ("/commands/chain-of-a-build", test_chain_of_a_build);
  g_test_add_func ("/commands/range-of-time-cuts-the-chain", test_range_of_time_cuts_the_chain);
  g_test_add_func ("/commands/exec-fork-and-daemon", test_exec_fork_and_daemon);
  g_test_add_func ("/commands/pipeline-is-charged-to-its-busy-stage",
                   test_pipeline_is_charged_to_its_busy_stage);
  g_test_add_func ("/commands/any-processes-add-up", test_any_processes_add_up);
  g_test_add_func ("/commands/titles", test_titles);

  return g_test_run ();
}
