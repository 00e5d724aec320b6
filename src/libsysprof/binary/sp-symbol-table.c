/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "binary/elf/sp-go-table-private.h"
#include "binary/elf/sp-plt-private.h"
#include "binary/elf/sp-section-data-private.h"
#include "binary/sp-symbol-table-private.h"

typedef enum
{
  SOURCE_DYNAMIC,
  SOURCE_STATIC,
  SOURCE_SEPARATE, /* the debug file, or else MiniDebugInfo */
  N_SOURCES,
} Source;

struct _SpSymbolTable
{
  SpElfFile *file;
  SpElfFile *debug_file;
  SpElfFile *mini_file;
  SpFrameInfo *frames;
  SpNamePool *pool;

  gsize has_dynamic;
  gsize has_own_sources;
  SpElfSymbols sources[N_SOURCES];

  /* Guards the rest. A range's value is its source << 32 | its index there. */
  GMutex mutex;
  SpRangeIndex functions;
  SpRangeIndex labels; /* symbols without a size, up to the end of their section */
  GHashTable *named;   /* SpRange or SpPltEntry → SpSymbol; NULL until indexed */
  SpPlt *plt;
  SpGoTable go;
};

SpSymbolTable *
sp_symbol_table_new (SpElfFile *file, SpElfFile *debug_file, SpFrameInfo *frames, SpNamePool *pool)
{
  SpSymbolTable *self = g_new0 (SpSymbolTable, 1);

  self->file = file;
  self->debug_file = debug_file;
  self->frames = frames;
  self->pool = pool;
  g_mutex_init (&self->mutex);

  return self;
}

void
sp_symbol_table_free (SpSymbolTable *self)
{
  for (guint i = 0; i < N_SOURCES; i++)
    sp_elf_symbols_clear (&self->sources[i]);
  sp_range_index_clear (&self->functions);
  sp_range_index_clear (&self->labels);
  sp_go_table_clear (&self->go);
  g_clear_pointer (&self->named, g_hash_table_unref);
  g_clear_pointer (&self->plt, sp_plt_free);
  g_clear_pointer (&self->mini_file, sp_elf_file_unref);
  g_mutex_clear (&self->mutex);
  g_free (self);
}

const SpElfSymbols *
sp_symbol_table_get_dynamic (SpSymbolTable *self)
{
  if (g_once_init_enter (&self->has_dynamic))
    {
      sp_elf_symbols_load (&self->sources[SOURCE_DYNAMIC], self->file, ".dynsym");
      g_once_init_leave (&self->has_dynamic, TRUE);
    }

  return &self->sources[SOURCE_DYNAMIC];
}

static void
load_own_sources (SpSymbolTable *self)
{
  if (g_once_init_enter (&self->has_own_sources))
    {
      sp_symbol_table_get_dynamic (self);
      sp_elf_symbols_load (&self->sources[SOURCE_STATIC], self->file, ".symtab");
      g_once_init_leave (&self->has_own_sources, TRUE);
    }
}

static void
index_source (SpSymbolTable *self, Source source)
{
  const SpElfSymbols *symbols = &self->sources[source];

  for (guint32 i = 0; i < symbols->n_symbols; i++)
    {
      SpElfSymbol symbol = sp_elf_symbols_get (symbols, i);
      guint64 value = (guint64) source << 32 | i;

      if (!sp_elf_symbols_is_code (symbols, &symbol))
        continue;

      if (symbol.size > 0)
        sp_range_index_add (&self->functions, symbol.vaddr, symbol.vaddr + symbol.size, value);
      else if (symbol.section < symbols->file->n_sections)
        {
          const SpElfSection *section = &symbols->file->sections[symbol.section];

          if (section->flags & SHF_EXECINSTR)
            sp_range_index_add (&self->labels, symbol.vaddr, section->vaddr + section->size, value);
        }
    }
}

