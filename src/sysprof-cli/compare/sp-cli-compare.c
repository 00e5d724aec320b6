/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "commands/sp-cli-commands.h"
#include "compare/sp-cli-comparison.h"
#include "compare/sp-cli-runner.h"
#include "output/sp-cli-number.h"
#include "record/sp-cli-process.h"
#include "sp-cli-output.h"
#include "sp-cli-signals.h"
#include "sp-cli-units.h"

#define DEFAULT_BUDGET_SECONDS 60
#define MAX_FREQUENCY 100000

/* Without --runs, each command runs at least and at most this often, whatever the budget. */
#define MIN_RUNS 5
#define MAX_RUNS 100

typedef struct
{
  const char *command;
  char *names[2]; /* for the report: the command without secrets, and NULL */
  SpCliRuns *runs;
  GPtrArray *callgraphs;
  SpOutputFile *kept; /* with --keep */
} Side;

typedef struct
{
  guint n_runs; /* or 0 to run until the verdict is settled */
  guint n_warm_ups;
  double budget;
  gint64 start_time;
  char *ending;

  SpCliComparison report;
  SpCliRunner *runner;
  Side sides[2];
} Experiment;

static void
experiment_clear (Experiment *self)
{
  sp_cli_comparison_clear (&self->report);
  g_clear_pointer (&self->runner, sp_cli_runner_free);
  g_free (self->ending);
  for (guint i = 0; i < 2; i++)
    {
      g_free (self->sides[i].names[0]);
      g_clear_pointer (&self->sides[i].runs, sp_cli_runs_free);
      g_clear_pointer (&self->sides[i].callgraphs, g_ptr_array_unref);
      g_clear_object (&self->sides[i].kept);
    }
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Experiment, experiment_clear)

static double
get_elapsed (Experiment *self)
{
  return (double) (g_get_monotonic_time () - self->start_time) / G_USEC_PER_SEC;
}

static void
show_progress (Experiment *self, gboolean is_warm_up)
{
  guint n_done = self->sides[0].callgraphs->len + self->sides[1].callgraphs->len;
  double done = n_done / 2.0;
  g_autofree char *message = NULL;

  if (is_warm_up)
    message = g_strdup ("Warming up");
  else if (self->n_runs > 0)
    message = g_strdup_printf ("Run %u of %u", n_done / 2 + 1, self->n_runs);
  else
    message = g_strdup_printf ("Run %u, until the verdict is settled or %g s are over",
                               n_done / 2 + 1, self->budget);

  sp_cli_show_progress_now (self->n_runs > 0 ? done / self->n_runs
                                             : CLAMP (get_elapsed (self) / self->budget,
                                                      done / MAX_RUNS, done / MIN_RUNS),
                            message);
}

/* Runs each command once. The order is random, so that a machine that drifts, or a run that leaves
 * something in a cache for the next, favours neither.
 */
static gboolean
run_round (Experiment *self, gboolean is_warm_up)
{
  guint first = g_random_boolean ();

  for (guint i = 0; i < 2; i++)
    {
      Side *side = &self->sides[first ^ i];
      g_autoptr (SpCallgraph) callgraph = NULL;

      show_progress (self, is_warm_up);
      if ((callgraph = sp_cli_runner_run (self->runner, side->command, side->runs)) == NULL)
        return FALSE;

      if (is_warm_up)
        sp_cli_runs_drop_last (side->runs);
      else
        g_ptr_array_add (side->callgraphs, g_steal_pointer (&callgraph));
    }

  return TRUE;
}

static gboolean
look (Experiment *self, double risk)
{
  g_autoptr (GError) error = NULL;

  g_clear_object (&self->report.diff);
  self->report.diff = sp_diff_new_for_runs (self->sides[0].callgraphs, self->sides[1].callgraphs,
                                            self->report.normalization, risk, NULL, &error);
  if (self->report.diff == NULL)
    sp_cli_fail (error);
  return self->report.diff != NULL;
}

