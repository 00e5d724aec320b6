/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "support/sp-test-recording.h"

/* Every command that writes treats its output alike. */

/* Each writes a capture to "$OUT". Those that record also run a command that prints "spoken". */
#define SPEAK "-- sh -c 'echo spoken; ./shares 20'"
static const char *const writers[] = {
  "sysprof-cli record $FORCE -o \"$OUT\" " SPEAK,
  "sysprof-cli record $FORCE --last 5 -o \"$OUT\" " SPEAK,
  "sysprof-cli $FORCE --no-battery \"$OUT\" " SPEAK,
  "sysprof-cli export $FORCE --format syscap -o \"$OUT\" in",
  "sysprof-cli merge $FORCE -o \"$OUT\" in",
  "sysprof-cli symbolize $FORCE -o \"$OUT\" in",
  "sysprof-agent --capture \"$OUT\" " SPEAK,
};

static void
assert_whole (void)
{
  sp_test_sh (
      "sysprof-cli info c --json | jq -e '.damaged == false and (.processes | length > 0)'");
}

static void
test_dash_is_standard_output (void)
{
  for (guint i = 0; i < G_N_ELEMENTS (writers); i++)
    for (guint piped = 0; piped < 2; piped++)
      {
        g_autoptr (SpTestResult) result =
            sp_test_run ("OUT=-; %s %s > c", writers[i], piped ? "| cat" : "");

        g_assert_cmpint (result->status, ==, 0);
        if (strstr (writers[i], SPEAK) != NULL)
          sp_assert_contains (result->err, "spoken\n");
        assert_whole ();
        sp_test_sh ("! test -e ./-");
      }
}

static void
test_earlier_and_later_output_stay (void)
{
  static const char *const ways[][2] = {
    { "OUT=/dev/stdout FORCE=-f", ">>" },
    { "OUT=/dev/stdout", ">" },
    { "OUT=link FORCE=-f", ">>" },
    { "OUT=/proc/$$/fd/1 FORCE=-f", ">>" },
  };

  sp_test_sh ("ln -s /dev/stdout link");
  for (guint i = 0; i < G_N_ELEMENTS (writers); i++)
    for (guint j = 0; j < G_N_ELEMENTS (ways); j++)
      {
        sp_test_sh ("rm -f log; exec %s log; %s; echo earlier && %s && echo later", ways[j][1],
                    ways[j][0], writers[i]);
        sp_test_sh ("test $(head -c 8 log) = earlier && test $(tail -c 6 log) = later && "
                    "tail -c +9 log | head -c -6 > c");
        assert_whole ();
      }

  sp_test_sh ("OUT=-; { %s; echo later; } > log; head -c -6 log > c", writers[0]);
  assert_whole ();
}

static void
test_unusable_streams_are_refused (void)
{
  g_autoptr (SpTestResult) mixed = sp_test_run ("sysprof-cli record -o - -- touch ran 2>&1");
  g_autoptr (SpTestResult) closed = sp_test_run ("sysprof-cli record -o - -- touch ran >&-");

  sp_assert_contains (mixed->out, "standard error goes where the capture does");
  g_assert_cmpint (mixed->status, ==, 125);
  sp_assert_contains (closed->err, "Bad file descriptor");
  g_assert_cmpint (closed->status, ==, 125);
  sp_test_sh ("! test -e ran");
}

/* No driver has major number 0, so nothing can be written: a command that tries is told so. */
static void
test_block_device_needs_force (void)
{
  if (!sp_test_require_root ())
    return;

  sp_test_sh ("mknod disk b 0 0");
  for (guint i = 0; i < G_N_ELEMENTS (writers); i++)
    {
      g_autoptr (SpTestResult) plain = sp_test_run ("OUT=disk; %s", writers[i]);
      g_autoptr (SpTestResult) forced = sp_test_run ("OUT=disk FORCE=-f; %s", writers[i]);

      sp_assert_contains (plain->err, "disk is a block device");
      g_assert_cmpint (plain->status, !=, 0);
      sp_assert_contains (forced->err, strstr (writers[i], "$FORCE") != NULL
                                           ? "cannot write disk: "
                                           : "disk is a block device");
      sp_test_sh ("test -b disk");
    }
}

static void
test_compressed_through_a_link (void)
{
  sp_test_sh ("ln -s packed link.zst");
  for (guint i = 0; i < G_N_ELEMENTS (writers); i++)
    {
      sp_test_sh ("rm -f packed; OUT=link.zst; %s && test -L link.zst && zstd -dc < packed > c",
                  writers[i]);
      assert_whole ();
    }
}

static void
test_agent_keeps_the_old_capture_if_it_cannot_start (void)
{
  sp_test_sh ("echo precious > keep; ! sysprof-agent --capture keep -- no-such-command && "
              "grep -qx precious keep");
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);
  sp_test_sh (
      "cc -O2 -o shares \"$WORKLOADS/shares.c\" && sysprof-cli record -o in -- ./shares 50");

  g_test_add_func ("/destinations/dash-is-standard-output", test_dash_is_standard_output);
  g_test_add_func ("/destinations/earlier-and-later-output-stay",
                   test_earlier_and_later_output_stay);
  g_test_add_func ("/destinations/unusable-streams-are-refused", test_unusable_streams_are_refused);
  g_test_add_func ("/destinations/block-device-needs-force", test_block_device_needs_force);
  g_test_add_func ("/destinations/compressed-through-a-link", test_compressed_through_a_link);
  g_test_add_func ("/destinations/agent-keeps-the-old-capture-if-it-cannot-start",
                   test_agent_keeps_the_old_capture_if_it_cannot_start);
  return g_test_run ();
}
