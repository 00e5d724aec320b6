/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* Each way in which a program comes by memory, and the conditions under which it may. */

#include "support/sp-test-recording.h"

#define SOURCES "\"$SOURCE_ROOT/src/tests/instrument/workloads\""
#define BUILD_WAYS "g++ -O1 -g -w -fno-builtin " SOURCES "/ways.cc "

typedef struct
{
  const char *name;
  const char *flags;
  const char *preload;
} Allocator;

static const Allocator allocators[] = {
  { "glibc" },
  { "jemalloc-linked", "-DJEMALLOC -ljemalloc" },
  { "jemalloc-preloaded", NULL, "libjemalloc.so.2" },
  { "jemalloc-built-in", "-DJEMALLOC -l:libjemalloc_pic.a" },
  { "tcmalloc-linked", "-DTCMALLOC -ltcmalloc_minimal" },
  { "tcmalloc-preloaded", NULL, "libtcmalloc_minimal.so.4" },
  { "tcmalloc-built-in", "-DTCMALLOC -no-pie -l:libtcmalloc_minimal.a" },
  { "mimalloc-linked", "-DMIMALLOC -lmimalloc" },
  { "mimalloc-preloaded", NULL, "libmimalloc.so.2" },
  /* Debian has no archive of it. Under another name it counts as a part of the program. */
  { "mimalloc-built-in", "-DMIMALLOC -lmimalloc", "./libinside.so" },
};

static char *
record_allocations (const char *arguments)
{
  return sp_test_output ("rm -f c; %s sysprof-cli record -q -o c --memprof %s",
                         sp_test_unprivileged (), arguments);
}

static char *
fold_leaks (void)
{
  char *folded = sp_test_output ("sysprof-cli export c --format folded --metric leaked");

  g_test_message ("%s", folded);
  return folded;
}

static void
assert_leaks (const char *arguments, const char *pattern, double bytes)
{
  g_autofree char *output = record_allocations (arguments);
  g_autofree char *leaks = fold_leaks ();

  g_assert_cmpfloat (weigh (leaks, pattern), ==, bytes);
}

static void
test_allocator (gconstpointer data)
{
  const Allocator *allocator = data;
  g_autofree char *arguments =
      g_strdup_printf ("-e LD_PRELOAD=%s -- ./%s standard own", allocator->preload ?: "",
                       allocator->flags != NULL ? "linked" : "ways");
  g_autofree char *leaks = NULL;

  if (allocator->flags != NULL)
    sp_test_sh (BUILD_WAYS "-o linked %s", allocator->flags);

  g_free (record_allocations (arguments));
  leaks = fold_leaks ();
  g_assert_cmpfloat (weigh (leaks, ";main;by_standard"), ==, 4095);
  g_assert_cmpfloat (weigh (leaks, ";main;by_own$"), ==, allocator->flags != NULL ? 1000 : 0);
}

static void
test_heaps (void)
{
  g_autofree char *info = NULL;

  sp_test_sh (BUILD_WAYS "-o linked -DMIMALLOC -lmimalloc");
  assert_leaks ("-- ./linked heaps", ";by_heaps$", 1200);
  assert_leaks ("-e LD_PRELOAD=./libinside.so -- ./linked heaps", ";by_heaps$", 1200);

  /* A heap does not tell which addresses it gave out for these. */
  assert_leaks ("-- ./linked aligned-heaps", ";by_heaps$", 0);
  info = sp_test_output ("sysprof-cli info c");
  sp_assert_contains (info, "allocations are incomplete");
}

static void
test_failing_new (void)
{
  g_autofree char *output = record_allocations ("-e LD_PRELOAD=libjemalloc.so.2 -- ./ways refused");
  g_autofree char *leaks = fold_leaks ();

  g_assert_cmpstr (output, ==, "caught\n");
  g_assert_cmpfloat (weigh (leaks, ";main;after_refusal$"), ==, 5);
}

static void
test_mappings (void)
{
  assert_leaks ("-- ./ways mappings", ";main;by_mappings$", 7.0 * getpagesize ());
}

/* An allocator so small that its callers keep values in registers which a call may change. */
#define TINY_ALLOCATOR                                                                   \
  "static char pool[1 << 20]; static unsigned long used; void *volatile kept;"           \
  "__attribute__ ((noinline)) void *je_malloc (unsigned long n) {"                       \
  "  return pool + (used += n + 15 & ~15) - (n + 15 & ~15); }"                           \
  "__attribute__ ((noinline)) void *je_realloc (void *p, unsigned long n) { return 0; }" \
  "__attribute__ ((noinline)) void je_free (void *p) { asm volatile (\"\" :: \"r\" (p)); }"

