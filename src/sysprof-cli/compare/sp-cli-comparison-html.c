/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* Gives the report to the library, which makes a page of it. */

#include "compare/sp-cli-wording.h"

static void
open_table (GVariantBuilder *tables, const char *title, guint n_left_out)
{
  g_autofree char *whole = n_left_out > 0 ? g_strdup_printf ("%s (%s more are left out)", title,
                                                             sp_cli_count (n_left_out).text)
                                          : g_strdup (title);

  g_variant_builder_open (tables, G_VARIANT_TYPE ("(saas)"));
  g_variant_builder_add (tables, "s", whole);
  g_variant_builder_open (tables, G_VARIANT_TYPE ("aas"));
}

static void
close_table (GVariantBuilder *tables)
{
  g_variant_builder_close (tables);
  g_variant_builder_close (tables);
}

#define add_row(tables, ...) \
  g_variant_builder_add (tables, "^as", (const char *[]){ __VA_ARGS__, NULL })

static void
add_section (GVariantBuilder *tables, const SpCliSection *section)
{
  const char *const *headings = sp_cli_get_change_headings (section->diff);

  open_table (tables, section->title, section->n_left_out);
  add_row (tables, headings[0], headings[1], headings[2], headings[3], "Module", "Function");
  for (guint i = 0; i < section->entries->len; i++)
    {
      const SpDiffEntry *entry = section->entries->pdata[i];
      g_auto (GStrv) cells =
          sp_cli_list_change_cells (section->diff, section->of_total ? &entry->total : &entry->net);

      add_row (tables, cells[0], cells[1], cells[2], cells[3], entry->module, entry->name);
    }
  close_table (tables);
}

static void
add_moves (const SpCliComparison *self, GVariantBuilder *tables)
{
  guint n_moves = sp_diff_get_n_moves (self->diff);

  open_table (tables, "Cost that only moved", n_moves - MIN (n_moves, self->limit));
  add_row (tables, "Moved", "From", "Where", "To");
  for (guint i = 0; i < MIN (n_moves, self->limit); i++)
    {
      const SpDiffMove *move = sp_diff_get_move (self->diff, i);
      SpCliNumber amount = sp_cli_format_cost (self->diff, move->amount);

      add_row (tables, amount.text, move->from->name, sp_cli_describe_move (move), move->to->name);
    }
  close_table (tables);
}

gboolean
sp_cli_comparison_write_html (const SpCliComparison *self, GError **error)
{
  g_autofree char *verdict = sp_cli_describe_verdict (self->diff);
  g_autoptr (GArray) sections = sp_cli_list_sections (self);
  g_auto (GStrv) notes = sp_cli_list_notes (self);
  GVariantBuilder tables = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("a(saas)"));
  GVariantBuilder paragraphs = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE_STRING_ARRAY);

  for (guint i = 0; i < sections->len; i++)
    add_section (&tables, &g_array_index (sections, SpCliSection, i));
  if (sp_diff_get_n_moves (self->diff) > 0)
    add_moves (self, &tables);

  for (SpDiffSide side = SP_DIFF_SIDE_BEFORE; side <= SP_DIFF_SIDE_AFTER; side++)
    {
      g_autofree char *name = sp_cli_name_side (self, side);
      g_autofree char *runs = sp_cli_describe_side (self->diff, side);
      g_autofree char *text = g_strdup_printf (
          "%s: %s, %s.", side == SP_DIFF_SIDE_BEFORE ? "Before" : "After", name, runs);

      g_variant_builder_add_value (&paragraphs,
                                   g_variant_new_take_string (g_utf8_make_valid (text, -1)));
    }
  for (guint i = 0; notes[i] != NULL; i++)
    g_variant_builder_add (&paragraphs, "s", notes[i]);

  return sp_diff_export_html (self->diff,
                              g_variant_new ("(sa(saas)as)", verdict, &tables, &paragraphs),
                              G_OUTPUT_STREAM (self->html), NULL, error) &&
         sp_output_file_commit (self->html, NULL, error);
}
