/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* Recording from the real window. */

#include <sys/mman.h>
#include <sys/resource.h>

#include "core/sp-format-private.h"
#include "sp-test-app.h"
#include "support/sp-test-recording.h"
#include "timeline/sp-timeline-private.h"

static gint64
count_samples (SpWindow *window)
{
  return sp_document_get_metric (sp_tab_get_run (sp_window_get_tab (window))->document, 0)->total;
}

static GPid
read_pid (const char *path)
{
  g_autofree char *text = sp_test_output ("cat %s", path);

  return g_ascii_strtoll (text, NULL, 10);
}

static gboolean
is_gone (GPid pid)
{
  g_autoptr (SpTestResult) result = sp_test_run ("grep -q '^State:.[^Z]' /proc/%d/status", pid);

  return result->status != 0;
}

/* The pixel of the timeline by which @share of the samples had been taken. On a busy machine the
 * command is slow to start, so that is not the same share of its width.
 */
static double
locate_samples (SpProfileView *view, double share)
{
  const SpDocumentMetric *cpu = sp_document_get_metric (sp_profile_view_get_document (view), 0);

  sp_test_settle (view);
  return sp_timeline_locate (sp_test_find (view, "SpTimeline"), 0,
                             cpu->times[(gsize) (share * (double) cpu->n_rows)])
      .x;
}

/* Selects a span of the timeline, and returns its length. */
static gint64
drag_in_timeline (SpProfileView *view, double left, double right)
{
  GtkWidget *timeline = sp_test_find (view, "SpTimeline");
  gint64 from, to;

  sp_test_settle (view);
  sp_test_point (timeline, left, 10, "mousedown 1 mousemove_relative 40 0");
  sp_test_point (timeline, right, 10, "mouseup 1");
  g_assert_true (sp_query_get_time_range (sp_profile_view_get_query (view), &from, &to));
  return to - from;
}

/* From the start page to a saved file, as a user would go. */
static void
test_journey (void)
{
  g_autoptr (SpTestWindow) window = sp_test_window_new (NULL, 1200, 800);
  g_autofree char *remembered = NULL;
  g_autofree char *table = NULL;
  SpProfileView *view;
  gint64 total, length;
  double left, right;

  sp_test_type (window, "./shares 900");
  sp_test_click (sp_test_find_text (window, "Record"));
  view = sp_test_wait_for_tab (window);
  total = count_samples (window);
  g_assert_cmpint (total, >, 600);
  sp_assert_share (sp_test_shown_share (window, "sixty") * total, total, 0.6);
  sp_assert_share (sp_test_shown_share (window, "thirty") * total, total, 0.3);
  sp_assert_share (sp_test_shown_share (window, "ten") * total, total, 0.1);
  sp_assert_contains (sp_test_text (sp_test_find_nth (sp_test_find (view, "SpPage"), "SpTable", 1)),
                      "\tfirst\t");
  g_assert_cmpstr (gtk_window_get_title (GTK_WINDOW (window)), ==, "shares");
  remembered = g_settings_get_string (sp_settings (), "command");
  g_assert_cmpstr (remembered, ==, "./shares 900");
  table = g_strdup (sp_test_text (sp_test_find (view, "SpTable")));

  /* The first half of the samples are all of the first function. */
  left = locate_samples (view, 0.1);
  right = locate_samples (view, 0.45);
  length = drag_in_timeline (view, left, right);
  g_assert_cmpfloat (sp_test_shown_share (window, "sixty"), >, 0.9);
  g_assert_cmpfloat (sp_test_shown_share (window, "ten"), ==, 0);
  sp_test_press (window, "alt+Left");
  g_assert_cmpfloat (sp_test_shown_share (window, "ten"), >, 0);

  /* Zoomed in, the same drag covers less time. */
  sp_test_press (window, "ctrl+plus ctrl+plus");
  g_assert_cmpint (drag_in_timeline (view, left, right), <, length * 0.7);
  sp_test_press (window, "alt+Home ctrl+f");
  sp_test_type (window, "thirt");
  sp_wait_until (sp_test_shown_share (window, "sixty") == 0);
  g_assert_cmpfloat (sp_test_shown_share (window, "thirty"), >, 0);

  sp_test_press (window, "ctrl+s");
  sp_test_choose_file (window, "journey.syscap");
  sp_wait_for_text (window, "Saved journey.syscap");
  g_assert_cmpstr (gtk_window_get_title (GTK_WINDOW (window)), ==, "journey.syscap");
  sp_test_sh ("test $(stat -c %%a journey.syscap) = 600");

  /* The start page has it among the recent files. */
  sp_test_press (window, "ctrl+w");
  sp_wait_for_text (window, "Record a Profile");
  sp_test_click (sp_test_find_text (window, "journey.syscap"));
  g_assert_cmpstr (sp_test_text (sp_test_find (sp_test_show_page (window, "summary"), "SpTable")),
                   ==, table);
}

