/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* The program itself, from outside, and the files that tell the desktop about it. */

#include "support/sp-test.h"

/* Shell functions. The app is in $app, and waiting fails if it has gone. */
#define PRELUDE                                                                                  \
  "sysprof=$BUILD_ROOT/src/sysprof/sysprof; set -e; trap 'kill $app 2> /dev/null || true' EXIT;" \
  "await () { until eval \"$1\"; do kill -0 $app; sleep 0.05; done; };"                          \
  "titled () { await \"window=\\$(xdotool search --onlyvisible --name '^$1\\$')\"; };"           \
  "press () { xdotool windowfocus --sync $window key \"$@\"; };"

static void
test_opens_files (void)
{
  sp_test_sh (PRELUDE "echo 'p;f 1' > one.folded; echo 'p;g 1' | $sysprof one.folded - & app=$!;"
                      "titled stdin; await 'press ctrl+Page_Up; xdotool search --name one.folded';"
                      "press ctrl+q; wait $app");
}

/* Its streams stay the command's own. Ctrl+C ends the recording, and a second one the app. */
static void
test_records_a_command (void)
{
  g_autofree char *out = sp_test_output (
      PRELUDE
      "echo typed > in;"
      "env --default-signal=INT $sysprof -F 200 -- sh -c 'cat; echo $$ > pid; exec sleep 100' < in "
      "> out & app=$!;"
      "titled sh; await 'test -s pid'; kill -INT $app;"
      "await \"! kill -0 $(cat pid) 2> /dev/null\"; titled sh; kill $app; wait $app; cat out");

  g_assert_cmpstr (out, ==, "typed\n");
}

/* The clean-up outlasts the two seconds after which a command that the app ends is killed. */
static void
test_command_gets_its_time (void)
{
  sp_test_sh (
      PRELUDE
      "echo 'trap \"sleep 3.5; touch clean; exit\" INT; echo $PPID > parent; sleep 100' > slow;"
      "mkfifo keys; exec 7<> keys;"
      "script -qec \"exec env --default-signal=INT $sysprof -- sh slow\" /dev/null <&7 & app=$!;"
      "await 'test -s parent'; titled sh; printf '\\003' >&7; await 'test -e clean';"
      "kill $(cat parent); wait $app");
}

/* The libraries and the program are copied to where any user can read them. */
static void
test_unprivileged (void)
{
  g_autofree char *report = sp_test_output (
      PRELUDE
      "mkdir -m 777 user; cd user; gcc -O2 -o shares $WORKLOADS/shares.c;"
      "cp $sysprof $BUILD_ROOT/src/sysprof/gschemas.compiled $BUILD_ROOT/src/libsysprof*/*.so.0 .;"
      "%s env HOME=$PWD XDG_RUNTIME_DIR=$PWD LD_LIBRARY_PATH=$PWD "
      "DBUS_SESSION_BUS_ADDRESS=unix:path=$PWD/no-bus G_DEBUG= ./sysprof -- ./shares 300 > "
      "/dev/null & app=$!;"
      "titled shares; main=$window;"
      "await 'window=$main; press ctrl+s; sleep 0.5; window=$(xdotool search --onlyvisible --name "
      "\"Save the Capture\")';"
      "await 'press Return || true; sleep 0.5; test -s shares.syscap'; titled shares.syscap; press "
      "ctrl+q; wait $app;"
      "sysprof-cli export shares.syscap --format folded",
      sp_test_unprivileged ());

  sp_assert_contains (report, ";main;first;sixty ");
}

static void
test_termination_ends_the_command (void)
{
  sp_test_sh (PRELUDE "$sysprof -- sh -c 'echo $$ > left; exec sleep 100' & app=$!;"
                      "await 'test -s left'; kill $app; wait $app; ! grep -qs '^State:.[^Z]' "
                      "/proc/$(cat left)/status");
}

static void
test_help (void)
{
  sp_test_sh (
      PRELUDE
      "mkdir -p ~/.local/share/applications ~/.config;"
      "printf '%%s\\n' '[Desktop Entry]' Type=Application Name=Browser \"Exec=cp %%f $PWD/page\""
      "  > ~/.local/share/applications/browser.desktop;"
      "printf '%%s\\n' '[Default Applications]' text/html=browser.desktop > "
      "~/.config/mimeapps.list;"
      "$sysprof & app=$!; titled 'Sysprof SP'; press F1; await 'grep -qs \"<h1.*The app\" page'");

  /* Every link and picture of the manual leads somewhere. */
  sp_test_sh (
      "cd $BUILD_ROOT/docs/manual; grep -ohE '(href|src)=\"[^\":]*\\.(html|png)[^\"]*' app.html |"
      "cut -d '\"' -f 2 | while IFS='#' read page anchor; do"
      "  test -e $page && { test -z \"$anchor\" || grep -q \"id=.$anchor\" $page; } || exit; done");
}

