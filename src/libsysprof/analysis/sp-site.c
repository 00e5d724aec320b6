/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "analysis/sp-site-private.h"

#include "analysis/sp-own-code.h"
#include "analysis/sp-short-name.h"
#include "document/sp-document-private.h"

/* Functions such as xmalloc() and g_strdup(), which only pass a request on. */
#define WRAPPER \
  "^(x|z|ztry|ck|(g|g_try|s|my|safe|checked)_)((m|c|re)alloc|strn?dup|memdup)(0|2|_\\w+)?$"

static gboolean
is_wrapper (const char *name)
{
  static GRegex *regex;

  if (g_once_init_enter (&regex))
    g_once_init_leave (&regex, g_regex_new (WRAPPER, G_REGEX_RAW, 0, NULL));
  return (strstr (name, "alloc") != NULL || strstr (name, "dup") != NULL) &&
         g_regex_match (regex, name, 0, NULL);
}

static gboolean
is_own (SpDocument *document, guint32 id)
{
  return !sp_document_function_at (document, id)->unnamed &&
         sp_document_is_own_function (document, id);
}

static gboolean
is_of_program (SpDocument *document, guint32 id)
{
  const SpDocumentFunction *function = sp_document_function_at (document, id);

  return !function->unnamed && function->kind == SP_CODE_KIND_PROGRAM &&
         !g_str_equal (function->name, "_start");
}

static gboolean
is_outside_kernel (SpDocument *document, guint32 id)
{
  return sp_document_function_at (document, id)->kind != SP_CODE_KIND_KERNEL;
}

typedef gboolean (*Test) (SpDocument *document, guint32 function);

static guint32
find_frame (SpDocument *document, guint32 stack, Test test, gboolean skips_wrappers)
{
  for (; stack != SP_NO_ID; stack = document->stacks.stacks[stack].caller)
    {
      guint32 frame = document->stacks.stacks[stack].item;
      guint32 id = sp_document_function_of (document, frame);

      if (test (document, id) &&
          !(skips_wrappers && is_wrapper (sp_document_function_at (document, id)->name)))
        return frame;
    }

  return SP_NO_ID;
}

guint32
sp_stack_find_site (SpDocument *document, guint32 stack)
{
  return find_frame (document, stack, is_own, FALSE);
}

guint32
sp_stack_find_program_frame (SpDocument *document, guint32 stack)
{
  return find_frame (document, stack, is_of_program, FALSE);
}

guint32
sp_stack_find_user_frame (SpDocument *document, guint32 stack)
{
  return find_frame (document, stack, is_outside_kernel, FALSE);
}

/**
 * sp_document_find_allocating_frame:
 * @self: a document
 * @stack: one of its stacks
 *
 * Finds the frame to which the memory of @stack is charged. That is the innermost one of the user's
 * own code, or else of the program, or else outside the kernel. Well-known wrappers of the
 * allocator, such as `xmalloc`, are passed over.
 *
 * Returns: a frame
 */
guint32
sp_document_find_allocating_frame (SpDocument *self, guint32 stack)
{
  static const Test tests[] = { is_own, is_of_program, is_outside_kernel };

  g_return_val_if_fail (SP_IS_DOCUMENT (self), SP_NO_ID);
  g_return_val_if_fail (stack < self->stacks.n_stacks, SP_NO_ID);

  for (gsize i = 0; i < G_N_ELEMENTS (tests); i++)
    {
      guint32 frame = find_frame (self, stack, tests[i], TRUE);

      if (frame != SP_NO_ID)
        return frame;
    }

  return self->stacks.stacks[stack].item;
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
