/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "runtimes/sp-frame-shape-private.h"
#include "runtimes/sp-place-cache-private.h"
#include "runtimes/v8/sp-v8-private.h"

/* Steps through V8's frames. All of them have a frame pointer. Compiled code is known by
 * its address. The frames of the interpreter share one address, and hold their bytecodes.
 */

#define FRAME_CONTEXT (-8) /* a small integer in the frames that are not JavaScript's */
#define FRAME_FUNCTION (-16)
#define FRAME_BYTECODES (-32)

/* The word after the map of a tagged BytecodeArray. */
#define BYTECODES_WITNESS(bytecodes) ((bytecodes) -1 + 8)

#define BUILTIN_PREFIX "Builtins_"
#define MAX_PROLOGUE_SIZE 160

typedef enum
{
  PLACE_NATIVE,
  PLACE_BUILTIN,     /* V8's own generated code, which may be the interpreter */
  PLACE_INTERPRETER, /* a builtin that has been seen to be */
  PLACE_COMPILED,
} PlaceKind;

typedef struct
{
  guint64 stand_in; /* 0 to leave the frame out */
  PlaceKind kind;
  gboolean is_partial; /* the frame is not complete here, and has @shape */
  SpFrameShape shape;
  guint64 stream; /* as in SpV8Code, or 0 */
} Place;

typedef struct
{
  SpV8Heap heap;
  SpBinary *binary;
  SpPlaceCache places;    /* by address × 2 + whether it is exact */
  SpPlaceCache functions; /* stand-ins by their bytecodes */
  guint64 searched_generation;
} V8;

static gboolean
v8_recognize (SpBinary *binary)
{
  return sp_binary_find_export (binary, "v8dbg_off_fp_function") != 0;
}

static gpointer
v8_attach (SpBinary *binary, guint64 bias, char **problem)
{
  V8 self = { .binary = binary };

  if (!sp_v8_layout_init (&self.heap.layout, binary, problem))
    return NULL;

  self.heap.scripts = sp_v8_scripts_new ();
  sp_place_cache_init (&self.places, sizeof (Place));
  sp_place_cache_init (&self.functions, sizeof (guint64));
  return g_memdup2 (&self, sizeof self);
}

static void
v8_free (gpointer state)
{
  V8 *self = state;

  g_hash_table_unref (self->heap.scripts);
  sp_place_cache_clear (&self->places);
  sp_place_cache_clear (&self->functions);
  g_free (self);
}

/* @function may have moved since the sample, and something else may be in its place. The bytecodes
 * seldom move, so they tell whether it is the right one. With @may_search, another way is tried.
 */
static guint64
name_bytecodes (V8 *self,
                const SpRuntimeWalk *walk,
                guint64 bytecodes,
                guint64 function,
                gboolean may_search)
{
  guint64 shared = sp_v8_get_field (&self->heap, function, self->heap.layout.function_shared);
  guint64 stand_in;

  if (sp_place_cache_lookup (&self->functions, walk, bytecodes, &stand_in) && may_search)
    return stand_in;
  if (sp_v8_get_type (&self->heap, bytecodes) != self->heap.layout.bytecode_type)
    return 0;

  if (sp_v8_get_bytecodes (&self->heap, shared) != bytecodes)
    {
      if (!may_search || self->searched_generation == walk->generation)
        return 0;
      if ((shared = sp_v8_search_function (&self->heap, bytecodes)) == 0)
        self->searched_generation = walk->generation;
    }

  if ((stand_in = sp_v8_name_function (&self->heap, walk->table, shared)) != 0)
    sp_place_cache_insert (&self->functions, walk, bytecodes, &stand_in,
                           BYTECODES_WITNESS (bytecodes));
  return stand_in;
}

/* On x86-64 a frame is made by `push rbp; mov rbp, rsp`, after some checks, and ends with `pop rbp`
 * and a few instructions up to `ret`. Baseline code has a builtin make its frame, with its first
 * call.
 */
