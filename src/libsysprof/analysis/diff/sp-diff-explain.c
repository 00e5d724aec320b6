/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* Tells cost that only moved, through inlining or renaming, from cost that came or went. */

#include <math.h>

#include "analysis/diff/sp-diff-private.h"
#include "base/sp-id-map-private.h"

/* A rise and a fall are alike if the smaller is at least this part of the larger. */
#define ALIKE (2.0 / 3)

/* A function that is too light to be significant takes part in a move only if it explains this
 * much of its partner's change.
 */
#define MIN_PART 0.05

/* How many of the heaviest new and vanished functions are tried as pairs. */
#define MAX_RENAMED 1000

/* The cost of a function under one caller: the nearest that both sides have. */
typedef struct
{
  guint32 caller; /* or SP_NO_ID */
  guint32 callee;
  double shares[2];
} Call;

typedef struct
{
  double moved;
  double partners_noise; /* squared */
} Balance;

typedef struct
{
  SpDiff *diff;
  SpMeasure measure; /* self or charged */
  GArray *calls;
  SpIdMap call_ids;
  Balance *balances; /* by function */
} Explainer;

static const SpDiffChange *
get_change (const Explainer *self, guint32 index)
{
  const SpDiffFunction *function = sp_diff_function_at (self->diff, index);

  return self->measure == SP_MEASURE_SELF ? &function->entry.self : &function->charged;
}

static gboolean
is_on_both_sides (const SpDiffFunction *function)
{
  return function->entry.total.before_weight > 0 && function->entry.total.after_weight > 0;
}

static void
add_stack (Explainer *self, const GArray *functions, SpDiffSide side, double share)
{
  Call call = { SP_NO_ID, SP_NO_ID };
  guint64 key;
  guint32 id;

  for (guint i = functions->len; i-- > 0 && call.caller == SP_NO_ID;)
    {
      guint32 index = g_array_index (functions, guint32, i);
      const SpDiffFunction *function = sp_diff_function_at (self->diff, index);

      if (self->measure == SP_MEASURE_CHARGED && !function->entry.is_own)
        continue;
      if (call.callee == SP_NO_ID)
        call.callee = index;
      else if (index != call.callee && is_on_both_sides (function))
        call.caller = index;
    }

  if (call.callee == SP_NO_ID)
    return;

  key = (guint64) call.caller << 32 | call.callee;
  if ((id = sp_id_map_lookup (&self->call_ids, key)) == SP_ID_NONE)
    {
      sp_id_map_insert (&self->call_ids, key, id = self->calls->len);
      g_array_append_val (self->calls, call);
    }
  g_array_index (self->calls, Call, id).shares[side] += share;
}

static double
get_delta (const Call *call)
{
  return call->shares[AFTER] - call->shares[BEFORE];
}

static int
compare_calls (gconstpointer a, gconstpointer b)
{
  double left = fabs (get_delta (a)), right = fabs (get_delta (b));

  return (left < right) - (left > right);
}

static void
list_calls (Explainer *self)
{
  g_autoptr (GArray) functions = g_array_new (FALSE, FALSE, sizeof (guint32));

  for (guint i = 0; i < self->diff->profiles->len; i++)
    {
      const SpDiffProfile *profile = sp_diff_profile_at (self->diff, i);

      for (guint32 stack = 0; stack < sp_callgraph_get_n_stacks (profile->callgraph); stack++)
        if (profile->shares[stack] > 0)
          {
            sp_diff_profile_read_stack (profile, stack, functions);
            add_stack (self, functions, profile->side, profile->shares[stack]);
          }
    }

  sp_id_map_clear (&self->call_ids);
  g_array_sort (self->calls, compare_calls);
}

/* The part of a function's change that no move explains yet. */
static double
get_rest (const Explainer *self, guint32 index)
{
  return get_change (self, index)->delta - self->balances[index].moved;
}

static double
likeness (double a, double b)
{
  return MIN (fabs (a), fabs (b)) / MAX (fabs (a), fabs (b));
}

static void
book (Explainer *self, guint32 index, guint32 partner, double amount)
{
  const SpDiffChange *other = get_change (self, partner);
  double noise = (other->high - other->low) / 2 * MIN (fabs (amount / other->delta), 1);

  self->balances[index].moved += amount;
  self->balances[index].partners_noise += noise * noise;
}

static void
add_move (Explainer *self, guint32 from, guint32 to, double amount, SpMoveKind kind)
{
  SpDiffMove move = { &sp_diff_function_at (self->diff, from)->entry,
                      &sp_diff_function_at (self->diff, to)->entry, amount, kind };

  book (self, from, to, -amount);
  book (self, to, from, amount);

  /* A move between two of the user's functions is found under both measures. */
  if (self->measure == SP_MEASURE_CHARGED || !move.from->is_own || !move.to->is_own)
    g_array_append_val (self->diff->moves, move);
}

static gboolean
is_only_on (const Explainer *self, const Call *call, SpDiffSide side)
{
  const SpDiffChange *total = &sp_diff_function_at (self->diff, call->callee)->entry.total;

  return (side == BEFORE ? total->after_weight : total->before_weight) == 0 &&
         get_change (self, call->callee)->significant;
}

