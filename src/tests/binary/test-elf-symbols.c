/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "base/sp-limits.h"
#include "binary/sp-demangle-private.h"
#include "sp-test-binary.h"

static const Build layouts[] = {
  { "bfd", "gcc -pie" },
  { "bfd-fixed", "gcc -no-pie" },
  { "bfd-one-segment", "gcc -Wl,-z,noseparate-code,-z,max-page-size=0x200000" },
  { "static", "gcc -static" },
  { "gold", "gcc -fuse-ld=gold" },
  { "lld", "gcc -fuse-ld=lld" },
  { "lld-fixed", "gcc -fuse-ld=lld -no-pie" },
  { "mold", "gcc -fuse-ld=mold" },
  { "mold-fixed", "gcc -fuse-ld=mold -no-pie" },
};

/* The debug file alone must lead to the same offsets, though objcopy rewrites its segments. */
static void
test_layout (gconstpointer data)
{
  g_autoptr (SpBinary) binary = NULL;
  g_autoptr (SpBinary) hollow = NULL;
  g_autofree char *build_id = NULL;
  guint64 offset, vaddr, back;
  char bytes[7] = "";

  sp_test_enter_directory ();
  sp_test_write_inlines ();
  sp_test_sh ("%s -O2 -Wl,--build-id -o x inlines.c && objcopy --only-keep-debug x hollow",
              ((const Build *) data)->command);
  binary = sp_test_open ("x", NULL);
  hollow = sp_test_open ("hollow", NULL);
  offset = sp_test_find_mark ("x", "leaf");
  build_id = sp_test_build_id ("x");

  assert_chain (binary, offset, "outer");
  assert_chain (binary, sp_test_find_mark ("x", "main"), "main");
  assert_chain (binary, G_MAXUINT64, "");
  assert_chain (hollow, offset, "outer");
  g_assert_cmpstr (sp_binary_get_build_id (binary), ==, build_id);
  g_assert_cmpstr (sp_binary_find_symbol (binary, sp_binary_get_entry (binary), NULL, NULL), ==,
                   "_start");

  g_assert_true (sp_binary_offset_to_vaddr (binary, offset, &vaddr));
  g_assert_true (sp_binary_vaddr_to_offset (hollow, vaddr, &back));
  g_assert_cmpuint (back, ==, offset);
  g_assert_cmpuint (sp_binary_read (binary, vaddr, bytes, 6), ==, 6);
  g_assert_cmpstr (bytes, ==, "<leaf>");
  g_assert_cmpuint (sp_binary_read (hollow, vaddr, bytes, 6), ==, 0);
  sp_test_assert_notice (binary, NULL);
}

static const Build linkages[] = {
  { "lazy", "gcc -Wl,-z,lazy" },
  { "now", "gcc -Wl,-z,now" },
  { "cf-protection", "gcc -fcf-protection -Wl,-z,ibtplt" },
  { "gold", "gcc -fuse-ld=gold" },
  { "lld", "gcc -fuse-ld=lld" },
  { "lld-cf-protection", "gcc -fcf-protection -fuse-ld=lld -Wl,-z,force-ibt" },
  { "mold", "gcc -fuse-ld=mold" },
  { "i386", "gcc -m32" },
  { "i386-cf-protection", "gcc -m32 -fcf-protection -Wl,-z,ibtplt" },
  { "aarch64", "aarch64-linux-gnu-gcc" },
  { "aarch64-bti", "aarch64-linux-gnu-gcc -mbranch-protection=standard -Wl,-z,pac-plt" },
  { "aarch64-lld", "clang --target=aarch64-linux-gnu -fuse-ld=lld" },
};