static guint
find_height (const V8 *self, const SpV8Code *code, guint64 pc, gboolean is_baseline)
{
  guint8 start[MAX_PROLOGUE_SIZE], around[2];
  const guint8 *push;

  sp_target_memory_read (self->heap.memory, code->start, start, sizeof start);
  sp_target_memory_read (self->heap.memory, pc - 1, around, sizeof around);
  push =
      is_baseline ? memchr (start, 0xe8, 32) : memmem (start, sizeof start, "\x55\x48\x89\xe5", 4);

  if (around[1] == 0xc2 || around[1] == 0xc3 ||
      (push != NULL && pc - code->start <= (gsize) (push - start)))
    return 8;

  return !is_baseline && push != NULL && pc - code->start == (gsize) (push - start) + 1 ? 16 : 0;
}

/* Returns whether the frame is not complete at @pc. */
static gboolean
find_shape (const V8 *self,
            const SpV8Code *code,
            guint64 pc,
            gboolean is_baseline,
            SpFrameShape *shape)
{
  if (self->heap.layout.is_arm)
    return sp_arm_fit_to_prologue (self->heap.memory, code->start, pc, 0, shape) ||
           (sp_arm_fit_to_epilogue (self->heap.memory, pc, shape) && shape->in_link);

  shape->size = find_height (self, code, pc, is_baseline);
  shape->saves_fp = shape->size > 8;
  return shape->size > 0;
}

static gboolean
is_plumbing (const char *name)
{
  static const char *const prefixes[] = {
    "AdaptorWithBuiltinExitFrame",
    "Baseline",
    "CEntry",
    "Call",
    "Construct",
    "Interpreter",
    "JSConstruct",
    "JSEntry",
    "JSRunMicrotasks",
    NULL,
  };

  for (guint i = 0; prefixes[i] != NULL; i++)
    if (g_str_has_prefix (name, prefixes[i]))
      return TRUE;

  return g_str_has_suffix (name, "Handler") && !strstr (name, "IC_");
}

/* The builtins are the only code in the binary without unwind tables, but for some cryptography. */
static Place
classify_in_binary (const V8 *self, guint64 offset, guint64 pc)
{
  guint64 vaddr, start, end;
  const char *name;

  if (!sp_binary_offset_to_vaddr (self->binary, offset, &vaddr) ||
      sp_binary_find_fde (self->binary, vaddr, &start, &end))
    return (Place){ pc, PLACE_NATIVE };

  name = sp_binary_find_symbol (self->binary, vaddr, NULL, NULL);
  if (name != NULL && !g_str_has_prefix (name, BUILTIN_PREFIX))
    return (Place){ pc, PLACE_NATIVE };

  return (Place){ name != NULL && !is_plumbing (name + strlen (BUILTIN_PREFIX)) ? pc : 0,
                  PLACE_BUILTIN };
}

/* The address of a Code's pointer to its data. */
static guint64
get_code_witness (const V8 *self, guint64 object)
{
  return object - 1 + (self->heap.layout.version >= 12 ? 8 : 16);
}

/* The collector may move a Code away from its instructions, so the guards begin at those. */
static void
guard_code (const V8 *self, guint64 stream)
{
  guint64 object = stream;

  if (self->heap.layout.version >= 11)
    {
      sp_target_memory_guard (self->heap.memory, stream - 1 + 8);
      object = sp_v8_get_field (&self->heap, stream, 8);
    }

  sp_target_memory_guard (self->heap.memory, get_code_witness (self, object));
}

