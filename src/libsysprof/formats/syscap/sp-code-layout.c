/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "document/sp-document-builder-private.h"
#include "formats/syscap/sp-code-layout-private.h"
#include "symbols/sp-stack-iter-private.h"
#include "symbols/stored/sp-names-block-private.h"
#include "symbols/stored/sp-symbols-bundle-private.h"

/* JIT and kernel code keep their addresses, and files are laid out between the two. If a frame's
 * offset is unknown, out of range or taken by other code, it gets an address from a spare range
 * that no file reaches.
 */
#define BIT(n) (G_GUINT64_CONSTANT (1) << (n))
#define JIT_SPARE BIT (57)
#define JIT_END BIT (58)
#define UNMAPPED_SPARE BIT (59)
#define FILES_START BIT (60)
#define FILE_SPARE BIT (39)
#define FILE_SIZE BIT (40)
#define MAX_FILES BIT (22)
#define KERNEL_SPARE G_GUINT64_CONSTANT (0xff00000000000000)
#define SPARE_STEP 16

typedef struct
{
  SpModule *module; /* NULL for code that has no module */
  SpNameSet *names;
  guint64 base; /* the address of offset 0 */
  guint64 next_spare;
} Region;

/* One address: a function and those that are inlined into it there. */
typedef struct
{
  guint32 region; /* SP_ID_NONE for `[truncated]` */
  guint64 offset; /* or its token */
  const char *function;
} Site;

struct _SpExportedStack
{
  guint32 last_process; /* the last process in which it was checked to be mapped */
  guint n_addresses;
  guint32 *sites; /* one for each address that is not a marker */
  guint64 addresses[];
};

struct _SpCodeLayout
{
  SpDocument *document;
  SpCaptureWriter *writer;
  gboolean final;

  GArray *regions;
  SpIdMap region_ids; /* by the document's module, or a key for the kernel or JITs */
  GArray *sites;
  SpIdMap chains;      /* a chain of inlined frames and one more frame → the longer chain */
  GArray *chain_sites; /* guint32 by chain, or SP_ID_NONE */
  GArray *scratch_addresses;
  GArray *scratch_sites;
  GPtrArray *stacks;

  SpIdMap mapped; /* process and region */
  SpBundleWriter *bundle;
};

static void
clear_region (gpointer data)
{
  sp_name_set_free (((Region *) data)->names);
  g_clear_pointer (&((Region *) data)->module, sp_module_free);
}

SpCodeLayout *
sp_code_layout_new (SpDocument *document, SpCaptureWriter *writer, gboolean final)
{
  SpCodeLayout *self = g_new0 (SpCodeLayout, 1);

  self->document = document;
  self->writer = writer;
  self->final = final;
  self->regions = g_array_new (FALSE, FALSE, sizeof (Region));
  g_array_set_clear_func (self->regions, clear_region);
  self->sites = g_array_new (FALSE, FALSE, sizeof (Site));
  self->chain_sites = g_array_new (FALSE, FALSE, sizeof (guint32));
  self->scratch_addresses = g_array_new (FALSE, FALSE, sizeof (guint64));
  self->scratch_sites = g_array_new (FALSE, FALSE, sizeof (guint32));
  self->stacks = g_ptr_array_new_with_free_func (g_free);
  self->bundle = sp_bundle_writer_new ();
  return self;
}

void
sp_code_layout_free (SpCodeLayout *self)
{
  g_array_unref (self->regions);
  sp_id_map_clear (&self->region_ids);
  g_array_unref (self->sites);
  sp_id_map_clear (&self->chains);
  g_array_unref (self->chain_sites);
  g_array_unref (self->scratch_addresses);
  g_array_unref (self->scratch_sites);
  g_ptr_array_unref (self->stacks);
  sp_id_map_clear (&self->mapped);
  sp_bundle_writer_free (self->bundle);
  g_free (self);
}

static const SpDocumentFunction *
get_function (SpCodeLayout *self, guint32 frame)
{
  return sp_document_get_function (self->document,
                                   sp_document_get_frame (self->document, frame)->function);
}

static gboolean
has_kind (const Region *region, SpModuleKind kind)
{
  return region->module != NULL && region->module->kind == kind;
}

