/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* Two coroutines on neighbouring stacks take 50 turns each, inside a function's own frame. A third
 * then uses the stack of the one that never ended. With an argument they switch by longjmp.
 */

#include <setjmp.h>
#include <stdbool.h>
#include <ucontext.h>

#define FRAME static __attribute__ ((noinline))
#define STACK_SIZE 16384

typedef struct
{
  ucontext_t context;
  jmp_buf place;
  bool has_place;
} Task;

static Task home, first, second;
static bool jumps;

FRAME void
make (void)
{
  volatile char large[5000];

  large[0] = 0;
}

FRAME void
use (void)
{
  __asm__ volatile("");
}

FRAME void
hand (Task *from, Task *to)
{
  if (!jumps)
    swapcontext (&from->context, &to->context);
  else if (_setjmp (from->place) == 0)
    {
      from->has_place = true;
      if (to->has_place)
        _longjmp (to->place, 1);
      setcontext (&to->context);
    }
}

FRAME void
producer (void)
{
  for (int i = 0; i < 50; i++)
    {
      make ();
      hand (&first, &second);
    }
  hand (&first, &home);
}

FRAME void
consumer (void)
{
  for (;;)
    {
      use ();
      hand (&second, &first);
    }
}

FRAME void
successor (void)
{
  use ();
  hand (&second, &home);
}

FRAME void
prepare (Task *task, char *stack, void (*function) (void))
{
  getcontext (&task->context);
  task->context.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = STACK_SIZE };
  task->has_place = false;
  makecontext (&task->context, function, 0);
}

int
main (int argc, char **argv)
{
  char stacks[2][STACK_SIZE];

  jumps = argc > 1;
  prepare (&first, stacks[1], producer);
  prepare (&second, stacks[0], consumer);
  hand (&home, &first);
  prepare (&second, stacks[0], successor);
  hand (&home, &second);
  make ();
  return 0;
}