/* Returns FALSE if nothing can be said that is worth keeping. */
static gboolean
classify_generated (V8 *self,
                    const SpRuntimeWalk *walk,
                    const SpGuidedFrame *frame,
                    Place *place,
                    guint64 *witness)
{
  gboolean is_baseline;
  guint64 function = 0;
  SpV8Code code;

  *place = (Place){ frame->pc, PLACE_BUILTIN };
  if (!sp_v8_find_code (&self->heap, frame->pc - !frame->exact, &code))
    return sp_target_memory_read (walk->memory, frame->pc, &function, 1);

  *witness = get_code_witness (self, code.object);
  place->stream = code.stream;
  is_baseline = sp_v8_get_type (&self->heap, code.data) == self->heap.layout.bytecode_type;
  sp_stack_copy_read (walk->stack, frame->fp + FRAME_FUNCTION, &function);
  place->stand_in = is_baseline ? name_bytecodes (self, walk, code.data, function, TRUE)
                                : sp_v8_name_optimized (&self->heap, walk->table, &code,
                                                        frame->pc - !frame->exact - code.start);

  /* What has no data to deoptimize it by is a regular expression, or a copy of the interpreter. */
  if (place->stand_in == 0 && !is_baseline && sp_v8_get_length (&self->heap, code.data) == 0)
    place->stand_in = sp_frame_table_add_name (walk->table, "RegExp");
  else
    place->kind = PLACE_COMPILED;

  place->is_partial =
      frame->exact && find_shape (self, &code, frame->pc, is_baseline, &place->shape);
  return place->stand_in != 0;
}

static Place
find_place (V8 *self, const SpRuntimeWalk *walk, const SpGuidedFrame *frame)
{
  guint64 address = frame->pc - !frame->exact, key = frame->pc << 1 | frame->exact,
          witness = address;
  const SpMapping *mapping = sp_process_lookup (walk->process, walk->time, address);
  Place place = { frame->pc, PLACE_NATIVE };

  if (mapping == NULL ||
      (mapping->module->kind != SP_MODULE_ANONYMOUS && mapping->module->binary != self->binary) ||
      sp_place_cache_lookup (&self->places, walk, key, &place))
    return place;

  if (mapping->module->kind != SP_MODULE_ANONYMOUS)
    {
      place = classify_in_binary (self, sp_mapping_get_offset (mapping, address), frame->pc);
      witness = 0;
    }
  else if (!classify_generated (self, walk, frame, &place, &witness))
    return (Place){ sp_frame_table_add_name (walk->table, "[unknown]"), place.kind,
                    place.is_partial, place.shape };

  sp_place_cache_insert (&self->places, walk, key, &place, witness);
  return place;
}

/* For a builtin that has made a call. */
static void
name_if_interpreted (V8 *self, const SpRuntimeWalk *walk, const SpGuidedFrame *frame, Place *place)
{
  guint64 context, function, bytecodes, stand_in;

  if (!frame->knows_fp || frame->fp + FRAME_BYTECODES < frame->sp ||
      !sp_stack_copy_read (walk->stack, frame->fp + FRAME_CONTEXT, &context) || !(context & 1) ||
      !sp_stack_copy_read (walk->stack, frame->fp + FRAME_FUNCTION, &function) ||
      !sp_stack_copy_read (walk->stack, frame->fp + FRAME_BYTECODES, &bytecodes))
    return;

  stand_in = name_bytecodes (self, walk, bytecodes, function, place->kind == PLACE_INTERPRETER);
  if (stand_in != 0 && place->kind == PLACE_BUILTIN)
    sp_place_cache_insert (&self->places, walk, frame->pc << 1, &(Place){ 0, PLACE_INTERPRETER },
                           frame->pc);

  if (stand_in == 0 && place->kind != PLACE_INTERPRETER)
    return;

  place->stand_in = stand_in ?: sp_frame_table_add_name (walk->table, "[unknown]");
  sp_target_memory_guard (walk->memory, frame->fp + FRAME_BYTECODES);
  if (stand_in != 0)
    sp_target_memory_guard (walk->memory, BYTECODES_WITNESS (bytecodes));
}

/* 0 if it is not known. */
static guint64
find_builtin_start (const V8 *self, const SpRuntimeWalk *walk, guint64 pc)
{
  const SpMapping *mapping = sp_process_lookup (walk->process, walk->time, pc);
  guint64 vaddr, start;

  return mapping != NULL && mapping->module->binary == self->binary &&
                 sp_binary_offset_to_vaddr (self->binary, sp_mapping_get_offset (mapping, pc),
                                            &vaddr) &&
                 sp_binary_find_symbol (self->binary, vaddr, &start, NULL) != NULL
             ? start
             : 0;
}

