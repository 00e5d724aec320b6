/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <sysprof.h>

#include "document/sp-document-builder-private.h"
#include "support/sp-test-document.h"
#include "support/sp-test.h"

#define OWN TRUE
#define OTHER FALSE

typedef struct
{
  gboolean is_own;
  const char *module;
  const char *name;
  const char *file;
} Function;

static SpCodeKind
get_kind (const char *module)
{
  if (g_str_equal (module, "[kernel]"))
    return SP_CODE_KIND_KERNEL;
  if (g_str_equal (module, "[jit]"))
    return SP_CODE_KIND_JIT;

  return strstr (module, ".so") != NULL ? SP_CODE_KIND_LIBRARY : SP_CODE_KIND_PROGRAM;
}

static guint32
add_function (SpDocumentBuilder *builder, const Function *function)
{
  guint32 module =
      sp_document_builder_add_module (builder, function->module, NULL, get_kind (function->module));

  return sp_document_builder_add_function (builder, module, function->name, function->file);
}

/* The first @n_in_target functions run in the recorded process, and the others in its child. */
static void
assert_classified (const Function *functions, gsize n_functions, gsize n_in_target)
{
  g_autoptr (SpDocumentBuilder) builder = sp_document_builder_new ("syscap");
  g_autofree guint32 *ids = g_new (guint32, n_functions);
  g_autoptr (SpDocument) document = NULL;

  sp_document_builder_add_metric (builder, "cpu", SP_UNIT_SAMPLES, 0);
  sp_document_builder_add_process (builder, 9, "sh", NULL, SP_NO_ID, 0, 1);
  sp_document_builder_add_process (builder, 9, "timeout", NULL, 0, 1, 9);
  sp_document_builder_add_process (builder, 10, "target", NULL, 1, 1, 9);
  sp_document_builder_add_process (builder, 11, "child", NULL, 2, 2, 8);
  sp_document_builder_add_thread (builder, 2, 10, NULL);
  sp_document_builder_add_thread (builder, 3, 11, NULL);

  for (gsize i = 0; i < n_functions; i++)
    {
      guint32 frame;

      ids[i] = add_function (builder, &functions[i]);
      frame = sp_document_builder_add_frame (builder, ids[i], NULL, 0, 0, FALSE);
      sp_document_builder_add_row (builder, 0, 3, i >= n_in_target,
                                   sp_document_builder_add_stack (builder, &frame, 1), 1);
    }

  document = sp_document_builder_finish (builder, NULL, NULL);
  for (gsize i = 0; i < n_functions; i++)
    if (sp_document_is_own_function (document, ids[i]) != functions[i].is_own)
      g_error ("%s in %s is taken for %s code", functions[i].name, functions[i].module,
               functions[i].is_own ? "other" : "own");
}

#define ASSERT_CLASSIFIED(functions) assert_classified (functions, G_N_ELEMENTS (functions), 0)

static void
test_modules (void)
{
  static const Function functions[] = {
    { OWN, "/home/a/app", "main" },
    { OWN, "/home/a/app", "app+0x1f0" },
    { OWN, "/home/a/build/libengine.so.1", "step" },
    { OWN, "/usr/local/lib/libengine.so", "step" },
    { OWN, "/usr/src/app/server", "main" },
    { OTHER, "/usr/lib/x86_64-linux-gnu/libz.so.1.2.13", "deflate", "./deflate.c" },
    { OTHER, "/lib64/ld-linux-x86-64.so.2", "dl_main" },
    { OTHER, "/opt/sdk/lib/libstdc++.so.6.0.30", "d_print_comp" },
    { OTHER, "/home/a/sysprof/build/libsysprof-sp-memory.so", "malloc" },
    { OTHER, "/home/a/miniforge3/envs/x/lib/libopenblas.so.0", "dgemm" },
    { OTHER, "/home/a/.venv/lib/python3.12/site-packages/numpy/_core.so", "add" },
    { OTHER, "/usr/local/bin/python3.12", "main" },
    { OTHER, "/opt/node/bin/node", "main" },
    { OTHER, "/opt/node/lib/libuv.so.1", "uv_run" },
    { OWN, "/opt/engine/lib/libengine.so", "step" },
    { OTHER, "/opt/jdk-21/lib/libzip.so", "inflate" },
    { OTHER, "[kernel]", "schedule" },
    { OTHER, "[vdso]", "clock_gettime" },
    { OTHER, "", "[truncated]" },
    { OTHER, "", "[not sampled]" },
  };

  ASSERT_CLASSIFIED (functions);
}

static void
test_installed_program_counts_if_recorded (void)
{
  static const Function functions[] = {
    { OWN, "/usr/bin/redis-check-rdb", "dictFind" },
    { OTHER, "/usr/lib/libjemalloc.so.2", "malloc" },
    { OTHER, "/usr/bin/python3.11", "PyEval_EvalCode" },
    { OTHER, "/usr/bin/env", "main" },
    { OTHER, "/usr/bin/sort", "main" },
  };

  assert_classified (functions, G_N_ELEMENTS (functions), 4);
}