static void
test_password_is_not_saved (void)
{
  g_autoptr (SpTestWindow) window = NULL;
  g_autofree char *remembered = NULL;

  g_settings_set_string (sp_settings (), "command", "");
  window = sp_test_window_new (NULL, 1200, 800);
  sp_test_type (window, "touch -- --password=hunter2");
  sp_test_click (sp_test_find_text (window, "Record"));
  sp_test_wait_for_tab (window);

  sp_test_sh ("rm -- --password=hunter2");
  remembered = g_settings_get_string (sp_settings (), "command");
  g_assert_cmpstr (remembered, ==, "");
  sp_test_sh ("cd '%s' && grep -rq password . && ! grep -rq hunter2 .", g_get_user_state_dir ());
}

static void
test_live_view_and_stop (void)
{
  g_autoptr (SpTestWindow) window = sp_test_window_new (NULL, 800, 600);
  g_autoptr (SpDocument) held = NULL;
  SpProfileView *live;

  g_settings_set_string (sp_settings (), "environment", "GREETING='hello <there>'");
  g_settings_set_string (sp_settings (), "directory", "inner");
  sp_test_sh ("mkdir inner");
  sp_test_start_command (window,
                         "echo $$ > pid; printf '\\033[1m%s\\033[0m in %s\\n' \"$GREETING\" "
                         "\"${PWD##*/}\" >&2; exec ../shares 600000");
  sp_wait_for_text (window, "hello <there> in inner\n");
  sp_test_wait_for_live (window, "sixty");
  live = sp_test_find (window, "SpProfileView");
  g_assert_nonnull (sp_test_find (live, "SpTimeline"));
  g_assert_nonnull (sp_test_find (live, "SpFlameCanvas"));

  /* Working in it holds it still, while the recording goes on. */
  sp_test_click (sp_test_find (live, "SpFlameCanvas"));
  sp_wait_for_text (window, "Held still");
  held = g_object_ref (sp_profile_view_get_document (live));
  sp_test_click (sp_test_find_text (window, "Follow"));
  sp_wait_until (sp_document_get_duration (sp_profile_view_get_document (live)) >
                 sp_document_get_duration (held));

  sp_test_click (sp_test_find_text (window, "Stop"));
  g_assert_cmpfloat (sp_test_shown_share (window, "sixty"), >, 0.5);
  g_assert_true (is_gone (read_pid ("inner/pid")));
  sp_assert_lacks (sp_test_text (window), "ended by a signal");
}

static void
test_record_again (void)
{
  g_autoptr (SpTestWindow) window = sp_test_window_new (NULL, 1200, 800);
  SpProfileView *view;
  SpDocument *first;

  sp_test_start_command (window, "if mkdir ran; then ./shares 300; else ./shares 600000; fi");
  view = sp_test_wait_for_tab (window);
  first = sp_profile_view_get_document (view);

  /* The first profile stays on show for the whole of the second recording. */
  sp_test_press (window, "F5");
  sp_assert_contains (sp_test_text (view), "\tthirty\t");
  sp_wait_until (g_regex_match_simple ("· ([3-9]\\d\\d|[\\d,]{4,}) samples",
                                       sp_test_text (sp_test_find (window, "SpRecordingView")), 0,
                                       0));
  sp_test_press (window, "shift+F5");
  sp_wait_until (({
    g_assert_true (gtk_widget_get_mapped (GTK_WIDGET (view)));
    sp_profile_view_get_document (view) != first;
  }));
  g_assert_cmpfloat (sp_test_shown_share (window, "thirty"), ==, 0);

  sp_test_click (sp_test_find_text (window, "Compare With Run 1"));
  sp_wait_for_text (view, "CPU time per second ");
  g_assert_true (sp_profile_view_get_baseline (view) == first);

  gtk_widget_activate_action (GTK_WIDGET (window), "win.show-run", "u", 1);
  g_assert_cmpfloat (sp_test_shown_share (window, "thirty"), >, 0);
}

