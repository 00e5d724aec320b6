/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* Where stacks begin, in recordings of real programs. */

#include "support/sp-test-recording.h"

#define WHOLE "^[^;]+;(?!\\[truncated\\])"
#define CUT "^[^;]+;\\[truncated\\];"

typedef struct
{
  const char *name;
  const char *build;
  const char *arguments;
  const char *stacks[4];
} Case;

/* Without its build ID, the library's debug file is not found. */
#define WITH_BARE_LIBC                                                       \
  "mkdir -p lib && objcopy -R .note.gnu.build-id -R .gnu_debuglink \"$(gcc " \
  "-print-file-name=libc.so.6)\" lib/libc.so.6 && "

static const Case cases[] = {
  { "glibc",
    "gcc -O2",
    "--sampler perf -- ./roots thread coroutine signal-stack",
    { WHOLE "(__)?clone3?;start_thread;thread_main;leaf", WHOLE "__start_context;coroutine;leaf",
      CUT ".*;on_signal;leaf" } },
  { "musl",
    "musl-gcc -O2",
    "-- ./roots main thread",
    { WHOLE ".*;main;leaf", WHOLE ".*;thread_main;leaf" } },
  { "frame-pointers",
    WITH_BARE_LIBC "gcc -O2 -fno-omit-frame-pointer -Wl,-rpath,$PWD/lib",
    "--unwind fp -- ./roots main thread exit",
    { CUT ".*on_exit_called;leaf", WHOLE "libc.so.6\\+0x\\w+;main;leaf",
      WHOLE "libc.so.6\\+0x\\w+;thread_main;leaf" } },
  { "frame-pointers-musl",
    "musl-gcc -O2 -fno-omit-frame-pointer",
    "--unwind fp -- ./roots main thread",
    { WHOLE ".*;main;leaf", WHOLE ".*;thread_main;leaf" } },
#ifdef __x86_64__
  { "32-bit",
    "gcc -m32 -O2 -fno-omit-frame-pointer",
    "-- ./roots main thread",
    { WHOLE ".*;main;leaf", WHOLE ".*;thread_main;leaf" } },
#endif
};

static void
test_case (gconstpointer data)
{
  const Case *self = data;
  g_autofree char *folded = NULL;
  double total = 0;

  sp_test_sh ("%s -pthread -o roots $WORKLOADS/roots.c", self->build);
  folded = record (sp_test_unprivileged (), self->arguments);
  g_test_message ("%s", folded);

  for (guint i = 0; self->stacks[i] != NULL; i++)
    {
      g_assert_cmpfloat (weigh (folded, self->stacks[i]), >, 40);
      total += weigh (folded, self->stacks[i]);
    }

  g_assert_cmpfloat (total, >=, 0.95 * weigh (folded, ";leaf"));
}

static const char go_source[] =
    "package main\n"
    "import (\"fmt\"; \"sort\")\n"
    "func work(done chan bool) {\n"
    "  for round := 0; round < 60; round++ {\n"
    "    words := make([]string, 5000)\n"
    "    for i := range words { words[i] = fmt.Sprint(i * 7919 % 5003) }\n"
    "    sort.Strings(words)\n"
    "  }\n"
    "  done <- true\n"
    "}\n"
    "func main() { done := make(chan bool); go work(done); go work(done); <-done; <-done }\n";

static void
test_go (void)
{
  g_autofree char *folded = NULL;

  g_assert_true (g_file_set_contents ("roots.go", go_source, -1, NULL));
  sp_test_sh ("GOCACHE=$PWD/cache go build -o go roots.go && strip -o go-stripped go");

  folded = record ("", "-- ./go");
  g_assert_cmpfloat (weigh (folded, "^go;runtime\\.goexit.*;main\\.work"), >,
                     0.5 * count ("samples"));
  g_assert_cmpfloat (
      weigh (folded, "runtime\\.newproc[^;]*;runtime\\.systemstack[^;]*;runtime\\.gc"), ==, 0);
  g_assert_cmpint (count ("truncated"), <=, count ("samples") / 20);

  g_free (record ("", "-- ./go-stripped"));
  g_assert_cmpint (count ("truncated"), <=, count ("samples") / 10);
}

#ifdef __x86_64__
static const char collecting_source[] =
    "package main\n"
    "import (\"runtime\"; \"time\")\n"
    "var kept = make([]*int, 500000)\n"
    "func main() {\n"
    "  for i := range kept { kept[i] = new(int) }\n"
    "  for start := time.Now(); time.Since(start) < time.Second; { runtime.GC() }\n"
    "}\n";

/* Go collects garbage on the thread's own stack, and nothing is traced with this sampler. */
static void
test_go_in_the_kernel (void)
{
  g_autofree char *folded = NULL;

  if (!sp_test_require_root ())
    return;

  g_assert_true (g_file_set_contents ("collects.go", collecting_source, -1, NULL));
  sp_test_sh ("GOCACHE=$PWD/cache go build collects.go");
  folded = record ("", "--sampler perf -- ./collects");
  g_assert_cmpfloat (weigh (folded, "^collects;runtime\\.goexit.*;runtime\\.gcDrain"), >,
                     0.8 * weigh (folded, "runtime\\.gcDrain"));
}
#endif

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *path = g_strconcat ("/unwind/roots/", cases[i].name, NULL);

      g_test_add_data_func (path, &cases[i], test_case);
    }

  g_test_add_func ("/unwind/roots/go", test_go);
#ifdef __x86_64__
  g_test_add_func ("/unwind/roots/go-in-the-kernel", test_go_in_the_kernel);
#endif
  return g_test_run ();
}
