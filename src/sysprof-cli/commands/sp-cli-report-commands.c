/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* `report --view process-tree`. */

#include "commands/sp-cli-report.h"

#define PLAIN SP_CLI_STYLE_PLAIN
#define DIM SP_CLI_STYLE_DIM

/* Unless a limit of 0 asks for all, the chain is listed with at most this many commands, and
 * without those that have less than this share of it.
 */
#define MAX_CHAIN_ROWS 10
#define MIN_CHAIN_SHARE 0.005

/* The other commands of the chain get a row for each program that has this share of it in all. */
#define MIN_PROGRAM_SHARE 0.05

typedef struct
{
  const SpCliReport *report;
  const SpCommand *commands;
  guint n_commands;
  gint64 length; /* of the chain */
} Tree;

/* What the tree's lines need to know of a command. */
typedef struct
{
  guint n_children; /* that are shown */
  guint n_added;
  gsize indent; /* the length in bytes of the tree lines that precede its children */
} Level;

/* The commands of one program that are on the chain, but have no row of their own. */
typedef struct
{
  const char *name;
  guint n_commands;
  gint64 time;
} Program;

static const SpDocumentProcess *
get_process (const Tree *self, guint index)
{
  return sp_document_get_process (self->report->document, self->commands[index].process);
}

static void
write_commands (const Tree *self)
{
  SpCliJson *json = self->report->json;

  sp_cli_json_integer (json, "chain_ns", self->length);
  sp_cli_json_begin_array (json, "process_tree");
  for (guint i = 0; i < self->n_commands; i++)
    {
      const SpCommand *command = &self->commands[i];
      const SpDocumentProcess *process = get_process (self, i);

      if (command->depth >= self->report->max_depth)
        continue;

      sp_cli_json_begin_object (json, NULL);
      sp_cli_json_integer (json, "depth", command->depth);
      sp_cli_json_string (json, "name", process->name);
      sp_cli_json_integer (json, "pid", process->pid);
      sp_cli_json_string (json, "command", process->command_line);
      sp_cli_json_string (json, "source", process->source);
      sp_cli_json_boolean (json, "fork", command->is_fork);
      sp_cli_json_integer (json, "start_ns", command->start);
      sp_cli_json_integer (json, "end_ns", command->end);
      sp_cli_json_integer (json, "self", command->self);
      sp_cli_json_integer (json, "total", command->total);
      sp_cli_json_boolean (json, "on_chain", command->is_on_chain);
      sp_cli_json_integer (json, "chain_ns", command->chain_time);
      sp_cli_json_end (json);
    }
  sp_cli_json_end (json);
}

/* A compiler's source file comes first, because a terminal shows little of its arguments. */
static char *
describe (const Tree *self, guint index)
{
  const SpDocumentProcess *process = get_process (self, index);
  const char *line = process->command_line != NULL ? process->command_line : process->name;
  const char *arguments = process->arguments;

  if (self->commands[index].is_fork)
    return g_strconcat (process->title, " (forked)", NULL);
  if (self->report->full_names)
    return g_strdup (line);
  return g_strconcat (process->title,
                      *arguments == 0           ? ""
                      : process->source != NULL ? ": "
                                                : " ",
                      arguments, NULL);
}

static SpCliNumber
format_time (gint64 time)
{
  SpCliNumber number;
  char digits[G_ASCII_DTOSTR_BUF_SIZE];

  g_snprintf (number.text, sizeof number.text, "%s s",
              g_ascii_formatd (digits, sizeof digits, "%.3f", (double) time / 1e9));
  return number;
}

static int
compare_chain_times (gconstpointer a, gconstpointer b, gpointer commands)
{
  const SpCommand *left = (const SpCommand *) commands + *(const guint *) a;
  const SpCommand *right = (const SpCommand *) commands + *(const guint *) b;

  return (left->chain_time < right->chain_time) - (left->chain_time > right->chain_time);
}

static int
compare_starts (gconstpointer a, gconstpointer b, gpointer commands)
{
  const SpCommand *left = (const SpCommand *) commands + *(const guint *) a;
  const SpCommand *right = (const SpCommand *) commands + *(const guint *) b;

  /* A parent, which comes first in the list, may begin together with its child. */
  return left->start != right->start ? (left->start > right->start) - (left->start < right->start)
                                     : (left > right) - (left < right);
}

static int
compare_lives (gconstpointer a, gconstpointer b, gpointer commands)
{
  const SpCommand *left = (const SpCommand *) commands + *(const guint *) a;
  const SpCommand *right = (const SpCommand *) commands + *(const guint *) b;
  gint64 difference = (right->end - right->start) - (left->end - left->start);

  /* In a whole system most commands live throughout, and differ only in cost. */
  return difference != 0 ? (difference > 0) - (difference < 0)
                         : (left->total < right->total) - (left->total > right->total);
}

