/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* The report in GitHub's and GitLab's Markdown. */

#include <string.h>

#include "compare/sp-cli-wording.h"
#include "output/sp-cli-text.h"

#define MAX_NAME_WIDTH 100

/* Prints untrusted @text with each ASCII character that is not in @plain as an entity, which is
 * never markup.
 */
static void
print_entities (const char *text, const char *plain)
{
  g_autofree char *escaped = sp_cli_escape (text);

  for (const char *at = escaped; *at != '\0'; at++)
    if (g_ascii_ispunct (*at) && strchr (plain, *at) == NULL)
      printf ("&#%d;", *at);
    else
      putchar (*at);
}

/* Prints untrusted @text as code, in which it cannot be a link or mention anyone either. */
static void
print_code (const char *text)
{
  g_autofree char *escaped = sp_cli_escape (text);

  /* Backticks cannot hold these in a table. */
  if (strpbrk (escaped, "`|\\") != NULL)
    {
      fputs ("<code>", stdout);
      print_entities (text, "");
      fputs ("</code>", stdout);
    }
  else if (*escaped != '\0')
    printf ("`%s`", escaped);
}

static void
print_name (const SpCliComparison *self, const char *name)
{
  g_autofree char *fitted = sp_cli_fit_name (name, MAX_NAME_WIDTH);

  print_code (self->full_names ? name : fitted);
}

static void
print_left_out (guint n_left_out)
{
  if (n_left_out > 0)
    printf ("\n… and %s more.\n", sp_cli_count (n_left_out).text);
}

static void
print_section (const SpCliComparison *self, const SpCliSection *section)
{
  printf ("\n%s:\n\n| Function | Module |", section->title);
  for (guint i = 0; i < SP_CLI_N_CHANGE_CELLS; i++)
    printf (" %s |", sp_cli_get_change_headings (section->diff)[i]);
  puts ("\n|---|---|--:|--:|--:|--:|");

  for (guint i = 0; i < section->entries->len; i++)
    {
      const SpDiffEntry *entry = section->entries->pdata[i];
      g_auto (GStrv) cells =
          sp_cli_list_change_cells (section->diff, section->of_total ? &entry->total : &entry->net);
      const char *mark = self->fail_above >= 0 && section->diff == self->diff &&
                                 sp_diff_entry_exceeds (self->diff, entry, self->fail_above)
                             ? "**"
                             : "";

      fputs ("| ", stdout);
      print_name (self, entry->name);
      fputs (" | ", stdout);
      print_code (entry->module);
      printf (" | %s%s%s | %s | %s | %s |\n", mark, cells[0], mark, cells[1], cells[2], cells[3]);
    }

  print_left_out (section->n_left_out);
}

static void
print_moves (const SpCliComparison *self)
{
  guint n_moves = sp_diff_get_n_moves (self->diff);

  if (n_moves > 0)
    puts ("\nCost that only moved:\n\n| Moved | From | Where | To |\n|--:|---|---|---|");

  for (guint i = 0; i < MIN (n_moves, self->limit); i++)
    {
      const SpDiffMove *move = sp_diff_get_move (self->diff, i);

      printf ("| %s | ", sp_cli_format_cost (self->diff, move->amount).text);
      print_name (self, move->from->name);
      printf (" | %s | ", sp_cli_describe_move (move));
      print_name (self, move->to->name);
      puts (" |");
    }

  print_left_out (n_moves - MIN (n_moves, self->limit));
}

void
sp_cli_comparison_print_markdown (const SpCliComparison *self)
{
  g_autofree char *verdict = sp_cli_describe_verdict (self->diff);
  g_autoptr (GArray) sections = sp_cli_list_sections (self);
  g_auto (GStrv) notes = sp_cli_list_notes (self);

  fputs ("**", stdout);
  print_entities (verdict, "%(),+-.;");
  puts ("**");

  if (self->fail_above >= 0)
    printf (sp_diff_exceeds (self->diff, self->fail_above)
                ? "\n❌ Failed: a cost rose by more than %g%% of the earlier total.\n"
                : "\n✅ Passed the limit of %g%% of the earlier total.\n",
            100 * self->fail_above);

  for (guint i = 0; i < sections->len; i++)
    print_section (self, &g_array_index (sections, SpCliSection, i));
  print_moves (self);

  putchar ('\n');
  for (SpDiffSide side = SP_DIFF_SIDE_BEFORE; side <= SP_DIFF_SIDE_AFTER; side++)
    {
      g_autofree char *name = sp_cli_name_side (self, side);
      g_autofree char *runs = sp_cli_describe_side (self->diff, side);

      fputs (side == SP_DIFF_SIDE_BEFORE ? "- Before: " : "- After: ", stdout);
      print_code (name);
      printf (", %s\n", runs);
    }

  for (guint i = 0; notes[i] != NULL; i++)
    printf ("\n%s\n", notes[i]);
}
