/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "analysis/verdict/sp-parts-private.h"

#include "analysis/sp-short-name.h"
#include "analysis/sp-site-private.h"
#include "base/sp-waits-private.h"
#include "document/sp-document-private.h"
#include "document/sp-weight-text-private.h"

/* Each has a form for an object without a name, and perhaps words for before a name. */
static const struct
{
  const char *plain;
  const char *before_name;
} waits[SP_N_WAIT_CAUSES] = {
  [SP_WAIT_CAUSE_UNKNOWN] = { "waiting" },
  [SP_WAIT_CAUSE_CPU] = { "waiting for a CPU" },
  [SP_WAIT_CAUSE_LOCK] = { "waiting for a lock", "waiting for the lock" },
  [SP_WAIT_CAUSE_CONDITION] = { "waiting for a condition", "waiting for the condition" },
  [SP_WAIT_CAUSE_JOIN] = { "waiting for a thread to end" },
  [SP_WAIT_CAUSE_CHILD] = { "waiting for a child process" },
  [SP_WAIT_CAUSE_PIPE] = { "waiting for a pipe", "waiting for the pipe" },
  [SP_WAIT_CAUSE_SOCKET] = { "waiting for a socket", "waiting for" },
  [SP_WAIT_CAUSE_FILE] = { "waiting for a file", "waiting for" },
  [SP_WAIT_CAUSE_PAGE_FAULT] = { "waiting for pages of memory" },
  [SP_WAIT_CAUSE_SLEEP] = { "sleeping" },
  [SP_WAIT_CAUSE_EVENTS] = { "waiting for events" },
};

static double
get_share (const SpPart *part, SpDetail detail)
{
  return (double) part->details[detail].weight / (double) part->weight;
}

static void
append_activity (const SpPart *part, SpDocument *document, const char *verb, GString *text)
{
  const char *label = sp_document_function_at (document, part->details[SP_DETAIL_LABEL].id)->name;
  g_autofree char *object = NULL;
  SpWaitCause cause;

  if (part->activity != SP_ACTIVITY_WAITING)
    g_string_append (text, part->activity == SP_ACTIVITY_RUNNING ? verb
                           : part->activity == SP_ACTIVITY_IDLE  ? "idle"
                                                                 : "unseen");
  else if (!sp_wait_label_parse (label, &cause, &object) || *object == 0 ||
           waits[part->cause].before_name == NULL)
    g_string_append (text, waits[part->cause].plain);
  else if (part->cause == SP_WAIT_CAUSE_LOCK && g_str_has_prefix (object, "the "))
    g_string_append_printf (text, "waiting for %s", object);
  else
    g_string_append_printf (text, "%s %s%s", waits[part->cause].before_name, object,
                            get_share (part, SP_DETAIL_LABEL) < 0.8 ? " and others" : "");
}

static void
append_place (const SpPart *part, SpDocument *document, GString *text)
{
  const SpDocumentProcess *process =
      sp_document_get_process (document, part->details[SP_DETAIL_PROCESS].id);
  double share = get_share (part, SP_DETAIL_PROCESS);

  if (part->function != SP_NO_ID)
    {
      g_autofree char *site = sp_frame_describe (document, part->details[SP_DETAIL_LINE].id);

      g_string_append (text, site);
    }
  else if (share >= 0.9)
    g_string_append (text, process->title);
  else if (share >= 0.2 && process->source != NULL)
    g_string_append_printf (text, "%s, %.0f%% of it for%s", process->name, 100 * share,
                            process->title + strlen (process->name));
  else
    g_string_append (text, process->name);
}