static guint32
ensure_region (SpCodeLayout *self, const SpDocumentFunction *function)
{
  const SpDocumentModule *module = sp_document_get_module (self->document, function->module);
  SpModuleKind kind = sp_module_kind_for_path (module->path, module->build_id != NULL);
  Region region = { 0 };
  guint64 key = function->module;
  guint32 id;

  if (function->kind == SP_CODE_KIND_KERNEL || function->kind == SP_CODE_KIND_JIT)
    {
      kind = function->kind == SP_CODE_KIND_KERNEL ? SP_MODULE_KERNEL : SP_MODULE_ANONYMOUS;
      key = BIT (32) + kind;
    }
  else if (kind == SP_MODULE_ANONYMOUS || self->regions->len >= MAX_FILES)
    {
      key = SP_MODULE_NONE;
    }

  if ((id = sp_id_map_lookup (&self->region_ids, key)) != SP_ID_NONE)
    return id;

  id = self->regions->len;
  if (key == SP_MODULE_NONE)
    {
      region.next_spare = UNMAPPED_SPARE;
    }
  else if (key == function->module)
    {
      region.module = sp_module_new (id, kind, module->path, module->build_id, 0);
      region.base = FILES_START + id * FILE_SIZE;
      region.next_spare = FILE_SPARE;
    }
  else
    {
      region.module =
          sp_module_new (id, kind, kind == SP_MODULE_KERNEL ? "[kernel]" : "//anon", NULL, 0);
      region.next_spare = kind == SP_MODULE_KERNEL ? KERNEL_SPARE : JIT_SPARE;
    }

  region.names = sp_name_set_new (region.module);
  if (self->final || kind == SP_MODULE_ANONYMOUS)
    region.names->status = SP_MODULE_STATUS_DEBUG_INFO;

  sp_id_map_insert (&self->region_ids, key, id);
  g_array_append_val (self->regions, region);
  return id;
}

static gboolean
can_keep_offset (const Region *region, guint64 offset)
{
  if (offset == 0 || region->module == NULL || sp_name_set_lookup (region->names, offset) != NULL)
    return FALSE;

  if (region->module->kind == SP_MODULE_KERNEL)
    return offset >> 48 != KERNEL_SPARE >> 48 && !SP_CAPTURE_IS_CONTEXT (offset + 1) &&
           !SP_CAPTURE_IS_CONTEXT (offset) && !SP_CAPTURE_IS_JITMAP (offset + 1);

  return offset < (region->module->kind == SP_MODULE_ANONYMOUS ? JIT_SPARE : FILE_SPARE);
}

static guint32
intern_chain (SpCodeLayout *self, const guint32 *frames, guint n_frames)
{
  guint32 chain = SP_ID_NONE;

  for (guint i = 0; i < n_frames; i++)
    {
      guint64 key = (guint64) chain << 32 | frames[i];

      if ((chain = sp_id_map_lookup (&self->chains, key)) == SP_ID_NONE)
        {
          sp_id_map_insert (&self->chains, key, chain = self->chain_sites->len);
          g_array_append_vals (self->chain_sites, &(guint32){ SP_ID_NONE }, 1);
        }
    }

  return chain;
}

/* @frames are one function and those inlined into it, the outermost first. */
static guint32
ensure_site (SpCodeLayout *self, const guint32 *frames, guint n_frames)
{
  guint32 index = intern_chain (self, frames, n_frames);
  guint32 *id = &g_array_index (self->chain_sites, guint32, index);
  Site site;

  if (*id != SP_ID_NONE)
    return *id;

  site.function = get_function (self, frames[0])->name;

  site.region = frames[0] != SP_FRAME_TRUNCATED
                    ? ensure_region (self, get_function (self, frames[0]))
                    : SP_ID_NONE;
  if (site.region == SP_ID_NONE)
    {
      site.offset = sp_capture_writer_add_jitmap (self->writer, site.function);
    }
  else
    {
      Region *region = &g_array_index (self->regions, Region, site.region);
      g_autofree SpInlineFrame *chain = g_new (SpInlineFrame, n_frames);

      site.offset = sp_document_get_frame (self->document, frames[0])->offset;
      if (!can_keep_offset (region, site.offset))
        site.offset = region->next_spare += SPARE_STEP;

      for (guint i = 0; i < n_frames; i++)
        chain[n_frames - 1 - i] = (SpInlineFrame){
          .function = get_function (self, frames[i])->name,
          .decl_file = get_function (self, frames[i])->file,
          .file = sp_document_get_frame (self->document, frames[i])->file,
          .line = sp_document_get_frame (self->document, frames[i])->line,
        };

      sp_name_set_add (region->names, SP_NAME_ALWAYS,
                       &(SpLocation){ .n_frames = n_frames,
                                      .frames = chain,
                                      .offset = site.offset,
                                      .function_offset = site.offset });
    }

  *id = self->sites->len;
  g_array_append_val (self->sites, site);
  return *id;
}

/* The inlined flag alone is not enough, since a query can remove the function that a frame was
 * inlined into.
 */
static gboolean
is_inlined_into (SpCodeLayout *self, guint32 inner, guint32 outer)
{
  const SpDocumentFrame *frame = sp_document_get_frame (self->document, inner);

  return frame->inlined && frame->offset == sp_document_get_frame (self->document, outer)->offset &&
         get_function (self, inner)->module == get_function (self, outer)->module &&
         outer != SP_FRAME_TRUNCATED;
}

