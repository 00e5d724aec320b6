/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <elf.h>
#include <fcntl.h>

#include "base/sp-broker-private.h"
#include "base/sp-cursor-private.h"
#include "base/sp-regular-file-private.h"
#include "binary/sp-demangle-private.h"
#include "symbols/kernel/sp-kallsyms-cache-private.h"
#include "symbols/kernel/sp-kernel-symbols-private.h"

#define READ_SIZE 65536

/* The table has no sizes, so a function normally ends at the next symbol. The last function of a
 * module is limited to this size, so that unlisted code after it does not get its name.
 */
#define MAX_LAST_SIZE 8192
#define MAX_FUNCTION_SIZE (1 << 20)

typedef struct
{
  guint64 address;
  guint32 name; /* a position in the text */
  guint32 name_length : 16;
  guint32 is_code : 1;
  guint32 is_global : 1;
  guint32 is_bpf : 1;
  guint32 module; /* a hash of its name, or 0 for the kernel itself */
} Symbol;

struct _SpKernelSymbols
{
  gboolean running;
  gboolean opened;
  int fd;

  GByteArray *text;
  gsize n_parsed;
  GArray *symbols;
  gboolean sorted;
  gboolean hidden;
  guint64 core_end; /* _etext, once it is met */
  gsize core_size;  /* the bytes of @text up to the end of that line */
  gboolean from_cache;

  guint64 shift;
  gboolean core_only;

  GStringChunk *strings;
  SpIdMap stored; /* symbol address to index in @names */
  GPtrArray *names;
};

static SpKernelSymbols *
create (GByteArray *text)
{
  SpKernelSymbols *self = g_new0 (SpKernelSymbols, 1);

  self->fd = -1;
  self->text = text;
  self->symbols = g_array_new (FALSE, FALSE, sizeof (Symbol));
  self->sorted = TRUE;
  self->strings = g_string_chunk_new (4096);
  self->names = g_ptr_array_new ();
  return self;
}

void
sp_kernel_symbols_free (SpKernelSymbols *self)
{
  sp_clear_fd (&self->fd);
  g_byte_array_unref (self->text);
  g_array_unref (self->symbols);
  g_string_chunk_free (self->strings);
  sp_id_map_clear (&self->stored);
  g_ptr_array_unref (self->names);
  g_free (self);
}

static inline const char *
get_name (const SpKernelSymbols *self, const Symbol *symbol)
{
  return (const char *) self->text->data + symbol->name;
}

static gboolean
has_name (const SpKernelSymbols *self, const Symbol *symbol, const char *name)
{
  return symbol->name_length == strlen (name) &&
         memcmp (get_name (self, symbol), name, symbol->name_length) == 0;
}

/* Parses "ADDRESS TYPE NAME", which may be followed by a tab and "[MODULE]". */
static void
parse_line (SpKernelSymbols *self, const char *line, const char *end)
{
  const char *at = line, *name;
  Symbol symbol = { 0 };
  char type;

  for (; at < end && g_ascii_isxdigit (*at); at++)
    symbol.address = symbol.address << 4 | ((*at & 0xf) + (*at > '9' ? 9 : 0));

  if (at == line || at - line > 16 || end - at < 4 || at[0] != ' ' || at[2] != ' ')
    return;

  type = at[1];
  name = at + 3;
  at = memchr (name, '\t', end - name);
  symbol.name = name - (const char *) self->text->data;
  symbol.name_length = MIN ((at != NULL ? at : end) - name, G_MAXUINT16);
  symbol.is_code = (type | 0x20) == 't' || (type | 0x20) == 'w';
  symbol.is_global = type == 'T';
  symbol.is_bpf =
      at != NULL && end - at == strlen ("\t[bpf]") && memcmp (at, "\t[bpf]", end - at) == 0;
  for (; at != NULL && at < end; at++)
    symbol.module = (symbol.module * 33 + *at) | 1u << 31;

  /* Absolute symbols are not addresses, and Arm's "$x" only tells code from data. */
  if ((type | 0x20) == 'a' || name[0] == '$')
    return;

  if (symbol.address == 0)
    {
      self->hidden |= symbol.is_code;
      return;
    }

  if (symbol.module == 0 && has_name (self, &symbol, "_etext"))
    {
      self->core_end = symbol.address;
      self->core_size = end + 1 - (const char *) self->text->data;
    }

  if (self->symbols->len > 0 &&
      g_array_index (self->symbols, Symbol, self->symbols->len - 1).address > symbol.address)
    self->sorted = FALSE;

  g_array_append_val (self->symbols, symbol);
}

static void
parse_new_lines (SpKernelSymbols *self)
{
  const char *text = (const char *) self->text->data;
  const char *end;

  while (self->n_parsed < self->text->len &&
         (end = memchr (text + self->n_parsed, '\n', self->text->len - self->n_parsed)) != NULL)
    {
      parse_line (self, text + self->n_parsed, end);
      self->n_parsed = end + 1 - text;
    }
}