/* Names what lies below the place, if one thing has much of the weight. */
static void
append_callee (const SpPart *part, SpDocument *document, GString *text)
{
  double share = get_share (part, SP_DETAIL_CALLEE);
  gboolean is_in_kernel = part->kernel_weight > part->weight / 2;
  guint32 id = share > 0 ? sp_document_function_of (document, part->details[SP_DETAIL_CALLEE].id)
                         : SP_FRAME_NO_STACK;
  const SpDocumentFunction *function = sp_document_function_at (document, id);
  g_autofree char *name = function->unnamed
                              ? g_strdup (sp_document_get_module (document, function->module)->name)
                              : sp_shorten_name (function->name, SP_SHORTENING_BARE);
  gboolean tells_more = id != part->function && *name != 0 && !sp_function_is_label (function) &&
                        !(function->unnamed && function->kind == SP_CODE_KIND_PROGRAM) &&
                        (part->activity == SP_ACTIVITY_RUNNING || part->function == SP_NO_ID);

  if (share > 0.5 && g_str_equal (function->name, SP_LABEL_NOT_SAMPLED))
    g_string_append (text, ", not sampled");
  else if (tells_more && share > 0.5)
    g_string_append_printf (text, ", mostly in %s%s", is_in_kernel ? "the kernel under " : "",
                            name);
  else if (is_in_kernel)
    g_string_append (text, ", mostly in the kernel");
  else if (tells_more && share > 0.15 && part->function == SP_NO_ID &&
           part->activity == SP_ACTIVITY_RUNNING)
    g_string_append_printf (text, ", %.0f%% of it in %s", 100 * share, name);
}

static const SpLockParty *
find_party (const SpLockParty *parties, guint n_parties, const SpPart *part)
{
  for (guint i = 0; part->function != SP_NO_ID && i < n_parties; i++)
    if (parties[i].function == part->function && parties[i].time >= part->weight / 4)
      return &parties[i];

  return NULL;
}

const SpLockParty *
sp_lock_find_holder (const SpLock *lock)
{
  const SpLockParty *holder = &lock->holders[0];

  /* The known holders are a sample of the rest. */
  if (holder->function == SP_NO_ID && lock->n_holders > 1 && holder[1].time >= lock->time / 10)
    holder++;

  return holder->function != SP_NO_ID ? holder : NULL;
}

static void
append_holder (const SpLock *lock, GString *text)
{
  const SpLockParty *holder = sp_lock_find_holder (lock);

  if (holder != NULL)
    g_string_append_printf (text, ", held %sby %s", holder->time < lock->time / 2 ? "in part " : "",
                            holder->name);
}

static const SpLock *
append_lock (const SpPart *part, SpDocument *document, SpLocks *locks, GString *text)
{
  for (guint i = 0; i < sp_locks_get_n_locks (locks); i++)
    {
      const SpLock *lock = sp_locks_get_lock (locks, i);
      g_autofree char *waiter = NULL;

      if (part->cause == SP_WAIT_CAUSE_LOCK && find_party (lock->waiters, lock->n_waiters, part))
        {
          append_holder (lock, text);
          return lock;
        }

      if (part->cause == SP_WAIT_CAUSE_LOCK || !find_party (lock->holders, lock->n_holders, part))
        continue;

      waiter = lock->waiters[0].function != SP_NO_ID
                   ? sp_shorten_name (
                         sp_document_function_at (document, lock->waiters[0].function)->name,
                         SP_SHORTENING_BARE)
                   : g_strdup (lock->waiters[0].name);
      g_string_append_printf (
          text, ", holding %s; %u thread%s waited%s in %s", lock->is_named ? lock->name : "a lock",
          lock->n_threads, lock->n_threads == 1 ? "" : "s",
          lock->n_waiters > 1 && lock->n_threads > 1 ? ", longest" : "", waiter);
      return lock;
    }

  return NULL;
}

const SpLock *
sp_part_describe (const SpPart *part,
                  SpDocument *document,
                  const char *verb,
                  SpLocks *locks,
                  GString *text)
{
  gsize start = text->len;

  append_activity (part, document, verb, text);
  if (part->cause == SP_WAIT_CAUSE_CPU)
    return NULL;

  g_string_append (text, text->len > start ? " in " : "");
  append_place (part, document, text);
  append_callee (part, document, text);
  return locks != NULL ? append_lock (part, document, locks, text) : NULL;
}

void
sp_lock_describe (const SpLock *lock, guint n_runs, GString *text)
{
  g_autofree char *time = sp_format_weight (SP_UNIT_NANOSECONDS, lock->time / n_runs);

  g_string_append_printf (text, "%u thread%s waited %s for %s in %s", lock->n_threads,
                          lock->n_threads == 1 ? "" : "s", time,
                          lock->is_named ? lock->name : "a lock", lock->waiters[0].name);
  append_holder (lock, text);
  g_string_append_c (text, '.');
}
