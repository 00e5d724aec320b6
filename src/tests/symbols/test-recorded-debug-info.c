/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* Whether each kind of symbol and debug info makes it from a recording into a report. */

#include "support/sp-test-recording.h"

#define MS 100
#define SPIN "spin " G_STRINGIFY (MS)

/* Builds "p", which is stripped, and "p.debug". */
static void
build_split (const char *flags)
{
  sp_test_sh ("rm -rf p p.debug debug && gcc -O2 -g -DINLINED %s -o p $WORKLOADS/namesake.c && "
              "objcopy --only-keep-debug p p.debug && strip p",
              flags);
}

static void
move_to_build_id_tree (void)
{
  sp_test_sh ("id=$(readelf -n p | sed -n 's/.*Build ID: //p'); dir=debug/.build-id/$(echo $id | "
              "cut -c-2); "
              "mkdir -p $dir && mv p.debug $dir/$(echo $id | cut -c3-).debug");
}

/* Takes @folded. */
static void
assert_stack (char *folded, const char *pattern)
{
  g_autofree char *owned = folded;

  g_test_message ("%s", pattern);
  assert_samples_for (weigh (owned, pattern), MS);
}

static char *
describe (const char *path)
{
  return sp_test_output ("sysprof-cli info %s 2>&1 | tr -s ' \\n' ' '", path);
}

static void
test_compilers (gconstpointer compiler)
{
  g_autofree char *lines = NULL;

  sp_test_sh ("%s -O2 -DINLINED -o p $WORKLOADS/namesake.c", (const char *) compiler);
  assert_stack (record ("", "-- ./p " SPIN), "^p;_start;.*;main;run;work;inlined_work");
  assert_stack (sp_test_output ("sysprof-cli export c --format folded --no-inline"),
                ";main;run;work($|;read_clock|;asm)");

  lines = sp_test_output ("rm p; sysprof-cli annotate c inlined_work");
  sp_assert_contains (lines, "namesake.c");
  sp_assert_contains (lines, "SPIN (ms);");
}

static void
test_debuglink (void)
{
  build_split ("-gz");
  sp_test_sh ("objcopy --add-gnu-debuglink=p.debug p");
  assert_stack (record (sp_test_unprivileged (), "-- ./p " SPIN), ";main;run;work;inlined_work");
}

static void
test_build_id_tree (void)
{
  build_split ("");
  move_to_build_id_tree ();
  assert_stack (record ("", "--debug-dir debug -- ./p " SPIN), ";main;run;work;inlined_work");
}

static void
test_stale_debug_file (void)
{
  g_autofree char *folded = NULL;
  g_autofree char *info = NULL;

  build_split ("-DNAME=stale");
  sp_test_sh ("mv p.debug stale.debug");
  build_split ("-DNAME=fresh");
  sp_test_sh ("objcopy --add-gnu-debuglink=p.debug p && mv stale.debug p.debug");

  folded = record ("", "-- ./p " SPIN);
  sp_assert_lacks (folded, "stale");
  assert_samples_for (weigh (folded, "^p;p\\+0x.*;p\\+0x"), MS);

  sp_test_sh ("rm p p.debug");
  info = describe ("c");
  sp_assert_contains (info, "p.debug");
  sp_assert_contains (info, "build ID");
}

static void
test_dwz (void)
{
  g_autofree char *folded = NULL;
  g_autofree char *info = NULL;

  sp_test_sh ("for name in p q; do gcc -O2 -g -DINLINED -DNAME=in_$name -o $name "
              "$WORKLOADS/namesake.c; done && "
              "dwz -m \"$PWD/common\" p q && readelf -p .debug_str common | grep -q inlined_work");
  assert_stack (record ("", "-- ./p " SPIN), ";main;run;in_p;inlined_work");

  sp_test_sh ("mv common away");
  folded = record ("", "-- ./p " SPIN);
  assert_samples_for (weigh (folded, ";main;run;in_p"), MS);
  sp_assert_lacks (folded, "inlined_work");
  sp_assert_lacks (folded, ";;");
  info = describe ("c");
  sp_assert_contains (info, "common");

  /* Once the file is back, the inlines can be had and the notice is void. */
  sp_test_sh ("mv away common && sysprof-cli symbolize c -o named");
  assert_stack (sp_test_output ("sysprof-cli export named --format folded"),
                ";main;run;in_p;inlined_work");
  g_free (info);
  info = describe ("named");
  sp_assert_lacks (info, "common");
}

static void
test_mini_debug_info (void)
{
  sp_test_sh ("gcc -O2 -shared -fPIC -DLIBRARY -DNAME=hidden -o mini.so $WORKLOADS/namesake.c && "
              "gcc -O2 -o p $WORKLOADS/namesake.c && "
              "objcopy --only-keep-debug mini.so mini && objcopy -S -K hidden -K read_clock "
              "mini && ! nm mini | grep -w run && "
              "xz -f mini && objcopy -S --add-section .gnu_debugdata=mini.xz mini.so");
  assert_stack (record ("", "-- ./p load ./mini.so 100 > /dev/null"), ";main;load;run;hidden");
}