static void
test_source_files (void)
{
  static const Function functions[] = {
    { OWN, "/a/app", "std::hash<Key>::operator()(Key const&) const", "/a/key.h" },
    { OWN, "/a/app", "parse", "/a/include/parse.h" },
    { OWN, "/a/app", "app::main::{closure#0}", "src/main.rs" },
    { OWN, "/a/app", "built_without_debug_info" },
    { OTHER, "/a/app", "sort", "/usr/include/c++/12/bits/stl_algo.h" },
    { OTHER, "/a/app", "min", "/opt/gcc/bin/../lib/gcc/x/14/../../../../include/c++/14/bits/x.h" },
    { OTHER, "/a/app", "memcpy", "/usr/include/x86_64-linux-gnu/bits/string_fortified.h" },
    { OTHER, "/a/app", "_mm_add_ps", "/usr/lib/gcc/x86_64-linux-gnu/12/include/xmmintrin.h" },
    { OTHER, "/a/app", "fold", "/rustc/59807616e/library/core/src/iter/traits/iterator.rs" },
    { OTHER, "/a/app", "find", "/home/a/.cargo/registry/src/x/regex-1.9.0/src/lib.rs" },
  };

  ASSERT_CLASSIFIED (functions);
}

static void
test_names_without_debug_info (void)
{
  static const Function functions[] = {
    { OWN, "/a/app", "core::Engine::run(int) const" },
    { OWN, "/a/app", "std::vector<int, std::allocator<int> > load<int>(char const*)" },
    { OWN, "/a/app", "_private_helper" },
    { OWN, "/a/app", "sort.constprop.0" },
    { OWN, "/a/app", "<app::Row as core::fmt::Display>::fmt" },
    { OWN, "/a/app", "<u64 as app::Digest>::digest" },
    { OWN, "/a/app", "<alloc::vec::Vec<u8> as app::Digest>::digest" },
    { OTHER, "/a/app", "void std::__introsort_loop<int*, long>(int*, int*, long)" },
    { OTHER, "/a/app", "core::ptr::drop_in_place<app::Row>" },
    { OTHER, "/a/app", "<alloc::vec::Vec<app::Row> as core::ops::drop::Drop>::drop" },
    { OTHER, "/a/app", "<&T as core::fmt::Display>::fmt" },
    { OTHER, "/a/app", "<std::fs::File>::open" },
    { OTHER, "/a/app", "_start" },
    { OTHER, "/a/app", "memcpy@plt" },
  };

  ASSERT_CLASSIFIED (functions);
}

static void
test_static_programs (void)
{
  static const Function functions[] = {
    { OWN, "/a/debug", "main", "main.c" },
    { OTHER, "/a/debug", "__libc_start_call_main" },
    { OTHER, "/a/debug", "malloc" },
    { OWN, "/a/plain", "main" },
    { OTHER, "/a/plain", "__libc_start_call_main" },
    { OTHER, "/a/plain", "_int_malloc" },
    { OWN, "/a/go", "main.work", "example.org/app/main.go" },
    { OWN, "/a/go", "app/internal/store.(*DB).Get" },
    { OTHER, "/a/go", "runtime.goexit.abi0" },
    { OTHER, "/a/go", "net/http.(*conn).serve", "net/http/server.go" },
    { OTHER, "/a/go", "aeshashbody", "runtime/asm_amd64.s" },
    { OWN, "/a/go", "churn", "/home/a/app/main.go" },
    { OTHER, "/a/go", "main._Cfunc_churn.abi0", "./_cgo_gotypes.go" },
    { OTHER, "/a/go", "_cgo_0fc79173da0f_Cfunc_churn", "/tmp/go-build/cgo-gcc-prolog" },
    { OTHER, "/a/go", "threadentry", "/_/runtime/cgo/gcc_linux_amd64.c" },
    { OTHER, "/a/go", "example.org/yaml.Parse", "/home/a/go/pkg/mod/example.org/yaml@v1/p.go" },
  };

  ASSERT_CLASSIFIED (functions);
}

static void
test_runtimes (void)
{
  static const Function scripts[] = {
    { OWN, "[jit]", "JS:*parse /srv/app.js:3:15" },
    { OWN, "[jit]", "py::Feed.drain:/srv/feed.py" },
    { OWN, "[jit]", "kernel_17" },
    { OTHER, "[jit]", "JS:~readFileSync node:fs:441:22" },
    { OTHER, "[jit]", "JS:*map /srv/node_modules/lodash/map.js:48:13" },
    { OTHER, "[jit]", "Builtin:ArraySort" },
    { OTHER, "[jit]", "py::loads:/usr/lib/python3.12/json/__init__.py" },
    { OTHER, "[jit]", "py::_find_and_load:<frozen importlib._bootstrap>" },
    { OTHER, "[jit]", "void [System.Private.CoreLib] System.Array::Sort(int32[])[Optimized]" },
    { OTHER, "[jit]", "[jit]+0x7f00" },
  };
  static const Function java[] = {
    { OWN, "[jit]", "long Hot.spin(java.lang.String)" },
    { OTHER, "[jit]", "int java.lang.String.hashCode()" },
    { OTHER, "[jit]", "Interpreter" },
    { OTHER, "[jit]", "StubRoutines (1)" },
    { OTHER, "/opt/java/lib/server/libjvm.so", "JavaCalls::call()" },
  };

  ASSERT_CLASSIFIED (scripts);
  ASSERT_CLASSIFIED (java);
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);

  g_test_add_func ("/own-code/modules", test_modules);
  g_test_add_func ("/own-code/installed-program-counts-if-recorded",
                   test_installed_program_counts_if_recorded);
  g_test_add_func ("/own-code/source-files", test_source_files);
  g_test_add_func ("/own-code/names-without-debug-info", test_names_without_debug_info);
  g_test_add_func ("/own-code/static-programs", test_static_programs);
  g_test_add_func ("/own-code/runtimes", test_runtimes);

  return g_test_run ();
}
