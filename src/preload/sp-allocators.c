/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: BSD-2-Clause */

/* Knows the allocators by the names of their functions. */

#include "sp-allocators.h"

#include <string.h>

#define MAX_FOUND 512
#define N_ELEMENTS(array) (sizeof (array) / sizeof (array)[0])

/* The functions that share a prefix. */
typedef enum
{
  ANY,
  PLAIN,
  JEMALLOC,
  TCMALLOC,
  MIMALLOC,
  RUST,
  OPERATORS,
  N_FAMILIES,
} Family;

static const struct
{
  const char *text;
  Family family;
} prefixes[] = {
  { "__libc_", PLAIN }, { "je_", JEMALLOC }, { "_rjem_", JEMALLOC }, { "tc_", TCMALLOC },
  { "mi_", MIMALLOC },  { "__rust_", RUST }, { "_Z", OPERATORS },    { "", PLAIN },
};

/* The first that matches counts. */
static const SpAllocatorFunction functions[] = {
  { "malloc", SP_ACTION_ALLOCATE, 1 },
  { "calloc", SP_ACTION_ALLOCATE, 2, 1 },
  { "valloc", SP_ACTION_ALLOCATE, 1 },
  { "pvalloc", SP_ACTION_ALLOCATE, 1 },
  { "memalign", SP_ACTION_ALLOCATE, 2 },
  { "aligned_alloc", SP_ACTION_ALLOCATE, 2 },
  { "posix_memalign", SP_ACTION_ALLOCATE_TO, 3 },
  { "realloc", SP_ACTION_REALLOCATE, 2, 0, PLAIN },
  { "reallocf", SP_ACTION_REALLOCATE, 2 },
  { "reallocarray", SP_ACTION_REALLOCATE, 3, 2 },
  { "free", SP_ACTION_FREE },
  { "cfree", SP_ACTION_FREE },
  { "free_sized", SP_ACTION_FREE },
  { "free_aligned_sized", SP_ACTION_FREE },

  { "mallocx", SP_ACTION_ALLOCATE, 1 },
  { "rallocx", SP_ACTION_REALLOCATE, 2 },
  { "xallocx", SP_ACTION_RESIZE, 2 },
  { "dallocx", SP_ACTION_FREE },
  { "sdallocx", SP_ACTION_FREE },
  { "realloc", SP_ACTION_REALLOCATE, 2, 0, JEMALLOC },

  { "malloc_skip_new_handler", SP_ACTION_ALLOCATE, 1, 0, TCMALLOC },
  { "new*", SP_ACTION_ALLOCATE, 1, 0, TCMALLOC },
  { "realloc", SP_ACTION_REALLOCATE, 2, 0, TCMALLOC },
  { "delete*", SP_ACTION_FREE, 0, 0, TCMALLOC },

  { "malloc_small", SP_ACTION_ALLOCATE, 1, 0, MIMALLOC },
  { "malloc_aligned*", SP_ACTION_ALLOCATE, 1, 0, MIMALLOC },
  { "mallocn", SP_ACTION_ALLOCATE, 2, 1, MIMALLOC },
  { "calloc_aligned*", SP_ACTION_ALLOCATE, 2, 1, MIMALLOC },
  { "zalloc*", SP_ACTION_ALLOCATE, 1, 0, MIMALLOC },
  { "new_n", SP_ACTION_ALLOCATE, 2, 1, MIMALLOC },
  { "new_reallocn", SP_ACTION_REALLOCATE, 3, 2, MIMALLOC },
  { "new_realloc", SP_ACTION_REALLOCATE, 2, 0, MIMALLOC },
  { "new*", SP_ACTION_ALLOCATE, 1, 0, MIMALLOC },
  { "strdup", SP_ACTION_DUPLICATE, 0, 0, MIMALLOC },
  { "strndup", SP_ACTION_DUPLICATE, 0, 0, MIMALLOC },
  { "realloc", SP_ACTION_REALLOCATE, 2, 0, MIMALLOC },
  { "realloc_aligned*", SP_ACTION_REALLOCATE, 2, 0, MIMALLOC },
  { "reallocn", SP_ACTION_REALLOCATE, 3, 2, MIMALLOC },
  { "rezalloc*", SP_ACTION_REALLOCATE, 2, 0, MIMALLOC },
  { "recalloc*", SP_ACTION_REALLOCATE, 3, 2, MIMALLOC },
  { "free_size*", SP_ACTION_FREE, 0, 0, MIMALLOC },
  { "free_aligned", SP_ACTION_FREE, 0, 0, MIMALLOC },

  /* These take a heap as their first argument. */
  { "heap_calloc_aligned*", SP_ACTION_ALIGN_IN_HEAP, 3, 2, MIMALLOC },
  { "heap_?alloc_aligned*", SP_ACTION_ALIGN_IN_HEAP, 2, 0, MIMALLOC },
  { "heap_malloc", SP_ACTION_ALLOCATE, 2, 0, MIMALLOC },
  { "heap_zalloc", SP_ACTION_ALLOCATE, 2, 0, MIMALLOC },
  { "heap_?alloc_small", SP_ACTION_ALLOCATE, 2, 0, MIMALLOC },
  { "heap_alloc_new", SP_ACTION_ALLOCATE, 2, 0, MIMALLOC },
  { "heap_alloc_new_n", SP_ACTION_ALLOCATE, 3, 2, MIMALLOC },
  { "heap_mallocn", SP_ACTION_ALLOCATE, 3, 2, MIMALLOC },
  { "heap_calloc", SP_ACTION_ALLOCATE, 3, 2, MIMALLOC },
  { "heap_strdup", SP_ACTION_DUPLICATE, 0, 0, MIMALLOC },
  { "heap_strndup", SP_ACTION_DUPLICATE, 0, 0, MIMALLOC },
  { "heap_reallocn", SP_ACTION_REALLOCATE, 4, 3, MIMALLOC, 1 },
  { "heap_realloc*", SP_ACTION_REALLOCATE, 3, 0, MIMALLOC, 1 },
  { "heap_rezalloc*", SP_ACTION_REALLOCATE, 3, 0, MIMALLOC, 1 },
  { "heap_recalloc*", SP_ACTION_REALLOCATE, 4, 3, MIMALLOC, 1 },
  { "heap_visit_blocks", SP_ACTION_VISIT_HEAP, 0, 0, MIMALLOC },
  { "heap_destroy", SP_ACTION_DESTROY_HEAP, 0, 0, MIMALLOC },

  { "alloc", SP_ACTION_ALLOCATE, 1, 0, RUST },
  { "alloc_zeroed", SP_ACTION_ALLOCATE, 1, 0, RUST },
  { "realloc", SP_ACTION_REALLOCATE, 4, 0, RUST },
  { "dealloc", SP_ACTION_FREE, 0, 0, RUST },

  /* All forms of new and delete but those that take a place, or arguments of the program's own. */
  { "n?m", SP_ACTION_ALLOCATE, 1, 0, OPERATORS },
  { "n?mRKSt9nothrow_t", SP_ACTION_ALLOCATE, 1, 0, OPERATORS },
  { "n?mSt11align_val_t*", SP_ACTION_ALLOCATE, 1, 0, OPERATORS },
  { "d?Pv", SP_ACTION_FREE, 0, 0, OPERATORS },
  { "d?Pvm", SP_ACTION_FREE, 0, 0, OPERATORS },
  { "d?PvRKSt9nothrow_t", SP_ACTION_FREE, 0, 0, OPERATORS },
  { "d?PvSt11align_val_t*", SP_ACTION_FREE, 0, 0, OPERATORS },
  { "d?PvmSt11align_val_t", SP_ACTION_FREE, 0, 0, OPERATORS },

  { "mmap", SP_ACTION_MAP, 0, 0, PLAIN },
  { "mmap64", SP_ACTION_MAP, 0, 0, PLAIN },
  { "mremap", SP_ACTION_REMAP, 0, 0, PLAIN },
  { "munmap", SP_ACTION_UNMAP, 0, 0, PLAIN },
};