static void
test_plt (gconstpointer flags)
{
  g_autofree char *folded = NULL;

  sp_test_sh ("gcc -O2 -fno-builtin %s -o p $WORKLOADS/plt-loop.c", (const char *) flags);
  folded = record ("", "-F 4000 -- ./p");
  g_assert_cmpfloat (weigh (folded, "labs@plt"), >, 0);
  g_assert_cmpfloat (weigh (folded, "^p;_start;.*;main;call_often;labs@plt"), ==,
                     weigh (folded, "labs@plt"));
  g_assert_cmpfloat (weigh (folded, "call_often;p\\+0x"), ==, 0);
}

/* The weight under the functions of "p" whose symbols match @pattern, named as c++filt does. */
static double
weigh_demangled (const char *folded, const char *pattern)
{
  g_autofree char *name = sp_test_output ("nm p | grep -o '%s' | c++filt -i | tr ';' :", pattern);
  g_autofree char *escaped = g_regex_escape_string (g_strchomp (name), -1);
  g_autofree char *regex = g_strdup_printf (";%s(;|$)", escaped);

  g_test_message ("%s", name);
  g_assert_true (name[0] != '\0' && name[0] != '_');
  return weigh (folded, regex);
}

static void
test_cxx_names (gconstpointer flags)
{
  g_autofree char *folded = NULL;

  sp_test_sh ("g++ -O2 %s -o p $WORKLOADS/overloads.cc", (const char *) flags);
  folded = record ("", "-- ./p");
  assert_samples_for (weigh_demangled (folded, "_Z.*workEi$"), 50);
  assert_samples_for (weigh_demangled (folded, "_Z.*workEd$"), 100);
  g_assert_cmpfloat (weigh_demangled (folded, "_Z.*open.*"), >, 15);
  g_assert_cmpfloat (weigh (folded, ";main;ns::promoted\\(\\)"), >, 15);
}

static void
test_rust_names (void)
{
  g_autofree char *folded = NULL;

  sp_test_sh ("rustc -O -g -C symbol-mangling-version=v0 -C prefer-dynamic -C rpath -o p "
              "$WORKLOADS/generic.rs");
  folded = record ("", "-- ./p > /dev/null");
  g_assert_cmpfloat (weigh_demangled (folded, "_R.*churn.*"), >, 0.5 * weigh (folded, ""));
  g_assert_cmpfloat (weigh (folded, ";generic::main;generic::churn::<.*>;generic::inlined_step"), >,
                     0);
}

static void
test_names_added_later (void)
{
  g_autofree char *info = NULL;
  g_autofree char *peer = NULL;

  build_split ("");
  move_to_build_id_tree ();
  assert_stack (record ("", "-- ./p " SPIN), "^p;p\\+0x.*;p\\+0x");
  info = describe ("c");
  sp_assert_contains (info, "it is stripped");

  assert_stack (sp_test_output ("sysprof-cli export c --format folded --debug-dir debug"),
                ";main;run;work;inlined_work");

  /* The debug file alone is enough, and afterwards not even that is needed. */
  sp_test_sh ("rm p && sysprof-cli symbolize c --debug-dir debug -o named && rm -r debug");
  assert_stack (sp_test_output ("sysprof-cli export named --format folded"),
                ";main;run;work;inlined_work");
  peer = sp_test_output ("$BUILD_ROOT/src/tests/capture/peer-sysprof callgraph named");
  assert_samples_for (weigh (peer, ";main;run;work"), MS);

  /* Nothing is lost where there is nothing to be had. */
  sp_test_sh ("sysprof-cli symbolize named -o again && sysprof-cli report named --json > before "
              "&& sysprof-cli report again --json | cmp - before");
}

static void
test_debuginfod (void)
{
  if (!sp_test_require_root ())
    return;

  build_split ("");
  sp_test_sh ("mkdir served && mv p.debug served");
  g_free (record ("", "-- ./p " SPIN));

  /* The server listens on every interface, so it gets a network that has only loopback. */
  sp_test_sh (
      "mv p served && no_proxy='*' DEBUGINFOD_URLS=http://127.0.0.1:8002 "
      "unshare -npf --mount-proc sh -ec '"
      "ip link set lo up; DEBUGINFOD_URLS= debuginfod -p 8002 -d index -c 1 -F served > log 2>&1 & "
      "id=$(readelf -n served/p | sed -n \"s/.*Build ID: //p\"); for kind in executable debuginfo; "
      "do "
      "until DEBUGINFOD_CACHE_PATH=$(mktemp -dp \"$PWD\") debuginfod-find $kind $id; do kill -0 "
      "$!; sleep 0.1; done; done; "
      "export DEBUGINFOD_CACHE_PATH=\"$PWD/cache\"; "
      "sysprof-cli symbolize c --no-debuginfod -o unnamed; sysprof-cli symbolize c -o named' && rm "
      "-r served cache");

  assert_stack (sp_test_output ("sysprof-cli export unnamed --format folded"),
                "^p;p\\+0x.*;p\\+0x");
  assert_stack (sp_test_output ("sysprof-cli export named --format folded"),
                ";main;run;work;inlined_work");
}

