/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <elf.h>

#include "runtimes/hotspot/sp-hotspot-private.h"
#include "runtimes/sp-place-cache-private.h"

/* Steps through HotSpot's frames on x86-64. A compiled method has a frame of fixed size and no
 * frame pointer. An interpreted one has a frame pointer, and keeps its method and bytecode below
 * it.
 */

#define FRAME_SENDER_SP (-8)
#define FRAME_METHOD (-24)
#define FRAME_BYTECODE (-64)
/* The interpreter keeps the address of its bytecode in r13. This is perf_event's number for it. */
#define BYTECODE_REGISTER 21

#define MAX_PROLOGUE_SIZE 96
#define MAX_STUB_FRAME_SIZE 4096

/* What is known of an address in the code cache, or in a method's bytecodes. */
typedef struct
{
  guint64 stand_in;
  guint kind;          /* as in SpBlob */
  guint64 frame_size;  /* at this address */
  gboolean saves_fp;   /* the caller's frame pointer lies below the return address */
  guint64 original_pc; /* for a discarded method: where its frame has the true address */
  guint64 method;      /* for a bytecode */
} Place;

typedef struct
{
  SpHotspotTables *tables;
  SpHotspotLayout layout;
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

  if (sp_binary_get_machine (binary) != EM_X86_64)
    {
      *problem = g_strdup ("Java's methods can be read only on x86-64. Here, run java with "
                           "-XX:+PreserveFramePointer -XX:+UnlockDiagnosticVMOptions "
                           "-XX:+DumpPerfMapAtExit");
      return NULL;
    }

  self = g_new0 (Hotspot, 1);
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

#define BEGINS(bytes, literal) (memcmp (bytes, literal, sizeof (literal) - 1) == 0)
#define PUSH_RBP "\x55"
#define POP_RBP "\x5d"
#define MOV_RSP_TO_RBP "\x48\x8b\xec"
#define RET "\xc3"

/* A prologue is `push rbp; sub rsp, N` or `sub rsp, N; mov [rsp + N - 8], rbp`, between checks that
 * leave the stack alone. Returns whether @pc is in it.
 */
static gboolean
fit_to_prologue (const SpJvm *jvm, guint64 entry, guint64 pc, Place *place)
{
  guint8 bytes[4 + MAX_PROLOGUE_SIZE] = { 0 }, *code = bytes + 4;
  gint64 offset = (gint64) (pc - entry), push = G_MAXINT;
  guint sub = 0;

  if (offset >= MAX_PROLOGUE_SIZE ||
      !sp_target_memory_read (jvm->memory, entry, code, MAX_PROLOGUE_SIZE))
    return FALSE;

  while (sub + 3 <= MAX_PROLOGUE_SIZE && !BEGINS (code + sub, "\x48\x83\xec") &&
         !BEGINS (code + sub, "\x48\x81\xec"))
    sub++;

  if (sub + 3 > MAX_PROLOGUE_SIZE)
    return FALSE;

  if (BEGINS (code + sub - 1, PUSH_RBP))
    push = (gint64) sub - 1;
  else if (BEGINS (code + sub - 4, PUSH_RBP MOV_RSP_TO_RBP))
    push = (gint64) sub - 4;

  if (offset > sub + (push == G_MAXINT ? 7 : 0))
    return FALSE;

  place->saves_fp = offset > push;
  if (offset <= sub)
    place->frame_size = place->saves_fp ? 16 : 8;
  return TRUE;
}

/* An epilogue is `add rsp, N; pop rbp; cmp rsp, [r15 + N]; ja; ret`. Returns whether @pc is in it,
 * after the first of those.
 */
static gboolean
fit_to_epilogue (const SpJvm *jvm, guint64 pc, Place *place)
{
  guint8 bytes[16], *code = bytes + 8;

  sp_target_memory_read (jvm->memory, pc - 8, bytes, sizeof bytes);
  if (!BEGINS (code, POP_RBP) && !BEGINS (code, RET) && !BEGINS (code - 1, POP_RBP "\x49\x3b") &&
      !BEGINS (code - 8, POP_RBP "\x49\x3b\xa7") && !BEGINS (code - 5, POP_RBP "\x49\x3b\x67"))
    return FALSE;

  place->saves_fp = BEGINS (code, POP_RBP);
  place->frame_size = place->saves_fp ? 16 : 8;
  return TRUE;
}

static gboolean
find_code (Hotspot *self, const SpRuntimeWalk *walk, guint64 pc, gboolean exact, Place *place)
{
  const SpJvm jvm = { &self->layout, walk->memory };
  SpBlob blob;

  if (!is_generated (self, pc))
    return FALSE;
  if (sp_place_cache_lookup (&self->places, walk, pc << 1 | exact, place))
    return TRUE;
  if (!sp_jvm_find_blob (&jvm, pc, &blob))
    return FALSE;

  *place = (Place){ 0, blob.kind, blob.frame_size, TRUE };

  if (blob.kind == SP_BLOB_STUB)
    place->stand_in = sp_frame_table_add_name (walk->table, blob.name);
  else if (blob.kind == SP_BLOB_METHOD)
    {
      /* The methods that link method handles only jump on. */
      if (blob.frame_size == 0)
        {
          place->frame_size = 8;
          place->saves_fp = FALSE;
        }

      if (!exact && pc == sp_jvm_get_deoptimizer (&jvm, &blob))
        place->original_pc =
            sp_peek_u32 (walk->memory, blob.address + self->layout.nmethod_original_pc);

      if (exact && (fit_to_epilogue (&jvm, pc, place) ||
                    fit_to_prologue (&jvm, sp_jvm_get_entry (&jvm, &blob), pc, place)))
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
  const SpJvm jvm = { &self->layout, walk->memory };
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

/* While the interpreter enters or leaves a method, the frame pointer is that of the nearest caller
 * that is interpreted. Returns whether compiled code may have been called since.
 */
static gboolean
may_skip_frames (Hotspot *self, const SpRuntimeWalk *walk, const SpGuidedFrame *frame)
{
  guint64 word;
  Place place;

  for (guint64 at = frame->sp; at < frame->fp; at += 8)
    if (at - frame->sp > MAX_STUB_FRAME_SIZE || !sp_stack_copy_read (walk->stack, at, &word) ||
        (is_generated (self, word) &&
         !(find_code (self, walk, word, FALSE, &place) && place.kind == SP_BLOB_INTERPRETER)))
      return TRUE;

  return FALSE;
}

static SpStep
step_interpreted (Hotspot *self, const SpRuntimeWalk *walk, SpGuidedFrame *frame, guint64 *stand_in)
{
  guint64 method, bytecode, sender_sp, name = 0;

  if (!frame->knows_fp || frame->fp + FRAME_BYTECODE < frame->sp ||
      !sp_stack_copy_read (walk->stack, frame->fp + FRAME_SENDER_SP, &sender_sp) ||
      !sp_stack_copy_read (walk->stack, frame->fp + FRAME_METHOD, &method) ||
      !sp_stack_copy_read (walk->stack, frame->fp + FRAME_BYTECODE, &bytecode))
    return SP_STEP_STUCK;

  sp_target_memory_guard (walk->memory, frame->fp + FRAME_BYTECODE);
  sp_target_memory_guard (walk->memory, frame->fp + FRAME_METHOD);
  sp_target_memory_guard (walk->memory, frame->fp + FRAME_SENDER_SP);
  sp_target_memory_guard (walk->memory, frame->fp + 8);

  if (frame->registers != NULL && frame->registers->values[BYTECODE_REGISTER] != 0)
    name = name_bytecode (self, walk, method, frame->registers->values[BYTECODE_REGISTER]);
  if (name == 0 && !(frame->exact && may_skip_frames (self, walk, frame)))
    name = name_bytecode (self, walk, method, bytecode);

  if (name == 0)
    return SP_STEP_STUCK;

  *stand_in = name;
  if (sp_step_by_frame_pointer (walk->stack, frame) != SP_STEP_DONE || sender_sp < frame->sp)
    return SP_STEP_STUCK;

  /* The interpreter has moved the return address, to put the locals above it. */
  frame->sp = sender_sp;
  return SP_STEP_DONE;
}

static gboolean
is_return_address (Hotspot *self, const SpRuntimeWalk *walk, guint64 pc)
{
  guint8 before[5];
  Place place;

  sp_target_memory_read (walk->memory, pc - sizeof before, before, sizeof before);
  return find_code (self, walk, pc, FALSE, &place) &&
         (place.kind == SP_BLOB_INTERPRETER || before[0] == 0xe8 || before[2] == 0xff ||
          before[3] == 0xff);
}

/* Stubs are written by hand. Those that call the runtime have a frame of fixed size, those that do
 * work have a frame pointer, and those that pass a call on have no frame. The caller tells which.
 */
static SpStep
step_stub (Hotspot *self, const SpRuntimeWalk *walk, SpGuidedFrame *frame, const Place *place)
{
  SpGuidedFrame callers[3] = { *frame, *frame, *frame };
  SpStep steps[3] = {
    frame->exact ? sp_step_by_size (walk->stack, &callers[0], 8, FALSE) : SP_STEP_STUCK,
    sp_step_by_size (walk->stack, &callers[1], place->frame_size, place->saves_fp),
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
  return sp_step_by_size (walk->stack, frame, place->frame_size, place->saves_fp) == SP_STEP_DONE &&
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