typedef struct
{
  SpSymbol symbol; /* its name is no longer valid */
  const SpAllocatorFunction *function;
  Family family;
} Found;

typedef struct
{
  Found found[MAX_FOUND];
  size_t n_found;
  unsigned actions[N_FAMILIES]; /* one bit for each that the family has */
  bool has_rust_default;
} Search;

/* A dot marks a part of a function that the compiler has split off, which takes other arguments. */
static bool
matches (const char *pattern, const char *name)
{
  for (; *pattern != '*'; pattern++, name++)
    if (*name == 0 || (*pattern != *name && *pattern != '?'))
      return *pattern == *name;

  return strchr (name, '.') == NULL;
}

/* Newer versions of Rust mangle its allocator's names: `_RNvCs…_7___rustc12___rust_alloc`. */
static const char *
demangle_rust (const char *name)
{
  static const char crate[] = "7___rustc";
  const char *rest = strncmp (name, "_RNvC", 5) == 0 ? strstr (name, crate) : NULL;

  if (rest == NULL)
    return name;

  rest += strlen (crate);
  rest += strspn (rest, "0123456789");
  return rest + (*rest == '_');
}

static void
consider (const SpSymbol *symbol, void *data)
{
  Search *search = data;
  const char *name = symbol->name;
  size_t prefix = 0;
  Family family;

  /* Most names in a large program are these. */
  if (name[0] == '_' && name[1] == 'Z' && name[2] != 'n' && name[2] != 'd')
    return;

  name = name[0] == '_' ? demangle_rust (name) : name;
  search->has_rust_default |= name[0] == '_' && strcmp (name, "__rdl_alloc") == 0;

  while (prefix + 1 < N_ELEMENTS (prefixes) &&
         (name[0] != prefixes[prefix].text[0] ||
          strncmp (name, prefixes[prefix].text, strlen (prefixes[prefix].text)) != 0))
    prefix++;
  name += strlen (prefixes[prefix].text);
  family = prefixes[prefix].family;

  for (const SpAllocatorFunction *function = functions;
       function < functions + N_ELEMENTS (functions) && search->n_found < MAX_FOUND; function++)
    if (function->name[0] == name[0] &&
        (function->family == family || (function->family == ANY && family < RUST)) &&
        matches (function->name, name))
      {
        search->found[search->n_found++] = (Found){ *symbol, function, family };
        search->actions[family] |= 1U << function->action;
        return;
      }
}

