/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: BSD-2-Clause */

/* System calls are raw here, because libc's wrappers are cancellation points, or have our hooks. */

#include "sp-objects.h"

#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "sp-unwind.h"

static bool
describe (SpObject *self, const struct link_map *map)
{
  const ElfW (Ehdr) *header = (const void *) map->l_addr;

  *self = (SpObject){ map, .is_program = map == _r_debug.r_map };
  if (self->is_program)
    {
      self->segments = (const void *) getauxval (AT_PHDR);
      self->n_segments = getauxval (AT_PHNUM);
    }
  else if (sp_is_readable (map->l_addr) && memcmp (header->e_ident, ELFMAG, SELFMAG) == 0)
    {
      self->segments = (const void *) (map->l_addr + header->e_phoff);
      self->n_segments = header->e_phnum;
    }

  return self->segments != NULL && map->l_ld != NULL;
}

void
sp_objects_foreach (void (*visit) (const SpObject *object, void *data), void *data)
{
  /* The compiler must not know the declared size: from version 2 on, a link to the next namespace
   * follows the struct.
   */
  const struct r_debug *volatile first = &_r_debug;
  SpObject object;

  for (const struct r_debug *space = first; space != NULL;
       space = space->r_version >= 2 ? *(const struct r_debug *const *) (space + 1) : NULL)
    for (const struct link_map *map = space->r_map; map != NULL; map = map->l_next)
      if (describe (&object, map))
        visit (&object, data);
}

/* The loader relocates these entries in place, except where they are read-only. */
static void *
find_table (const SpObject *self, ElfW (Sxword) tag)
{
  for (const ElfW (Dyn) *entry = self->map->l_ld; entry->d_tag != DT_NULL; entry++)
    if (entry->d_tag == tag)
      return (void *) (entry->d_un.d_ptr +
                       (entry->d_un.d_ptr < self->map->l_addr ? self->map->l_addr : 0));

  return NULL;
}

/* Only the hash tables tell. In GNU's, the chain of the highest bucket ends at the last symbol. */
static size_t
count_exports (const SpObject *self)
{
  const uint32_t *table = find_table (self, DT_GNU_HASH), *buckets, *chains;
  uint32_t last = 0;

  if (table == NULL)
    return (table = find_table (self, DT_HASH)) != NULL ? table[1] : 0;

  buckets = table + 4 + table[2] * (sizeof (ElfW (Addr)) / sizeof *table);
  chains = buckets + table[0];
  for (uint32_t i = 0; i < table[0]; i++)
    last = buckets[i] > last ? buckets[i] : last;
  if (last < table[1])
    return 0;

  while (!(chains[last - table[1]] & 1))
    last++;
  return last + 1;
}

static bool
is_function (const ElfW (Sym) * symbol)
{
  return ELF64_ST_TYPE (symbol->st_info) == STT_FUNC && symbol->st_shndx != SHN_UNDEF;
}

void
sp_object_foreach_export (const SpObject *self,
                          void (*visit) (const SpSymbol *symbol, void *data),
                          void *data)
{
  ElfW (Sym) *symbols = find_table (self, DT_SYMTAB);
  const char *names = find_table (self, DT_STRTAB);

  for (size_t i = 0, n = symbols != NULL && names != NULL ? count_exports (self) : 0; i < n; i++)
    if (is_function (&symbols[i]))
      visit (&(SpSymbol){ names + symbols[i].st_name, self->map->l_addr + symbols[i].st_value,
                          symbols[i].st_size, &symbols[i] },
             data);
}

static const ElfW (Phdr) * find_segment (const SpObject *self, uint32_t type, uintptr_t address)
{
  for (const ElfW (Phdr) *at = self->segments; at < self->segments + self->n_segments; at++)
    if (at->p_type == type && address - (self->map->l_addr + at->p_vaddr) < at->p_memsz)
      return at;

  return NULL;
}

static bool
fits (size_t offset, size_t length, size_t size)
{
  return offset <= size && length <= size - offset;
}

/* The notes hold the build ID. */
static bool
is_loaded_file (const SpObject *self, const char *file, size_t size)
{
  const ElfW (Ehdr) *header = (const void *) file;
  size_t length = self->n_segments * sizeof *self->segments;

  if (size < sizeof *header || !fits (header->e_phoff, length, size) ||
      memcmp (file + header->e_phoff, self->segments, length) != 0)
    return false;

  for (const ElfW (Phdr) *at = self->segments; at < self->segments + self->n_segments; at++)
    if (at->p_type == PT_NOTE && find_segment (self, PT_LOAD, self->map->l_addr + at->p_vaddr) &&
        (!fits (at->p_offset, at->p_filesz, size) ||
         memcmp (file + at->p_offset, (void *) (self->map->l_addr + at->p_vaddr), at->p_filesz) !=
             0))
      return false;

  return fits (header->e_shoff, header->e_shnum * sizeof (ElfW (Shdr)), size);
}

