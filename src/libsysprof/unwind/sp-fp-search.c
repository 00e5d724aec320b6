/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "unwind/sp-fp-search-private.h"

#include "unwind/sp-emulator-private.h"

#define NO_HEIGHT (SP_ID_NONE - 1)

typedef struct
{
  SpUnwinder *unwinder;
  const SpArchitecture *architecture;
  SpUnwindInput input;
  SpRegisters registers;
  guint64 *addresses;
  guint max_addresses;
  guint n_addresses;

  /* The frame that needs the pointer, and its function. */
  guint64 sp;
  const SpModule *module;
  SpCode code;
  guint64 vaddr;
  guint64 start;
} Search;

void
sp_fp_search_clear (SpFpSearch *self)
{
  sp_id_map_clear (&self->heights);
}

/* Unwinds again with @fp as the frame pointer, and returns whether that reaches the outermost
 * frame. @fp can be given as the thread's current register: had an inner frame saved the register,
 * we would have known its value.
 */
static gboolean
reaches_root (Search *search, guint64 fp)
{
  guint number = search->architecture->perf_numbers[search->architecture->fp];
  gboolean whole;

  search->registers.known |= G_GUINT64_CONSTANT (1) << number;
  search->registers.values[number] = fp;
  search->n_addresses = sp_unwinder_unwind (search->unwinder, &search->input, search->addresses,
                                            search->max_addresses, &whole);
  return whole;
}

/* Returns the module that holds the instruction before @address, if it has a binary. */
static const SpModule *
locate (const Search *search, guint64 address, guint64 *vaddr)
{
  const SpMapping *mapping =
      sp_process_lookup (search->input.process, search->input.time, address - 1);
  SpBinary *binary = mapping != NULL ? sp_module_get_binary (mapping->module) : NULL;

  if (binary == NULL ||
      !sp_binary_offset_to_vaddr (binary, sp_mapping_get_offset (mapping, address - 1), vaddr))
    return NULL;

  ++*vaddr;
  return mapping->module;
}

static gboolean
find_function (Search *search, guint64 pc)
{
  guint64 end;

  if ((search->module = locate (search, pc, &search->vaddr)) == NULL)
    return FALSE;

  search->code.binary = sp_module_get_binary (search->module);
  return sp_binary_find_fde (search->code.binary, search->vaddr - 1, &search->start, &end) ||
         sp_binary_find_symbol (search->code.binary, search->vaddr - 1, &search->start, NULL) !=
             NULL;
}

/* Most frames have a fixed size. Emulating the prologue then gives the frame pointer's distance
 * from the stack pointer.
 */
static gboolean
try_fixed_size (SpFpSearch *self, Search *search)
{
  guint64 key = (guint64) search->module->id << 40 ^ search->vaddr;
  guint32 height = sp_id_map_lookup (&self->heights, key);

  if (height == SP_ID_NONE)
    {
      if (!sp_emulate_frame_height (search->architecture, &search->code, search->start,
                                    search->vaddr, &height))
        height = NO_HEIGHT;
      sp_id_map_insert (&self->heights, key, height);
    }

  return height != NO_HEIGHT && reaches_root (search, search->sp + height);
}

/* For a frame of variable size, scan the stack for a frame record whose return address follows a
 * direct call of this function. Earlier calls can leave stale records among the local variables, so
 * a match counts only if it is the only one.
 */
static gboolean
try_records (Search *search)
{
  const SpArchitecture *architecture = search->architecture;
  guint64 base = search->registers.values[architecture->perf_numbers[architecture->sp]];
  guint call_length = architecture->has_link_register ? 4 : 5;
  guint64 found = 0;

  for (guint64 at = search->sp - base;
       at < search->input.stack_size && search->input.stack_size - at >= 16; at += 8)
    {
      guint64 address, vaddr = 0;

      memcpy (&address, search->input.stack + at + 8, sizeof address);
      if (locate (search, address, &vaddr) != search->module ||
          architecture->get_call_target (&search->code, vaddr - call_length) != search->start ||
          !reaches_root (search, base + at))
        continue;

      if (found != 0)
        return FALSE;
      found = base + at;
    }

  return found != 0 && reaches_root (search, found);
}

guint
sp_fp_search_unwind (SpFpSearch *self,
                     SpUnwinder *unwinder,
                     const SpUnwindInput *input,
                     guint64 *addresses,
                     guint max_addresses,
                     gboolean *whole)
{
  guint n = sp_unwinder_unwind (unwinder, input, addresses, max_addresses, whole);
  Search search = { unwinder, sp_architecture_find (input->machine), *input, .addresses = addresses,
                    .max_addresses = max_addresses };
  guint64 pc;

  if (*whole || search.architecture == NULL || search.architecture->follow == NULL ||
      !sp_unwinder_lacked_fp (unwinder, &pc, &search.sp) ||
      (input->registers->known >> search.architecture->perf_numbers[search.architecture->fp] & 1) ||
      !find_function (&search, pc))
    return n;

  search.registers = *input->registers;
  search.input.registers = &search.registers;
  if (!try_fixed_size (self, &search) && !try_records (&search))
    return sp_unwinder_unwind (unwinder, input, addresses, max_addresses, whole);

  *whole = TRUE;
  return search.n_addresses;
}