/* A lone function may have such a name by chance. */
static bool
is_whole (const Search *search, Family family)
{
  unsigned needed = 1U << SP_ACTION_ALLOCATE | 1U << SP_ACTION_FREE |
                    (family != PLAIN ? 1U << SP_ACTION_REALLOCATE : 0);

  return (search->actions[family] & needed) == needed;
}

/* Where an object has no allocator, its `new` calls one that is hooked. So does Rust by default. */
static bool
is_allocator (const Search *search, Family family)
{
  bool has_any = false;

  for (Family other = PLAIN; other < RUST; other++)
    has_any |= is_whole (search, other);

  if (family == OPERATORS)
    return has_any;

  return is_whole (search, family) && (family != RUST || (!has_any && !search->has_rust_default));
}

SpFunction
sp_allocators_find_heap_visitor (const SpHook *sibling)
{
  const SpAllocatorFunction *function = functions;

  while (function->action != SP_ACTION_VISIT_HEAP)
    function++;
  return sp_hook_find_original (sibling->owner, function);
}

bool
sp_allocators_hook (const SpObject *object, bool may_be_running, SpHandler handle)
{
  static Search search;
  /* A library that is nothing but an allocator is called only through its exports. */
  bool is_library = sp_object_is_named (object, "libc.so") ||
                    (!object->is_program && strstr (basename (object->map->l_name), "malloc"));
  bool is_done = true;

  search.n_found = 0;
  search.has_rust_default = false;
  memset (search.actions, 0, sizeof search.actions);

  sp_object_foreach_export (object, consider, &search);
  if (!is_library)
    sp_object_foreach_in_file (object, consider, &search);

  for (const Found *found = search.found; found < search.found + search.n_found; found++)
    {
      bool is_export = found->symbol.export != NULL && !object->is_program;
      bool is_part =
          found->function->action < SP_ACTION_MAP && is_allocator (&search, found->family);

      if (is_part && !is_library)
        is_done &= sp_hook_entry (object, &found->symbol, may_be_running, handle, found->function);
      else if (is_export && (is_part || found->family == PLAIN))
        is_done &= sp_hook_export (object, &found->symbol, handle, found->function);
    }

  return is_done;
}