/* How many commands of @order to list. It begins with those that have most time on the chain. */
static guint
count_notable (const Tree *self, GArray *order)
{
  guint count = 1;

  while (count < MIN (order->len, MAX_CHAIN_ROWS) &&
         (double) self->commands[g_array_index (order, guint, count)].chain_time >=
             MIN_CHAIN_SHARE * (double) self->length)
    count++;

  return count;
}

static int
compare_programs (gconstpointer a, gconstpointer b)
{
  const Program *left = a, *right = b;

  return (left->time < right->time) - (left->time > right->time);
}

/* Adds up the commands of @order from @first on by program, and returns those that took long. */
static GArray *
list_notable_programs (const Tree *self, GArray *order, guint first)
{
  g_autoptr (GHashTable) positions = g_hash_table_new (g_str_hash, g_str_equal);
  GArray *programs = g_array_new (FALSE, FALSE, sizeof (Program));
  guint count = 0;

  for (guint i = first; i < order->len; i++)
    {
      guint index = g_array_index (order, guint, i);
      const char *name = get_process (self, index)->name;
      guint position = GPOINTER_TO_UINT (g_hash_table_lookup (positions, name)); /* from 1 */

      if (position == 0)
        {
          g_array_append_vals (programs, &(Program){ name }, 1);
          position = programs->len;
          g_hash_table_insert (positions, (gpointer) name, GUINT_TO_POINTER (position));
        }

      g_array_index (programs, Program, position - 1).n_commands++;
      g_array_index (programs, Program, position - 1).time += self->commands[index].chain_time;
    }

  g_array_sort (programs, compare_programs);
  while (count < programs->len && (double) g_array_index (programs, Program, count).time >=
                                      MIN_PROGRAM_SHARE * (double) self->length)
    count++;

  return g_array_set_size (programs, count);
}

static void
add_step (const Tree *self, SpCliTable *table, gint64 time, const char *start, const char *text)
{
  sp_cli_table_add (table, PLAIN, sp_cli_percent ((double) time, (double) self->length).text);
  sp_cli_table_add (table, PLAIN, sp_cli_duration ((double) time).text);
  sp_cli_table_add (table, DIM, start);
  sp_cli_table_add_line (table, PLAIN, text);
}

static void
print_chain (const Tree *self)
{
  g_autoptr (GArray) order = g_array_new (FALSE, FALSE, sizeof (guint));
  g_autoptr (GArray) programs = NULL;
  g_autoptr (SpCliTable) table = sp_cli_table_new (self->report->full_names);
  g_autofree char *heading = g_strdup_printf ("The chain that decided the length of %s:",
                                              sp_cli_duration ((double) self->length).text);
  gint64 rest = self->length;
  guint n_rows, n_left;

  for (guint i = 0; i < self->n_commands; i++)
    if (self->commands[i].is_on_chain)
      g_array_append_val (order, i);

  g_array_sort_with_data (order, compare_chain_times, (gpointer) self->commands);
  n_rows = self->report->limit != G_MAXUINT ? count_notable (self, order) : order->len;
  n_left = order->len - n_rows;
  programs = list_notable_programs (self, order, n_rows);
  g_array_set_size (order, n_rows);
  g_array_sort_with_data (order, compare_starts, (gpointer) self->commands);

  sp_cli_table_add_number_column (table, "Share");
  sp_cli_table_add_number_column (table, "Time");
  sp_cli_table_add_number_column (table, "Start");
  sp_cli_table_add_text_column (table, "Command");
  for (guint i = 0; i < order->len; i++)
    {
      guint index = g_array_index (order, guint, i);
      const SpCommand *command = &self->commands[index];
      g_autofree char *text = describe (self, index);

      add_step (self, table, command->chain_time, format_time (command->start).text, text);
      rest -= command->chain_time;
    }

  for (guint i = 0; i < programs->len; i++)
    {
      const Program *program = &g_array_index (programs, Program, i);
      g_autofree char *text =
          g_strdup_printf ("%s shorter run%s of %s", sp_cli_count (program->n_commands).text,
                           program->n_commands > 1 ? "s" : "", program->name);

      add_step (self, table, program->time, "", text);
      rest -= program->time;
      n_left -= program->n_commands;
    }

  sp_cli_print_paragraph (stdout, "", SP_CLI_STYLE_BOLD, heading);
  sp_cli_table_print (table, stdout);
  if (n_left > 0)
    printf ("… and %s more, with %s of it\n", sp_cli_count (n_left).text,
            sp_cli_percent ((double) rest, (double) self->length).text);
  putchar ('\n');
}