static void
test_plug_ins (gconstpointer allocator)
{
  g_autofree char *leaks = NULL;

  sp_test_sh (
      "echo '%s __attribute__ ((constructor)) void begin (void) { kept = TAKE (10); }"
      "void leak_in_plug_in (void) { GIVE (TAKE (50)); kept = TAKE (100); }' |"
      "gcc -O2 -g -w -fno-builtin -fno-semantic-interposition -x c -shared -fPIC %s -o plug.so -",
      allocator != NULL ? TINY_ALLOCATOR : "void *malloc (); void *volatile kept;",
      allocator != NULL ? "-DTAKE=je_malloc -DGIVE=je_free" : "-DTAKE=malloc -DGIVE=free");

  g_free (record_allocations ("-- ./ways plug-ins"));
  leaks = sp_test_output ("sysprof-cli export c --format folded --metric allocated");
  g_assert_cmpfloat (weigh (leaks, ";main;by_plug_in;leak_in_plug_in$"), ==, 3 * 150);
  g_assert_cmpfloat (weigh (leaks, ";main;.*;begin$"), ==, 3 * 10);
}

static void
test_registers_are_kept (void)
{
  g_autofree char *output = NULL, *bare = NULL, *leaks = NULL;

  sp_test_sh ("echo '" TINY_ALLOCATOR "int main (int c) { double x = c; long a = c, b = 2 * c;"
              "for (long i = 0; i < 100 * c; i++) { je_free (je_malloc (8)); kept = je_malloc (3);"
              "x = x * 1.01 + i; a += b; b ^= a + i; } printf (\"%%f %%ld %%ld\", x, a, b); }' |"
              "gcc -O2 -g -w -x c -o tiny -");
  bare = sp_test_output ("./tiny");
  output = record_allocations ("-- ./tiny");
  leaks = fold_leaks ();
  g_assert_cmpstr (output, ==, bare);
  g_assert_cmpfloat (weigh (leaks, ";main$"), ==, 300);
}

static void
test_rust (gconstpointer allocator)
{
  sp_test_sh ("echo '%s #[inline(never)] fn forget () { drop (format! (\"{:300}\", 1)); "
              "println! (\"{:p}\", vec![1u8; 5000].leak ()); } fn main () { forget () }' |"
              "rustc -g -o rusty -",
              (const char *) allocator);
  assert_leaks ("-- ./rusty", "::forget", 5000);
}

#define RUST_ALLOCATOR                                                                         \
  "use std::alloc::*; struct Bump; static mut POOL: [u128; 9999] = [0; 9999];"                 \
  "static mut USED: usize = 0; #[global_allocator] static BUMP: Bump = Bump;"                  \
  "unsafe impl GlobalAlloc for Bump { unsafe fn dealloc (&self, _: *mut u8, _: Layout) {}"     \
  "unsafe fn alloc (&self, l: Layout) -> *mut u8 { let at = USED; USED += l.size () / 16 + 1;" \
  "(std::ptr::addr_of_mut! (POOL) as *mut u128).add (at) as *mut u8 } }"

static void
test_cramped (gconstpointer arguments)
{
  assert_leaks (arguments, ";leak$", 777);
}

static void
test_signal_handler (void)
{
  assert_leaks ("-- ./cramped signal", ";main;.*raise.*;on_signal;leak$", 777);
}

/* Most of them end before a sample or a look at /proc would bring their mappings. */
static void
test_short_processes_have_names (void)
{
  g_autofree char *leaks = NULL;

  sp_test_sh (
      "gcc -o deny \"$WORKLOADS/deny.c\" && rm -f c && %s sysprof-cli record -q -o c --memprof "
      "-- sh -c 'for i in $(seq 100); do ./cramped thread; done'",
      without_perf_event ());
  leaks = fold_leaks ();
  g_assert_cmpfloat (weigh (leaks, ";leak$"), ==, 100 * 777);
}

static void
test_no_free_descriptors (void)
{
  assert_leaks ("-- ./cramped descriptors", ";leak$", 2 * 777);
}

static void
test_missed_free_is_no_leak (void)
{
  g_autofree char *info = NULL;

  assert_leaks ("-- ./cramped sandbox", ";leak$", 0);
  info = sp_test_output ("sysprof-cli info c");
  sp_assert_contains (info, "could not hand over");
}

static void
test_other_network_namespace (void)
{
  assert_leaks ("-- unshare -rn ./cramped thread", ";leak$", 777);
}

static void
test_cleared_environment_stays_clear (void)
{
  g_autofree char *output = record_allocations (
      "--trace-functions -- env -i A=1 LD_PRELOAD=libm.so.6 env -u LD_PRELOAD B=2 /usr/bin/env");

  g_assert_cmpstr (output, ==, "A=1\nB=2\n");
}

static void
test_static_child_gets_a_notice (void)
{
  g_autofree char *info = NULL;

  sp_test_sh ("echo 'int main (int c, char **v, char **e) { return *e != 0; }' |"
              "gcc -x c -static -o alone -");
  g_free (record_allocations ("-- env -i ./alone"));
  info = sp_test_output ("sysprof-cli info c");
  sp_assert_contains (info, "missing for programs that are static");
}

