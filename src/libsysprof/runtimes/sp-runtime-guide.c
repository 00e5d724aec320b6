/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "runtimes/sp-runtime-guide-private.h"

#include <sysprof-capture.h>

#include "base/sp-id-map-private.h"
#include "runtimes/sp-interleave-private.h"

/* No machine gives a process memory here, and the capture format has no use for these addresses. */
#define TABLES_BASE G_GUINT64_CONSTANT (0x4000000000000000)

typedef struct
{
  const SpModule *module; /* NULL if the process does not have the runtime */
  guint64 bias;
  gpointer state; /* NULL if it could not be attached */
} Attachment;

typedef struct
{
  guint32 version;
  gint64 used_at;
  gboolean has_any;
  Attachment attachments[SP_N_RUNTIMES];
} Process;

struct _SpRuntimeGuide
{
  SpGuide guide;         /* the first member, so that a cast gives the whole */
  SpRuntimeGuide *owner; /* whose notices, runtimes and frames it uses; mostly itself */
  SpProcessModel *model;
  SpNoticeFunc notice_func;
  gpointer notice_data;
  GMutex notice_lock;
  GHashTable *notices;

  SpIdMap runtimes; /* by the id of the module that holds one */
  SpIdMap roles;    /* by such an id and an offset */
  SpMapping frames[SP_N_RUNTIMES];
  GHashTable *processes; /* by id */

  SpTargetMemory *memory;
  const Process *memory_owner;
  gint64 memory_opened_at;
  guint64 generation;

  /* Of the walk that is under way. */
  const SpUnwindInput *input;
  const Process *process;
  gboolean has_stepped; /* a runtime has taken a step */
  char *problem;
};

static void
process_free (gpointer data)
{
  Process *process = data;

  for (guint i = 0; i < SP_N_RUNTIMES; i++)
    g_clear_pointer (&process->attachments[i].state, sp_runtimes[i]->free);
  g_free (process);
}

static void
report_problem (SpRuntimeGuide *self)
{
  char *problem = g_steal_pointer (&self->problem);
  SpRuntimeGuide *owner = self->owner;

  if (problem == NULL)
    return;

  g_mutex_lock (&owner->notice_lock);
  if (g_hash_table_add (owner->notices, problem))
    owner->notice_func (problem, owner->notice_data);
  g_mutex_unlock (&owner->notice_lock);
}

static void
attach (SpRuntimeGuide *self, Process *process, const SpMapping *mapping)
{
  guint32 index = sp_id_map_lookup (&self->owner->runtimes, mapping->module->id);
  SpBinary *binary = sp_module_get_binary (mapping->module);
  Attachment *attachment;

  if (index == SP_ID_NONE || (attachment = &process->attachments[index])->module != NULL ||
      !sp_runtime_get_bias (binary, mapping->start, mapping->offset, &attachment->bias))
    return;

  attachment->module = mapping->module;
  attachment->state = sp_runtimes[index]->attach (binary, attachment->bias, &self->problem);
  process->has_any |= attachment->state != NULL;
  report_problem (self);
}

/* NULL if it has no runtime. */
static const Process *
find_process (SpRuntimeGuide *self, const SpProcess *model, gint64 time)
{
  gpointer id = GUINT_TO_POINTER (sp_process_get_id (model));
  Process *process;

  if (self->owner->runtimes.n_items == 0)
    return NULL;

  if ((process = g_hash_table_lookup (self->processes, id)) == NULL)
    g_hash_table_insert (self->processes, id, process = g_new0 (Process, 1));

  process->used_at = MAX (process->used_at, time);
  if (process->version != sp_process_get_version (model, time))
    {
      g_autoptr (GArray) mappings = sp_process_list_mappings (model, time);

      process->version = sp_process_get_version (model, time);
      for (guint i = 0; i < mappings->len; i++)
        attach (self, process, &g_array_index (mappings, SpMapping, i));
    }

  return process->has_any ? process : NULL;
}

static gboolean
guide_begin (SpGuide *guide, const SpUnwindInput *input)
{
  SpRuntimeGuide *self = (SpRuntimeGuide *) guide;
  gint32 pid = sp_process_get_pid (input->process);

  self->input = input;
  self->has_stepped = FALSE;
  if ((self->process = find_process (self, input->process, input->time)) == NULL)
    return FALSE;

  /* Samples are unwound in batches. What was read after one was taken is as good for it as what
   * could be read now.
   */
  if (self->process != self->memory_owner || input->time >= self->memory_opened_at)
    {
      self->memory_owner = self->process;
      self->memory_opened_at = sp_capture_current_time ();
      self->generation++;
      sp_target_memory_open (self->memory, pid, pid);
    }

  sp_target_memory_begin_walk (self->memory);
  return TRUE;
}