static guint
count_runs (SpWindow *window)
{
  return sp_document_get_n_runs (sp_tab_get_run (sp_window_get_tab (window))->document);
}

static void
test_record_repeatedly (void)
{
  g_autoptr (SpTestWindow) window = sp_test_window_new (NULL, 1200, 800);
  GtkWidget *sheet;

  /* The sixth time is the third repeat of the second recording. */
  g_settings_set_string (
      sp_settings (), "command",
      "echo >> times; test $(wc -l < times) != 6 || exec sleep 600; ./shares 30");
  gtk_widget_activate_action (GTK_WIDGET (window), "win.record-repeatedly", NULL);
  sp_wait_until ((sheet = sp_test_find_dialog (window)) != NULL);
  sp_wait_for_text (sheet, "Number of Runs");
  gtk_spin_button_set_value (sp_test_find (sheet, "GtkSpinButton"), 3);
  sp_test_click (sp_test_find_text (sheet, "Record"));
  sp_wait_for_text (window, "3 × ");
  sp_test_wait_for_tab (window);
  g_assert_cmpuint (count_runs (window), ==, 3);

  sp_test_press (window, "ctrl+s");
  sp_test_choose_file (window, "three.syscap");
  sp_wait_for_text (window, "Saved");
  sp_test_sh ("sysprof-cli info three.syscap | grep -E 'Runs +3'");

  /* Recording again repeats as often, and Stop drops the repeat that it cuts short. */
  sp_test_press (window, "F5");
  sp_wait_for_text (window, ", 3 of 3");
  sp_test_press (window, "shift+F5");
  sp_wait_for_text (window, "Compare With Run 1");
  sp_test_wait_for_tab (window);
  sp_test_click (sp_test_find_text (window, "Compare With Run 1"));
  sp_wait_for_text (window, "Runs: 3 before, 2 after.");
}

static void
test_closing_ends_the_command (void)
{
  g_autoptr (SpTestWindow) window = sp_test_window_new (NULL, 800, 600);

  sp_test_start_command (window, "echo $$ > waiting.pid; echo ready; exec sleep 600");
  sp_wait_for_text (window, "\nready\n");
  sp_test_press (window, "F6 ctrl+w");
  sp_wait_for_text (window, "Record a Profile");
  sp_wait_until (is_gone (read_pid ("waiting.pid")));
  sp_wait_for_text (window, "kB\n");
}

static void
test_terminal (void)
{
  g_autoptr (SpTestWindow) window = sp_test_window_new (NULL, 1000, 800);

  /* Ctrl+W erases a word, and does not close the tab. A child in the background outlives it all. */
  sp_test_start_command (window,
                         "sleep 600 & echo $! > child; python3 -c "
                         "'print(input(\"name?\".upper()).upper(), file=open(\"name\", \"w\"))';"
                         "stty size > size; top");
  sp_wait_for_text (window, "NAME?");
  sp_test_type (window, "wrong");
  sp_test_press (window, "ctrl+w a d x BackSpace a Return");
  sp_wait_for_text (window, "PID USER");
  sp_test_press (window, "q");
  sp_test_wait_for_tab (window);

  gtk_widget_activate_action (GTK_WIDGET (window), "win.show-output", NULL);
  sp_wait_until (sp_test_find_dialog (window) != NULL);
  sp_wait_for_text (sp_test_find_dialog (window), "PID USER");
  sp_test_sh ("grep -qx ADA name");
  sp_test_sh (
      "read rows columns < size; test $rows -lt 20 -a $columns -gt 90 && kill $(cat child)");
}

