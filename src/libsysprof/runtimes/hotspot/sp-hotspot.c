/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <elf.h>

#include "runtimes/hotspot/sp-hotspot-private.h"
#include "runtimes/sp-place-cache-private.h"

/* Steps through HotSpot's frames. A compiled method has a frame of fixed size and no
 * frame pointer. An interpreted one has a frame pointer, and keeps its method and bytecode below
 * it.
 */

#define FRAME_SENDER_SP (-8)
#define FRAME_METHOD (-24)
#define FRAME_BYTECODE(self) ((self)->is_arm ? -72 : -64)
#define MIN_INTERPRETED_FRAME_SIZE 80
/* The interpreter keeps the address of its bytecode in r13 or x22. These are perf_event's numbers.
 */
#define BYTECODE_REGISTER(self) ((self)->is_arm ? 22 : 21)

#define MAX_STUB_FRAME_SIZE 4096

/* What is known of an address in the code cache, or in a method's bytecodes. */
typedef struct
{
  guint64 stand_in;
  guint kind;          /* as in SpBlob */
  SpFrameShape shape;  /* at this address */
  guint64 original_pc; /* for a discarded method: where its frame has the true address */
  guint64 method;      /* for a bytecode */
} Place;

typedef struct
{
  SpHotspotTables *tables;
  SpHotspotLayout layout;
  gboolean is_arm;
  gboolean has_layout;
  guint64 tried_generation;

  SpPlaceCache places; /* by address × 2 + whether it is exact */
} Hotspot;

static gboolean
hotspot_recognize (SpBinary *binary)
{
  return sp_binary_find_export (binary, "gHotSpotVMStructs") != 0;
}

static gpointer
hotspot_attach (SpBinary *binary, guint64 bias, char **problem)
{
  Hotspot *self;

  if (sp_binary_get_machine (binary) != EM_X86_64 && sp_binary_get_machine (binary) != EM_AARCH64)
    {
      *problem =
          g_strdup ("Java's methods can be read only on x86-64 and aarch64. Here, run java with "
                    "-XX:+PreserveFramePointer -XX:+UnlockDiagnosticVMOptions "
                    "-XX:+DumpPerfMapAtExit");
      return NULL;
    }

  self = g_new0 (Hotspot, 1);
  self->is_arm = sp_binary_get_machine (binary) == EM_AARCH64;
  self->tables = sp_hotspot_tables_new (binary, bias);
  sp_place_cache_init (&self->places, sizeof (Place));
  self->places.keys_are_live = TRUE;
  return self;
}

static void
hotspot_free (gpointer state)
{
  Hotspot *self = state;

  g_free (self->tables);
  sp_place_cache_clear (&self->places);
  g_free (self);
}

static gboolean
ensure_layout (Hotspot *self, const SpRuntimeWalk *walk)
{
  if (!self->has_layout && self->tried_generation != walk->generation)
    {
      self->tried_generation = walk->generation;
      self->has_layout = sp_hotspot_layout_read (&self->layout, self->tables, walk->memory);
    }

  if (!self->has_layout || (self->layout.version >= SP_HOTSPOT_FIRST_VERSION &&
                            self->layout.version <= SP_HOTSPOT_LAST_VERSION))
    return self->has_layout;

  if (*walk->problem == NULL)
    *walk->problem = g_strdup_printf (
        "The methods of Java %u cannot be read. Run the program with Java %u to %u, or with "
        "-XX:+PreserveFramePointer -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit",
        (guint) self->layout.version, SP_HOTSPOT_FIRST_VERSION, SP_HOTSPOT_LAST_VERSION);
  return FALSE;
}

static gboolean
is_generated (const Hotspot *self, guint64 pc)
{
  return pc >= self->layout.code_low && pc < self->layout.code_high;
}

/* That of code which has just been called. */
static SpFrameShape
get_bare_shape (const Hotspot *self)
{
  return (SpFrameShape){ self->is_arm ? 0 : 8, .in_link = self->is_arm };
}