static SpFrameTable *
get_table (const SpRuntimeGuide *self, guint index)
{
  const SpModule *module = self->owner->frames[index].module;

  return module != NULL ? module->frame_table : NULL;
}

static SpStep
guide_step (SpGuide *guide, const SpStackCopy *stack, SpGuidedFrame *frame, guint64 *stand_in)
{
  SpRuntimeGuide *self = (SpRuntimeGuide *) guide;
  SpStep step = SP_STEP_BY_RULES;
  guint64 word;

  /* From the first frame of generated code on, the thread cannot tell the return addresses itself.
   */
  if (self->has_stepped && sp_stack_copy_read (stack, frame->sp - 8, &word) && word == frame->pc)
    sp_target_memory_guard (self->memory, frame->sp - 8);

  for (guint i = 0; step == SP_STEP_BY_RULES && i < SP_N_RUNTIMES; i++)
    if (self->process->attachments[i].state != NULL && sp_runtimes[i]->step != NULL)
      step = sp_runtimes[i]->step (self->process->attachments[i].state,
                                   &(SpRuntimeWalk){ self->input->process, self->input->time,
                                                     self->memory, get_table (self, i), stack,
                                                     &self->input->readings, self->generation,
                                                     self->memory_opened_at, &self->problem },
                                   frame, stand_in);

  self->has_stepped |= step != SP_STEP_BY_RULES;
  return step;
}

static SpRole
match_role (const SpRoleRule *rule, const char *name)
{
  while (rule->prefix != NULL && (name == NULL || !g_str_has_prefix (name, rule->prefix)))
    rule++;

  return rule->prefix != NULL || name == NULL ? rule->role : SP_ROLE_PLAIN;
}

static SpRole
find_role (SpRuntimeGuide *self, guint index, guint64 address)
{
  const Attachment *attachment = &self->process->attachments[index];
  const SpMapping *mapping = sp_process_lookup (self->input->process, self->input->time, address);
  guint64 vaddr = address - attachment->bias;
  guint64 key = (guint64) attachment->module->id << 40 ^ vaddr;
  guint32 role;

  if (mapping == NULL || mapping->module != attachment->module)
    return SP_ROLE_PLAIN;

  if ((role = sp_id_map_lookup (&self->roles, key)) == SP_ID_NONE)
    {
      role = match_role (sp_runtimes[index]->roles,
                         sp_binary_find_symbol (mapping->module->binary, vaddr, NULL, NULL));
      sp_id_map_insert (&self->roles, key, role);
    }

  return role;
}

/* `python -X perf` calls the loop through generated code, which names the frame once more. */
static void
hide_trampolines (SpRuntimeGuide *self, GArray *frames)
{
  for (guint i = 1; i < frames->len; i++)
    {
      SpNativeFrame *frame = &g_array_index (frames, SpNativeFrame, i);
      const SpMapping *mapping =
          frame[-1].role == SP_ROLE_LOOP
              ? sp_process_lookup (self->input->process, self->input->time, frame->address)
              : NULL;

      if (mapping != NULL && mapping->module->kind == SP_MODULE_ANONYMOUS)
        frame->role = SP_ROLE_PLUMBING;
    }
}

static void
guide_finish (SpGuide *guide, SpGuidedStack *result)
{
  SpRuntimeGuide *self = (SpRuntimeGuide *) guide;
  g_autoptr (GArray) frames = sp_native_frames_parse (result);
  SpFrameTable *interpreted = NULL;

  for (guint i = 0; i < SP_N_RUNTIMES; i++)
    {
      if (self->process->attachments[i].state == NULL || sp_runtimes[i]->roles == NULL)
        continue;

      if (sp_runtimes[i]->needs_stops)
        interpreted = get_table (self, i);

      for (guint j = 0; j < frames->len; j++)
        {
          SpNativeFrame *frame = &g_array_index (frames, SpNativeFrame, j);

          if (frame->role == SP_ROLE_PLAIN &&
              (frame->role = find_role (self, i, frame->address - !frame->exact)) != SP_ROLE_PLAIN)
            frame->table = get_table (self, i);
        }
    }

  hide_trampolines (self, frames);
  sp_interleave (frames, &self->input->readings, interpreted, result);
  report_problem (self);
}

