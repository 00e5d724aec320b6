/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* As root, a command is sampled through a cgroup. What counts is still who descends from it. */

#include <sysprof.h>

#include "record/spawn/sp-cgroup-private.h"
#include "support/sp-test-recording.h"

/* Sets $home to the cgroup that the recorder has made. */
#define FIND_HOME "home=$HIERARCHY$(sed -n s/^0:://p /proc/self/cgroup); "

typedef struct
{
  char *away; /* NULL if the test is skipped */
} Fixture;

static void
set_up (Fixture *self, gconstpointer unused)
{
  if (sp_test_require_root ())
    {
      self->away = sp_cgroup_create_child ();
      g_setenv ("AWAY", self->away, TRUE);
    }
}

static void
tear_down (Fixture *self, gconstpointer unused)
{
  if (self->away != NULL)
    sp_cgroup_remove (self->away);
  g_free (self->away);
}

static void
test_wanderer (Fixture *self, gconstpointer options)
{
  g_autofree char *arguments = NULL;
  g_autofree char *folded = NULL;
  g_autoptr (Job) resident = NULL;

  if (self->away == NULL)
    return;

  resident = job_start ("exec ./resident 60000");
  g_assert_true (sp_cgroup_add_process (self->away, resident->pid));

  arguments = g_strdup_printf ("%s -- sh -c '" FIND_HOME "HOME_PROCS=$home/cgroup.procs exec "
                               "./wanderer $AWAY/cgroup.procs 400 \"./shares 400; true\"'",
                               (const char *) options);
  folded = record ("", arguments);

  assert_samples_for (weigh (folded, ";main;at_home"), 400);
  assert_samples_for (weigh (folded, ";main;away(;|$)"), 400);
  assert_samples_for (weigh (folded, ";start_thread;away_thread"), 400);
  assert_samples_for (weigh (folded, "^wanderer;_start;.*;main;away_child"), 400);
  assert_samples_for (weigh (folded, "^shares;_start;.*;main;"), 400);
  assert_samples_for (weigh (folded, ";main;back"), 400);
  g_assert_cmpfloat (weigh (folded, "^resident"), ==, 0);
  g_assert_cmpint (count ("lost"), ==, 0);

  if (strstr (options, "--off-cpu") != NULL)
    sp_test_sh ("sysprof-cli export c --format folded --metric off-cpu | grep -q ';away_sleep;'");
}

/* Once one task has left, both kinds of event sample those that are still inside. */
static void
test_inner_cgroup_counts_once (Fixture *self, gconstpointer unused)
{
  g_autofree char *folded = NULL;

  if (self->away == NULL)
    return;

  folded = record ("", "-- sh -c '" FIND_HOME "(echo 0 > $AWAY/cgroup.procs; ./resident 50); "
                       "mkdir $home/inner; (echo 0 > $home/inner/cgroup.procs; ./shares 400); "
                       "rmdir $home/inner'");
  assert_samples_for (weigh (folded, "^shares;_start;.*;main;"), 400);
}

static void
test_short_processes (Fixture *self, gconstpointer unused)
{
  g_autofree char *folded = NULL;

  if (self->away == NULL)
    return;

  folded = record ("", "-- sh -c '(echo 0 > $AWAY/cgroup.procs; ./resident 50); "
                       "for i in $(seq 2000); do /bin/true; done'");
  g_assert_cmpfloat (weigh (folded, "^true;.*(_start|do_exit)"), >, 200);
}

static void
test_stranger_is_not_sampled (Fixture *self, gconstpointer unused)
{
  g_autofree char *arguments = NULL;
  g_autofree char *folded = NULL;
  g_autoptr (Job) stranger = NULL;

  if (self->away == NULL)
    return;

  stranger = job_start ("exec ./resident 60000");
  arguments = g_strdup_printf (
      "-- sh -c '" FIND_HOME "echo %d > $home/cgroup.procs && ./shares 300'", stranger->pid);
  folded = record ("", arguments);
  assert_samples_for (weigh (folded, "^shares;_start;.*;main;"), 300);
  g_assert_cmpfloat (weigh (folded, "^resident"), ==, 0);
}

/* The kernel takes inherited events away from a program that gains privilege. */
static void
test_set_user_id_program (Fixture *self, gconstpointer unused)
{
  g_autofree char *folded = NULL;

  if (self->away == NULL)
    return;

  sp_test_sh ("cp shares other && chown 65534 other && chmod u+s other");
  folded = record ("", "-- sh -c './other 300; true'");
  assert_samples_for (weigh (folded, "^other;_start;.*;main;"), 300);
}

static void
add (const char *path, void (*test) (Fixture *, gconstpointer), const char *options)
{
  g_test_add (path, Fixture, options, set_up, test, tear_down);
}

int
main (int argc, char **argv)
{
  g_autofree char *hierarchy = NULL;

  sp_test_init (&argc, &argv);
  hierarchy = sp_test_output ("findmnt -n -t cgroup2 -o TARGET | head -1");
  g_setenv ("HIERARCHY", g_strchomp (hierarchy), TRUE);
  sp_test_sh ("gcc -O2 -o shares \"$WORKLOADS/shares.c\" && cp shares resident &&"
              "gcc -O2 -o wanderer \"$WORKLOADS/wanderer.c\"");

  add ("/descendants/wanderer/default", test_wanderer, "");
  add ("/descendants/wanderer/no-waits", test_wanderer, "--no-waits");
  add ("/descendants/wanderer/largest-stack", test_wanderer, "--stack-size 65528");
  add ("/descendants/inner-cgroup-counts-once", test_inner_cgroup_counts_once, NULL);
  add ("/descendants/short-processes", test_short_processes, NULL);
  add ("/descendants/stranger-is-not-sampled", test_stranger_is_not_sampled, NULL);
  add ("/descendants/set-user-id-program", test_set_user_id_program, NULL);
  return g_test_run ();
}
