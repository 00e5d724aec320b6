/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "base/sp-waits-private.h"

#include <string.h>

static const char *const names[SP_N_WAIT_CAUSES] = {
  [SP_WAIT_CAUSE_UNKNOWN] = "waiting", [SP_WAIT_CAUSE_CPU] = "runnable",
  [SP_WAIT_CAUSE_LOCK] = "lock",       [SP_WAIT_CAUSE_CONDITION] = "condition",
  [SP_WAIT_CAUSE_JOIN] = "join",       [SP_WAIT_CAUSE_CHILD] = "child process",
  [SP_WAIT_CAUSE_PIPE] = "pipe",       [SP_WAIT_CAUSE_SOCKET] = "socket",
  [SP_WAIT_CAUSE_FILE] = "file",       [SP_WAIT_CAUSE_PAGE_FAULT] = "page fault",
  [SP_WAIT_CAUSE_SLEEP] = "sleep",     [SP_WAIT_CAUSE_EVENTS] = "events",
};

/**
 * sp_wait_cause_to_string:
 * @cause: a cause
 *
 * Returns: the word that begins its frame in a stack, such as `lock` for `[lock cache_mutex]`
 */
const char *
sp_wait_cause_to_string (SpWaitCause cause)
{
  g_return_val_if_fail (cause < SP_N_WAIT_CAUSES, NULL);

  return names[cause];
}

char *
sp_wait_label_new (SpWaitCause cause, const char *object)
{
  return g_strconcat ("[", names[cause], *object != 0 ? " " : "", object, "]", NULL);
}

gboolean
sp_wait_label_parse (const char *label, SpWaitCause *cause, char **object)
{
  if (label[0] != '[' || !g_str_has_suffix (label, "]"))
    return FALSE;

  for (*cause = 0; *cause < SP_N_WAIT_CAUSES; (*cause)++)
    if (g_str_has_prefix (label + 1, names[*cause]))
      {
        const char *rest = label + 1 + strlen (names[*cause]);

        if (rest[0] != ' ' && rest[1] != 0)
          continue;

        if (object != NULL)
          *object = rest[0] == ' ' ? g_strndup (rest + 1, strlen (rest) - 2) : g_strdup ("");
        return TRUE;
      }

  return FALSE;
}