/* The stubs are wherever the calls really go. Taking an address moves a stub to .plt.got. */
static void
test_plt (gconstpointer data)
{
  static const char *const expected[] = { "zebra@plt", "ns::f(int)@plt", "taken@plt" };
  const Build *build = data;
  g_autoptr (SpBinary) binary = NULL;
  g_autofree char *calls = NULL;
  char *at;

  sp_test_enter_directory ();
  sp_test_write ("x.c", "void zebra (void), _ZN2ns1fEi (void), taken (void);\n"
                        "void *address (void) { return taken; }\n"
                        "int calls (void) { zebra (); _ZN2ns1fEi (); taken (); return 1; }\n");
  sp_test_sh ("%s -O2 -fPIC -shared -nostdlib -s -o x.so x.c", build->command);
  calls = sp_test_output ("%sobjdump --disassemble=calls --no-show-raw-insn x.so | "
                          "awk '$2 == \"call\" || $2 == \"bl\" { print $3 }' | tail -3",
                          g_str_has_prefix (build->name, "aarch64") ? "aarch64-linux-gnu-" : "");
  binary = sp_test_open ("x.so", NULL);
  at = calls;

  for (guint i = 0; i < G_N_ELEMENTS (expected); i++)
    {
      guint64 target = g_ascii_strtoull (at, &at, 16);
      guint64 start, end;

      g_assert_cmpstr (sp_binary_find_symbol (binary, target, &start, &end), ==, expected[i]);
      g_assert_cmpuint (start, ==, target);
      g_assert_cmpuint (end - start, >=, 8);
      g_assert_cmpstr (sp_binary_find_symbol (binary, end - 1, NULL, NULL), ==, expected[i]);
    }
}

static void
test_plt_of_indirect_function (void)
{
  g_autoptr (SpBinary) binary = NULL;
  g_autofree char *call = NULL;

  sp_test_enter_directory ();
  sp_test_write ("x.c", "#include <string.h>\n"
                        "int main (int argc, char **argv) { return strlen (*argv) + 1; }\n");
  call = sp_test_output ("gcc -O2 -static -o x x.c && objdump --disassemble=main "
                         "--no-show-raw-insn x | awk '$2 == \"call\" { print $3 }'");
  binary = sp_test_open ("x", NULL);

  g_assert_cmpstr (sp_binary_find_symbol (binary, g_ascii_strtoull (call, NULL, 16), NULL, NULL),
                   ==, "strlen@plt");
}

static void
test_aliases_and_labels (void)
{
  g_autoptr (SpBinary) binary = NULL;
  g_autoptr (SpBinary) stripped = NULL;

  sp_test_enter_directory ();
  sp_test_write ("x.s", ".text\n"
                        ".globl __libc_get, cget, bare\n"
                        ".weak get\n"
                        ".irp name, __libc_get, cget, get, g\n"
                        "  .type \\name, @function; .size \\name, 32; \\name:\n"
                        ".endr\n"
                        "  .ascii \"<get>\"; loop: .ascii \"<loop>\"; .balign 32\n"
                        "  .ascii \"<padding>\"\n"
                        "bare: .ascii \"<bare>\"\n"
                        "hidden: .cfi_startproc; .ascii \"<hidden>\"; .cfi_endproc\n"
                        "  .cfi_startproc; .ascii \"<nameless>\"; .cfi_endproc\n");
  sp_test_sh ("gcc -shared -nostdlib -o x.so x.s && strip -o stripped.so x.so");
  binary = sp_test_open ("x.so", NULL);
  stripped = sp_test_open ("stripped.so", NULL);

  assert_chain (binary, sp_test_find_mark ("x.so", "get"), "get");
  assert_chain (binary, sp_test_find_mark ("x.so", "loop"), "get");
  assert_chain (binary, sp_test_find_mark ("x.so", "padding"), "");
  assert_chain (binary, sp_test_find_mark ("x.so", "bare"), "bare");
  assert_chain (binary, sp_test_find_mark ("x.so", "hidden"), "hidden");
  assert_chain (binary, sp_test_find_mark ("x.so", "nameless"), "");
  assert_chain (stripped, sp_test_find_mark ("x.so", "get"), "get");
  assert_chain (stripped, sp_test_find_mark ("x.so", "hidden"), "");
}

static void
test_libc_aliases (void)
{
  static const char *const names[] = { "malloc", "free",    "puts",  "read",
                                       "strchr", "strrchr", "memcmp" };
  g_autofree char *path = g_strchomp (sp_test_output ("gcc -print-file-name=libc.so.6"));
  g_autoptr (SpBinary) libc = NULL;

  /* With these gone, it makes no difference whether its debug file is installed. */
  sp_test_sh ("objcopy -R .note.gnu.build-id -R .gnu_debuglink %s libc", path);
  libc = sp_test_open ("libc", NULL);

  for (guint i = 0; i < G_N_ELEMENTS (names); i++)
    g_assert_true (sp_test_find_symbol (libc, names[i], NULL, NULL));
}

