/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "support/sp-test.h"

/* Each way to get the product. The checkout is deleted before anything installed runs. */

#define HOME "any where"
#define PREFIX HOME "/.local"

static void
make_origin (void)
{
  sp_test_sh ("mkdir origin && (cd \"$SOURCE_ROOT\" && tar c --exclude='./build*' --exclude=.git "
              ".) | tar x -C origin &&"
              "cd origin && git init -q && git add -A && git -c user.name=test -c "
              "user.email=test@example.org commit -q -m test");
  sp_test_sh ("cc -O2 -g -o shares \"$WORKLOADS/shares.c\" && cp \"$WORKLOADS/shares.c\" "
              "\"$WORKLOADS/spin.h\" . &&"
              "cc -O2 -g -finstrument-functions -o traced shares.c && cp -r origin/examples . && "
              "grep '^    meson' origin/docs/embedding.md > build-examples.sh");
}

/* Installs once, and unpacks the package and the tarball that come from the same clone. */
static void
install (void)
{
  if (g_file_test (PREFIX, G_FILE_TEST_IS_DIR))
    return;

  make_origin ();
  sp_test_sh ("umask 022 && git clone -q \"file://$PWD/origin\" clone && "
              "export HOME=\"$PWD/" HOME "\" && cd clone && exec >&2 && "
              "grep '^    ' docs/installing.md | bash -e && "
              "meson configure build -Dreference=true && meson install -C build --quiet && "
              "meson dist -C build --no-tests --formats gztar && "
              "mv build/meson-dist/*.tar.gz ../dist.tar.gz && "
              "dpkg-deb -x \"$(scripts/deb ..)\" ../unpacked");
  sp_test_sh ("rm -rf clone origin");
}

static char *
run_as_user (const char *prefix, const char *script)
{
  g_autofree char *quoted = g_shell_quote (script);

  install ();

  /* GNOME Sysprof may have programs of these names further along the PATH. */
  sp_test_sh ("cd '%s/bin' && ls sysprof sysprof-agent sysprof-cli", prefix);
  return sp_test_output (
      "dir=$(mktemp -d -p \"$PWD\") && chmod 777 \"$dir\" && prefix=\"$PWD/%s\" && cd \"$dir\" &&"
      "%s env -i HOME=\"$dir\" LC_ALL=C.UTF-8 PREFIX=\"$prefix\" "
      "LIB=$(dirname \"$(cd \"$prefix\" && find lib* -name libsysprof-sp-1.so)\") "
      "PATH=\"$prefix/bin:/usr/bin:/bin\" "
      "DISPLAY=$DISPLAY GSK_RENDERER=cairo GDK_DEBUG=gl-disable GTK_A11Y=none "
      "GSETTINGS_BACKEND=memory "
      "DBUS_SESSION_BUS_ADDRESS=unix:path=no-bus sh -ec %s",
      prefix, geteuid () == 0 ? "setpriv --reuid=nobody --regid=nogroup --clear-groups" : "",
      quoted);
}

#define WAIT_FOR_WINDOW(title) "timeout 60 xdotool search --sync --onlyvisible --name '" title "'"

static void
test_works (gconstpointer prefix)
{
  g_autofree char *report = run_as_user (
      prefix,
      "sysprof-cli record -- ../shares 300\n"
      "sysprof-cli report capture.syscap --view tree\n"
      "sysprof-cli record -o memory --memprof -- xz -c ../shares > /dev/null\n"
      "sysprof-cli report memory --metric peak\n"
      "sysprof-agent --capture calls --trace-functions -- ../traced 10\n"
      "sysprof-cli export calls --metric trace --format folded\n"
      "test -x \"$(find \"$PREFIX/lib\" -name sysprof-helper)\"\n"
      "sysprof capture.syscap >&2 & trap 'kill $!' EXIT\n" WAIT_FOR_WINDOW ("capture.syscap"));

  sp_assert_contains (report, " sixty");
  sp_assert_contains (report, "lzma");
  sp_assert_contains (report, "main;second;ten");
}

static void
test_package (void)
{
  g_autofree char *fields = NULL;

  install ();
  fields = sp_test_output ("dpkg-deb -f sysprof-sp_*.deb Conflicts Depends");
  sp_assert_contains (fields, "Conflicts: sysprof\n");
  sp_assert_contains (fields, "libgtk-4-1");
  sp_test_sh ("apt-get --simulate install ./sysprof-sp_*.deb");

  /* Caches that belong to the whole system. */
  sp_test_sh ("! find unpacked | grep -E 'schemas/gschemas.compiled|[.]cache$'");
}

