/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "support/sp-test.h"

/* Runs scripts/setup with a list of two packages, and a talkative stand-in for apt-get that ends
 * with @status when it is asked to install.
 */
static SpTestResult *
run_setup (int status)
{
  sp_test_sh ("mkdir -p scripts bin && cp \"$SOURCE_ROOT\"/scripts/setup "
              "\"$SOURCE_ROOT\"/scripts/quiet.sh scripts && "
              "printf 'core cmd:sh dash\\ncore file:absent libabsent\\n' > scripts/packages.txt");
  sp_test_sh (
      "cd bin && printf '#!/bin/sh\\nseq 500; echo warning >&2\\n"
      "case $* in *install*libabsent) exit %d; esac' > apt-get && "
      "printf '#!/bin/sh\\necho libabsent 1.0' > apt-cache && printf '#!/bin/sh\\nexec \"$@\"' > "
      "sudo && chmod +x *",
      status);
  return sp_test_run ("PATH=$PWD/bin:$PATH scripts/setup core");
}

static void
test_prints_a_line_per_step (void)
{
  g_autoptr (SpTestResult) result = run_setup (0);

  g_assert_cmpint (result->status, ==, 0);
  g_assert_cmpstr (result->out, ==, "");
  g_assert_cmpstr (result->err, ==, "Updating the lists of packages\nInstalling libabsent\n");
}

static void
test_prints_the_log_of_a_failure (void)
{
  g_autoptr (SpTestResult) result = run_setup (100);

  g_assert_cmpint (result->status, ==, 100);
  sp_assert_contains (result->err, "Installing libabsent\n1\n2\n");
  sp_assert_contains (result->err, "500\nwarning\n");
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);
  g_test_add_func ("/setup/prints-a-line-per-step", test_prints_a_line_per_step);
  g_test_add_func ("/setup/prints-the-log-of-a-failure", test_prints_the_log_of_a_failure);
  return g_test_run ();
}