static void
test_pause (void)
{
  g_autoptr (SpTestWindow) window = sp_test_window_new (NULL, 1000, 800);

  sp_test_sh ("cp shares wanted && cp shares unwanted");
  sp_test_start_command (
      window, "echo ready; read line; ./unwanted 100; echo done; read line; ./wanted 100");
  sp_wait_for_text (window, "ready\n");
  sp_test_press (window, "F7 Return");
  sp_wait_for_text (window, "Paused; echo Runs On");
  sp_wait_for_text (window, "\ndone\n");
  sp_test_press (window, "F7 Return");

  sp_wait_for_text (sp_test_show_page (window, "summary"), "Recording was paused for another");
  sp_test_press (window, "ctrl+s");
  sp_test_choose_file (window, "paused.syscap");
  sp_wait_for_text (window, "Saved");
  sp_test_sh ("sysprof-cli export paused.syscap --format folded > f; grep -q ^wanted f && ! grep "
              "-q ^unwanted f");
}

static void
test_another_machine (void)
{
  g_autoptr (SpTestWindow) window = sp_test_window_new (NULL, 1000, 800);
  g_autoptr (Job) target = job_start ("exec %s ./shares 765432", sp_test_unprivileged ());

  start_sshd ();
  g_settings_set_string (sp_settings (), "host", "bare");
  sp_test_start_command (window, "true");
  sp_wait_for_text (window, "Install the package");

  g_settings_set_string (sp_settings (), "host", "locked");
  sp_test_start_command (window, "shares 300");
  sp_wait_for_text (window, "Enter passphrase");
  sp_test_press (window, "s e s a m e Return");
  g_assert_cmpfloat (sp_test_shown_share (window, "sixty"), >, 0.4);

  sp_test_press (window, "ctrl+t");
  g_settings_set_string (sp_settings (), "host", "box");
  sp_test_start_command (window, "echo ~ $SSH_CLIENT; read line; echo \"<$line>\"; shares 600000");
  sp_wait_for_text (window, "/sshd/home 127.0.0.1 ");
  sp_test_press (window, "h i Return");
  sp_wait_for_text (window, "\nhi\n<hi>");
  sp_test_wait_for_live (window, "sixty");
  sp_test_press (window, "ctrl+c");
  g_assert_cmpfloat (sp_test_shown_share (window, "sixty"), >, 0.5);

  sp_test_press (window, "ctrl+t");
  sp_test_click (sp_test_find_text (window, "Running Processes"));
  sp_test_click (sp_test_find_text (window, "List the Processes"));
  sp_test_click (sp_test_find (window, "GtkSearchEntry"));
  sp_test_type (window, "765432");
  sp_wait_until (sp_test_find (window, "GtkCheckButton") != NULL &&
                 sp_test_find_nth (window, "GtkCheckButton", 1) == NULL);
  sp_test_press (window, "Return F5");
  sp_test_wait_for_live (window, "sixty");
  sp_assert_contains (sp_test_text (window), "box: shares (");
  sp_test_press (window, "shift+F5");
  g_assert_cmpfloat (sp_test_shown_share (window, "sixty"), >, 0.9);
  g_subprocess_force_exit (target->process);
}

/* A fork of this much memory takes far longer to tear down than `true` runs. */
static void
test_command_is_not_charged_for_the_app (void)
{
  const gsize size = 1 << 30;
  g_autoptr (SpTestWindow) window = sp_test_window_new (NULL, 800, 600);
  char *ballast = mmap (NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  g_autofree char *folded = NULL;

  madvise (ballast, size, MADV_NOHUGEPAGE);
  for (gsize i = 0; i < size; i += 4096)
    ballast[i] = 1;

  sp_test_start_command (window, "true");
  sp_test_wait_for_tab (window);
  munmap (ballast, size);

  folded = sp_test_output ("sysprof-cli export '%s/1.syscap' --format folded || true",
                           sp_tab_get_run (sp_window_get_tab (window))->entry->folder);
  g_test_message ("%s", folded);
  g_assert_cmpfloat (weigh (folded, ""), <, 15);
}

static void
test_bad_choices (void)
{
  static const char *const cases[][3] = {
    { "command", "", "Enter the command" },
    { "command", "echo 'open", "quotation mark" },
    { "command", "./no-such-program", "no-such-program" },
    { "directory", "no-such-folder", "no-such-folder" },
    { "environment", "A=1 oops", "“oops” is not of the form" },
    { "event", "no-such-event", "no-such-event" },
    { "target", "processes", "Select at least one process" },
  };
  g_autoptr (SpTestWindow) window = sp_test_window_new (NULL, 800, 600);

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_settings_set_string (sp_settings (), "command", "true");
      g_settings_set_string (sp_settings (), cases[i][0], cases[i][1]);
      sp_test_press (window, "F5");
      g_assert_null (sp_test_wait_for_tab (window));
      sp_assert_contains (sp_test_text (sp_test_find (window, "SpBanner")), cases[i][2]);
      g_assert_true (sp_tab_is_blank (sp_window_get_tab (window)));
      g_settings_reset (sp_settings (), cases[i][0]);
    }
}