static void
test_tarball_without_gtk (void)
{
  g_autofree char *report = NULL;

  install ();
  report = sp_test_output ("mkdir dist && tar xf dist.tar.gz -C dist --strip-components 1 && cd "
                           "dist && tar cf big.tar src &&"
                           "env -u DISPLAY scripts/run -- xz -k big.tar 2>&1");
  sp_assert_contains (report, "For names, set DEBUGINFOD_URLS=https://");
  sp_assert_contains (report, "lzma_code");
  sp_test_sh ("meson install -C dist/build-cli --destdir \"$PWD/server\" && "
              "server/usr/local/bin/sysprof-cli info dist/capture.syscap &&"
              "! ldd server/usr/local/bin/* | grep gtk && test ! -e server/usr/local/bin/sysprof");
}

static void
test_exports_are_the_headers (void)
{
  g_autofree char *difference = run_as_user (
      PREFIX,
      "export PKG_CONFIG_PATH=\"$PREFIX/$LIB/pkgconfig\"\n"
      "eval \"set -- $(pkg-config --cflags sysprof-sp-ui-1)\"\n"
      "echo '#include <sysprof-ui.h>' > all.c\n"
      "c++ -x c++ -Wall -Werror -fsyntax-only \"$@\" all.c\n"
      "gcc -std=c99 -Wall -Werror -fsyntax-only -aux-info declarations \"$@\" all.c\n"
      "grep -oP 'extern .*?\\b\\Ksp_\\w+(?= \\()' declarations | sort -u > declared\n"
      "nm -D --defined-only \"$PREFIX/$LIB\"/*.so.0 | awk 'NF == 3 { print $3 }' | sort > "
      "exported\n"
      "test $(wc -l < exported) -gt 300\n"
      "readelf -d \"$PREFIX/$LIB/libsysprof-sp-1.so\" | grep -q 'soname: .libsysprof-sp-1.so.0'\n"
      "diff declared exported || true\n"
      "find \"$PREFIX/include\" -name '*private*'");

  g_assert_cmpstr (difference, ==, "");
}

/* As docs/embedding.md has it. */
#define BUILD_EXAMPLES                                                                   \
  "cp -r ../examples .; ln -s \"$PREFIX\" prefix\n"                                      \
  "export PKG_CONFIG_PATH=$PWD/prefix/$LIB/pkgconfig LD_LIBRARY_PATH=$PWD/prefix/$LIB\n" \
  "export GI_TYPELIB_PATH=$PWD/prefix/$LIB/girepository-1.0\n"                           \
  "CFLAGS=-Werror sh -e ../build-examples.sh >&2\n"

static void
test_examples (void)
{
  g_autofree char *output = run_as_user (
      PREFIX, BUILD_EXAMPLES
      "c++ -x c++ -o marks++ examples/marks.c $(pkg-config --cflags --libs sysprof-sp-capture-1)\n"
      "for program in build-examples/marks ./marks++; do\n"
      "  if ldd $program | grep -E 'glib|sysprof'; then exit 1; fi\n"
      "  sysprof-cli record -f --counters none -- $program\n"
      "  sysprof-cli info capture.syscap --json | jq -e '.marks == 10 and .counters == 1'\n"
      "done\n"
      "build-examples/load-source load.syscap ../shares 300\n"
      "sysprof-cli dump load.syscap | grep 'Load average'\n"
      "examples/hottest.py python.syscap ../shares 500\n"
      "examples/hottest.py no/such.syscap true 2>&1 || true\n"
      "examples/hottest.py python.syscap ./missing 2>&1 || true\n"
      "python3 -c 'import gi; gi.require_version(\"SpUi\", \"1.0\"); gi.require_version(\"Adw\", "
      "\"1\")\n"
      "from gi.repository import Adw, SpUi; Adw.init(); print(\"document:\", "
      "SpUi.ProfileView().get_document())'");

  sp_assert_contains (output, "78498 primes");
  g_assert_true (
      g_regex_match_simple ("[56]\\d\\.\\d%  sixty\n.*%  thirty\n.*%  ten\n", output, 0, 0));
  sp_assert_contains (output, "cannot write no/such.syscap");
  sp_assert_contains (output, "missing");
  sp_assert_contains (output, "document: None");
}