/* An interrupted builtin has a frame if it has saved the link register, or made a call since.
 * Taking such a call for its caller's does no harm where builtins have no names, and so are left
 * out.
 */
static gboolean
has_arm_frame (const V8 *self, const SpRuntimeWalk *walk, const SpGuidedFrame *frame)
{
  guint64 start = find_builtin_start (self, walk, frame->pc);

  return sp_arm_has_saved_link (walk->stack, frame) ||
         (start != 0 && start == find_builtin_start (self, walk, sp_arm_get_link (frame) - 4));
}

/* Where native code has called JavaScript, registers lie above the frame's record. The unwinder can
 * go on without knowing how many.
 */
static SpStep
step_on_arm (V8 *self, const SpRuntimeWalk *walk, SpGuidedFrame *frame, Place *place)
{
  SpGuidedFrame caller = *frame;
  SpStep step;

  if (place->stream == 0 && frame->exact && !has_arm_frame (self, walk, frame))
    *place = (Place){ .is_partial = TRUE, .shape.in_link = TRUE };

  step = place->is_partial ? sp_step_by_shape (walk->stack, &caller, &place->shape)
                           : sp_step_by_frame_pointer (walk->stack, &caller);
  caller.pc = sp_arm_strip (caller.pc);
  if (step == SP_STEP_DONE && !place->is_partial &&
      find_place (self, walk, &caller).kind == PLACE_NATIVE)
    return SP_STEP_BY_RULES;

  *frame = caller;
  return step;
}

static SpStep
v8_step (gpointer state, const SpRuntimeWalk *walk, SpGuidedFrame *frame, guint64 *stand_in)
{
  V8 *self = state;
  Place place;

  self->heap.memory = walk->memory;
  place = find_place (self, walk, frame);
  if (place.stream != 0 && sp_target_memory_has_guards (walk->memory))
    guard_code (self, place.stream);

  if (!frame->exact && (place.kind == PLACE_BUILTIN || place.kind == PLACE_INTERPRETER))
    name_if_interpreted (self, walk, frame, &place);
  *stand_in = place.stand_in;

  /* On x86-64 the unwinder can tell from its instructions whether a builtin has a frame. */
  if (place.kind == PLACE_NATIVE || (place.kind == PLACE_BUILTIN && frame->exact &&
                                     !place.is_partial && !self->heap.layout.is_arm))
    return SP_STEP_BY_RULES;

  if (!place.is_partial)
    sp_target_memory_guard (walk->memory, frame->fp);
  if (self->heap.layout.is_arm)
    return step_on_arm (self, walk, frame, &place);

  return place.is_partial ? sp_step_by_shape (walk->stack, frame, &place.shape)
                          : sp_step_by_frame_pointer (walk->stack, frame);
}

static const SpRoleRule roles[] = {
  { "v8::internal::Compiler::", SP_ROLE_COMPILER },
  { "v8::internal::OptimizedCompilationJob::", SP_ROLE_COMPILER },
  { "v8::internal::OptimizingCompile", SP_ROLE_COMPILER },
  { "v8::internal::baseline::", SP_ROLE_COMPILER },
  { "v8::internal::maglev::MaglevConcurrentDispatcher::", SP_ROLE_COMPILER },
  { "v8::internal::ConcurrentMarking::", SP_ROLE_COLLECTOR },
  { "v8::internal::Heap::CollectGarbage", SP_ROLE_COLLECTOR },
  { "v8::internal::IncrementalMarking", SP_ROLE_COLLECTOR },
  { "v8::internal::PageEvacuationJob::", SP_ROLE_COLLECTOR },
  { "v8::internal::PointersUpdatingJob::", SP_ROLE_COLLECTOR },
  { "v8::internal::Scavenger", SP_ROLE_COLLECTOR },
  { "v8::internal::Sweeper::", SP_ROLE_COLLECTOR },
  { NULL, SP_ROLE_PLAIN },
};

const SpRuntime sp_v8_runtime = {
  .module = "[javascript]",
  .roles = roles,
  .recognize = v8_recognize,
  .attach = v8_attach,
  .free = v8_free,
  .step = v8_step,
};
