/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "analysis/sp-site-private.h"

#include "analysis/sp-own-code.h"
#include "analysis/sp-short-name.h"
#include "document/sp-document-private.h"

static guint32
find_frame (SpDocument *document, guint32 stack, gboolean only_own)
{
  for (; stack != SP_NO_ID; stack = document->stacks.stacks[stack].caller)
    {
      guint32 frame = document->stacks.stacks[stack].item;
      guint32 id = sp_document_function_of (document, frame);
      const SpDocumentFunction *function = sp_document_function_at (document, id);

      if (!function->unnamed && (only_own ? sp_document_is_own_function (document, id)
                                          : function->kind == SP_CODE_KIND_PROGRAM &&
                                                !g_str_equal (function->name, "_start")))
        return frame;
    }

  return SP_NO_ID;
}

guint32
sp_stack_find_site (SpDocument *document, guint32 stack)
{
  return find_frame (document, stack, TRUE);
}

guint32
sp_stack_find_program_frame (SpDocument *document, guint32 stack)
{
  return find_frame (document, stack, FALSE);
}

char *
sp_frame_describe (SpDocument *document, guint32 id)
{
  const SpDocumentFrame *frame = sp_document_get_frame (document, id);
  g_autofree char *name = sp_shorten_name (
      sp_document_function_at (document, frame->function)->name, SP_SHORTENING_BARE);
  g_autofree char *file = frame->file != NULL ? g_path_get_basename (frame->file) : NULL;

  return file != NULL && frame->line > 0 ? g_strdup_printf ("%s (%s:%u)", name, file, frame->line)
                                         : g_steal_pointer (&name);
}