static gboolean
find_code (Hotspot *self, const SpRuntimeWalk *walk, guint64 pc, gboolean exact, Place *place)
{
  const SpJvm jvm = { &self->layout, walk->memory, self->is_arm };
  SpBlob blob;

  if (!is_generated (self, pc))
    return FALSE;
  if (sp_place_cache_lookup (&self->places, walk, pc << 1 | exact, place))
    return TRUE;
  if (!sp_jvm_find_blob (&jvm, pc, &blob))
    return FALSE;

  *place = (Place){ 0, blob.kind, { blob.frame_size, TRUE } };

  if (blob.kind == SP_BLOB_STUB)
    place->stand_in = sp_frame_table_add_name (walk->table, blob.name);
  else if (blob.kind == SP_BLOB_METHOD)
    {
      /* The methods that link method handles only jump on. */
      if (blob.frame_size == 0)
        place->shape = get_bare_shape (self);

      if (!exact && pc == sp_jvm_get_deoptimizer (&jvm, &blob))
        place->original_pc =
            sp_peek_u32 (walk->memory, blob.address + self->layout.nmethod_original_pc);

      if (exact && sp_jvm_fit_shape (&jvm, &blob, pc, &place->shape))
        place->stand_in = sp_jvm_name_method (
            &jvm, walk->table,
            sp_peek_u64 (walk->memory, blob.address + self->layout.nmethod_method), -1);
      else
        place->stand_in = sp_jvm_name_compiled (&jvm, walk->table, &blob, pc + exact);

      if (place->stand_in == 0)
        return FALSE;
    }

  sp_place_cache_insert (&self->places, walk, pc << 1 | exact, place,
                         blob.address + (blob.kind == SP_BLOB_METHOD ? self->layout.nmethod_id
                                                                     : self->layout.blob_name));
  return TRUE;
}

/* Returns 0 unless @bytecode is one of @method. The frame of a native method may have 0. */
static guint64
name_bytecode (Hotspot *self, const SpRuntimeWalk *walk, guint64 method, guint64 bytecode)
{
  const SpJvm jvm = { &self->layout, walk->memory, self->is_arm };
  guint64 key = (bytecode != 0 ? bytecode : method) << 1;
  gint64 index;
  Place place;

  if (sp_place_cache_lookup (&self->places, walk, key, &place) && place.method == method)
    return place.stand_in;

  index = sp_jvm_get_bytecode_index (&jvm, method, bytecode);
  place = (Place){ .method = method };
  if ((index >= 0 || bytecode == 0) &&
      (place.stand_in = sp_jvm_name_method (&jvm, walk->table, method, index)) != 0)
    sp_place_cache_insert (&self->places, walk, key, &place,
                           sp_peek_u64 (walk->memory, method + self->layout.method_constant) +
                               self->layout.constant_code_size);

  return place.stand_in;
}

static gboolean
is_compiled_or_stub (Hotspot *self, const SpRuntimeWalk *walk, guint64 pc)
{
  Place place;

  return is_generated (self, pc) &&
         !(find_code (self, walk, pc, FALSE, &place) && place.kind == SP_BLOB_INTERPRETER);
}

/* While the interpreter enters or leaves a method, the frame pointer is that of the nearest caller
 * that is interpreted. Returns whether compiled code may have been called since.
 */
static gboolean
may_skip_frames (Hotspot *self, const SpRuntimeWalk *walk, const SpGuidedFrame *frame)
{
  guint64 word, link = sp_arm_get_link (frame);
  Place place;

  /* On aarch64 only the latest call may lack a record. A stub that makes a call has one. */
  if (self->is_arm)
    return !sp_arm_has_saved_link (walk->stack, frame) &&
           (link == 0 || link == self->layout.call_stub_return ||
            (find_code (self, walk, link, FALSE, &place) && place.kind == SP_BLOB_METHOD));

  for (guint64 at = frame->sp; at < frame->fp; at += 8)
    if (at - frame->sp > MAX_STUB_FRAME_SIZE || !sp_stack_copy_read (walk->stack, at, &word) ||
        is_compiled_or_stub (self, walk, word))
      return TRUE;

  return FALSE;
}