static void
test_sysroot (void)
{
  sp_test_sh ("gcc -O2 -g -DINLINED -o whole $WORKLOADS/namesake.c && strip -o p whole");
  g_free (record ("", "-- ./p " SPIN));
  sp_test_sh ("mkdir -p \"root$PWD\" && mv whole \"root$PWD/p\" && gcc -O2 -DNAME=wrong -o p "
              "$WORKLOADS/namesake.c");
  assert_stack (sp_test_output ("sysprof-cli export c --format folded --sysroot root"),
                ";main;run;work;inlined_work");
  assert_stack (sp_test_output (
                    "sysprof-cli symbolize c -o named && sysprof-cli export named --format folded"),
                "^p;p\\+0x.*;p\\+0x");
}

static void
test_malformed_debug_info (void)
{
  g_autofree char *notices = NULL;

  sp_test_sh ("gcc -O2 -g -DINLINED -o p $WORKLOADS/namesake.c && yes rubbish | head -c 4000 > "
              "rubbish && objcopy --update-section .debug_info=rubbish p");
  assert_stack (record ("", "-- sh -c './p spin 50; ./p spin 50'"), "^p;_start;.*;main;run;work");
  notices =
      sp_test_output ("sysprof-cli export c --format folded 2>&1 > /dev/null | grep -c \"$PWD/p\"");
  g_assert_cmpstr (notices, ==, "1\n");
}

static void
test_unreadable_binary_keeps_its_reason (void)
{
  g_autofree char *info = NULL;

  sp_test_sh ("gcc -O2 -fno-omit-frame-pointer -o p $WORKLOADS/tiny-jit.c");
  g_free (record ("", "-- ./p file " SPIN));
  info = describe ("c");
  sp_assert_contains (info, "code lacks names for callers");
  sp_assert_contains (info, "its file is damaged");
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);
  g_test_add_data_func ("/recorded-debug-info/gcc/dwarf-4", "gcc -gdwarf-4", test_compilers);
  g_test_add_data_func ("/recorded-debug-info/gcc/dwarf-5", "gcc -gdwarf-5", test_compilers);
  g_test_add_data_func ("/recorded-debug-info/gcc/debug-frame",
                        "gcc -g -fno-asynchronous-unwind-tables", test_compilers);
  g_test_add_data_func ("/recorded-debug-info/clang/dwarf-4", "clang -gdwarf-4", test_compilers);
  g_test_add_data_func ("/recorded-debug-info/clang/dwarf-5", "clang -gdwarf-5", test_compilers);
  g_test_add_func ("/recorded-debug-info/debuglink", test_debuglink);
  g_test_add_func ("/recorded-debug-info/build-id-tree", test_build_id_tree);
  g_test_add_func ("/recorded-debug-info/stale", test_stale_debug_file);
  g_test_add_func ("/recorded-debug-info/dwz", test_dwz);
  g_test_add_func ("/recorded-debug-info/mini-debug-info", test_mini_debug_info);
  g_test_add_data_func ("/recorded-debug-info/plt/lazy", "-Wl,-z,lazy", test_plt);
  g_test_add_data_func ("/recorded-debug-info/plt/now", "-Wl,-z,now", test_plt);
#ifdef __x86_64__
  g_test_add_data_func ("/recorded-debug-info/plt/cf-protection", "-fcf-protection -Wl,-z,ibtplt",
                        test_plt);
#endif
  g_test_add_data_func ("/recorded-debug-info/c++/symbols", "", test_cxx_names);
  g_test_add_data_func ("/recorded-debug-info/c++/dwarf", "-g", test_cxx_names);
  g_test_add_func ("/recorded-debug-info/rust", test_rust_names);
  g_test_add_func ("/recorded-debug-info/added-later", test_names_added_later);
  g_test_add_func ("/recorded-debug-info/sysroot", test_sysroot);
  g_test_add_func ("/recorded-debug-info/malformed", test_malformed_debug_info);
  g_test_add_func ("/recorded-debug-info/not-elf", test_unreadable_binary_keeps_its_reason);
  g_test_add_func ("/recorded-debug-info/debuginfod", test_debuginfod);
  return g_test_run ();
}
