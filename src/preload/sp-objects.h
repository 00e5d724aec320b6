/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: BSD-2-Clause */

#pragma once

#include <link.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A program or library that the loader has mapped. Nothing here allocates. */
typedef struct
{
  const struct link_map *map;
  const ElfW (Phdr) * segments;
  size_t n_segments;
  bool is_program;
} SpObject;

typedef struct
{
  const char *name;
  uintptr_t address;
  size_t size;
  ElfW (Sym) * export; /* the entry by which the loader finds it, or NULL */
} SpSymbol;

/* Visits the objects of all namespaces. The caller keeps others from loading and unloading. */
void sp_objects_foreach (void (*visit) (const SpObject *object, void *data), void *data);

/* Visits the functions that @self exports. */
void sp_object_foreach_export (const SpObject *self,
                               void (*visit) (const SpSymbol *symbol, void *data),
                               void *data);

/* Visits the functions in the symbol table of its file, if that is still the one that is loaded. */
void sp_object_foreach_in_file (const SpObject *self,
                                void (*visit) (const SpSymbol *symbol, void *data),
                                void *data);

/* Whether the base name of its file begins with @prefix. */
bool sp_object_is_named (const SpObject *self, const char *prefix);

/* The address after its last segment. */
uintptr_t sp_object_get_end (const SpObject *self);

/* Stores a word in @self, even where it is read-only. It must not be in the midst of relocation. */
bool sp_object_store (const SpObject *self, uintptr_t *place, uintptr_t value);

/* Passes each word of its initialized data from @low to @high through @replace, which returns the
 * same or another. Returns false if one could not be stored.
 */
bool sp_object_replace_words (const SpObject *self,
                              uintptr_t low,
                              uintptr_t high,
                              uintptr_t (*replace) (uintptr_t word));
