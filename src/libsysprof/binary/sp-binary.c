/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "binary/dwarf/sp-debug-info-private.h"
#include "binary/elf/sp-go-table-private.h"
#include "binary/sp-debug-search-private.h"
#include "binary/sp-process-image-private.h"

struct _SpBinary
{
  GObject parent_instance;

  char *path;
  SpElfFile *file;
  SpDebugFiles debug_files;
  SpElfSegment *loads; /* where the binary has its loadable segments */
  guint n_loads;
  char *download_notice;

  SpNamePool pool;
  SpSymbolTable *symbols;

  GMutex cfi_mutex;
  SpFrameInfo *frames;

  GMutex dwarf_mutex;
  SpElfFile *dwarf_file; /* NULL if there is no DWARF to read */
  SpDebugInfo *debug_info;
  gboolean reads_go_table; /* in place of DWARF */
};

G_DEFINE_FINAL_TYPE (SpBinary, sp_binary, G_TYPE_OBJECT)

static void
sp_binary_finalize (GObject *object)
{
  SpBinary *self = SP_BINARY (object);

  g_clear_pointer (&self->debug_info, sp_debug_info_free);
  sp_symbol_table_free (self->symbols);
  sp_frame_info_free (self->frames);
  sp_name_pool_clear (&self->pool);
  sp_debug_files_clear (&self->debug_files);
  sp_elf_file_unref (self->file);
  g_mutex_clear (&self->cfi_mutex);
  g_mutex_clear (&self->dwarf_mutex);
  g_free (self->download_notice);
  g_free (self->loads);
  g_free (self->path);

  G_OBJECT_CLASS (sp_binary_parent_class)->finalize (object);
}

static void
sp_binary_class_init (SpBinaryClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = sp_binary_finalize;
}

static void
sp_binary_init (SpBinary *self)
{
  sp_name_pool_init (&self->pool);
  g_mutex_init (&self->cfi_mutex);
  g_mutex_init (&self->dwarf_mutex);
}

/* In a debug file, objcopy has emptied the segments, so their file offsets are not those of the
 * binary. They can be recomputed: linkers lay segments out in order, each at the first free offset
 * that is congruent to its address.
 */
static void
list_loads (SpBinary *self)
{
  gboolean has_empty_code = FALSE;
  guint64 free_offset = 0;

  self->loads = g_new (SpElfSegment, self->file->n_segments);

  for (guint i = 0; i < self->file->n_segments; i++)
    {
      const SpElfSegment *segment = &self->file->segments[i];

      if (segment->type != PT_LOAD)
        continue;

      self->loads[self->n_loads++] = *segment;
      has_empty_code |= (segment->flags & PF_X) && segment->file_size < segment->memory_size;
    }

  for (guint i = 0; i < self->n_loads && has_empty_code && sp_elf_file_lacks_code (self->file); i++)
    {
      SpElfSegment *load = &self->loads[i];

      load->offset = free_offset + (load->vaddr - free_offset) % MAX (load->align, 1);
      load->file_size = load->memory_size;
      free_offset = load->offset + load->file_size;
    }
}

SpBinary *
sp_binary_new_take_file (SpElfFile *file, const SpDebugSearch *search, SpSymbolOptions *options)
{
  SpBinary *self = g_object_new (SP_TYPE_BINARY, NULL);

  self->path = g_strdup (search->path);
  self->file = file;
  list_loads (self);

  sp_debug_search_find_files (search, file, &self->debug_files);
  self->frames = sp_frame_info_new (file, self->debug_files.separate);
  self->symbols = sp_symbol_table_new (file, self->debug_files.separate, self->frames, &self->pool);
  if (sp_symbol_options_get_inlines (options))
    self->dwarf_file = sp_debug_files_get_dwarf (&self->debug_files, file);
  self->reads_go_table = sp_symbol_options_get_inlines (options) && self->dwarf_file == NULL &&
                         sp_go_table_is_in (file);

  return self;
}

static SpBinary *
new_for_file (SpElfFile *file, const char *path, SpSymbolOptions *options)
{
  g_autoptr (SpSymbolOptions) chosen =
      options != NULL ? g_object_ref (options) : sp_symbol_options_new ();
  g_auto (SpDebugSearch) search = { 0 };

  sp_debug_search_init (&search, chosen, &(SpBinaryRequest){ .path = path });
  return sp_binary_new_take_file (file, &search, chosen);
}

SpBinary *
sp_binary_new (const char *path, SpSymbolOptions *options, GError **error)
{
  g_autofree char *absolute = g_canonicalize_filename (path, NULL);
  SpElfFile *file = sp_elf_file_open (path, error);

  return file != NULL ? new_for_file (file, absolute, options) : NULL;
}

SpBinary *
sp_binary_new_for_vdso (SpSymbolOptions *options, GError **error)
{
  SpElfFile *file = sp_process_image_read_own_vdso ();

  if (file == NULL)
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND, "this kernel has no vDSO");
      return NULL;
    }

  return new_for_file (file, "[vdso]", options);
}