static SpStep
step_interpreted (Hotspot *self, const SpRuntimeWalk *walk, SpGuidedFrame *frame, guint64 *stand_in)
{
  guint64 method, bytecode, sender_sp, name = 0;

  if (!frame->knows_fp || frame->fp + FRAME_BYTECODE (self) < frame->sp ||
      !sp_stack_copy_read (walk->stack, frame->fp + FRAME_SENDER_SP, &sender_sp) ||
      !sp_stack_copy_read (walk->stack, frame->fp + FRAME_METHOD, &method) ||
      !sp_stack_copy_read (walk->stack, frame->fp + FRAME_BYTECODE (self), &bytecode))
    return SP_STEP_STUCK;

  sp_target_memory_guard (walk->memory, frame->fp + FRAME_BYTECODE (self));
  sp_target_memory_guard (walk->memory, frame->fp + FRAME_METHOD);
  sp_target_memory_guard (walk->memory, frame->fp + FRAME_SENDER_SP);
  sp_target_memory_guard (walk->memory, frame->fp + 8);

  if (frame->registers != NULL && frame->registers->values[BYTECODE_REGISTER (self)] != 0)
    name = name_bytecode (self, walk, method, frame->registers->values[BYTECODE_REGISTER (self)]);
  if (name == 0 && !(frame->exact && may_skip_frames (self, walk, frame)))
    name = name_bytecode (self, walk, method, bytecode);

  if (name == 0)
    return SP_STEP_STUCK;

  *stand_in = name;
  if (sp_step_by_frame_pointer (walk->stack, frame) != SP_STEP_DONE)
    return SP_STEP_STUCK;

  /* On aarch64 a frame begins inside the room that an interpreted caller has kept for its operands.
   */
  if (sender_sp < frame->sp)
    return self->is_arm && is_generated (self, frame->pc) &&
                   !is_compiled_or_stub (self, walk, frame->pc)
               ? SP_STEP_DONE
               : SP_STEP_STUCK;

  /* The interpreter has moved the return address, to put the locals above it. */
  frame->sp = sender_sp;
  return SP_STEP_DONE;
}

static gboolean
is_return_address (Hotspot *self, const SpRuntimeWalk *walk, guint64 pc)
{
  const SpJvm jvm = { &self->layout, walk->memory, self->is_arm };
  Place place;

  return find_code (self, walk, pc, FALSE, &place) &&
         (place.kind == SP_BLOB_INTERPRETER || sp_jvm_follows_call (&jvm, pc));
}

/* The link register keeps the return address also once a frame has it. Two interpreted frames can
 * have the same one, but those are larger than a stub's.
 */
static gboolean
may_be_bare (Hotspot *self,
             const SpRuntimeWalk *walk,
             const SpGuidedFrame *frame,
             const Place *place)
{
  Place caller;

  if (!self->is_arm || !frame->exact)
    return frame->exact;

  if (place->shape.size > 0 || !find_code (self, walk, sp_arm_get_link (frame), FALSE, &caller) ||
      (caller.kind == SP_BLOB_STUB && sp_arm_get_link (frame) != self->layout.call_stub_return))
    return FALSE;

  return !sp_arm_has_saved_link (walk->stack, frame) ||
         (caller.kind == SP_BLOB_INTERPRETER &&
          frame->fp - frame->sp >= MIN_INTERPRETED_FRAME_SIZE);
}

/* Stubs are written by hand. Those that call the runtime have a frame of fixed size, those that do
 * work have a frame pointer, and those that pass a call on have no frame. The caller tells which.
 */
