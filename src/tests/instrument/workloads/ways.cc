/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* Leaks in each way that the first argument names, and frees as much again in each.
 *
 *   standard   1 byte by malloc, 2 by calloc and so on, and by each form of new: 4095 in all
 *   own        1000 bytes by the functions that only the allocator has
 *   mappings   leaves 7 of its pages mapped
 *   plug-ins   100 bytes in ./plug.so, opened in each of three ways, and 10 in its constructor
 *   refused    prints "caught" after a new that fails, and leaks 5 bytes
 */

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <fcntl.h>
#include <malloc.h>
#include <new>
#include <sys/mman.h>
#include <unistd.h>

#ifdef JEMALLOC
#include <jemalloc/jemalloc.h>
#elif defined(TCMALLOC)
#include <gperftools/tcmalloc.h>
#elif defined(MIMALLOC)
#include <mimalloc.h>
#endif

#define FRAME extern "C" __attribute__ ((noinline))

static void *volatile kept;

FRAME void
by_standard (bool frees)
{
  const std::align_val_t wide{ 64 };
  void *aligned = nullptr;
  void *blocks[] = { malloc (1), calloc (2, 1), realloc (nullptr, 4),
                     posix_memalign (&aligned, 64, 8) == 0 ? aligned : nullptr };
  void *by_new[] = { operator new (16),
                     operator new[] (32),
                     operator new (64, wide),
                     operator new[] (128, wide),
                     operator new (256, std::nothrow),
                     operator new[] (512, std::nothrow),
                     operator new (1024, wide, std::nothrow),
                     operator new[] (2048, wide, std::nothrow) };

  if (!frees)
    return; // NOLINT(clang-analyzer-*)

  for (void *block : blocks)
    free (block);
  operator delete (by_new[0]);
  operator delete[] (by_new[1], 32);
  operator delete (by_new[2], wide);
  operator delete[] (by_new[3], 128, wide);
  operator delete (by_new[4], 256);
  operator delete[] (by_new[5], std::nothrow);
  operator delete (by_new[6], 1024, wide);
  operator delete[] (by_new[7], wide, std::nothrow);
}

FRAME void
by_own (void)
{
#ifdef JEMALLOC
  kept = rallocx (mallocx (10, 0), 1000, 0);
  sdallocx (mallocx (20, 0), 20, 0);
  dallocx (mallocx (30, 0), 0);
#elif defined(TCMALLOC)
  kept = tc_realloc (tc_malloc (10), 1000);
  tc_free_sized (tc_calloc (2, 10), 20);
  tc_deletearray (tc_newarray (30));
#elif defined(MIMALLOC)
  kept = mi_reallocn (mi_zalloc (10), 10, 100);
  mi_free (mi_strdup ("text"));
  mi_free_aligned (mi_malloc_aligned (30, 64), 64);
#endif
}

#ifdef MIMALLOC
FRAME void
by_heaps (bool aligns)
{
  mi_heap_t *lasting = mi_heap_new (), *brief = mi_heap_new ();

  kept = mi_heap_reallocn (lasting, mi_heap_calloc (lasting, 2, 5), 10, 100);
  kept = mi_heap_realloc (lasting, mi_heap_strdup (lasting, "text"), 200);
  mi_free (mi_heap_zalloc (lasting, 40));
  for (size_t size = 1; size < 1 << 22; size *= 3)
    kept = aligns ? mi_heap_malloc_aligned (brief, size, 4096) : mi_heap_malloc (brief, size);
  mi_heap_destroy (brief);
}
#endif

FRAME void
by_mappings (void)
{
  const size_t page = getpagesize ();
  const int writable = PROT_READ | PROT_WRITE, own = MAP_PRIVATE | MAP_ANONYMOUS;
  char *split = (char *) mmap (nullptr, 4 * page, writable, own, -1, 0);
  void *file = mmap (nullptr, page, writable, MAP_PRIVATE, open ("/bin/sh", O_RDONLY), 0);

  munmap (split + page, 2 * page);
  munmap (mmap (nullptr, 100, writable, own, -1, 0), 100);
  kept = mremap (mmap (nullptr, page, writable, own, -1, 0), page, 5 * page, MREMAP_MAYMOVE);

  /* Neither of these is memory that the program has allocated. */
  kept = mremap (file, page, 2 * page, MREMAP_MAYMOVE);
  kept = mmap (nullptr, 1 << 30, PROT_NONE, own, -1, 0);
}

FRAME void
by_plug_in (void *plug_in)
{
  ((void (*) (void)) dlsym (plug_in, "leak_in_plug_in")) ();
  dlclose (plug_in);
}

FRAME void
after_refusal (void)
{
  try
    {
      kept = operator new ((size_t) 1 << 62);
    }
  catch (const std::bad_alloc &)
    {
      puts ("caught");
    }
  kept = malloc (5);
}

int
main (int argc, char **argv)
{
  for (int i = 1; i < argc; i++)
    if (strcmp (argv[i], "standard") == 0)
      {
        by_standard (true);
        by_standard (false);
      }
    else if (strcmp (argv[i], "own") == 0)
      by_own ();
#ifdef MIMALLOC
    else if (strstr (argv[i], "heaps") != nullptr)
      by_heaps (strstr (argv[i], "aligned") != nullptr);
#endif
    else if (strcmp (argv[i], "mappings") == 0)
      by_mappings ();
    else if (strcmp (argv[i], "refused") == 0)
      after_refusal ();
    else if (strcmp (argv[i], "plug-ins") == 0)
      {
        by_plug_in (dlopen ("./plug.so", RTLD_LAZY));
        by_plug_in (dlopen ("./plug.so", RTLD_NOW | RTLD_DEEPBIND));
        by_plug_in (dlmopen (LM_ID_NEWLM, "./plug.so", RTLD_NOW));
      }

  return 0;
}