static void
build_index (SpSymbolTable *self)
{
  SpElfSymbols *separate = &self->sources[SOURCE_SEPARATE];

  load_own_sources (self);

  if (self->debug_file != NULL)
    sp_elf_symbols_load (separate, self->debug_file, ".symtab");

  if (separate->n_symbols == 0 && (self->mini_file = sp_mini_debug_info_open (self->file)) != NULL)
    {
      sp_elf_symbols_clear (separate);
      sp_elf_symbols_load (separate, self->mini_file, ".symtab");
      if (sp_elf_file_get_problem (self->mini_file) != NULL)
        sp_elf_file_report (self->file, "is damaged: its MiniDebugInfo cannot be read");
    }

  sp_go_table_load (&self->go, self->file);

  for (Source source = 0; source < N_SOURCES; source++)
    index_source (self, source);
  sp_range_index_sort (&self->functions);
  sp_range_index_sort (&self->labels);

  self->plt = sp_plt_new (self->file, &self->sources[SOURCE_DYNAMIC]);
  self->named = g_hash_table_new_full (NULL, NULL, NULL, g_free);
}

static SpElfSymbol
get_symbol (const SpSymbolTable *self, const SpRange *range)
{
  return sp_elf_symbols_get (&self->sources[range->value >> 32], (guint32) range->value);
}

/* C libraries keep these as other names of strchr(), strrchr() and memcmp(). */
static gboolean
is_obsolete (const char *name)
{
  return g_str_equal (name, "index") || g_str_equal (name, "rindex") || g_str_equal (name, "bcmp");
}

/* Lower is better. People know a function by its public name: "malloc", not "__libc_malloc". */
static guint64
rank_alias (const SpElfSymbol *symbol, guint wanted_type)
{
  guint64 underscores = strspn (symbol->name, "_");
  guint64 length = strcspn (symbol->name, "@");

  return (guint64) (symbol->type != wanted_type) << 63 |
         (guint64) (symbol->binding == STB_LOCAL) << 62 | MIN (underscores, 255) << 40 |
         (guint64) is_obsolete (symbol->name) << 32 | MIN (length, G_MAXUINT32);
}

/* The best name among the symbols that have the same range as @first. */
static const char *
choose_alias (const SpSymbolTable *self,
              const SpRangeIndex *index,
              const SpRange *first,
              guint wanted_type)
{
  const SpRange *end = index->ranges + index->n_ranges;
  guint64 best_rank = G_MAXUINT64;
  const char *best = "";

  for (const SpRange *range = first; range < end && range->start == first->start; range++)
    {
      SpElfSymbol alias = get_symbol (self, range);
      guint64 rank = rank_alias (&alias, wanted_type);

      if (range->end == first->end &&
          (rank < best_rank || (rank == best_rank && strcmp (alias.name, best) < 0)))
        {
          best = alias.name;
          best_rank = rank;
        }
    }

  return best;
}

static const char *
name_origin (SpSymbolTable *self, const char *symbol)
{
  static const char *const suffixes[] = {
    ".cold", ".part.", ".isra.", ".constprop.", ".lto_priv.", ".llvm.", ".specialized.", ".__uniq.",
  };

  for (const char *dot = strchr (symbol + 1, '.'); dot != NULL; dot = strchr (dot + 1, '.'))
    for (guint i = 0; i < G_N_ELEMENTS (suffixes); i++)
      if (dot[-1] != '.' && strncmp (dot, suffixes[i], strlen (suffixes[i])) == 0)
        {
          g_autofree char *origin = g_strndup (symbol, dot - symbol);

          return sp_name_pool_add_symbol (self->pool, origin);
        }

  return NULL;
}

static const SpSymbol *
name_range (SpSymbolTable *self, const SpRangeIndex *index, const SpRange *range)
{
  SpSymbol *symbol = g_hash_table_lookup (self->named, range);

  if (symbol == NULL)
    {
      const char *alias = index == &self->go.index ? sp_go_table_get_name (&self->go, range)
                                                   : choose_alias (self, index, range, STT_FUNC);

      symbol = g_new (SpSymbol, 1);
      symbol->start = range->start;
      symbol->end = range->end;
      symbol->name = sp_name_pool_add_symbol (self->pool, alias);
      if ((symbol->origin = name_origin (self, alias)) == NULL)
        symbol->origin = symbol->name;
      g_hash_table_insert (self->named, (gpointer) range, symbol);
    }

  return symbol;
}