SpElfFile *
sp_binary_get_file (SpBinary *self)
{
  return self->file;
}

const SpDebugFiles *
sp_binary_get_debug_files (SpBinary *self)
{
  return &self->debug_files;
}

const char *
sp_binary_get_path (SpBinary *self)
{
  return self->path;
}

const char *
sp_binary_get_build_id (SpBinary *self)
{
  return self->file->build_id;
}

guint
sp_binary_get_machine (SpBinary *self)
{
  return self->file->machine;
}

gboolean
sp_binary_is_64_bit (SpBinary *self)
{
  return self->file->is_64_bit;
}

gboolean
sp_binary_is_big_endian (SpBinary *self)
{
  return self->file->is_big_endian;
}

guint64
sp_binary_get_entry (SpBinary *self)
{
  return self->file->entry;
}

gboolean
sp_binary_offset_to_vaddr (SpBinary *self, guint64 offset, guint64 *vaddr)
{
  for (guint i = 0; i < self->n_loads; i++)
    if (offset - self->loads[i].offset < self->loads[i].file_size)
      {
        *vaddr = self->loads[i].vaddr + (offset - self->loads[i].offset);
        return TRUE;
      }

  return FALSE;
}

gboolean
sp_binary_vaddr_to_offset (SpBinary *self, guint64 vaddr, guint64 *offset)
{
  for (guint i = 0; i < self->n_loads; i++)
    if (vaddr - self->loads[i].vaddr < self->loads[i].file_size)
      {
        *offset = self->loads[i].offset + (vaddr - self->loads[i].vaddr);
        return TRUE;
      }

  return FALSE;
}

gboolean
sp_binary_find_section (SpBinary *self, const char *name, guint64 *vaddr, guint64 *size)
{
  const SpElfSection *section = sp_elf_file_find_section (self->file, name);

  if (section == NULL)
    return FALSE;

  if (vaddr != NULL)
    *vaddr = section->vaddr;
  if (size != NULL)
    *size = section->size;
  return TRUE;
}

gsize
sp_binary_read (SpBinary *self, guint64 vaddr, void *buffer, gsize size)
{
  const SpElfSegment *segment = sp_elf_file_find_segment (self->file, vaddr);

  if (segment == NULL || sp_elf_file_lacks_code (self->file))
    return 0;

  vaddr -= segment->vaddr;
  size = MIN (size, segment->file_size - vaddr);
  return sp_elf_file_read (self->file, segment->offset + vaddr, buffer, size) ? size : 0;
}

void
sp_binary_lock_cfi (SpBinary *self)
{
  g_mutex_lock (&self->cfi_mutex);
}

void
sp_binary_unlock_cfi (SpBinary *self)
{
  g_mutex_unlock (&self->cfi_mutex);
}

Dwarf_Frame *
sp_binary_find_cfi_frame (SpBinary *self, guint64 vaddr)
{
  return sp_frame_info_find_frame (self->frames, vaddr);
}

static gboolean
set_range (guint64 *start, guint64 *end, guint64 from, guint64 to)
{
  if (start != NULL)
    *start = from;
  if (end != NULL)
    *end = to;
  return TRUE;
}

gboolean
sp_binary_find_fde (SpBinary *self, guint64 vaddr, guint64 *start, guint64 *end)
{
  const SpRange *fde = sp_frame_info_find_fde (self->frames, vaddr);

  return fde != NULL && set_range (start, end, fde->start, fde->end);
}

const char *
sp_binary_find_symbol (SpBinary *self, guint64 vaddr, guint64 *start, guint64 *end)
{
  SpSymbol symbol;

  if (!sp_symbol_table_find (self->symbols, vaddr, &symbol))
    return NULL;

  set_range (start, end, symbol.start, symbol.end);
  return symbol.name;
}

static gboolean
is_in_section (SpBinary *self, const char *name, guint64 vaddr)
{
  guint64 start, size;

  return sp_binary_find_section (self, name, &start, &size) && vaddr - start < size;
}

const char *
sp_binary_find_variable (SpBinary *self, guint64 vaddr, guint64 *start, guint64 *end)
{
  SpSymbol symbol;

  if (!(is_in_section (self, ".data", vaddr) || is_in_section (self, ".bss", vaddr)) ||
      !sp_symbol_table_find_variable (self->symbols, vaddr, &symbol))
    return NULL;

  set_range (start, end, symbol.start, symbol.end);
  return symbol.name;
}

void
sp_binary_list_exports (SpBinary *self, const char *prefix, SpExportFunc func, gpointer user_data)
{
  const SpElfSymbols *symbols = sp_symbol_table_get_dynamic (self->symbols);
  gsize length = strlen (prefix);
  const char *first = NULL, *last = NULL;

  g_assert (length > 0);

  /* The names lie in another order than the symbols. Searching them in their own order first saves
   * a cache miss for nearly every symbol.
   */
  for (const char *at = symbols->strings;
       at != NULL &&
       (at = memmem (at, symbols->strings + symbols->strings_size - at, prefix, length)) != NULL;
       at++)
    {
      first = first ?: at;
      last = at;
    }

  for (guint32 i = 0; first != NULL && i < symbols->n_symbols; i++)
    {
      SpElfSymbol symbol = sp_elf_symbols_get (symbols, i);

      if (symbol.section != SHN_UNDEF && symbol.name >= first && symbol.name <= last &&
          strncmp (symbol.name, prefix, length) == 0)
        func (symbol.name, symbol.vaddr, symbol.size, user_data);
    }
}

