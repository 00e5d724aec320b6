/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "formats/named/sp-named-profile-private.h"

#include "base/sp-limits.h"

#define ITEMS_PER_CHECK 256

SpNamedProfile
sp_named_profile_make (const SpImport *import, const char *format)
{
  return (SpNamedProfile){ import, sp_document_builder_new (format),
                           g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL),
                           g_array_new (FALSE, TRUE, sizeof (guint16)) };
}

void
sp_named_profile_clear (SpNamedProfile *self)
{
  g_clear_pointer (&self->binaries, g_hash_table_unref);
  g_clear_object (&self->store);
  g_clear_pointer (&self->builder, sp_document_builder_free);
  g_clear_pointer (&self->ids, g_hash_table_unref);
  g_clear_pointer (&self->depths, g_array_unref);
  g_clear_error (&self->error);
}

gboolean
sp_named_profile_check (SpNamedProfile *self)
{
  if (self->error == NULL &&
      (self->builder->error != NULL || self->n_checks++ % ITEMS_PER_CHECK == 0) &&
      !g_cancellable_set_error_if_cancelled (self->import->cancellable, &self->error))
    sp_document_builder_check (self->builder, &self->error);

  return self->error == NULL;
}

void
sp_named_profile_fail (SpNamedProfile *self, const char *format, ...)
{
  va_list args;

  va_start (args, format);
  if (self->error == NULL)
    self->error = g_error_new_valist (G_IO_ERROR, G_IO_ERROR_INVALID_DATA, format, args);
  va_end (args);
}

SpDocument *
sp_named_profile_finish (SpNamedProfile *self, const char *preferred, GError **error)
{
  GArray *metrics = self->builder->document->metrics;
  const char *damage = sp_input_get_damage (self->import->input);
  SpDocument *document = NULL;

  for (guint i = 1; i < metrics->len; i++)
    if (g_strcmp0 (g_array_index (metrics, SpMetricData, i).item.name, preferred) == 0)
      {
        SpMetricData first = g_array_index (metrics, SpMetricData, 0);

        g_array_index (metrics, SpMetricData, 0) = g_array_index (metrics, SpMetricData, i);
        g_array_index (metrics, SpMetricData, i) = first;
      }

  if (damage != NULL)
    sp_document_builder_set_damage (self->builder, "%s", damage);
  if (self->error == NULL)
    document = sp_document_builder_finish (self->builder, self->import->cancellable, &self->error);
  if (document == NULL)
    g_propagate_prefixed_error (error, g_steal_pointer (&self->error),
                                "cannot read %s: ", self->import->name);
  return document;
}

static guint32
clamp_id (gint64 number)
{
  return number > 0 && number <= G_MAXINT32 ? (guint32) number : 0;
}

guint32
sp_named_profile_add_frame (SpNamedProfile *self, SpNamedFrame frame)
{
  const char *file = frame.file != NULL && *frame.file != 0 ? frame.file : NULL;
  guint32 module = SP_MODULE_NONE, function;

  if (frame.module != NULL && *frame.module != 0)
    module = sp_document_builder_add_module (self->builder, frame.module, NULL,
                                             frame.kind ?: sp_code_kind_for_path (frame.module));

  /* Tools write the address where they have no name. */
  if (frame.name == NULL || g_str_has_prefix (frame.name, "0x"))
    function = sp_document_builder_add_unnamed_function (
        self->builder, module, g_ascii_strtoull (frame.name ?: "", NULL, 16));
  else
    function = sp_document_builder_add_function_at (
        self->builder, module, *frame.name != 0 ? frame.name : "(anonymous)",
        frame.declaring_file ?: file, clamp_id (frame.first_line));

  return sp_document_builder_add_frame (self->builder, function, file,
                                        file != NULL ? clamp_id (frame.line) : 0, 0, frame.inlined);
}

static void
unref_binary (gpointer binary)
{
  if (binary != NULL)
    g_object_unref (binary);
}

static SpBinary *
find_binary (SpNamedProfile *self, const char *path, const char *build_id)
{
  g_autoptr (GError) error = NULL;
  SpBinary *binary;

  if (self->store == NULL)
    {
      self->store = sp_binary_store_new (self->import->options);
      self->binaries = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, unref_binary);
    }

  if (g_hash_table_lookup_extended (self->binaries, build_id, NULL, (gpointer *) &binary))
    return binary;

  binary = sp_binary_store_fetch (self->store, &(SpBinaryRequest){ path, build_id }, NULL, NULL,
                                  self->import->cancellable, &error);
  g_hash_table_insert (self->binaries, g_strdup (build_id), binary);
  if (binary == NULL)
    sp_document_builder_set_module_problem (
        self->builder,
        sp_document_builder_add_module (self->builder, path, NULL, sp_code_kind_for_path (path)),
        error->message, "Point --sysroot or --debug-dir at the build that was profiled.",
        SP_REMEDY_KIND_LOCATE);
  return binary;
}

guint
sp_named_profile_name_address (SpNamedProfile *self,
                               const char *path,
                               const char *build_id,
                               guint64 address,
                               GArray *frames)
{
  g_autoptr (GArray) chain = g_array_new (FALSE, FALSE, sizeof (SpInlineFrame));
  SpResolvedOffset result;
  guint64 base, offset;
  SpBinary *binary;

  if (path == NULL || *path != '/' || build_id == NULL || *build_id == 0 ||
      build_id[strspn (build_id, "0123456789abcdef")] != 0 ||
      (binary = find_binary (self, path, build_id)) == NULL ||
      !sp_binary_offset_to_vaddr (binary, 0, &base) ||
      !sp_binary_vaddr_to_offset (binary, base + address, &offset) ||
      !sp_binary_resolve (binary, &offset, 1, &result, chain, self->import->cancellable))
    return 0;

  for (guint i = result.n_frames; i > 0; i--)
    {
      const SpInlineFrame *frame =
          &g_array_index (chain, SpInlineFrame, result.first_frame + i - 1);
      guint32 id = sp_named_profile_add_frame (
          self,
          (SpNamedFrame){ frame->function, path, .file = frame->file, .line = frame->line,
                          .inlined = i < result.n_frames, .declaring_file = frame->decl_file });

      g_array_append_val (frames, id);
    }

  return result.n_frames;
}