static void
test_unnamed_function_has_a_start (void)
{
  g_autoptr (GArray) frames = g_array_new (FALSE, FALSE, sizeof (SpInlineFrame));
  g_autoptr (SpBinary) stripped = NULL;
  g_autoptr (SpBinary) binary = NULL;
  SpResolvedOffset results[2];
  guint64 offsets[2];
  guint64 start, end, offset;

  sp_test_enter_directory ();
  sp_test_write_inlines ();
  sp_test_sh ("gcc -O2 -no-pie -o x inlines.c && strip -o stripped x");
  binary = sp_test_open ("x", NULL);
  stripped = sp_test_open ("stripped", NULL);
  offsets[0] = sp_test_find_mark ("x", "outer");
  offsets[1] = sp_test_find_mark ("x", "leaf");

  g_assert_cmpint (sp_binary_get_names (binary), ==, SP_BINARY_NAMES_SYMBOLS);
  g_assert_cmpint (sp_binary_get_names (stripped), ==, SP_BINARY_NAMES_EXPORTED);
  g_assert_false (sp_test_find_symbol (stripped, "outer", NULL, NULL));
  g_assert_true (sp_test_find_symbol (binary, "outer", &start, &end));
  g_assert_true (sp_binary_vaddr_to_offset (binary, start, &offset));
  g_assert_true (sp_binary_resolve (stripped, offsets, 2, results, frames, NULL));

  for (guint i = 0; i < 2; i++)
    {
      g_assert_cmpuint (results[i].n_frames, ==, 0);
      g_assert_cmpuint (results[i].function_offset, ==, offset);
      g_assert_cmpuint (results[i].function_size, ==, end - start);
    }
}

static gboolean
has_cfi (SpBinary *binary, guint64 offset)
{
  g_autofree Dwarf_Frame *frame = NULL;
  guint64 vaddr;

  g_assert_true (sp_binary_offset_to_vaddr (binary, offset, &vaddr));
  sp_binary_lock_cfi (binary);
  frame = sp_binary_find_cfi_frame (binary, vaddr);
  sp_binary_unlock_cfi (binary);

  return frame != NULL;
}

static void
test_no_section_headers (void)
{
  static const char *const hashes[] = { "gnu", "sysv" };

  sp_test_enter_directory ();
  sp_test_write_inlines ();

  for (guint i = 0; i < G_N_ELEMENTS (hashes); i++)
    {
      g_autoptr (SpBinary) binary = NULL;

      sp_test_sh ("gcc -O2 -shared -fPIC -Wl,--hash-style=%s -o x inlines.c && "
                  "llvm-objcopy --strip-sections x",
                  hashes[i]);
      binary = sp_test_open ("x", NULL);

      assert_chain (binary, sp_test_find_mark ("x", "main"), "main");
      assert_chain (binary, sp_test_find_mark ("x", "leaf"), "");
      g_assert_true (has_cfi (binary, sp_test_find_mark ("x", "leaf")));
      g_assert_nonnull (sp_binary_get_build_id (binary));
      sp_test_assert_notice (binary, NULL);
    }
}

static void
test_frames_need_no_index (void)
{
  static const char *const edits[] = { "-R .eh_frame_hdr", "--update-section .eh_frame_hdr=junk" };

  sp_test_enter_directory ();
  sp_test_write_inlines ();
  sp_test_sh ("gcc -O2 -o whole inlines.c && echo 'not an index' > junk");

  for (guint i = 0; i < G_N_ELEMENTS (edits); i++)
    {
      g_autoptr (SpBinary) binary = NULL;

      sp_test_sh ("llvm-objcopy %s whole x", edits[i]);
      binary = sp_test_open ("x", NULL);
      g_assert_true (has_cfi (binary, sp_test_find_mark ("x", "leaf")));
    }
}

