/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: BSD-2-Clause */

#include "sp-loader.h"

#include "sp-allocators.h"
#include "sp-runtimes.h"

#define MAX_OBJECTS 8192

typedef struct
{
  const struct link_map *map;
  bool is_loaded;
} Known;

SpCodeRange sp_loader_code, sp_libunwind_code;

/* The loader's lock guards these. */
static Known known[MAX_OBJECTS];
static size_t n_known, last_found;
static unsigned long long n_loads, n_unloads;
static uint64_t n_added;
static SpHandler handler;
static bool has_missed;

/* Objects come in the same order each time, so the search begins where the last one ended. */
static Known *
find_known (const struct link_map *map)
{
  for (size_t i = 0; i < n_known; i++)
    if (known[(last_found + i) % n_known].map == map)
      return &known[last_found = (last_found + i) % n_known];

  return NULL;
}

static void
hook_if_new (const SpObject *object, void *may_be_running)
{
  SpCodeRange range = { object->map->l_addr, sp_object_get_end (object) - object->map->l_addr };

  if (find_known (object->map) != NULL)
    return;

  if (n_known == MAX_OBJECTS)
    {
      has_missed = true;
      return;
    }

  known[n_known++] = (Known){ object->map, true };
  __atomic_add_fetch (&n_added, 1, __ATOMIC_RELAXED);
  sp_runtimes_check_object (object);
  if (!object->is_program && range.start == _r_debug.r_ldbase)
    sp_loader_code = range;
  else if (sp_object_is_named (object, "libunwind.so.8") && sp_libunwind_code.size == 0)
    sp_libunwind_code = range;
  else if (!sp_allocators_hook (object, *(bool *) may_be_running, handler))
    has_missed = true;
}

static void
mark_loaded (const SpObject *object, void *unused)
{
  Known *entry = find_known (object->map);

  if (entry != NULL)
    entry->is_loaded = true;
}

static void
forget_unloaded (void)
{
  size_t n_kept = 0;

  for (size_t i = 0; i < n_known; i++)
    known[i].is_loaded = false;
  sp_objects_foreach (mark_loaded, NULL);

  for (size_t i = 0; i < n_known; i++)
    if (known[i].is_loaded)
      known[n_kept++] = known[i];
    else
      sp_hook_forget (known[i].map);

  n_known = n_kept;
  last_found = 0;
}

typedef struct
{
  int (*callback) (struct dl_phdr_info *, size_t, void *);
  void *data;
  int result;
} Iteration;

static void
pass_object (const SpObject *object, void *data)
{
  Iteration *iteration = data;
  struct dl_phdr_info info = { object->map->l_addr, object->map->l_name, object->segments,
                               object->n_segments };

  if (iteration->result == 0)
    iteration->result =
        iteration->callback (&info, offsetof (struct dl_phdr_info, dlpi_adds), iteration->data);
}

static int
pass_objects (struct dl_phdr_info *info, size_t size, void *iteration)
{
  sp_objects_foreach (pass_object, iteration);
  return 1;
}

static int
iterate_all (int (*callback) (struct dl_phdr_info *, size_t, void *), void *data)
{
  Iteration iteration = { callback, data };

  dl_iterate_phdr (pass_objects, &iteration);
  return iteration.result;
}

static uintptr_t
get_iterate_all (uintptr_t word)
{
  return (uintptr_t) iterate_all;
}

/* Otherwise libunwind finds no unwind tables for what dlmopen() has loaded. */
static void
show_all_namespaces (const SpObject *object, void *unused)
{
  if (!object->is_program && object->map->l_addr == sp_libunwind_code.start)
    sp_object_replace_words (object, (uintptr_t) dl_iterate_phdr, (uintptr_t) dl_iterate_phdr,
                             get_iterate_all);
}

/* dl_iterate_phdr() serves only to take the loader's lock and read its counts, because it leaves
 * out the namespaces of dlmopen().
 */
static int
update (struct dl_phdr_info *info, size_t size, void *has_unloaded)
{
  if (info->dlpi_subs != n_unloads)
    {
      forget_unloaded ();
      *(bool *) has_unloaded = true;
    }

  /* The first library of a namespace is counted before it is listed. */
  if (info->dlpi_adds != n_loads || _r_debug.r_version >= 2)
    sp_objects_foreach (hook_if_new, &(bool){ false });
  if (_r_debug.r_version >= 2)
    sp_objects_foreach (show_all_namespaces, NULL);

  n_loads = info->dlpi_adds;
  n_unloads = info->dlpi_subs;
  return 1;
}

bool
sp_loader_catch_up (void)
{
  bool has_unloaded = false;

  dl_iterate_phdr (update, &has_unloaded);
  return has_unloaded;
}

static void
hook_imports (const SpObject *object, void *unused)
{
  if (!sp_object_is_named (object, "libsysprof-sp-memprof") && !sp_hook_imports (object))
    has_missed = true;
}

static int
start (struct dl_phdr_info *info, size_t size, void *may_be_running)
{
  sp_objects_foreach (hook_if_new, may_be_running);
  sp_objects_foreach (hook_imports, NULL);
  n_loads = info->dlpi_adds;
  n_unloads = info->dlpi_subs;
  return 1;
}

void
sp_loader_watch (SpHandler handle, bool may_be_running)
{
  handler = handle;
  dl_iterate_phdr (start, &may_be_running);
}

bool
sp_loader_has_missed (void)
{
  return has_missed;
}

uint64_t
sp_loader_count_objects (void)
{
  return __atomic_load_n (&n_added, __ATOMIC_RELAXED);
}
