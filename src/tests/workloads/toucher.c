/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* Touches memory in known functions, without any allocator, and prints its largest resident size in
 * KiB. Usage: toucher
 * phases|churn|calls|huge|mixed|huge-last|move|grow|read|fork|spike|threads|wait
 */

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define MIB ((size_t) 1 << 20)

static inline __attribute__ ((always_inline)) char *
reserve (size_t size, int advice)
{
  char *memory = mmap (NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

  if (memory == MAP_FAILED)
    abort ();
  madvise (memory, size, advice);
  return memory;
}

#define TOUCHER(name, advice)                             \
  static __attribute__ ((noipa)) char *name (size_t size) \
  {                                                       \
    volatile char *memory = reserve (size, advice);       \
                                                          \
    for (size_t i = 0; i < size; i += 4096)               \
      memory[i] = 1;                                      \
    return (char *) memory;                               \
  }

TOUCHER (scratch, MADV_NOHUGEPAGE)
TOUCHER (table, MADV_NOHUGEPAGE)
TOUCHER (cache, MADV_NOHUGEPAGE)
TOUCHER (huge, MADV_HUGEPAGE)

static __attribute__ ((noipa)) void
load (size_t size)
{
  char *memory = reserve (size, MADV_NOHUGEPAGE);
  int fd = open ("/dev/zero", O_RDONLY);

  for (size_t i = 0; i < size; i += MIB)
    if (read (fd, memory + i, MIB) < 0)
      abort ();
}

/* Moves @memory as realloc() does, and touches what is added. */
static __attribute__ ((noipa)) void
append (char *memory, size_t size, size_t added)
{
  volatile char *moved = mremap (memory, size, size + added, MREMAP_MAYMOVE | MREMAP_FIXED,
                                 reserve (size + added, MADV_NOHUGEPAGE));

  if (moved == MAP_FAILED)
    abort ();
  for (size_t i = size; i < size + added; i += 4096)
    moved[i] = 1;
}

/* The block moves whenever it meets the next mapping, and then grows over its old place. */
#define GROWER(name)                                                                       \
  static __attribute__ ((noipa)) char *name (char *memory, size_t size, size_t final_size) \
  {                                                                                        \
    for (; size < final_size; size += MIB)                                                 \
      {                                                                                    \
        if ((memory = mremap (memory, size, size + MIB, MREMAP_MAYMOVE)) == MAP_FAILED)    \
          abort ();                                                                        \
        for (size_t i = size; i < size + MIB; i += 4096)                                   \
          ((volatile char *) memory)[i] = 1;                                               \
      }                                                                                    \
    return memory;                                                                         \
  }

GROWER (begin_list)
GROWER (end_list)

static __attribute__ ((noipa)) void
fidget (void)
{
  for (int i = 0; i < 300; i++)
    close (open ("/dev/null", O_RDONLY));
}

/* Lets the recorder finish reading one phase before the next begins, on a busy machine too. */
static void
rest (void)
{
  usleep (60000);
}

static volatile int is_done;

static __attribute__ ((noipa)) void *
rewrite (void *memory)
{
  while (!is_done)
    memset (memory, is_done, 8 * MIB);
  return NULL;
}

static void
print_peak (void)
{
  FILE *status = fopen ("/proc/self/status", "r");
  char line[256];

  while (fgets (line, sizeof line, status) != NULL)
    if (strncmp (line, "VmHWM:", 6) == 0)
      printf ("%ld\n", strtol (line + 6, NULL, 10));
  fflush (stdout);
}

int
main (int argc, char **argv)
{
  const char *mode = argc > 1 ? argv[1] : "";

  if (strcmp (mode, "phases") == 0)
    {
      /* What is given back is older than what stays, and its addresses are used again. */
      char *first = scratch (128 * MIB);

      rest ();
      table (96 * MIB);
      rest ();
      munmap (first, 128 * MIB);
      rest ();
      cache (192 * MIB);
    }
  else if (strcmp (mode, "churn") == 0)
    for (int i = 0; i < 64; i++)
      {
        munmap (scratch (4 * MIB), 4 * MIB);
        cache (MIB);
      }
  else if (strcmp (mode, "calls") == 0)
    for (int i = 0; i < 128; i++)
      {
        table (MIB);
        fidget ();
      }
  else if (strcmp (mode, "huge") == 0)
    {
      table (64 * MIB);
      rest ();
      huge (384 * MIB);
      rest ();
    }
  else if (strcmp (mode, "mixed") == 0)
    {
      table (64 * MIB);
      huge (384 * MIB);
      cache (64 * MIB);
      rest ();
    }
  else if (strcmp (mode, "huge-last") == 0)
    {
      table (64 * MIB);
      huge (384 * MIB);
    }
  else if (strcmp (mode, "move") == 0)
    {
      char *memory = table (192 * MIB);

      rest ();
      append (memory, 192 * MIB, 96 * MIB);
      rest ();
    }
  else if (strcmp (mode, "grow") == 0)
    {
      end_list (begin_list (table (MIB), MIB, 128 * MIB), 128 * MIB, 384 * MIB);
      rest ();
    }
  else if (strcmp (mode, "read") == 0)
    {
      load (128 * MIB);
      rest ();
    }
  else if (strcmp (mode, "spike") == 0)
    {
      munmap (scratch (128 * MIB), 128 * MIB);
      rest ();
      table (32 * MIB);
    }
  else if (strcmp (mode, "threads") == 0)
    {
      pthread_t thread;

      pthread_create (&thread, NULL, rewrite, scratch (8 * MIB));
      table (64 * MIB);
      cache (128 * MIB);
      is_done = 1;
      pthread_join (thread, NULL);
      rest ();
    }
  else if (strcmp (mode, "fork") == 0)
    {
      table (96 * MIB);
      rest ();
      if (fork () == 0)
        {
          cache (96 * MIB);
          rest ();
          return 0;
        }
      wait (NULL);
    }
  else
    {
      table (64 * MIB);
      print_peak ();
      getchar ();
      cache (128 * MIB);
      rest ();
      print_peak ();
      getchar ();
    }

  print_peak ();
  return 0;
}
