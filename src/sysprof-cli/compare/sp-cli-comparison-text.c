/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "compare/sp-cli-wording.h"
#include "output/sp-cli-table.h"

static SpCliStyle
get_style (const SpDiffChange *change)
{
  if (!change->significant)
    return SP_CLI_STYLE_PLAIN;
  return change->delta > 0 ? SP_CLI_STYLE_BAD : SP_CLI_STYLE_GOOD;
}

static void
print_table (const char *title, SpCliTable *table, guint n_left_out)
{
  printf ("\n%s:\n", title);
  sp_cli_table_print (table, stdout);
  if (n_left_out > 0)
    printf ("… and %s more; --limit 0 shows all\n", sp_cli_count (n_left_out).text);
}

static void
print_section (const SpCliComparison *self, const SpCliSection *section)
{
  g_autoptr (SpCliTable) table = sp_cli_table_new (self->full_names);

  for (guint i = 0; i < SP_CLI_N_CHANGE_CELLS; i++)
    sp_cli_table_add_number_column (table, sp_cli_get_change_headings (section->diff)[i]);
  sp_cli_table_add_text_column (table, "Module");
  sp_cli_table_add_text_column (table, "Function");

  for (guint i = 0; i < section->entries->len; i++)
    {
      const SpDiffEntry *entry = section->entries->pdata[i];
      const SpDiffChange *change = section->of_total ? &entry->total : &entry->net;
      g_auto (GStrv) cells = sp_cli_list_change_cells (section->diff, change);

      sp_cli_table_add (table, get_style (change), cells[0]);
      sp_cli_table_add (table, SP_CLI_STYLE_DIM, cells[1]);
      sp_cli_table_add (table, SP_CLI_STYLE_PLAIN, cells[2]);
      sp_cli_table_add (table, SP_CLI_STYLE_PLAIN, cells[3]);
      sp_cli_table_add (table, SP_CLI_STYLE_DIM, entry->module);
      sp_cli_table_add_name (table, SP_CLI_STYLE_PLAIN, NULL, entry->name);
    }

  print_table (section->title, table, section->n_left_out);
}

static void
print_moves (const SpCliComparison *self)
{
  g_autoptr (SpCliTable) table = sp_cli_table_new (self->full_names);
  guint n_moves = sp_diff_get_n_moves (self->diff);

  if (n_moves == 0)
    return;

  sp_cli_table_add_number_column (table, "Moved");
  sp_cli_table_add_text_column (table, "From");
  sp_cli_table_add_text_column (table, "Where");
  sp_cli_table_add_text_column (table, "To");

  for (guint i = 0; i < MIN (n_moves, self->limit); i++)
    {
      const SpDiffMove *move = sp_diff_get_move (self->diff, i);
      g_autofree char *from = self->full_names
                                  ? g_strdup (move->from->name)
                                  : sp_shorten_name (move->from->name, SP_SHORTENING_PARAMETERS);

      sp_cli_table_add (table, SP_CLI_STYLE_PLAIN,
                        sp_cli_format_cost (self->diff, move->amount).text);
      sp_cli_table_add (table, SP_CLI_STYLE_PLAIN, from);
      sp_cli_table_add (table, SP_CLI_STYLE_DIM, sp_cli_describe_move (move));
      sp_cli_table_add_name (table, SP_CLI_STYLE_PLAIN, NULL, move->to->name);
    }

  print_table ("Cost that only moved", table, n_moves - MIN (n_moves, self->limit));
}

void
sp_cli_comparison_print_text (const SpCliComparison *self)
{
  const SpDiffChange *total = &sp_diff_get_summary (self->diff)->total;
  g_autofree char *verdict = sp_cli_describe_verdict (self->diff);
  g_autoptr (GArray) sections = sp_cli_list_sections (self);
  g_auto (GStrv) notes = sp_cli_list_notes (self);

  sp_cli_print_paragraph (stdout, "", total->significant ? get_style (total) : SP_CLI_STYLE_BOLD,
                          verdict);
  for (guint i = 0; i < sections->len; i++)
    print_section (self, &g_array_index (sections, SpCliSection, i));
  print_moves (self);

  putchar ('\n');
  for (SpDiffSide side = SP_DIFF_SIDE_BEFORE; side <= SP_DIFF_SIDE_AFTER; side++)
    {
      g_autofree char *name = sp_cli_name_side (self, side);
      g_autofree char *runs = sp_cli_describe_side (self->diff, side);
      g_autofree char *text = g_strdup_printf ("%s: %s", name, runs);

      sp_cli_print_paragraph (stdout, side == SP_DIFF_SIDE_BEFORE ? "Before  " : "After   ",
                              SP_CLI_STYLE_PLAIN, text);
    }

  for (guint i = 0; notes[i] != NULL; i++)
    {
      putchar ('\n');
      sp_cli_print_paragraph (stdout, "", SP_CLI_STYLE_PLAIN, notes[i]);
    }
}