static void
test_command_fails (void)
{
  g_autoptr (SpTestWindow) window = sp_test_window_new (NULL, 800, 600);

  sp_test_start_command (window, "./shares 100; echo 'no input file' >&2; exit 3");
  g_assert_cmpfloat (sp_test_shown_share (window, "sixty"), >, 0);
  sp_wait_for_text (window, "shares exited with status 3");
  sp_test_click (sp_test_find_text (window, "Show Output"));
  sp_wait_until (sp_test_find_dialog (window) != NULL);
  sp_wait_for_text (sp_test_find_dialog (window), "no input file");
}

/* A limit on the size of files makes the capture fail as a full disk would. */
static void
test_failure_keeps_the_recording (void)
{
  g_autoptr (SpTestWindow) window = sp_test_window_new (NULL, 800, 600);
  struct rlimit before, low;

  sp_test_start_command (window,
                         "sh -c 'until test -e enough; do ./shares 500; done; touch ended'");
  sp_test_wait_for_live (window, "sixty");

  getrlimit (RLIMIT_FSIZE, &before);
  low = (struct rlimit){ 4096, before.rlim_max };
  g_assert_no_errno (setrlimit (RLIMIT_FSIZE, &low));
  sp_wait_for_text (window, "the command runs on");
  g_assert_no_errno (setrlimit (RLIMIT_FSIZE, &before));
  sp_wait_for_text (window, "Waiting for sh to End");

  sp_test_sh ("touch enough");
  sp_wait_until (!sp_tab_can_stop (sp_window_get_tab (window)));
  sp_test_sh ("test -e ended");

  g_assert_cmpfloat (sp_test_shown_share (window, "sixty"), >, 0.5);
  sp_assert_contains (sp_test_text (sp_test_find (window, "SpBanner")), "Recording ended early");
  sp_assert_contains (sp_test_text (sp_test_find (window, "SpBanner")), g_strerror (EFBIG));
}

static void
test_running_process (void)
{
  g_autoptr (SpTestWindow) window = sp_test_window_new (NULL, 800, 600);
  g_autoptr (GSubprocess) child =
      g_subprocess_new (0, NULL, "setpriv", "--pdeathsig", "KILL", "./shares", "654321", NULL);
  g_autofree char *search = g_strdup_printf ("%s shares", g_subprocess_get_identifier (child));

  sp_test_click (sp_test_find_text (window, "Running Processes"));
  sp_test_click (sp_test_find (window, "GtkSearchEntry"));
  sp_test_type (window, search);
  sp_wait_until (sp_test_find (window, "GtkCheckButton") != NULL &&
                 sp_test_find_nth (window, "GtkCheckButton", 1) == NULL);
  sp_assert_contains (sp_test_text (window), "./shares 654321");
  sp_test_press (window, "Return");
  sp_wait_for_text (window, "1 selected");

  sp_test_press (window, "F5");
  sp_test_wait_for_live (window, "sixty");
  sp_test_press (window, "ctrl+period");
  g_assert_cmpfloat (sp_test_shown_share (window, "sixty"), >, 0.9);
  g_assert_false (is_gone (g_ascii_strtoll (search, NULL, 10)));
  g_subprocess_force_exit (child);
  g_subprocess_wait (child, NULL, NULL);
}

