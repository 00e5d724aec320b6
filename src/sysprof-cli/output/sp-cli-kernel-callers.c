/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "output/sp-cli-kernel-callers.h"

#include "output/sp-cli-number.h"
#include "output/sp-cli-table.h"

#define MAX_CALLERS 3
#define MIN_SHARE 0.05

typedef struct
{
  guint32 entry;  /* the function that entered the kernel */
  guint32 caller; /* the program's nearest named function, or @entry if there is none */
  gint64 weight;
} Caller;

typedef struct
{
  SpCallgraph *callgraph;
  guint32 kernel;
  GArray *frames;
  GHashTable *callers; /* a set of Caller */
} Search;

static guint32
get_function (const Search *self, guint depth)
{
  return sp_document_get_frame (sp_callgraph_get_document (self->callgraph),
                                g_array_index (self->frames, guint32, depth))
      ->function;
}

static gboolean
add_stack (const SpWeightedStack *item, gpointer user_data)
{
  Search *self = user_data;
  SpDocument *document = sp_callgraph_get_document (self->callgraph);
  Caller key = { 0 }, *caller;
  guint depth;

  sp_callgraph_read_stack (self->callgraph, item->stack, self->frames);
  depth = self->frames->len - 1;
  if (depth == 0 || get_function (self, depth) != self->kernel)
    return TRUE;

  key.entry = key.caller = get_function (self, depth - 1);

  /* Stop before the outermost frame. It belongs to the program, but is only its start-up code. */
  while (--depth > 0)
    {
      const SpDocumentFunction *function =
          sp_document_get_function (document, get_function (self, depth));

      if (function->kind == SP_CODE_KIND_PROGRAM && !function->unnamed)
        {
          key.caller = get_function (self, depth);
          break;
        }
    }

  if ((caller = g_hash_table_lookup (self->callers, &key)) == NULL)
    g_hash_table_add (self->callers, caller = g_memdup2 (&key, sizeof key));
  caller->weight += item->weight;
  return TRUE;
}

static int
compare_callers (gconstpointer a, gconstpointer b)
{
  const Caller *first = a, *second = b;

  return (first->weight < second->weight) - (first->weight > second->weight);
}

void
sp_cli_print_kernel_callers (FILE *stream,
                             SpCallgraph *callgraph,
                             const SpCost *costs,
                             guint n_costs)
{
  SpDocument *document = sp_callgraph_get_document (callgraph);
  double whole = (double) sp_callgraph_get_total (callgraph);
  g_autoptr (GArray) frames = g_array_new (FALSE, FALSE, sizeof (guint32));
  /* The two ids at the start of a Caller are its key. */
  g_autoptr (GHashTable) callers =
      g_hash_table_new_full (g_int64_hash, g_int64_equal, g_free, NULL);
  g_autoptr (SpCliTable) table = NULL;
  g_autoptr (GList) list = NULL;
  guint n_shown = 0;

  for (guint i = 0; i < n_costs; i++)
    if (g_str_equal (sp_document_get_function (document, costs[i].id)->name, "[kernel]"))
      sp_callgraph_foreach_stack (callgraph, SP_GROUPING_STACK, add_stack,
                                  &(Search){ callgraph, costs[i].id, frames, callers });

  list = g_list_sort (g_hash_table_get_keys (callers), compare_callers);
  table = sp_cli_table_new (FALSE);
  sp_cli_table_add_number_column (table, "Kernel");
  sp_cli_table_add_text_column (table, "Entered in");
  sp_cli_table_add_text_column (table, "Called from");

  for (const GList *item = list; item != NULL && n_shown < MAX_CALLERS;
       item = item->next, n_shown++)
    {
      const Caller *caller = item->data;

      if ((double) caller->weight < MIN_SHARE * whole)
        break;

      sp_cli_table_add (table, SP_CLI_STYLE_PLAIN,
                        sp_cli_percent ((double) caller->weight, whole).text);
      sp_cli_table_add (table, SP_CLI_STYLE_PLAIN,
                        sp_document_get_function (document, caller->entry)->name);
      sp_cli_table_add_name (table, SP_CLI_STYLE_PLAIN, NULL,
                             caller->caller != caller->entry
                                 ? sp_document_get_function (document, caller->caller)->name
                                 : "");
    }

  if (n_shown == 0)
    return;

  sp_cli_table_print (table, stream);
  fputc ('\n', stream);
}
