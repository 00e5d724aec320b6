/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* `report --view locks`. */

#include "commands/sp-cli-report.h"

#define MAX_PARTIES 4

static void
write_parties (const SpCliReport *self,
               const char *key,
               const SpLockParty *parties,
               guint n_parties)
{
  sp_cli_json_begin_array (self->json, key);
  for (const SpLockParty *party = parties; party < parties + n_parties; party++)
    {
      sp_cli_json_begin_object (self->json, NULL);
      sp_cli_json_string (self->json, "name", party->name);
      sp_cli_json_string (self->json, "function",
                          party->function != SP_NO_ID
                              ? sp_document_get_function (self->document, party->function)->name
                              : NULL);
      sp_cli_json_integer (self->json, "time", party->time);
      sp_cli_json_end (self->json);
    }
  sp_cli_json_end (self->json);
}

static void
write_lock (const SpCliReport *self, const SpLock *lock)
{
  sp_cli_json_begin_object (self->json, NULL);
  sp_cli_json_string (self->json, "name", lock->name);
  sp_cli_json_integer (self->json, "pid",
                       sp_document_get_process (self->document, lock->process)->pid);
  sp_cli_json_integer (self->json, "time", lock->time);
  sp_cli_json_integer (self->json, "waits", lock->n_waits);
  sp_cli_json_integer (self->json, "threads", lock->n_threads);
  write_parties (self, "waiters", lock->waiters, lock->n_waiters);
  write_parties (self, "holders", lock->holders, lock->n_holders);
  sp_cli_json_end (self->json);
}

static void
print_parties (const SpLock *lock, const char *role, const SpLockParty *parties, guint n_parties)
{
  for (guint i = 0; i < MIN (n_parties, MAX_PARTIES); i++)
    {
      g_autofree char *lead =
          g_strdup_printf ("  %-9s %6s  ", i == 0 ? role : "",
                           sp_cli_percent ((double) parties[i].time, (double) lock->time).text);

      sp_cli_print_paragraph (stdout, lead, SP_CLI_STYLE_PLAIN, parties[i].name);
    }
}

static void
print_lock (const SpCliReport *self, const SpLock *lock)
{
  g_autofree char *heading = g_strdup_printf (
      "%s in %s: %s in %s wait%s of %u thread%s", lock->name,
      sp_document_get_process (self->document, lock->process)->name,
      sp_cli_duration ((double) lock->time).text, sp_cli_count (lock->n_waits).text,
      sp_cli_plural (lock->n_waits), lock->n_threads, sp_cli_plural (lock->n_threads));

  sp_cli_print_paragraph (stdout, "", SP_CLI_STYLE_BOLD, heading);
  print_parties (lock, "Held by", lock->holders, lock->n_holders);
  print_parties (lock, "Waited in", lock->waiters, lock->n_waiters);
}

gboolean
sp_cli_report_locks (const SpCliReport *self, GError **error)
{
  g_autoptr (SpLocks) locks =
      sp_locks_new (self->document, sp_callgraph_get_query (self->callgraph), error);
  guint n_locks = locks != NULL ? sp_locks_get_n_locks (locks) : 0;

  if (locks == NULL)
    return FALSE;

  if (self->json != NULL)
    {
      sp_cli_json_begin_array (self->json, "locks");
      for (guint i = 0; i < MIN (n_locks, self->limit); i++)
        write_lock (self, sp_locks_get_lock (locks, i));
      sp_cli_json_end (self->json);
      return TRUE;
    }

  if (n_locks == 0)
    puts ("No thread waited for a lock.");

  for (guint i = 0; i < MIN (n_locks, self->limit); i++)
    {
      if (i > 0)
        putchar ('\n');
      print_lock (self, sp_locks_get_lock (locks, i));
    }

  sp_cli_report_print_remainder (self, n_locks);
  return TRUE;
}