static guint32
look_up (SpNamedProfile *self, const char *key)
{
  return GPOINTER_TO_UINT (g_hash_table_lookup (self->ids, key)) - 1;
}

static guint32
remember (SpNamedProfile *self, const char *key, guint32 id)
{
  g_hash_table_insert (self->ids, g_strdup (key), GUINT_TO_POINTER (id + 1));
  return id;
}

guint32
sp_named_profile_add_metric (SpNamedProfile *self, const char *name, SpUnit unit, gint64 period)
{
  char key[128] = { 'm', (char) ('0' + unit) };
  guint32 id;

  g_strlcpy (key + 2, name, sizeof key - 2);
  id = look_up (self, key);
  return id != SP_NO_ID
             ? id
             : remember (self, key,
                         sp_document_builder_add_metric (self->builder, name, unit, period));
}

guint32
sp_named_profile_add_thread (SpNamedProfile *self,
                             gint64 pid,
                             const char *process,
                             gint64 tid,
                             const char *name)
{
  g_autofree char *process_key = g_strdup_printf ("p%u %s", clamp_id (pid), process ?: "");
  g_autofree char *key = g_strdup_printf ("t%u %s\n%s", clamp_id (tid), name ?: "", process_key);
  guint32 id = look_up (self, key);

  if (id != SP_NO_ID)
    return id;

  if ((id = look_up (self, process_key)) == SP_NO_ID)
    id = remember (self, process_key,
                   sp_document_builder_add_process (self->builder, (int) clamp_id (pid),
                                                    process ?: SP_NO_PROCESS_NAME, NULL, SP_NO_ID,
                                                    G_MININT64, G_MAXINT64));
  return remember (self, key,
                   sp_document_builder_add_thread (self->builder, id, (int) clamp_id (tid), name));
}

guint32
sp_named_profile_push (SpNamedProfile *self, guint32 caller, guint32 frame)
{
  guint depth = 1 + (caller != SP_NO_ID ? g_array_index (self->depths, guint16, caller) : 0);
  guint32 stack;

  if (!sp_document_builder_check_depth (self->builder, depth))
    return caller;

  stack = sp_stack_table_push (&self->builder->document->stacks, caller, frame);
  g_array_set_size (self->depths, MAX (self->depths->len, stack + 1));
  g_array_index (self->depths, guint16, stack) = depth;
  return stack;
}

void
sp_named_profile_add_row (SpNamedProfile *self,
                          guint32 metric,
                          gint64 time,
                          guint32 thread,
                          guint32 stack,
                          gint64 weight)
{
  if (weight < 0)
    sp_named_profile_fail (self, "it has negative weights, as the difference of two profiles does. "
                                 "Compare the originals with `sysprof-cli diff`");
  else if (sp_named_profile_check (self))
    sp_document_builder_add_row (
        self->builder, metric, time, thread,
        stack != SP_NO_ID ? stack : sp_named_profile_push (self, SP_NO_ID, SP_FRAME_NO_STACK),
        weight);
}

static void
advance (SpNamedCalls *self, SpNamedProfile *profile, gint64 time)
{
  if (self->stack != SP_NO_ID && time <= self->time)
    return;

  if (self->stack != SP_NO_ID && sp_named_profile_check (profile))
    sp_document_builder_add_span (
        profile->builder, sp_named_profile_add_metric (profile, "trace", SP_UNIT_NANOSECONDS, 1),
        self->time, time - self->time, self->thread, self->stack, self->has_entered);
  self->time = time;
}

void
sp_named_calls_enter (SpNamedCalls *self, SpNamedProfile *profile, gint64 time, guint32 frame)
{
  advance (self, profile, time);
  self->stack = sp_named_profile_push (profile, self->stack, frame);
  self->has_entered = TRUE;
}

void
sp_named_calls_leave (SpNamedCalls *self, SpNamedProfile *profile, gint64 time)
{
  if (self->stack == SP_NO_ID)
    return;

  advance (self, profile, time);
  self->stack = profile->builder->document->stacks.stacks[self->stack].caller;
  self->has_entered = FALSE;
}

SpCodeKind
sp_code_kind_for_path (const char *path)
{
  g_autofree char *name = g_path_get_basename (path);

  if (g_str_has_prefix (path, "[kernel") || g_str_has_prefix (name, "vmlinux") ||
      g_str_has_suffix (name, ".ko") || strstr (name, ".ko.") != NULL)
    return SP_CODE_KIND_KERNEL;

  if (g_str_has_prefix (path, "[jit") || g_str_has_prefix (path, "//anon") ||
      g_pattern_match_simple ("perf-*.map", name))
    return SP_CODE_KIND_JIT;

  if (g_str_equal (path, "[vdso]") || g_str_has_suffix (name, ".so") ||
      strstr (name, ".so.") != NULL)
    return SP_CODE_KIND_LIBRARY;

  return path[0] == '[' ? SP_CODE_KIND_OTHER : SP_CODE_KIND_PROGRAM;
}