/* Without a session bus, as under sudo or in a container. */
static void
test_remembers_choices (void)
{
  sp_test_sh (
      PRELUDE
      "unset GSETTINGS_BACKEND; export DBUS_SESSION_BUS_ADDRESS=unix:path=$PWD/no-bus;"
      "echo 'p;f 1' > kept.folded; $sysprof kept.folded & app=$!;"
      "await 'grep -qs kept.folded ~/.config/sysprof-sp/settings.ini'; kill $app; wait $app");
}

static void
test_wrong_usage (void)
{
  static const struct
  {
    const char *command;
    int status;
    const char *message;
  } cases[] = {
    { "$sysprof --nonsense", 2, "--nonsense" },
    { "$sysprof --", 2, "a command must follow" },
    { "$sysprof --event nonsense -- true", 2, "nonsense" },
    { "DISPLAY= $sysprof", 1, "sysprof-cli" },
  };
  g_autofree char *help = sp_test_output ("DISPLAY= $BUILD_ROOT/src/sysprof/sysprof --help");

  sp_assert_contains (help, "--frequency");
  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (SpTestResult) result =
          sp_test_run ("sysprof=$BUILD_ROOT/src/sysprof/sysprof; %s", cases[i].command);

      g_assert_cmpint (result->status, ==, cases[i].status);
      sp_assert_contains (result->err, cases[i].message);
    }
}

static void
test_desktop_files (void)
{
  g_autofree char *complaints = sp_test_output ("desktop-file-validate $BUILD_ROOT/data/*.desktop");

  g_assert_cmpstr (complaints, ==, "");
  sp_test_sh ("appstreamcli validate --no-net $BUILD_ROOT/data/*.metainfo.xml");
  sp_test_sh ("xmllint --noout $SOURCE_ROOT/data/icons/*.svg");
}

static void
test_mime_types (void)
{
  g_autofree char *types = NULL;

  sp_test_sh ("mkdir -p share/mime/packages; cp $SOURCE_ROOT/data/*.mime.xml share/mime/packages;"
              "XDG_DATA_HOME=$PWD/share update-mime-database share/mime;"
              "sysprof-cli record -o unnamed -- true; echo 'p;f 1' > a.folded; printf "
              "'PERFILE2\\0' > perf");
  types = sp_test_output ("XDG_DATA_HOME=$PWD/share gio info -a standard::content-type unnamed "
                          "a.folded perf | sed -n 's/.*content-type: //p'");
  g_assert_cmpstr (
      types, ==, "application/x-sysprof-capture\ntext/x-folded-stacks\napplication/x-perf-data\n");
}

static void
test_every_string_can_be_translated (void)
{
  g_autofree char *difference =
      sp_test_output ("here=$PWD; cd $SOURCE_ROOT; { ls data/*.in data/*.gschema.xml;"
                      "grep -rlE '\\b(N?C?_|ngettext) ?\\(|translatable=' src/sysprof "
                      "src/libsysprof-ui; } | sort > $here/marked;"
                      "sort po/POTFILES | diff - $here/marked || true");

  g_assert_cmpstr (difference, ==, "");
  sp_test_sh ("xgettext --from-code=UTF-8 -k_ -kN_ -D $SOURCE_ROOT -o - $(grep ^src "
              "$SOURCE_ROOT/po/POTFILES) | grep -q 'Record a Profile'");
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);

  /* GTK leaks at exit. The other tests of the app tell that apart from leaks of ours. */
  g_setenv ("LSAN_OPTIONS", "detect_leaks=0", TRUE);

  g_test_add_func ("/app/desktop/opens-files", test_opens_files);
  g_test_add_func ("/app/desktop/records-a-command", test_records_a_command);
  g_test_add_func ("/app/desktop/command-gets-its-time", test_command_gets_its_time);
  g_test_add_func ("/app/desktop/unprivileged", test_unprivileged);
  g_test_add_func ("/app/desktop/termination-ends-the-command", test_termination_ends_the_command);
  g_test_add_func ("/app/desktop/remembers-choices", test_remembers_choices);
  g_test_add_func ("/app/desktop/help", test_help);
  g_test_add_func ("/app/desktop/wrong-usage", test_wrong_usage);
  g_test_add_func ("/app/desktop/desktop-files", test_desktop_files);
  g_test_add_func ("/app/desktop/mime-types", test_mime_types);
  g_test_add_func ("/app/desktop/every-string-can-be-translated",
                   test_every_string_can_be_translated);
  return g_test_run ();
}