static SpStep
step_stub (Hotspot *self, const SpRuntimeWalk *walk, SpGuidedFrame *frame, const Place *place)
{
  const SpFrameShape bare = get_bare_shape (self);
  SpGuidedFrame callers[3] = { *frame, *frame, *frame };
  SpStep steps[3] = {
    may_be_bare (self, walk, frame, place) ? sp_step_by_shape (walk->stack, &callers[0], &bare)
                                           : SP_STEP_STUCK,
    sp_step_by_shape (walk->stack, &callers[1], &place->shape),
    frame->fp - frame->sp < MAX_STUB_FRAME_SIZE
        ? sp_step_by_frame_pointer (walk->stack, &callers[2])
        : SP_STEP_STUCK,
  };

  /* An adapter moves the stack pointer and leaves the frame pointer, which may then be far up. */
  if (steps[2] == SP_STEP_DONE && frame->exact && may_skip_frames (self, walk, frame))
    steps[2] = SP_STEP_STUCK;

  for (guint i = 0; i < G_N_ELEMENTS (steps); i++)
    if (steps[i] == SP_STEP_DONE && is_return_address (self, walk, callers[i].pc))
      {
        *frame = callers[i];
        return SP_STEP_DONE;
      }

  return SP_STEP_STUCK;
}

static SpStep
step_compiled (Hotspot *self,
               const SpRuntimeWalk *walk,
               SpGuidedFrame *frame,
               Place *place,
               guint64 *stand_in)
{
  guint64 pc;

  if (place->original_pc != 0)
    sp_target_memory_guard (walk->memory, frame->sp + place->original_pc);
  if (place->original_pc != 0 &&
      !(sp_stack_copy_read (walk->stack, frame->sp + place->original_pc, &pc) &&
        find_code (self, walk, pc, FALSE, place)))
    return SP_STEP_STUCK;

  *stand_in = place->stand_in;
  return sp_step_by_shape (walk->stack, frame, &place->shape) == SP_STEP_DONE &&
                 is_generated (self, frame->pc)
             ? SP_STEP_DONE
             : SP_STEP_STUCK;
}

static SpStep
hotspot_step (gpointer state, const SpRuntimeWalk *walk, SpGuidedFrame *frame, guint64 *stand_in)
{
  Hotspot *self = state;
  SpStep step;
  Place place;

  if (!ensure_layout (self, walk) || !is_generated (self, frame->pc))
    return SP_STEP_BY_RULES;

  /* This is where native code has called Java. */
  if (frame->pc == self->layout.call_stub_return)
    {
      *stand_in = 0;
      step = sp_step_by_frame_pointer (walk->stack, frame);
    }
  else if (!find_code (self, walk, frame->pc, frame->exact, &place))
    {
      *stand_in = sp_frame_table_add_name (walk->table, "[unknown]");
      step = SP_STEP_STUCK;
    }
  else if (place.kind == SP_BLOB_METHOD)
    step = step_compiled (self, walk, frame, &place, stand_in);
  else if (place.kind == SP_BLOB_INTERPRETER)
    {
      *stand_in = sp_frame_table_add_name (walk->table, "Interpreter");
      step = step_interpreted (self, walk, frame, stand_in);
    }
  else
    {
      *stand_in = place.stand_in;
      step = step_stub (self, walk, frame, &place);
    }

  return step;
}

static const SpRoleRule roles[] = {
  { "CompileBroker::compiler_thread_loop", SP_ROLE_COMPILER },
  { "CompilerThread::thread_entry", SP_ROLE_COMPILER },
  { "CompileBroker::invoke_compiler_on_method", SP_ROLE_COMPILER },
  { "ConcurrentGCThread::run", SP_ROLE_COLLECTOR },
  { "GangWorker::", SP_ROLE_COLLECTOR },
  { "WorkerThread::run", SP_ROLE_COLLECTOR },
  { "VM_G1", SP_ROLE_COLLECTOR },
  { "VM_Gen", SP_ROLE_COLLECTOR },
  { "VM_Parallel", SP_ROLE_COLLECTOR },
  { "VM_Serial", SP_ROLE_COLLECTOR },
  { "VM_Shenandoah", SP_ROLE_COLLECTOR },
  { "VM_X", SP_ROLE_COLLECTOR },
  { "VM_Z", SP_ROLE_COLLECTOR },
  { NULL, SP_ROLE_PLAIN },
};

const SpRuntime sp_hotspot_runtime = {
  .module = "[java]",
  .roles = roles,
  .recognize = hotspot_recognize,
  .attach = hotspot_attach,
  .free = hotspot_free,
  .step = hotspot_step,
};