static void
match_export (const char *name, guint64 vaddr, guint64 size, gpointer user_data)
{
  SpSymbol *wanted = user_data;

  if (g_str_equal (name, wanted->name))
    wanted->start = vaddr;
}

guint64
sp_binary_find_export (SpBinary *self, const char *name)
{
  SpSymbol wanted = { name };

  sp_binary_list_exports (self, name, match_export, &wanted);
  return wanted.start;
}

static void
resolve_offset (SpBinary *self, guint64 offset, SpResolvedOffset *result, GArray *frames)
{
  SpSymbol symbol = { 0 };
  guint64 vaddr;

  *result = (SpResolvedOffset){ .function_offset = offset, .first_frame = frames->len };
  if (!sp_binary_offset_to_vaddr (self, offset, &vaddr))
    return;

  sp_symbol_table_find (self->symbols, vaddr, &symbol);

  if (self->debug_info == NULL && self->dwarf_file != NULL)
    self->debug_info =
        sp_debug_info_new (self->dwarf_file, self->debug_files.shared,
                           (const char *const *) self->debug_files.places, &self->pool);
  if (self->debug_info != NULL)
    sp_debug_info_resolve (self->debug_info, vaddr, &symbol, frames);
  else
    self->dwarf_file = NULL;

  if (self->reads_go_table)
    sp_symbol_table_resolve_go (self->symbols, vaddr, frames);
  if (frames->len == result->first_frame && symbol.name != NULL)
    g_array_append_vals (frames, &(SpInlineFrame){ .function = symbol.name }, 1);
  result->n_frames = frames->len - result->first_frame;

  if ((symbol.end != 0 || sp_binary_find_fde (self, vaddr, &symbol.start, &symbol.end)) &&
      vaddr - symbol.start <= offset)
    {
      result->function_offset = offset - (vaddr - symbol.start);
      result->function_size = symbol.end - symbol.start;
    }
}

gboolean
sp_binary_resolve (SpBinary *self,
                   const guint64 *offsets,
                   gsize n_offsets,
                   SpResolvedOffset *results,
                   GArray *frames,
                   GCancellable *cancellable)
{
  gsize i;

  g_mutex_lock (&self->dwarf_mutex);
  for (i = 0; i < n_offsets && !g_cancellable_is_cancelled (cancellable); i++)
    resolve_offset (self, offsets[i], &results[i], frames);
  g_mutex_unlock (&self->dwarf_mutex);

  return i == n_offsets;
}

void
sp_binary_trim (SpBinary *self)
{
  g_mutex_lock (&self->dwarf_mutex);
  g_clear_pointer (&self->debug_info, sp_debug_info_free);
  g_mutex_unlock (&self->dwarf_mutex);
}

SpBinaryNames
sp_binary_get_names (SpBinary *self)
{
  if (sp_debug_files_get_dwarf (&self->debug_files, self->file) != NULL)
    return SP_BINARY_NAMES_DEBUG_INFO;

  if (self->debug_files.separate != NULL || sp_elf_file_find_data (self->file, ".symtab") != NULL ||
      sp_elf_file_find_data (self->file, ".gnu_debugdata") != NULL ||
      sp_go_table_is_in (self->file))
    return SP_BINARY_NAMES_SYMBOLS;

  return sp_elf_file_find_data (self->file, ".dynsym") != NULL ? SP_BINARY_NAMES_EXPORTED
                                                               : SP_BINARY_NAMES_NONE;
}

void
sp_binary_set_download_notice (SpBinary *self, const char *notice)
{
  char *copy = g_strdup (notice);

  if (!g_atomic_pointer_compare_and_exchange (&self->download_notice, NULL, copy))
    g_free (copy);
}

static void
add_notice (GPtrArray *notices, const char *text)
{
  if (text != NULL)
    g_ptr_array_add (notices, g_utf8_make_valid (text, -1));
}

char **
sp_binary_dup_notices (SpBinary *self)
{
  SpElfFile *files[] = { self->file, self->debug_files.separate, self->debug_files.shared };
  GPtrArray *notices = g_ptr_array_new ();

  for (guint i = 0; i < G_N_ELEMENTS (files); i++)
    if (files[i] != NULL)
      add_notice (notices, sp_elf_file_get_problem (files[i]));
  add_notice (notices, self->debug_files.notice);
  add_notice (notices, g_atomic_pointer_get (&self->download_notice));

  g_ptr_array_add (notices, NULL);
  return (char **) g_ptr_array_free (notices, FALSE);
}