#ifdef __x86_64__
static void
test_32_bit_program_prints_no_error (void)
{
  sp_test_sh ("echo 'int main (void) { puts (getenv (\"LD_PRELOAD\") ?: \"none\"); }' |"
              "gcc -w -include stdlib.h -x c -m32 -o narrow -");

  for (const char *const *command =
           (const char *[]){ "-- ./narrow", "-- sh -c './narrow; true'",
                             "-e LD_PRELOAD=libm.so.6 -- env ./narrow", NULL };
       *command != NULL; command++)
    {
      g_autoptr (SpTestResult) result =
          sp_test_run ("sysprof-cli record -q -f -o c --memprof --trace-functions %s", *command);

      sp_assert_lacks (result->err, "ld.so");
      g_assert_cmpstr (result->out, ==, strstr (*command, "libm") ? "libm.so.6\n" : "none\n");
    }
}

/* The generated code clears the frame pointer, and calls the function that it is given. */
static void
test_stack_that_ends_in_generated_code (void)
{
  sp_test_sh ("echo 'void *volatile kept; void leak (void) { kept = malloc (777); }"
              "int main (void) { void (*run) () = mmap (0, 99, 7, 0x22, -1, 0);"
              "memcpy (run, \"\\x55\\x31\\xed\\xff\\xd7\\x5d\\xc3\", 7); run (leak); }' |"
              "gcc -w -include sys/mman.h -x c -o generator -");
  assert_leaks ("-- ./generator", "^generator;\\[truncated\\];.*;leak$", 777);
}
#endif

static void
test_late_exit_handler (void)
{
  g_autofree char *output = record_allocations ("-e WORD=still-here -- ./cramped late");

  g_assert_cmpstr (output, ==, "still-here\n");
}

static void
test_threads_cost_little_memory (void)
{
  g_autofree char *bare = sp_test_output ("./cramped crowd");
  g_autofree char *recorded = record_allocations ("-- ./cramped crowd");
  g_autofree char *leaks = fold_leaks ();

  g_test_message ("%s KiB bare, %s KiB recorded", bare, recorded);
  g_assert_cmpfloat (g_ascii_strtod (recorded, NULL) - g_ascii_strtod (bare, NULL), <, 40e6 / 1024);
  g_assert_cmpfloat (weigh (leaks, ";churn;leak$"), ==, 200 * 777);
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);
  sp_test_sh (BUILD_WAYS "-o ways && gcc -O1 -g -D_GNU_SOURCE -Wl,-z,now -o cramped " SOURCES
                         "/cramped.c && cp $(gcc -print-file-name=libmimalloc.so) libinside.so");

  for (gsize i = 0; i < G_N_ELEMENTS (allocators); i++)
    {
      g_autofree char *path = g_strconcat ("/allocators/", allocators[i].name, NULL);

      g_test_add_data_func (path, &allocators[i], test_allocator);
    }

  g_test_add_func ("/allocators/mimalloc-heaps", test_heaps);
  g_test_add_func ("/allocators/failing-new", test_failing_new);
  g_test_add_func ("/allocators/mappings", test_mappings);
  g_test_add_data_func ("/allocators/plug-ins", NULL, test_plug_ins);
  g_test_add_data_func ("/allocators/plug-ins-with-their-own", "", test_plug_ins);
  g_test_add_func ("/allocators/registers-are-kept", test_registers_are_kept);
  g_test_add_data_func ("/allocators/rust", "", test_rust);
  g_test_add_data_func ("/allocators/rust-with-its-own", RUST_ALLOCATOR, test_rust);

  g_test_add_data_func ("/conditions/small-coroutine", "-- ./cramped coroutine", test_cramped);
  g_test_add_data_func ("/conditions/small-thread", "-- ./cramped thread", test_cramped);
  g_test_add_data_func ("/conditions/cleared-environment",
                        "-- env -i /bin/sh -c 'env -i ./cramped thread; true'", test_cramped);
  g_test_add_func ("/conditions/cleared-environment-stays-clear",
                   test_cleared_environment_stays_clear);
  g_test_add_func ("/conditions/other-network-namespace", test_other_network_namespace);
  g_test_add_func ("/conditions/short-processes", test_short_processes_have_names);
  g_test_add_func ("/conditions/no-free-descriptors", test_no_free_descriptors);
  g_test_add_func ("/conditions/missed-free-is-no-leak", test_missed_free_is_no_leak);
  g_test_add_func ("/conditions/static-child-gets-a-notice", test_static_child_gets_a_notice);
#ifdef __x86_64__
  g_test_add_func ("/conditions/32-bit-program", test_32_bit_program_prints_no_error);
  g_test_add_func ("/conditions/generated-code", test_stack_that_ends_in_generated_code);
#endif
  g_test_add_func ("/conditions/signal-handler", test_signal_handler);
  g_test_add_func ("/conditions/late-exit-handler", test_late_exit_handler);
  g_test_add_func ("/conditions/threads-cost-little-memory", test_threads_cost_little_memory);
  return g_test_run ();
}