static gboolean
run_until_settled (Experiment *self)
{
  for (guint n_runs = 1; run_round (self, FALSE); n_runs++)
    {
      /* Stop if one more round would exceed the budget. */
      gboolean is_over =
          get_elapsed (self) * (1 + 1.0 / (n_runs + self->n_warm_ups)) > self->budget;
      gboolean is_last = n_runs == MAX_RUNS || (n_runs >= MIN_RUNS && is_over);
      double risk = sp_diff_get_risk_for_look (n_runs, is_last);

      if (risk <= 0)
        continue;
      if (!look (self, risk))
        return FALSE;

      if (sp_diff_is_settled (self->report.diff, self->report.fail_above))
        self->ending = g_strdup_printf ("The verdict was settled after %u runs a side.", n_runs);
      else if (n_runs == MAX_RUNS)
        self->ending = g_strdup_printf (
            "The limit of %d runs a side ended it, and a smaller change may be hidden.", MAX_RUNS);
      else if (is_last)
        self->ending = g_strdup_printf ("The budget of %g s ended it, and a smaller change may be "
                                        "hidden. `--budget` allows more.",
                                        self->budget);

      if (self->ending != NULL)
        return TRUE;
    }

  return FALSE;
}

/* Returns whether all runs were made and compared. */
static gboolean
run_all (Experiment *self)
{
  self->start_time = g_get_monotonic_time ();
  for (guint i = 0; i < self->n_warm_ups + self->n_runs; i++)
    if (!run_round (self, i < self->n_warm_ups))
      return FALSE;

  return self->n_runs > 0 ? look (self, 1 - SP_DIFF_CONFIDENCE) : run_until_settled (self);
}

static gboolean
open_kept_files (Experiment *self, const char *directory, gboolean overwrite)
{
  g_autoptr (GError) error = NULL;

  if (g_mkdir_with_parents (directory, 0777) != 0)
    {
      sp_cli_notice ("cannot make the directory %s: %s", directory, g_strerror (errno));
      return FALSE;
    }

  for (guint i = 0; i < 2; i++)
    {
      g_autofree char *path =
          g_build_filename (directory, i == 0 ? "old.syscap" : "new.syscap", NULL);

      self->sides[i].kept = sp_cli_output_new (
          path, overwrite ? SP_OUTPUT_FLAGS_OVERWRITE : SP_OUTPUT_FLAGS_NONE, FALSE, &error);
      if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_EXISTS))
        sp_cli_notice ("%s exists. Overwrite it with -f, or name another directory", path);
      else if (error != NULL)
        sp_cli_fail (error);
      if (error != NULL)
        return FALSE;
    }

  return TRUE;
}

static gboolean
save_kept_files (Experiment *self)
{
  g_autoptr (GError) error = NULL;

  for (guint i = 0; i < 2 && error == NULL; i++)
    if (self->sides[i].kept != NULL && sp_cli_runs_get_length (self->sides[i].runs) > 0 &&
        !sp_cli_runs_save (self->sides[i].runs, self->sides[i].kept, &error))
      sp_cli_fail (error);

  return error == NULL;
}

static int
conduct (Experiment *self)
{
  gboolean is_whole = run_all (self);
  int status = SP_CLI_EXIT_ERROR;

  sp_cli_clear_progress ();
  self->report.ending = self->ending;
  if (is_whole)
    status = sp_cli_comparison_finish (&self->report);
  else if (sp_cli_runner_was_interrupted (self->runner))
    {
      /* The runs so far are worth showing, but must not pass a gate. */
      self->report.ending = "It was interrupted.";
      self->report.fail_above = -1;
      if (self->sides[0].callgraphs->len == 0 || self->sides[1].callgraphs->len == 0)
        sp_cli_notice ("interrupted before both commands had run");
      else if (look (self, sp_diff_get_risk_for_look (MAX_RUNS, TRUE)))
        sp_cli_comparison_finish (&self->report);
    }

  return save_kept_files (self) ? status : SP_CLI_EXIT_ERROR;
}

