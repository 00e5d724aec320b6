/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "fleet/sp-cli-fleet.h"

/* The store has one bookmark for each name. No URL has a line break. */
static char *
make_name (const char *url, SpCliBookmark which)
{
  static const char *const endings[SP_CLI_N_BOOKMARKS] = {
    [SP_CLI_BOOKMARK_DONE] = "",
    [SP_CLI_BOOKMARK_BEGUN] = "\nbegun",
    [SP_CLI_BOOKMARK_N_PARTS] = "\nparts",
    [SP_CLI_BOOKMARK_SET_ASIDE] = "\nset aside",
    [SP_CLI_BOOKMARK_N_SET_ASIDE] = "\nnumber set aside",
  };

  return g_strconcat (url, endings[which], NULL);
}

guint64
sp_cli_bookmark_get (SpStore *store, const char *url, SpCliBookmark which)
{
  g_autofree char *name = make_name (url, which);

  return sp_store_get_bookmark (store, name);
}

gboolean
sp_cli_bookmark_set (SpStore *store,
                     const char *url,
                     SpCliBookmark which,
                     guint64 value,
                     GError **error)
{
  g_autofree char *name = make_name (url, which);

  return sp_store_set_bookmark (store, name, value, error);
}