SpKernelSymbols *
sp_kernel_symbols_new (void)
{
  SpKernelSymbols *self = create (g_byte_array_new ());

  self->running = TRUE;
  return self;
}

SpKernelSymbols *
sp_kernel_symbols_new_for_text (GBytes *text)
{
  SpKernelSymbols *self = create (g_bytes_unref_to_array (g_bytes_ref (text)));

  g_byte_array_append (self->text, (const guint8 *) "\n", 1);
  parse_new_lines (self);
  return self;
}

static void
start_reading (SpKernelSymbols *self)
{
  sp_clear_fd (&self->fd);
  self->fd = sp_open_proc (0, 0, "kallsyms");
  self->opened = TRUE;
  self->n_parsed = 0;
  self->sorted = TRUE;
  self->core_end = 0;
  self->from_cache = FALSE;
  g_byte_array_set_size (self->text, 0);
  g_array_set_size (self->symbols, 0);
  sp_id_map_clear (&self->stored);
}

static int
compare_symbols (gconstpointer a, gconstpointer b)
{
  const Symbol *left = a, *right = b;

  return (left->address > right->address) - (left->address < right->address);
}

/* Whether the part that was read so far can name all addresses from @lowest to @highest. Built-in
 * symbols come first and in order, so reading can stop once they pass @highest, unless @lowest is
 * below them all.
 */
static gboolean
covers (const SpKernelSymbols *self, guint64 lowest, guint64 highest)
{
  const Symbol *symbols = (const Symbol *) self->symbols->data;
  guint n = self->symbols->len;

  if (n == 0 || symbols[0].address > lowest || symbols[0].module != 0)
    return FALSE;

  if (self->core_end != 0)
    return highest < self->core_end;

  return self->sorted && symbols[n - 1].module == 0 && symbols[n - 1].address > highest;
}

static void
read_more (SpKernelSymbols *self)
{
  guint length = self->text->len;
  gssize n_read;

  g_byte_array_set_size (self->text, length + READ_SIZE);
  n_read = TEMP_FAILURE_RETRY (read (self->fd, self->text->data + length, READ_SIZE));
  g_byte_array_set_size (self->text, length + MAX (n_read, 0));
  parse_new_lines (self);

  if (n_read <= 0 || (self->hidden && self->symbols->len == 0))
    sp_clear_fd (&self->fd);
}

/* Reads the kernel's own functions, from the cache if they are there. */
static void
read_core (SpKernelSymbols *self)
{
  start_reading (self);
  if (self->fd >= 0)
    read_more (self);

  self->from_cache = self->fd >= 0 && sp_kallsyms_cache_load (self->text);
  if (self->from_cache)
    {
      parse_new_lines (self);
      sp_clear_fd (&self->fd);
      return;
    }

  while (self->fd >= 0 && self->core_end == 0)
    read_more (self);
  if (self->core_end != 0)
    sp_kallsyms_cache_save (self->text->data, self->core_size);
}

static void
read_table (SpKernelSymbols *self, guint64 lowest, guint64 highest)
{
  if (self->running && !self->opened)
    read_core (self);
  if (self->from_cache && !covers (self, lowest, highest))
    start_reading (self);

  while (self->fd >= 0 && !covers (self, lowest, highest))
    read_more (self);

  if (!self->sorted)
    g_array_sort (self->symbols, compare_symbols);
  self->sorted = TRUE;
}

gboolean
sp_kernel_symbols_relocate (SpKernelSymbols *self, const char *symbol, guint64 address)
{
  read_table (self, 0, G_MAXUINT64);

  for (guint i = 0; i < self->symbols->len; i++)
    {
      const Symbol *found = &g_array_index (self->symbols, Symbol, i);

      if (found->module == 0 && has_name (self, found, symbol))
        {
          self->shift = found->address - address;
          self->core_only = TRUE;
          return TRUE;
        }
    }

  return self->hidden;
}

/* Whether @name is a linker symbol that marks the start or end of a section. */
static gboolean
is_marker (const char *name)
{
  return g_strv_contains (
             (const char *const[]){ "_text", "_stext", "_etext", "_sinittext", "_einittext", NULL },
             name) ||
         g_str_has_suffix (name, "text_start") || g_str_has_suffix (name, "text_end");
}

/* Several symbols can share an address. Picks the name that a reader of the source would know: a
 * global one, with the fewest leading underscores.
 */