/* Returns whether to show each command: those that ran longest, and the ones above them. */
static guint8 *
choose_rows (const Tree *self, guint *n_shown)
{
  g_autoptr (GArray) order = g_array_new (FALSE, FALSE, sizeof (guint));
  guint8 *shown = g_malloc0 (self->n_commands + 1);

  for (guint i = 0; i < self->n_commands; i++)
    if (self->commands[i].depth < self->report->max_depth)
      g_array_append_val (order, i);
  g_array_sort_with_data (order, compare_lives, (gpointer) self->commands);

  *n_shown = 0;
  for (guint i = 0; i < order->len && *n_shown < self->report->limit; i++)
    for (guint32 index = g_array_index (order, guint, i); index != SP_NO_ID && !shown[index];
         index = self->commands[index].parent)
      {
        shown[index] = TRUE;
        ++*n_shown;
      }

  return shown;
}

static void
add_row (const Tree *self, SpCliTable *table, guint index, const char *branches)
{
  const SpCommand *command = &self->commands[index];
  double whole = (double) sp_callgraph_get_total (self->report->callgraph);
  g_autofree char *text = describe (self, index);

  sp_cli_table_add (table, DIM, format_time (command->start).text);
  sp_cli_table_add (table, DIM, format_time (command->end).text);
  sp_cli_table_add (table, PLAIN,
                    command->total > 0 ? sp_cli_percent ((double) command->total, whole).text : "");
  sp_cli_table_add (table, PLAIN,
                    command->self > 0 ? sp_cli_percent ((double) command->self, whole).text : "");
  sp_cli_table_add (table, DIM, sp_cli_id (get_process (self, index)->pid).text);
  sp_cli_table_add (table, PLAIN, command->is_on_chain ? "*" : "");
  sp_cli_table_add_branch_line (table, command->is_on_chain ? SP_CLI_STYLE_BOLD : PLAIN, branches,
                                text);
}

/* As in a call tree, an only child is not indented. */
static void
print_tree (const Tree *self)
{
  static const char *const headings[] = { "Start", "End", "Total", "Self", "PID" };
  g_autoptr (SpCliTable) table = sp_cli_table_new (self->report->full_names);
  g_autoptr (GString) branches = g_string_new (NULL);
  g_autofree Level *levels = g_new0 (Level, self->n_commands);
  guint n_shown;
  g_autofree guint8 *shown = choose_rows (self, &n_shown);

  for (guint i = 0; i < G_N_ELEMENTS (headings); i++)
    sp_cli_table_add_number_column (table, headings[i]);
  sp_cli_table_add_text_column (table, "");
  sp_cli_table_add_text_column (table, "Command (* on the chain)");

  for (guint i = 0; i < self->n_commands; i++)
    if (shown[i] && self->commands[i].parent != SP_NO_ID)
      levels[self->commands[i].parent].n_children++;

  for (guint i = 0; i < self->n_commands; i++)
    {
      guint32 parent = self->commands[i].parent;
      gboolean is_only, is_last;

      if (!shown[i])
        continue;

      if (parent == SP_NO_ID)
        {
          add_row (self, table, i, "");
          continue;
        }

      is_only = levels[parent].n_children == 1;
      is_last = ++levels[parent].n_added == levels[parent].n_children;
      g_string_truncate (branches, levels[parent].indent);
      g_string_append (branches, is_only ? "↳ " : is_last ? "└ " : "├ ");
      add_row (self, table, i, branches->str);

      g_string_truncate (branches, levels[parent].indent);
      g_string_append (branches, is_only ? "" : is_last ? "  " : "│ ");
      levels[i].indent = branches->len;
    }

  sp_cli_table_print (table, stdout);
  if (n_shown < self->n_commands)
    printf ("… and %s more; --limit 0%s shows all\n",
            sp_cli_count (self->n_commands - n_shown).text,
            self->report->max_depth != G_MAXUINT ? " --depth 0" : "");
}

void
sp_cli_report_process_tree (const SpCliReport *self)
{
  g_autoptr (GArray) commands = sp_callgraph_list_commands (self->callgraph);
  Tree tree = { self, (const SpCommand *) commands->data, commands->len };

  for (guint i = 0; i < commands->len; i++)
    tree.length += tree.commands[i].chain_time;

  if (self->json != NULL)
    write_commands (&tree);
  else if (commands->len == 0)
    puts ("No commands.");
  else
    {
      if (tree.length > 0 && commands->len > 1)
        print_chain (&tree);
      print_tree (&tree);
    }
}