static int
run (int argc, char **argv, int *fatal_signal)
{
  g_autofree char *runs = NULL, *warm_ups = NULL, *budget = NULL, *keep = NULL, *rate = NULL;
  guint64 frequency = 0;
  gboolean overwrite = FALSE;
  const GOptionEntry entries[] = {
    { "runs", 0, 0, G_OPTION_ARG_FILENAME, &runs, "Run each command exactly N times", "N" },
    { "budget", 0, 0, G_OPTION_ARG_FILENAME, &budget,
      "Otherwise stop after this long (default: 60)", "SECONDS" },
    { "warmup", 0, 0, G_OPTION_ARG_FILENAME, &warm_ups,
      "First run each N times uncounted (default: 1)", "N" },
    { "frequency", 'F', 0, G_OPTION_ARG_FILENAME, &rate,
      "Samples per second of CPU time (default: 999)", "HZ" },
    { "keep", 0, 0, G_OPTION_ARG_FILENAME, &keep, "Save old.syscap and new.syscap in DIR", "DIR" },
    { "force", 'f', 0, G_OPTION_ARG_NONE, &overwrite, "Overwrite those files" },
    { NULL },
  };
  g_autoptr (SpCliOptions) options = sp_cli_options_new (
      "compare", "'OLD COMMAND' 'NEW COMMAND'",
      "Records two shell commands in turn, until it is settled whether their cost\n"
      "differs, and shows the functions that explain it.",
      entries);
  g_auto (Experiment) self = { .n_warm_ups = 1, .budget = DEFAULT_BUDGET_SECONDS };
  g_autoptr (GError) error = NULL;
  int status;

  sp_cli_comparison_add_options (&self.report, options);
  if (!sp_cli_options_parse (options, argc, argv, 2, 2))
    return options->status;
  if ((runs != NULL && !sp_cli_parse_runs ("--runs", runs, 1, &self.n_runs, &error)) ||
      (warm_ups != NULL &&
       !sp_cli_parse_runs ("--warmup", warm_ups, 0, &self.n_warm_ups, &error)) ||
      (budget != NULL && !sp_cli_parse_seconds ("--budget", budget, &self.budget, &error)))
    return sp_cli_misuse ("compare", "%s", error->message);
  if (rate != NULL && !g_ascii_string_to_unsigned (rate, 10, 1, MAX_FREQUENCY, &frequency, NULL))
    return sp_cli_misuse ("compare", "--frequency: “%s” is not a whole number from 1 to %d", rate,
                          MAX_FREQUENCY);
  for (guint i = 0; i < 2; i++)
    if (options->operands[i][strspn (options->operands[i], " \t\n")] == '\0')
      return sp_cli_misuse ("compare", "the %s command is empty", i == 0 ? "old" : "new");
  if (runs != NULL && budget != NULL)
    return sp_cli_misuse ("compare", "--runs and --budget cannot be used together");
  if (!sp_cli_comparison_prepare (&self.report, options, NULL))
    return options->status;
  if (!sp_cli_check_limits () || (keep != NULL && !open_kept_files (&self, keep, overwrite)))
    return SP_CLI_EXIT_ERROR;

  for (guint i = 0; i < 2; i++)
    {
      self.sides[i].command = options->operands[i];
      self.sides[i].names[0] = sp_mask_secrets (options->operands[i]);
      self.sides[i].runs = sp_cli_runs_new ();
      self.sides[i].callgraphs = g_ptr_array_new_with_free_func (g_object_unref);
      self.report.names[i] = self.sides[i].names;
    }

  self.runner = sp_cli_runner_new (options, frequency);
  status = conduct (&self);
  *fatal_signal = sp_cli_runner_get_fatal_signal (self.runner);
  return status;
}

int
sp_cli_compare (int argc, char **argv)
{
  int fatal_signal = 0;
  int status = run (argc, argv, &fatal_signal);

  if (fatal_signal != 0)
    {
      fflush (stdout);
      sp_cli_die_by_signal (fatal_signal);
    }
  return status;
}
