/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "base/sp-waits-private.h"
#include "formats/sp-format-private.h"
#include "formats/sp-name-tree-private.h"

/* The format has no escapes, so characters that would end a field or a line, or act on a terminal,
 * are replaced.
 */
static char *
fold_name (const char *name, SpCodeKind kind)
{
  GString *text = g_string_sized_new (strlen (name) + 4);

  for (const char *at = name; *at != '\0'; at = g_utf8_next_char (at))
    {
      gunichar c = g_utf8_get_char (at);

      if (c == ';')
        g_string_append_c (text, ':');
      else if (c == '\t' || c == '\n' || c == '\r')
        g_string_append_c (text, ' ');
      else if (c < 0x20 || (c >= 0x7f && c < 0xa0))
        g_string_append_c (text, '?');
      else
        g_string_append_unichar (text, c);
    }

  g_string_truncate (text, strlen (g_strstrip (text->str)));

  if (text->len == 0)
    g_string_append_c (text, '?');

  if (kind == SP_CODE_KIND_KERNEL && !g_str_equal (text->str, SP_LABEL_KERNEL))
    g_string_append (text, "_[k]");

  return g_string_free (text, FALSE);
}

void
sp_write_folded (SpCallgraph *callgraph, SpPrinter *out)
{
  g_autoptr (SpNameTree) tree = sp_name_tree_new (callgraph, fold_name, out->cancellable);
  g_autoptr (GArray) lengths = g_array_new (FALSE, TRUE, sizeof (gsize));
  g_autoptr (GString) line = g_string_new (NULL);

  for (guint i = 1; i < tree->nodes->len && !sp_printer_failed (out); i++)
    {
      const SpNameNode *node = sp_name_tree_get_node (tree, i);

      g_array_set_size (lengths, node->depth + 1);
      g_string_truncate (line, g_array_index (lengths, gsize, node->depth - 1));
      if (node->depth > 1)
        g_string_append_c (line, ';');
      g_string_append (line, sp_name_tree_get_label (tree, node->label)->name);
      g_array_index (lengths, gsize, node->depth) = line->len;

      /* A line that starts with # would be read as a comment. */
      if (line->str[0] == '#')
        line->str[0] = '_';

      if (node->self[0] > 0)
        sp_print (out, "{s} {l}\n", line->str, node->self[0]);
    }
}
