/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* The process tree, and the chain of commands that decided its length. */

#include "analysis/sp-commands.h"

/* The stages of a pipeline begin and end within this part of their life of one another. */
#define PIPELINE_SLACK 0.05

/* How many siblings before its last stage are looked at to find a pipeline. */
#define MAX_PIPELINE_STAGES 32

/* There is one for each process, and a last one for the whole recording. */
typedef struct
{
  SpCommand command; /* its parent is an index of nodes */
  guint32 first_child;
  guint32 next_sibling;
  guint32 successor; /* the program that replaced it by exec, or SP_NO_ID */
  guint32 position;  /* in the result */
  gboolean is_left_out;
  double cpu_time; /* with that of its descendants */

  /* The part of its life that lies on the chain. */
  gint64 chain_from;
  gint64 chain_to;
} Node;

typedef struct
{
  SpDocument *document;
  Node *nodes;
  guint32 top;
} Tree;

static void
add_nodes (Tree *self, SpCallgraph *callgraph)
{
  for (guint32 i = 0; i <= self->top; i++)
    self->nodes[i] = (Node){ .first_child = SP_NO_ID, .successor = SP_NO_ID };

  for (guint32 i = 0; i < self->top; i++)
    {
      const SpDocumentProcess *process = sp_document_get_process (self->document, i);
      const SpCost *cost = sp_callgraph_lookup_cost (callgraph, SP_COST_KIND_PROCESS, i);
      SpCommand *command = &self->nodes[i].command;
      const SpDocumentProcess *parent;

      *command = (SpCommand){
        .process = i,
        .parent = process->parent < i ? process->parent : self->top,
        .start = process->start,
        .end = process->end,
        .self = cost != NULL ? cost->total : 0,
      };

      if (command->parent == self->top)
        continue;

      parent = sp_document_get_process (self->document, command->parent);
      if (parent->pid == process->pid)
        self->nodes[command->parent].successor = i;
      else
        command->is_fork = parent->name == process->name &&
                           g_strcmp0 (parent->command_line, process->command_line) == 0;
    }
}

/* The chain does not depend on the query, so this reads all of the metric `cpu`. */
static void
add_cpu_times (Tree *self)
{
  const SpDocumentMetric *cpu = sp_document_lookup_metric (self->document, "cpu", NULL);

  for (gsize row = 0; cpu != NULL && row < cpu->n_rows; row++)
    self->nodes[sp_document_get_thread (self->document, cpu->threads[row])->process].cpu_time +=
        (double) cpu->period * (double) (cpu->weights != NULL ? cpu->weights[row] : 1);
}

/* Makes a forked copy part of the program that it goes on to run. */
static void
merge_forks (Tree *self)
{
  for (guint32 i = 0; i < self->top; i++)
    {
      Node *node = &self->nodes[i];
      Node *fork = &self->nodes[node->command.parent];

      if (!fork->command.is_fork || fork->successor != i)
        continue;

      node->command.start = MIN (node->command.start, fork->command.start);
      node->command.self += fork->command.self;
      node->cpu_time += fork->cpu_time;
      fork->is_left_out = TRUE;
    }

  /* A parent has a lower index, so its own parent is final by now. */
  for (guint32 i = 0; i < self->top; i++)
    {
      SpCommand *command = &self->nodes[i].command;

      if (self->nodes[command->parent].is_left_out)
        command->parent = self->nodes[command->parent].command.parent;
    }
}

static void
sum_branches (Tree *self)
{
  for (guint32 i = self->top; i-- > 0;)
    {
      Node *node = &self->nodes[i];
      SpCommand *command = &node->command;
      Node *parent = &self->nodes[command->parent];

      if (node->is_left_out)
        continue;

      if (node->successor != SP_NO_ID)
        command->end = MAX (command->end, self->nodes[node->successor].command.end);

      command->total += command->self;
      parent->command.total += command->total;
      parent->cpu_time += node->cpu_time;
    }
}

static int
compare_starts (gconstpointer a, gconstpointer b, gpointer nodes)
{
  const SpCommand *left = &((const Node *) nodes)[*(const guint32 *) a].command;
  const SpCommand *right = &((const Node *) nodes)[*(const guint32 *) b].command;

  return (left->start > right->start) - (left->start < right->start);
}

/* Of commands that end together, as at the end of a recording, the busiest sorts last. */
static int
compare_ends (gconstpointer a, gconstpointer b, gpointer nodes)
{
  const Node *left = &((const Node *) nodes)[*(const guint32 *) a];
  const Node *right = &((const Node *) nodes)[*(const guint32 *) b];

  if (left->command.end != right->command.end)
    return left->command.end < right->command.end ? -1 : 1;
  return (left->cpu_time > right->cpu_time) - (left->cpu_time < right->cpu_time);
}

/* Links the children of each node, in the order of @compare. */
static void
link_children (Tree *self, GCompareDataFunc compare, gboolean backwards)
{
  g_autoptr (GArray) order = g_array_new (FALSE, FALSE, sizeof (guint32));

  for (guint32 i = 0; i <= self->top; i++)
    {
      self->nodes[i].first_child = SP_NO_ID;
      if (i < self->top && !self->nodes[i].is_left_out)
        g_array_append_val (order, i);
    }

  g_array_sort_with_data (order, compare, self->nodes);

  for (guint i = 0; i < order->len; i++)
    {
      guint32 id = g_array_index (order, guint32, backwards ? i : order->len - 1 - i);
      Node *parent = &self->nodes[self->nodes[id].command.parent];

      self->nodes[id].next_sibling = parent->first_child;
      parent->first_child = id;
    }
}