SpExportedStack *
sp_code_layout_add_stack (SpCodeLayout *self, const GArray *frames)
{
  const guint32 *ids = (const guint32 *) frames->data;
  GArray *addresses = g_array_set_size (self->scratch_addresses, 0);
  GArray *sites = g_array_set_size (self->scratch_sites, 0);
  gboolean in_kernel = FALSE;
  SpExportedStack *stack;

  for (guint end = frames->len, start; end > 0; end = start)
    {
      gboolean exact = end == frames->len;
      const Region *region = NULL;
      guint64 address;
      guint32 id;
      Site site;

      for (start = end - 1; start > 0 && is_inlined_into (self, ids[start], ids[start - 1]);)
        start--;

      id = ensure_site (self, ids + start, end - start);
      site = g_array_index (self->sites, Site, id);
      if (site.region != SP_ID_NONE)
        region = &g_array_index (self->regions, Region, site.region);

      if (in_kernel != (region != NULL && has_kind (region, SP_MODULE_KERNEL)))
        {
          in_kernel = !in_kernel;
          address = in_kernel ? SP_CAPTURE_CONTEXT_KERNEL : SP_CAPTURE_CONTEXT_USER;
          g_array_append_val (addresses, address);
          exact = TRUE;
        }

      address = region != NULL ? region->base + site.offset + !exact : site.offset;
      g_array_append_val (addresses, address);
      g_array_append_val (sites, id);
    }

  stack =
      g_malloc (sizeof *stack + addresses->len * sizeof (guint64) + sites->len * sizeof (guint32));
  stack->last_process = SP_ID_NONE;
  stack->n_addresses = addresses->len;
  stack->sites = (guint32 *) (stack->addresses + addresses->len);
  if (sites->len > 0)
    {
      memcpy (stack->addresses, addresses->data, addresses->len * sizeof (guint64));
      memcpy (stack->sites, sites->data, sites->len * sizeof (guint32));
    }

  g_ptr_array_add (self->stacks, stack);
  return stack;
}

static void
ensure_map (SpCodeLayout *self, const SpExportedThread *thread, gint64 time, guint32 id)
{
  const Region *region = &g_array_index (self->regions, Region, id);
  const SpModule *module = region->module;
  guint64 key = (guint64) thread->process << 32 | id;

  if (has_kind (region, SP_MODULE_KERNEL) || sp_id_map_lookup (&self->mapped, key) != SP_ID_NONE)
    return;

  sp_id_map_insert (&self->mapped, key, TRUE);
  if (module == NULL || module->kind == SP_MODULE_ANONYMOUS)
    g_array_append_vals (region->names->scopes, &(SpNameScope){ thread->pid, time }, 1);

  if (has_kind (region, SP_MODULE_ANONYMOUS))
    {
      sp_capture_writer_add_map (self->writer, thread->start_time, -1, thread->pid, 1, JIT_END, 1,
                                 0, module->path, NULL);
    }
  else if (module != NULL)
    {
      sp_capture_writer_add_map (self->writer, thread->start_time, -1, thread->pid, region->base,
                                 region->base + FILE_SIZE, 0, 0, module->path, module->build_id);
    }
}

const guint64 *
sp_code_layout_use_stack (SpCodeLayout *self,
                          SpExportedStack *stack,
                          const SpExportedThread *thread,
                          gint64 time,
                          guint *n_addresses)
{
  SpStackIter iter = sp_stack_iter_make (stack->addresses, stack->n_addresses);

  for (guint i = 0; stack->last_process != thread->process && sp_stack_iter_next (&iter); i++)
    {
      guint32 region = g_array_index (self->sites, Site, stack->sites[i]).region;

      if (region != SP_ID_NONE)
        {
          ensure_map (self, thread, time, region);
          sp_bundle_writer_add (self->bundle, thread->pid, iter.address, stack->sites[i]);
        }
    }

  stack->last_process = thread->process;
  *n_addresses = stack->n_addresses;
  return stack->addresses;
}

static gboolean
get_bundle_name (guint32 location,
                 const char **function,
                 const SpModule **module,
                 guint64 *function_offset,
                 gpointer user_data)
{
  SpCodeLayout *self = user_data;
  const Site *site = &g_array_index (self->sites, Site, location);

  *function = site->function;
  *module = g_array_index (self->regions, Region, site->region).module;
  *function_offset = site->offset;
  return TRUE;
}

void
sp_code_layout_write_names (SpCodeLayout *self, gint64 time, gboolean for_gnome_too)
{
  g_autoptr (GPtrArray) sets = g_ptr_array_new ();

  for (guint i = 0; i < self->regions->len; i++)
    g_ptr_array_add (sets, g_array_index (self->regions, Region, i).names);

  sp_names_block_write (self->writer, time, sets);
  if (for_gnome_too)
    sp_bundle_writer_write (self->bundle, self->writer, time, get_bundle_name, self);
}
