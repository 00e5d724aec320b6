/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* Leaks 777 bytes in leak(), under the conditions that the argument names.
 *
 *   coroutine    on a stack of 8 KiB
 *   thread       in a thread with the smallest stack
 *   crowd        in each of 200 threads after much churn; prints the peak resident size in KiB
 *   descriptors  in a thread and in a child, with no descriptor free
 *   sandbox      in the main thread; another, which may have no descriptors at all, frees it
 *   signal       in a handler on a stack of its own
 *   late         not at all; an exit handler of a library's kind prints $WORD
 */

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define FRAME __attribute__ ((noinline))
#define N_THREADS 200

static void *volatile kept;
static pthread_barrier_t all_done;

static FRAME void *
leak (void *unused)
{
  kept = malloc (777);
  return NULL;
}

static void *
release (void *unused)
{
  free (kept);
  return NULL;
}

static void
on_signal (int number)
{
  leak (NULL); // NOLINT(bugprone-signal-handler)
}

static void *
churn (void *unused)
{
  for (int i = 0; i < 40000; i++)
    {
      void *volatile block = malloc (32);

      free (block);
    }

  leak (NULL);
  pthread_barrier_wait (&all_done);
  return NULL;
}

static void
run_threads (void *(*function) (void *), int n, size_t stack_size)
{
  pthread_t threads[N_THREADS];
  pthread_attr_t attributes;

  pthread_attr_init (&attributes);
  pthread_attr_setstacksize (&attributes, stack_size);
  for (int i = 0; i < n; i++)
    pthread_create (&threads[i], &attributes, function, NULL);
  for (int i = 0; i < n; i++)
    pthread_join (threads[i], NULL);
}

static void
run_coroutine (void)
{
  static ucontext_t back, task;
  char *pages = mmap (NULL, 65536 + 8192, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

  mprotect (pages + 65536, 8192, PROT_READ | PROT_WRITE);
  getcontext (&task);
  task.uc_stack = (stack_t){ .ss_sp = pages + 65536, .ss_size = 8192 };
  task.uc_link = &back;
  makecontext (&task, (void (*) (void)) leak, 0);
  swapcontext (&back, &task);
}

static void
print_word (int status, void *unused)
{
  const char *word = getenv ("WORD");

  puts (word != NULL ? word : "nothing");
}

/* This runs before the constructors of libraries, so its handler runs after theirs. */
static void
register_early (int argc, char **argv)
{
  if (argc > 1 && strcmp (argv[1], "late") == 0)
    on_exit (print_word, NULL);
}

__attribute__ ((section (".preinit_array"), used)) static void (*early) (int,
                                                                         char **) = register_early;

int
main (int argc, char **argv)
{
  const char *mode = argc > 1 ? argv[1] : "";
  struct rusage usage;

  if (strcmp (mode, "coroutine") == 0)
    run_coroutine ();
  if (strcmp (mode, "thread") == 0)
    run_threads (leak, 1, PTHREAD_STACK_MIN);

  if (strcmp (mode, "crowd") == 0)
    {
      pthread_barrier_init (&all_done, NULL, N_THREADS);
      run_threads (churn, N_THREADS, 1 << 20);
      getrusage (RUSAGE_SELF, &usage);
      printf ("%ld\n", usage.ru_maxrss);
    }

  if (strcmp (mode, "descriptors") == 0)
    {
      setrlimit (RLIMIT_NOFILE, &(struct rlimit){ 32, 32 });
      while (open ("/dev/null", O_RDONLY) >= 0)
        continue;
      if (fork () == 0)
        exit (leak (NULL) != NULL);
      wait (NULL);
      run_threads (leak, 1, 1 << 20);
      return fcntl (0, F_GETFD) < 0 || fcntl (1, F_GETFD) < 0;
    }

  if (strcmp (mode, "sandbox") == 0)
    {
      leak (NULL);
      setrlimit (RLIMIT_NOFILE, &(struct rlimit){ 0, 0 });
      run_threads (release, 1, 1 << 20);
    }

  if (strcmp (mode, "signal") == 0)
    {
      static char stack[32768];

      sigaltstack (&(stack_t){ .ss_sp = stack, .ss_size = sizeof stack }, NULL);
      sigaction (SIGUSR1, &(struct sigaction){ .sa_handler = on_signal, .sa_flags = SA_ONSTACK },
                 NULL);
      raise (SIGUSR1);
    }

  return 0;
}