SpRuntimeGuide *
sp_runtime_guide_new (SpProcessModel *model, SpNoticeFunc func, gpointer user_data)
{
  SpRuntimeGuide *self = g_new0 (SpRuntimeGuide, 1);

  self->guide = (SpGuide){ guide_begin, guide_step, guide_finish };
  g_mutex_init (&self->notice_lock);
  self->owner = self;
  self->model = model;
  self->notice_func = func;
  self->notice_data = user_data;
  self->notices = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  self->processes = g_hash_table_new_full (NULL, NULL, NULL, process_free);
  self->memory = sp_target_memory_new ();
  return self;
}

SpRuntimeGuide *
sp_runtime_guide_new_beside (SpRuntimeGuide *owner, GArray *guards)
{
  SpRuntimeGuide *self = sp_runtime_guide_new (NULL, NULL, NULL);

  self->owner = owner;
  sp_target_memory_set_guards (self->memory, guards);
  return self;
}

void
sp_runtime_guide_free (SpRuntimeGuide *self)
{
  for (guint i = 0; i < SP_N_RUNTIMES; i++)
    if (self->frames[i].module != NULL)
      g_clear_pointer (&self->frames[i].module->frame_table, sp_frame_table_free);

  sp_target_memory_free (self->memory);
  g_hash_table_unref (self->processes);
  g_hash_table_unref (self->notices);
  g_mutex_clear (&self->notice_lock);
  sp_id_map_clear (&self->runtimes);
  sp_id_map_clear (&self->roles);
  g_free (self);
}

SpGuide *
sp_runtime_guide_get_guide (SpRuntimeGuide *self)
{
  return &self->guide;
}

/* The offsets mean something else in each recording. A build ID of the recording's own keeps them
 * apart when captures are merged.
 */
static SpMapping
create_frames_module (SpRuntimeGuide *self, guint index)
{
  g_autofree char *build_id = g_strdup_printf ("%08x%08x%08x%08x", g_random_int (), g_random_int (),
                                               g_random_int (), g_random_int ());
  guint64 base = TABLES_BASE + index * SP_FRAME_TABLE_SIZE;
  SpModule *module =
      sp_process_model_intern_module (self->model, sp_runtimes[index]->module, build_id, 0);

  module->frame_table = sp_frame_table_new (base);
  return (SpMapping){ base, base + SP_FRAME_TABLE_SIZE, .module = module };
}

const SpMapping *
sp_runtime_guide_add_module (SpRuntimeGuide *self, const SpModule *module)
{
  SpBinary *binary = sp_module_get_binary (module);
  int index =
      binary != NULL && sp_runtime_may_be_in (module->path) ? sp_runtime_recognize (binary) : -1;

  if (index < 0)
    return NULL;

  sp_id_map_insert (&self->runtimes, module->id, index);
  if (sp_runtimes[index]->module == NULL)
    return NULL;

  if (self->frames[index].module == NULL)
    self->frames[index] = create_frames_module (self, index);
  return &self->frames[index];
}

gboolean
sp_runtime_guide_needs_stops (SpRuntimeGuide *self, const SpProcess *process, gint64 time)
{
  const Process *found = find_process (self, process, time);

  for (guint i = 0; found != NULL && i < SP_N_RUNTIMES; i++)
    if (found->attachments[i].state != NULL && sp_runtimes[i]->needs_stops)
      return TRUE;

  return FALSE;
}

gboolean
sp_runtime_guide_names_from_memory (SpRuntimeGuide *self, const SpProcess *process, gint64 time)
{
  const Process *found = find_process (self, process, time);

  for (guint i = 0; found != NULL && i < SP_N_RUNTIMES; i++)
    if (found->attachments[i].state != NULL && sp_runtimes[i]->step != NULL &&
        sp_runtimes[i]->module != NULL)
      return TRUE;

  return FALSE;
}

gconstpointer
sp_runtime_guide_get_state (SpRuntimeGuide *self,
                            const SpProcess *process,
                            gint64 time,
                            const SpRuntime *runtime)
{
  const Process *found = find_process (self, process, time);

  for (guint i = 0; found != NULL && i < SP_N_RUNTIMES; i++)
    if (sp_runtimes[i] == runtime)
      return found->attachments[i].state;

  return NULL;
}

static gboolean
is_unused (gpointer id, gpointer process, gpointer time)
{
  return ((Process *) process)->used_at < *(gint64 *) time;
}

void
sp_runtime_guide_forget (SpRuntimeGuide *self, gint64 time)
{
  g_hash_table_foreach_remove (self->processes, is_unused, &time);
  self->memory_owner = NULL;
}
