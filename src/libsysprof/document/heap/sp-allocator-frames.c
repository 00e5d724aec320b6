/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* Finds where the program itself asked for memory. The tracker sees `malloc`, so the functions of a
 * language that only pass a request on to it are in the stacks of all recordings.
 */

#include "document/heap/sp-heap-private.h"

#include "document/sp-document-private.h"

static gboolean
is_allocator (const char *name)
{
  static const char *const shims[] = { "__rust_", "__rdl_", "__rg_" };
  static const char *const requests[] = { "alloc", "alloc_zeroed", "realloc", NULL };
  const char *end = strstr (name, "::");

  if (g_str_has_prefix (name, "operator new"))
    return strchr ("([", name[strlen ("operator new")]) != NULL;

  /* Newer versions of Rust put the shims in a crate of their own. */
  if (end != NULL && g_str_has_prefix (name, "__rustc"))
    name = end + strlen ("::");

  for (gsize i = 0; i < G_N_ELEMENTS (shims); i++)
    if (g_str_has_prefix (name, shims[i]))
      return g_strv_contains (requests, name + strlen (shims[i]));

  return FALSE;
}

guint32 *
sp_document_trim_allocators (SpDocument *self)
{
  const SpStack *stacks = self->stacks.stacks;
  g_autofree guint8 *allocators = g_new (guint8, self->functions->len);
  guint32 *trimmed;

  for (guint i = 0; i < self->functions->len; i++)
    allocators[i] = is_allocator (sp_document_function_at (self, i)->name);
  if (memchr (allocators, TRUE, self->functions->len) == NULL)
    return NULL;

  /* What an allocator calls on the way to `malloc` goes with it. */
  trimmed = g_new (guint32, self->stacks.n_stacks + 1);
  for (guint32 i = 0; i < self->stacks.n_stacks; i++)
    {
      guint32 caller = stacks[i].caller;

      if (caller == SP_NO_ID || stacks[caller].item == SP_FRAME_TRUNCATED)
        trimmed[i] = i;
      else if (trimmed[caller] != caller)
        trimmed[i] = trimmed[caller];
      else
        trimmed[i] = allocators[sp_document_function_of (self, stacks[i].item)] ? caller : i;
    }

  return trimmed;
}