/* A function vanished, and one of about its cost appeared under the same caller. */
static void
find_renames (Explainer *self)
{
  g_autoptr (GPtrArray) gone = g_ptr_array_new ();
  g_autoptr (GPtrArray) added = g_ptr_array_new ();

  for (guint i = 0; i < self->calls->len; i++)
    {
      Call *call = &g_array_index (self->calls, Call, i);

      if (is_only_on (self, call, BEFORE) && gone->len < MAX_RENAMED)
        g_ptr_array_add (gone, call);
      else if (is_only_on (self, call, AFTER) && added->len < MAX_RENAMED)
        g_ptr_array_add (added, call);
    }

  for (guint i = 0; i < gone->len; i++)
    {
      Call *old = gone->pdata[i], *best = NULL;
      double best_likeness = ALIKE, amount;

      for (guint j = 0; j < added->len; j++)
        {
          Call *new = added->pdata[j];
          double value = likeness (old->shares[BEFORE], new->shares[AFTER]);

          if (new->caller == old->caller && value > best_likeness)
            {
              best = new;
              best_likeness = value;
            }
        }

      if (best == NULL)
        continue;

      amount = MIN (old->shares[BEFORE], best->shares[AFTER]);
      add_move (self, old->callee, best->callee, amount, SP_MOVE_KIND_RENAMED);
      old->shares[BEFORE] = best->shares[AFTER] = 0;
    }
}

/* Whether the opposite changes of @call and of its caller are evidence of one move. */
static gboolean
is_move (const Explainer *self, const Call *call, double amount)
{
  const SpDiffChange *caller = get_change (self, call->caller),
                     *callee = get_change (self, call->callee);
  gboolean came_or_went = call->shares[BEFORE] == 0 || call->shares[AFTER] == 0;

  if (caller->significant && callee->significant)
    return (came_or_went && amount >= MIN_PART * fabs (get_delta (call))) ||
           likeness (get_delta (call), get_rest (self, call->caller)) >= ALIKE;
  if (caller->significant)
    return came_or_went && amount >= MIN_PART * fabs (caller->delta);
  return callee->significant && came_or_went && amount >= ALIKE * fabs (get_delta (call));
}

/* A caller gained what its callee lost, as through inlining, or the reverse. */
static void
find_shifts (Explainer *self)
{
  for (guint i = 0; i < self->calls->len; i++)
    {
      const Call *call = &g_array_index (self->calls, Call, i);
      double delta = get_delta (call), amount;

      if (call->caller == SP_NO_ID || delta * get_rest (self, call->caller) >= 0 ||
          delta * get_rest (self, call->callee) <= 0)
        continue;

      amount = MIN (fabs (get_rest (self, call->caller)), fabs (get_rest (self, call->callee)));
      amount = MIN (amount, fabs (delta));
      if (!is_move (self, call, amount))
        continue;

      if (delta < 0)
        add_move (self, call->callee, call->caller, amount, SP_MOVE_KIND_TO_CALLER);
      else
        add_move (self, call->caller, call->callee, amount, SP_MOVE_KIND_TO_CALLEE);
    }
}

static SpDiffChange
find_net_change (const Explainer *self, guint32 index)
{
  const Balance *balance = &self->balances[index];
  SpDiffChange net = *get_change (self, index);
  double below = net.delta - net.low, above = net.high - net.delta;

  if (balance->moved == 0)
    return net;

  net.delta = likeness (net.delta, balance->moved) > 1 - 1e-9 ? 0 : net.delta - balance->moved;
  net.low = net.delta - hypot (below, sqrt (balance->partners_noise));
  net.high = net.delta + hypot (above, sqrt (balance->partners_noise));
  net.significant &= net.low > 0 || net.high < 0;
  return net;
}

static void
explain_measure (SpDiff *diff, SpMeasure measure)
{
  g_autoptr (GArray) calls = g_array_new (FALSE, FALSE, sizeof (Call));
  g_autofree Balance *balances = g_new0 (Balance, diff->functions->len);
  Explainer self = { diff, measure, calls, .balances = balances };
  gboolean any_changed = FALSE;

  for (guint i = 0; i < diff->functions->len; i++)
    any_changed |= get_change (&self, i)->significant;

  if (any_changed)
    {
      list_calls (&self);
      find_renames (&self);
      find_shifts (&self);
    }

  for (guint i = 0; i < diff->functions->len; i++)
    {
      SpDiffEntry *entry = &sp_diff_function_at (diff, i)->entry;
      SpDiffChange net = find_net_change (&self, i);

      /* The cost that is charged to one of the user's functions says more than its self does,
       * unless the noise of the libraries drowns a change in the function itself.
       */
      if (measure == SP_MEASURE_SELF ||
          (entry->is_own && (net.significant || !entry->net.significant || balances[i].moved != 0)))
        {
          entry->net = net;
          entry->moved = balances[i].moved;
        }
    }
}

static int
compare_moves (gconstpointer a, gconstpointer b)
{
  const SpDiffMove *left = a, *right = b;

  return (left->amount < right->amount) - (left->amount > right->amount);
}

/* Joins the moves between the same two functions, which were found under different callers. */
static void
join_moves (SpDiff *self)
{
  g_auto (SpIdMap) positions = { 0 };
  SpDiffMove *moves = (SpDiffMove *) self->moves->data;
  guint n_kept = 0;

  for (guint i = 0; i < self->moves->len; i++)
    {
      /* SpDiffEntry is the first member of SpDiffFunction, so the casts are safe. */
      guint64 from = (const SpDiffFunction *) moves[i].from - sp_diff_function_at (self, 0);
      guint64 to = (const SpDiffFunction *) moves[i].to - sp_diff_function_at (self, 0);
      guint32 position = sp_id_map_lookup (&positions, from << 32 | to);

      if (position != SP_ID_NONE)
        moves[position].amount += moves[i].amount;
      else
        {
          sp_id_map_insert (&positions, from << 32 | to, n_kept);
          moves[n_kept++] = moves[i];
        }
    }

  g_array_set_size (self->moves, n_kept);
  g_array_sort (self->moves, compare_moves);
}

void
sp_diff_explain (SpDiff *self)
{
  explain_measure (self, SP_MEASURE_SELF);
  explain_measure (self, SP_MEASURE_CHARGED);
  join_moves (self);
}