static const char *
choose_name (SpKernelSymbols *self, const Symbol *last)
{
  const Symbol *first = last;
  guint32 index = sp_id_map_lookup (&self->stored, last->address);
  g_autofree char *best = NULL;
  g_autofree char *demangled = NULL;
  int best_score = G_MININT;

  if (index != SP_ID_NONE)
    return self->names->pdata[index];

  while (first > (const Symbol *) self->symbols->data && first[-1].address == last->address)
    first--;

  for (const Symbol *symbol = first; symbol <= last; symbol++)
    {
      g_autofree char *name = g_strndup (get_name (self, symbol), symbol->name_length);
      int score = (symbol->is_global ? 100 : 0) - (int) strspn (name, "_");

      if (g_str_has_prefix (name, "__ia32_"))
        score--;

      if (symbol->is_code && !is_marker (name) && score >= best_score)
        {
          g_free (best);
          best = g_steal_pointer (&name);
          best_score = score;
        }
    }

  if (best != NULL && (demangled = sp_demangle (best)) != NULL)
    {
      g_free (best);
      best = g_steal_pointer (&demangled);
    }

  index = self->names->len;
  sp_id_map_insert (&self->stored, last->address, index);
  g_ptr_array_add (self->names, best != NULL
                                    ? (char *) sp_name_store (self->strings, best, strlen (best))
                                    : NULL);
  return self->names->pdata[index];
}

/* The symbol whose code holds @address, or NULL. If several share its start, this is the last of
 * them.
 */
static const Symbol *
find_symbol (const SpKernelSymbols *self, guint64 address, guint64 *size)
{
  const Symbol *symbols = (const Symbol *) self->symbols->data;
  guint low = 0, high = self->symbols->len;
  const Symbol *found;

  while (low < high)
    {
      guint middle = low + (high - low) / 2;

      if (symbols[middle].address <= address)
        low = middle + 1;
      else
        high = middle;
    }

  if (low == 0)
    return NULL;

  found = &symbols[low - 1];
  *size = low < self->symbols->len ? symbols[low].address - found->address : G_MAXUINT64;
  if (*size > MAX_FUNCTION_SIZE || symbols[low].module != found->module)
    *size = MIN (*size, MAX_LAST_SIZE);

  return address - found->address < *size && !(self->core_only && found->module != 0) ? found
                                                                                      : NULL;
}

/* Whether @address may be in a module or a BPF program that came after the table was read. */
static gboolean
may_be_newer (const SpKernelSymbols *self, guint64 address)
{
  guint64 size;
  const Symbol *symbol = find_symbol (self, address, &size);

  return symbol == NULL || symbol->is_bpf;
}

void
sp_kernel_symbols_resolve (SpKernelSymbols *self,
                           const guint64 *addresses,
                           guint n_addresses,
                           SpNameSet *set)
{
  gboolean was_whole = self->opened && self->fd < 0 && self->symbols->len > 0 && !self->core_only;
  guint64 lowest = G_MAXUINT64, highest = 0;

  for (guint i = 0; i < n_addresses; i++)
    {
      lowest = MIN (lowest, addresses[i] + self->shift);
      highest = MAX (highest, addresses[i] + self->shift);
      if (was_whole && may_be_newer (self, addresses[i]))
        self->opened = FALSE;
    }

  read_table (self, lowest, highest);

  for (guint i = 0; i < n_addresses; i++)
    {
      guint64 size;
      const Symbol *symbol = find_symbol (self, addresses[i] + self->shift, &size);
      const char *name = symbol != NULL ? choose_name (self, symbol) : NULL;

      if (name != NULL)
        sp_name_set_add_symbol (set, addresses[i], name, symbol->address - self->shift, size);
    }

  if (self->symbols->len > 0)
    set->status = SP_MODULE_STATUS_SYMBOLS;
  else
    set->status = self->hidden ? SP_MODULE_STATUS_DENIED : SP_MODULE_STATUS_MISSING;
}

char *
sp_kernel_dup_build_id (void)
{
  g_autofree char *notes = NULL;
  SpCursor in;
  gsize size;

  if (!g_file_get_contents ("/sys/kernel/notes", &notes, &size, NULL))
    return NULL;

  for (in = sp_cursor_make (notes, size); sp_cursor_left (&in) > 0;)
    {
      guint64 name_size = sp_cursor_u32 (&in);
      guint64 id_size = sp_cursor_u32 (&in);
      guint32 type = sp_cursor_u32 (&in);
      const guint8 *name = sp_cursor_take (&in, (name_size + 3) & ~3);
      const guint8 *id = sp_cursor_take (&in, (id_size + 3) & ~3);

      if (!in.failed && type == NT_GNU_BUILD_ID && name_size == 4 && memcmp (name, "GNU", 4) == 0)
        {
          GString *hex = g_string_new (NULL);

          for (guint i = 0; i < id_size; i++)
            g_string_append_printf (hex, "%02x", id[i]);
          return g_string_free (hex, FALSE);
        }
    }

  return NULL;
}