static void
visit_file (const SpObject *self,
            const char *file,
            size_t size,
            void (*visit) (const SpSymbol *symbol, void *data),
            void *data)
{
  const ElfW (Ehdr) *header = (const void *) file;
  const ElfW (Shdr) *sections = (const void *) (file + header->e_shoff), *table = sections, *names;
  const ElfW (Sym) * symbols;

  while (table < sections + header->e_shnum && table->sh_type != SHT_SYMTAB)
    table++;
  if (table == sections + header->e_shnum || table->sh_link >= header->e_shnum)
    return;

  names = &sections[table->sh_link];
  if (!fits (table->sh_offset, table->sh_size, size) || names->sh_size == 0 ||
      !fits (names->sh_offset, names->sh_size, size) ||
      file[names->sh_offset + names->sh_size - 1] != 0)
    return;

  symbols = (const void *) (file + table->sh_offset);
  for (size_t i = 0; i < table->sh_size / sizeof *symbols; i++)
    {
      uintptr_t address = self->map->l_addr + symbols[i].st_value;

      if (is_function (&symbols[i]) && symbols[i].st_name < names->sh_size &&
          find_segment (self, PT_LOAD, address) != NULL)
        visit (&(SpSymbol){ file + names->sh_offset + symbols[i].st_name, address,
                            symbols[i].st_size },
               data);
    }
}

void
sp_object_foreach_in_file (const SpObject *self,
                           void (*visit) (const SpSymbol *symbol, void *data),
                           void *data)
{
  const char *path = self->is_program ? "/proc/self/exe" : self->map->l_name;
  int fd = (int) syscall (SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  const char *file = MAP_FAILED;
  struct stat info;

  if (fd < 0)
    return;
  if (fstat (fd, &info) == 0 && S_ISREG (info.st_mode))
    file = mmap (NULL, info.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
  syscall (SYS_close, fd);
  if (file == MAP_FAILED)
    return;

  if (is_loaded_file (self, file, info.st_size))
    visit_file (self, file, info.st_size, visit, data);
  munmap ((void *) file, info.st_size);
}

bool
sp_object_is_named (const SpObject *self, const char *prefix)
{
  return strncmp (basename (self->map->l_name), prefix, strlen (prefix)) == 0;
}

uintptr_t
sp_object_get_end (const SpObject *self)
{
  uintptr_t end = 0;

  for (const ElfW (Phdr) *at = self->segments; at < self->segments + self->n_segments; at++)
    if (at->p_type == PT_LOAD)
      end = self->map->l_addr + at->p_vaddr + at->p_memsz;

  return end;
}

bool
sp_object_store (const SpObject *self, uintptr_t *place, uintptr_t value)
{
  uintptr_t page_size = getauxval (AT_PAGESZ), page = (uintptr_t) place & -page_size;
  const ElfW (Phdr) *segment = find_segment (self, PT_LOAD, (uintptr_t) place);
  int protection = PROT_READ | (segment != NULL && segment->p_flags & PF_X ? PROT_EXEC : 0);
  /* The loader protects the pages that end within PT_GNU_RELRO. */
  bool is_writable = segment != NULL && segment->p_flags & PF_W &&
                     find_segment (self, PT_GNU_RELRO, page + page_size - 1) == NULL;

  if (!is_writable && mprotect ((void *) page, page_size, protection | PROT_WRITE) != 0)
    return false;

  __atomic_store_n (place, value, __ATOMIC_RELEASE);
  if (!is_writable)
    mprotect ((void *) page, page_size, protection);
  return true;
}

bool
sp_object_replace_words (const SpObject *self,
                         uintptr_t low,
                         uintptr_t high,
                         uintptr_t (*replace) (uintptr_t word))
{
  bool is_done = true;

  for (const ElfW (Phdr) *at = self->segments; at < self->segments + self->n_segments; at++)
    {
      uintptr_t start = self->map->l_addr + at->p_vaddr;
      uintptr_t *word = (uintptr_t *) ((start + sizeof *word - 1) & -sizeof *word);

      for (; at->p_type == PT_LOAD && at->p_flags & PF_W &&
             (uintptr_t) (word + 1) <= start + at->p_filesz;
           word++)
        {
          uintptr_t old = *word, new = old - low <= high - low ? replace (old) : old;

          if (new != old)
            is_done &= sp_object_store (self, word, new);
        }
    }

  return is_done;
}