/* The last stage of a pipeline ends last, even if it only waits for its input. So if @last was
 * mostly idle, this returns the busiest sibling that began and ended with it.
 */
static Node *
find_busiest_stage (Tree *self, Node *last)
{
  double life = (double) (last->command.end - last->command.start);
  guint32 id = last->next_sibling;
  Node *busiest = last;

  if (last->cpu_time >= life / 2)
    return last;

  for (guint i = 0; id != SP_NO_ID && i < MAX_PIPELINE_STAGES;
       i++, id = self->nodes[id].next_sibling)
    {
      Node *stage = &self->nodes[id];

      if ((double) (last->command.end - stage->command.end) <= PIPELINE_SLACK * life &&
          (double) ABS (last->command.start - stage->command.start) <= PIPELINE_SLACK * life &&
          stage->cpu_time > MAX (busiest->cpu_time, PIPELINE_SLACK * life))
        busiest = stage;
    }

  return busiest;
}

static void
add_to_chain (Node *parent, Node *child, gint64 from, gint64 to)
{
  child->chain_from = MAX (from, parent->chain_from);
  child->chain_to = MIN (to, parent->chain_to);
  child->command.is_on_chain = child->chain_from < child->chain_to;

  if (child->command.is_on_chain)
    parent->command.chain_time -= child->chain_to - child->chain_from;
}

/* Goes back in time from the end of @node. It waited for the child that ended last, and could start
 * that one only after the child that ended last before it, and so on. What lies between is its own
 * time. Children that outlive it are passed over, since it did not wait for them.
 */
static void
follow_chain (Tree *self, Node *node)
{
  gint64 time = node->command.end;

  node->command.chain_time = node->chain_to - node->chain_from;

  for (guint32 id = node->first_child; id != SP_NO_ID; id = self->nodes[id].next_sibling)
    {
      Node *child = &self->nodes[id];
      Node *stage;

      if (child->command.end > time)
        continue;

      if ((stage = find_busiest_stage (self, child)) != child)
        add_to_chain (node, child, stage->command.end, child->command.end);

      add_to_chain (node, stage, stage->command.start, stage->command.end);
      time = stage->command.start;
    }
}

/* The chain is that of the whole recording, and the range of time only cuts it. */
static void
find_chain (Tree *self, gint64 from, gint64 to)
{
  Node *top = &self->nodes[self->top];

  link_children (self, compare_ends, TRUE);
  top->command.end = sp_document_get_duration (self->document);
  top->chain_to = CLAMP (to, 0, top->command.end);
  top->chain_from = CLAMP (from, 0, top->chain_to);
  follow_chain (self, top);

  for (guint32 i = 0; i < self->top; i++)
    if (self->nodes[i].command.is_on_chain)
      follow_chain (self, &self->nodes[i]);
}

/* Leaves out the branches that lie outside the range of time, and counts the others. */
static void
prune (Tree *self, gint64 from, gint64 to)
{
  for (guint32 i = self->top; i-- > 0;)
    {
      Node *node = &self->nodes[i];
      const SpCommand *command = &node->command;

      node->is_left_out |= command->total == 0 && command->n_descendants == 0 &&
                           (command->start >= to || command->end < from);
      if (!node->is_left_out)
        self->nodes[command->parent].command.n_descendants += command->n_descendants + 1;
    }
}

/* A parent comes before its children among the nodes too, so no recursion is needed. */
static GArray *
flatten (Tree *self)
{
  GArray *commands = g_array_new (FALSE, FALSE, sizeof (SpCommand));

  link_children (self, compare_starts, FALSE);
  g_array_set_size (commands, self->nodes[self->top].command.n_descendants);
  self->nodes[self->top].position = SP_NO_ID;

  for (guint32 i = 0; i <= self->top; i++)
    {
      const Node *parent = &self->nodes[i > 0 ? i - 1 : self->top];
      guint32 position = parent->position + 1; /* SP_NO_ID wraps to 0 */

      for (guint32 id = parent->first_child; id != SP_NO_ID; id = self->nodes[id].next_sibling)
        {
          Node *child = &self->nodes[id];

          child->position = position;
          child->command.parent = parent->position;
          child->command.depth = i > 0 ? parent->command.depth + 1 : 0;
          g_array_index (commands, SpCommand, position) = child->command;
          position += child->command.n_descendants + 1;
        }
    }

  return commands;
}

/**
 * sp_callgraph_list_commands:
 * @self: a callgraph
 *
 * Lists the process tree, with the commands that ran during the query's range of time. The rest of
 * the query decides only their weights.
 *
 * The chain is inferred from when commands began and ended, going back from the end of the
 * recording. The chain times of all commands add up to the time that the chain covers.
 *
 * Returns: (transfer full) (element-type SpCommand): each command before those that it started, and
 *   siblings in order of their start
 */
GArray *
sp_callgraph_list_commands (SpCallgraph *self)
{
  g_autofree Node *nodes = NULL;
  gint64 from, to;
  Tree tree;

  g_return_val_if_fail (SP_IS_CALLGRAPH (self), NULL);

  tree.document = sp_callgraph_get_document (self);
  tree.top = sp_document_get_n_processes (tree.document);
  tree.nodes = nodes = g_new (Node, tree.top + 1);
  sp_query_get_time_range (sp_callgraph_get_query (self), &from, &to);

  add_nodes (&tree, self);
  add_cpu_times (&tree);
  merge_forks (&tree);
  sum_branches (&tree);
  find_chain (&tree, from, to);
  prune (&tree, from, to);
  return flatten (&tree);
}