static void
test_debug_frame (void)
{
  g_autoptr (SpBinary) whole = NULL;
  g_autoptr (SpBinary) bare = NULL;
  g_autoptr (SpBinary) linked = NULL;
  guint64 offset;

  sp_test_enter_directory ();
  sp_test_write_inlines ();
  sp_test_sh ("gcc -O2 -g -fno-asynchronous-unwind-tables -o whole inlines.c && "
              "objcopy --only-keep-debug --compress-debug-sections whole frames && "
              "strip -o bare whole && objcopy --add-gnu-debuglink=frames bare linked");
  offset = sp_test_find_mark ("whole", "leaf");

  g_assert_true (has_cfi (whole = sp_test_open ("whole", NULL), offset));
  g_assert_true (has_cfi (linked = sp_test_open ("linked", NULL), offset));
  g_assert_false (has_cfi (bare = sp_test_open ("bare", NULL), offset));
}

static const Build go_builds[] = {
  { "fixed", "" },
  { "pie", "-buildmode=pie" },
  { "system-linker", "-ldflags=-linkmode=external" },
  { "system-linker-pie", "-buildmode=pie -ldflags=-linkmode=external" },
};

static void
test_stripped_go (gconstpointer data)
{
  g_autoptr (SpBinary) whole = NULL;
  g_autoptr (SpBinary) stripped = NULL;
  gboolean has_inlined = FALSE;
  guint64 start, end, offset;

  sp_test_enter_directory ();
  sp_test_write ("x.go", "package main\n"
                         "//go:noinline\n"
                         "func work() { println() }\n"
                         "func helper() { work() }\n"
                         "func main() { helper() }\n");
  sp_test_sh (
      "GOCACHE=$BUILD_ROOT/go-cache ${SP_TEST_GO:-go} build %s -o x x.go && strip -o stripped x",
      ((const Build *) data)->command);
  whole = sp_test_open ("x", NULL);
  stripped = sp_test_open ("stripped", NULL);

  g_assert_true (sp_test_find_symbol (whole, "main.work", &start, &end));
  g_assert_true (sp_binary_vaddr_to_offset (whole, start, &offset));
  assert_chain (whole, offset, "main.work x.go:3");
  g_assert_cmpstr (sp_binary_find_symbol (stripped, start, NULL, NULL), ==, "main.work");
  g_assert_cmpstr (sp_binary_find_symbol (stripped, end - 1, NULL, NULL), ==, "main.work");
  g_assert_cmpstr (sp_binary_find_symbol (stripped, start - 1, NULL, NULL), !=, "main.work");
  assert_chain (stripped, offset, "main.work x.go:3");

  /* Each instruction of main() has the chain that DWARF gives it. */
  g_assert_true (sp_test_find_symbol (whole, "main.main", &start, &end));
  g_assert_true (sp_binary_vaddr_to_offset (whole, start, &offset));
  for (guint64 i = 0; i < end - start; i++)
    {
      g_autofree char *expected = sp_test_describe (whole, offset + i);

      assert_chain (stripped, offset + i, expected);
      has_inlined |= g_str_has_prefix (expected, "main.helper");
    }

  g_assert_true (has_inlined);
  g_assert_cmpint (sp_binary_get_names (stripped), ==, SP_BINARY_NAMES_SYMBOLS);
  sp_test_assert_notice (stripped, NULL);
}

static void
test_vdso (void)
{
  g_autoptr (SpBinary) vdso = sp_binary_new_for_vdso (NULL, NULL);
  guint64 start, offset;

  g_assert_nonnull (vdso);
  g_assert_true (sp_test_find_symbol (vdso, "clock_gettime", &start, NULL) ||
                 sp_test_find_symbol (vdso, "__kernel_clock_gettime", &start, NULL));
  g_assert_true (sp_binary_vaddr_to_offset (vdso, start, &offset));
  g_assert_true (has_cfi (vdso, offset));
}