static void
test_ide_jumps_to_the_line (void)
{
  g_autofree char *line = run_as_user (
      PREFIX, BUILD_EXAMPLES
      "build-examples/ide ../shares 300 >&2 & trap 'kill $!' EXIT\n"
      "window=$(timeout 60 xdotool search --sync --onlyvisible --name '^Profile$')\n"
      "for try in $(seq 100); do\n"
      "  xdotool windowfocus $window mousemove --window $window 900 520 click 1 key ctrl+e sleep "
      "0.2\n"
      "  case $(xdotool getwindowname $window) in shares.c:*) break ;; esac\n"
      "done\n"
      "sed -n \"$(xdotool getwindowname $window | sed 's/^shares.c://')p\" ../shares.c");

  g_assert_cmpstr (line, ==, "  SPIN (ms * 0.6);\n");
}

static void
test_reference_and_manual_pages (void)
{
  g_autofree char *missing = run_as_user (
      PREFIX,
      "grep -q save_as \"$PREFIX/share/doc/sysprof-sp/Sp-1.0/struct.CaptureWriter.html\"\n"
      "grep -q open-source \"$PREFIX/share/doc/sysprof-sp/SpUi-1.0/class.ProfileView.html\"\n"
      "for program in sysprof sysprof-cli sysprof-agent; do\n"
      "  groff -k -man -ww -Tutf8 -P-cbou -rLL=2000n \"$PREFIX/share/man/man1/$program.1\" 2>&1 > "
      "$program.txt\n"
      "done\n"
      "check() {\n"
      "  page=$1.txt; \"$@\" --help | grep -oE -e ' --[a-z][a-z-]+' | grep -v -e --help | while "
      "read -r flag; do\n"
      "    grep -qw -e $flag $page || echo \"$* $flag\"\n"
      "  done\n"
      "}\n"
      "check sysprof-agent; check sysprof-cli; check sysprof-cli collect run; check sysprof-cli "
      "collect report\n"
      "for command in record info report annotate diff export merge symbolize dump; do check "
      "sysprof-cli $command; done");

  g_assert_cmpstr (missing, ==, "");
}

static void
test_completion (void)
{
  static const char *const cases[][2] = {
    { "sysprof-cli re", "record report\n" },
    { "sysprof-cli record --off", "--off-cpu\n" },
    { "sysprof-cli --speed", "--speedtrack\n" },
    { "sysprof-cli collect st", "status stop start\n" },
    { "sysprof-cli collect run --freq", "--frequency\n" },
    { "sysprof-cli export c --format = s", "svg speedscope syscap\n" },
    { "sysprof-cli report cap", "\n" },
    { "sysprof-cli out.syscap -- setpri", "setpriv\n" },
    { "sysprof-agent --forw", "--forward-fd\n" },
    { "sysprof --mem", "--memprof\n" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *script = g_strdup_printf (
          "bash -c '. \"$PREFIX/share/bash-completion/completions/$1\"; COMP_WORDS=(\"$@\");"
          "COMP_CWORD=$(($# - 1)); _sysprof $1; echo $(printf \"%%s\\n\" \"${COMPREPLY[@]}\" | "
          "uniq)' bash %s",
          cases[i][0]);
      g_autofree char *words = run_as_user (PREFIX, script);

      g_assert_cmpstr (words, ==, cases[i][1]);
    }
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);
  g_unsetenv ("G_DEBUG");

  g_test_add_data_func ("/install/from-a-clone", PREFIX, test_works);
  g_test_add_data_func ("/install/from-the-package", "unpacked/usr", test_works);
  g_test_add_func ("/install/package", test_package);
  g_test_add_func ("/install/exports-are-the-headers", test_exports_are_the_headers);
  g_test_add_func ("/install/examples", test_examples);
  g_test_add_func ("/install/ide-jumps-to-the-line", test_ide_jumps_to_the_line);
  g_test_add_func ("/install/reference-and-manual-pages", test_reference_and_manual_pages);
  g_test_add_func ("/install/completion", test_completion);
  g_test_add_func ("/install/tarball-without-gtk", test_tarball_without_gtk);
  return g_test_run ();
}