static void
test_options (void)
{
  g_autoptr (SpTestWindow) window = sp_test_window_new (NULL, 1000, 900);
  SpProfileView *view;
  SpDocument *document;

  sp_test_sh ("echo 'void *malloc (); void *volatile p; void grab () { p = malloc (5000000ul); } "
              "int main () { grab (); }' | gcc -w -x c -o grab -");
  sp_test_click (sp_test_find_text (window, "Also Record"));
  sp_test_click (sp_test_find_text (window, "Allocations"));
  sp_wait_for_text (window, "System Counters · Allocations\n");
  g_settings_set_uint (sp_settings (), "frequency", 250);
  sp_wait_for_text (window, "250 samples a second");

  sp_test_start_command (window, "./grab");
  view = sp_test_wait_for_tab (window);
  sp_assert_contains (sp_test_text (window), "Record Again");
  document = sp_profile_view_get_document (view);
  g_assert_cmpstr (sp_document_lookup_metadata (document, "frequency"), ==, "250");
  gtk_widget_activate_action (GTK_WIDGET (view), "profile.metric", "s", "leaked");
  sp_wait_for_text (sp_test_show_page (window, "summary"), "Size\n4.8");
  g_assert_cmpfloat (sp_test_shown_share (window, "grab"), >, 0.9);
}

/* Runs only inside `isolated`, where the whole system is the test and its children. */
static void
record_whole_system (void)
{
  g_autoptr (SpTestWindow) window = sp_test_window_new (NULL, 800, 600);

  sp_test_click (sp_test_find_text (window, "Whole System"));
  sp_test_click (sp_test_find_text (window, "Record"));
  sp_wait_until (strstr (sp_test_text (window), "0:01 · ") != NULL ||
                 strstr (sp_test_text (window), "Waiting for samples") == NULL);
  sp_test_sh ("./shares 300");
  sp_test_click (sp_test_find_text (window, "Stop"));
  g_assert_cmpfloat (sp_test_shown_share (window, "sixty"), >, 0);
  sp_assert_contains (sp_test_text (sp_test_show_page (window, "processes")), "\tshares\t");
}

static void
record_another_whole_system (void)
{
  g_autoptr (SpTestWindow) window = sp_test_window_new (NULL, 1000, 800);

  start_sshd ();
  g_settings_set_string (sp_settings (), "host", "web1");
  sp_test_click (sp_test_find_text (window, "Whole System"));
  sp_test_click (sp_test_find_text (window, "Record"));
  sp_wait_until (sp_test_find (window, "SpFlameCanvas") != NULL);
  sp_assert_contains (sp_test_text (window), "web1: ");
  sp_test_sh ("./shares 500");
  sp_test_click (sp_test_find_text (window, "Stop"));
  g_assert_cmpfloat (sp_test_shown_share (window, "sixty"), >, 0);
}

static void
test_whole_system (void)
{
  if (sp_test_require_root ())
    sp_test_sh ("SP_TEST_ISOLATED=1 $SOURCE_ROOT/src/tests/support/isolated "
                "$SOURCE_ROOT/src/tests/support/headless $BUILD_ROOT/src/tests/test-app-record");
}

int
main (int argc, char **argv)
{
  sp_test_app_init (&argc, &argv);
  sp_test_sh ("gcc -O2 -g -o shares $WORKLOADS/shares.c");

  if (g_getenv ("SP_TEST_ISOLATED") != NULL)
    {
      g_test_add_func ("/app/record/isolated", record_whole_system);
      g_test_add_func ("/app/record/isolated-over-ssh", record_another_whole_system);
      return g_test_run ();
    }

  g_test_add_func ("/app/record/journey", test_journey);
  g_test_add_func ("/app/record/live-view-and-stop", test_live_view_and_stop);
  g_test_add_func ("/app/record/repeatedly", test_record_repeatedly);
  g_test_add_func ("/app/record/again", test_record_again);
  g_test_add_func ("/app/record/closing-ends-the-command", test_closing_ends_the_command);
  g_test_add_func ("/app/record/terminal", test_terminal);
  g_test_add_func ("/app/record/pause", test_pause);
  g_test_add_func ("/app/record/another-machine", test_another_machine);
  g_test_add_func ("/app/record/not-charged-for-the-app", test_command_is_not_charged_for_the_app);
  g_test_add_func ("/app/record/bad-choices", test_bad_choices);
  g_test_add_func ("/app/record/command-fails", test_command_fails);
  g_test_add_func ("/app/record/failure-keeps-the-recording", test_failure_keeps_the_recording);
  g_test_add_func ("/app/record/running-process", test_running_process);
  g_test_add_func ("/app/record/options", test_options);
  g_test_add_func ("/app/record/whole-system", test_whole_system);
  g_test_add_func ("/app/record/password-is-not-saved", test_password_is_not_saved);
  return g_test_run ();
}