static void
test_demangles_as_cxxfilt (void)
{
  static const char *const symbols[] = {
    "_ZN12_GLOBAL__N_14workEi",
    "_ZN12_GLOBAL__N_14workEd",
    "_ZN3foo3barEv.llvm.123",
    "_ZN3foo3barEv.isra.0.cold",
    "_ZZ4mainENKUliE_clEi",
    "_ZN4core3ptr13drop_in_place17h05af221e174051e9E.llvm.123",
    "_RNvCs15kBYyAo9fc_7mycrate7example.llvm.123",
    "_RINbNbCskIICzLVDPPb_5alloc5alloc8box_freeDINbNiB4_5boxed5FnBoxuEp6OutputuEL_E",
  };

  for (guint i = 0; i < G_N_ELEMENTS (symbols); i++)
    {
      g_autofree char *expected = g_strchomp (sp_test_output ("c++filt -i %s", symbols[i]));
      g_autofree char *name = sp_demangle (symbols[i]);

      g_assert_cmpstr (name, ==, expected);
    }

  g_assert_null (sp_demangle ("main"));
  g_assert_null (sp_demangle ("_Z"));
  g_assert_null (sp_demangle ("_Rubbish"));
}

static gpointer
demangle_extremes (gpointer unused)
{
  g_autoptr (GString) wide = g_string_new ("_ZN");
  g_autoptr (GString) deep = g_string_new ("_Z1f");
  g_autoptr (GString) bomb = g_string_new ("_Z1f1a1bIS_S_E");
  g_autofree char *name = NULL;

  for (guint i = 0; i < 300; i++)
    g_string_append (wide, "9namespace");
  name = sp_demangle (g_string_append (wide, "1fEv")->str);
  g_assert_true (g_str_has_suffix (name, "namespace::namespace::f()"));

  for (guint i = 0; i < 8000; i++)
    g_string_append_c (deep, 'P');
  g_assert_null (sp_demangle (g_string_append_c (deep, 'i')->str));

  /* Each parameter is a template of the one before it, twice. */
  for (const char *id = "123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *id != 0; id++)
    g_string_append_printf (bomb, "S0_IS%c_S%c_E", *id, *id);
  g_assert_null (sp_demangle (bomb->str));

  return NULL;
}

static void
test_demangles_extremes (void)
{
  g_thread_join (g_thread_new ("demangle", demangle_extremes, NULL));
}

static void
test_names_are_text (void)
{
  g_autofree char *filler = g_strnfill (SP_MAX_NAME_LENGTH * 2, 'x');
  g_autofree char *source = g_strdup_printf (".text\n"
                                             "\"a\xff<b>\": .ascii \"<invalid>\"\n"
                                             "%s: .ascii \"<long>\"\n",
                                             filler);
  g_autoptr (SpBinary) binary = NULL;

  sp_test_enter_directory ();
  sp_test_write ("x.s", source);
  sp_test_sh ("gcc -shared -nostdlib -o x.so x.s");
  binary = sp_test_open ("x.so", NULL);

  assert_chain (binary, sp_test_find_mark ("x.so", "invalid"), "a\xef\xbf\xbd<b>");
  assert_chain (binary, sp_test_find_mark ("x.so", "long"), filler + SP_MAX_NAME_LENGTH);
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);

  sp_test_add_builds ("/elf/layout", layouts, G_N_ELEMENTS (layouts), test_layout);
  sp_test_add_builds ("/elf/plt", linkages, G_N_ELEMENTS (linkages), test_plt);
  g_test_add_func ("/elf/plt/indirect-function", test_plt_of_indirect_function);
  g_test_add_func ("/elf/aliases-and-labels", test_aliases_and_labels);
  g_test_add_func ("/elf/libc-aliases", test_libc_aliases);
  g_test_add_func ("/elf/unnamed-function-has-a-start", test_unnamed_function_has_a_start);
  g_test_add_func ("/elf/frames-need-no-index", test_frames_need_no_index);
  g_test_add_func ("/elf/no-section-headers", test_no_section_headers);
  g_test_add_func ("/elf/debug-frame", test_debug_frame);
  sp_test_add_builds ("/elf/stripped-go", go_builds, G_N_ELEMENTS (go_builds), test_stripped_go);
  g_test_add_func ("/elf/vdso", test_vdso);
  g_test_add_func ("/elf/names-are-text", test_names_are_text);
  g_test_add_func ("/elf/demangle/as-cxxfilt", test_demangles_as_cxxfilt);
  g_test_add_func ("/elf/demangle/extremes", test_demangles_extremes);

  return g_test_run ();
}