static const SpSymbol *
name_stub (SpSymbolTable *self, const SpPltEntry *entry)
{
  SpSymbol *symbol = g_hash_table_lookup (self->named, entry);
  const char *target = entry->symbol;
  g_autofree char *name = NULL;
  const SpRange *resolver;

  if (symbol != NULL)
    return symbol;

  if (target == NULL && (resolver = sp_range_index_find (&self->functions, entry->resolver)) &&
      resolver->start == entry->resolver)
    target = choose_alias (self, &self->functions, resolver, STT_GNU_IFUNC);
  if (target == NULL || target[0] == 0)
    return NULL;

  name = g_strconcat (sp_name_pool_add_symbol (self->pool, target), "@plt", NULL);
  symbol = g_new (SpSymbol, 1);
  symbol->start = entry->start;
  symbol->end = entry->end;
  symbol->name = symbol->origin = sp_name_pool_add (self->pool, name);
  g_hash_table_insert (self->named, (gpointer) entry, symbol);

  return symbol;
}

/* A label is a symbol without a size, and names the code up to the next symbol. But that code may
 * also be another function whose symbol was stripped, so the label and @vaddr must not be in
 * different FDEs. If there are only dynamic symbols, most are stripped, so both must be inside the
 * same FDE.
 */
static gboolean
find_label (SpSymbolTable *self, guint64 vaddr, SpSymbol *symbol)
{
  const SpRange *label = sp_range_index_find (&self->labels, vaddr);
  gsize n_functions = sp_range_index_count_up_to (&self->functions, vaddr);
  gsize n_labels = sp_range_index_count_up_to (&self->labels, vaddr);
  const SpRange *fde;

  if (label == NULL ||
      (n_functions > 0 && self->functions.ranges[n_functions - 1].reach > label->start))
    return FALSE;

  fde = sp_frame_info_find_fde (self->frames, vaddr);
  if (fde != sp_frame_info_find_fde (self->frames, label->start))
    return FALSE;
  if (fde == NULL && self->sources[SOURCE_STATIC].n_symbols == 0 &&
      self->sources[SOURCE_SEPARATE].n_symbols == 0)
    return FALSE;

  *symbol = *name_range (self, &self->labels, label);
  if (fde != NULL)
    symbol->end = MIN (symbol->end, fde->end);
  if (n_functions < self->functions.n_ranges)
    symbol->end = MIN (symbol->end, self->functions.ranges[n_functions].start);
  if (n_labels < self->labels.n_ranges)
    symbol->end = MIN (symbol->end, self->labels.ranges[n_labels].start);

  return TRUE;
}

gboolean
sp_symbol_table_find (SpSymbolTable *self, guint64 vaddr, SpSymbol *symbol)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  const SpSymbol *found = NULL;
  const SpPltEntry *stub;
  const SpRange *range;

  if (self->named == NULL)
    build_index (self);

  if ((stub = sp_plt_find (self->plt, vaddr)) != NULL)
    found = name_stub (self, stub);
  if (found == NULL && (range = sp_range_index_find (&self->functions, vaddr)) != NULL)
    found = name_range (self, &self->functions, range);
  if (found == NULL && (range = sp_range_index_find (&self->go.index, vaddr)) != NULL)
    found = name_range (self, &self->go.index, range);
  if (found == NULL)
    return find_label (self, vaddr, symbol);

  *symbol = *found;
  return TRUE;
}

void
sp_symbol_table_resolve_go (SpSymbolTable *self, guint64 vaddr, GArray *frames)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);

  if (self->named == NULL)
    build_index (self);
  sp_go_table_resolve (&self->go, vaddr, self->pool, frames);
}

gboolean
sp_symbol_table_find_variable (SpSymbolTable *self, guint64 vaddr, SpSymbol *symbol)
{
  Source last = SOURCE_STATIC;

  load_own_sources (self);
  if (self->sources[SOURCE_STATIC].n_symbols == 0)
    {
      G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);

      if (self->named == NULL)
        build_index (self);
      last = SOURCE_SEPARATE;
    }

  for (Source source = 0; source <= last; source++)
    for (guint32 i = 0; i < self->sources[source].n_symbols; i++)
      {
        SpElfSymbol item = sp_elf_symbols_get (&self->sources[source], i);

        if (item.type == STT_OBJECT && vaddr - item.vaddr < item.size && item.name[0] != 0)
          {
            const char *name = sp_name_pool_add_symbol (self->pool, item.name);

            *symbol = (SpSymbol){ name, name, item.vaddr, item.vaddr + item.size };
            return TRUE;
          }
      }

  return FALSE;
}
