/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <libiberty/demangle.h>
#include <pthread.h>
#include <setjmp.h>

#include "base/sp-limits.h"
#include "binary/sp-demangle-private.h"

/* An estimate of the stack that libiberty needs, since it keeps all its state there. It recurses up
 * to 1,024 deep for a symbol of any length. For C++ it needs more for each byte of the symbol, and
 * for each pair of a template and a reference.
 */
#define BASE_STACK (640 * 1024)
#define STACK_PER_BYTE 300
#define STACK_PER_PAIR 64

/* To bound its stack, libiberty refuses C++ symbols over 1,024 bytes, which templates easily reach.
 * We turn that check off for symbols within these limits.
 */
#define LIBIBERTY_MAX_LENGTH 1024
#define MAX_CXX_LENGTH 8192
#define MAX_TEMPLATE_REFERENCE_PAIRS 32768

typedef int (*Demangler) (const char *, int, demangle_callbackref, void *);

typedef struct
{
  GString *text;
  jmp_buf too_long;
} Output;

/* Back references let a short symbol stand for gigabytes of text. */
static void
append (const char *text, size_t length, void *data)
{
  Output *output = data;

  if (output->text->len + length > SP_MAX_NAME_LENGTH)
    longjmp (output->too_long, 1);

  g_string_append_len (output->text, text, length);
}

static char *
run (Demangler demangler, const char *symbol, int options)
{
  Output output = { .text = g_string_sized_new (128) };

  if (setjmp (output.too_long) != 0)
    return g_string_free (output.text, TRUE);

  if (!demangler (symbol, options | DMGL_PARAMS | DMGL_ANSI, append, &output))
    g_string_truncate (output.text, 0);

  return g_string_free (output.text, output.text->len == 0);
}

typedef struct
{
  const char *symbol;
  int cxx_options;
  gsize stack_size; /* the most that demangling may need */
} Job;

static Job
plan (const char *symbol)
{
  Job job = { symbol, 0, BASE_STACK };
  gsize n_templates = 0;
  gsize n_references = 0;
  gsize i;

  for (i = 0; symbol[i] != 0 && i <= MAX_CXX_LENGTH; i++)
    {
      n_templates += symbol[i] == 'I';
      n_references +=
          (symbol[i] == 'R' || symbol[i] == 'O') && (symbol[i + 1] == 'T' || symbol[i + 1] == 'S');
    }

  if (i <= MAX_CXX_LENGTH && n_templates * n_references <= MAX_TEMPLATE_REFERENCE_PAIRS)
    job.cxx_options = DMGL_NO_RECURSE_LIMIT;
  if (job.cxx_options != 0 || i <= LIBIBERTY_MAX_LENGTH)
    job.stack_size += i * STACK_PER_BYTE + n_templates * n_references * STACK_PER_PAIR;

  return job;
}

static void *
demangle (void *data)
{
  const Job *job = data;

  /* A legacy Rust symbol is also a valid C++ one. */
  char *name = run (rust_demangle_callback, job->symbol, 0);

  return name != NULL ? name : run (cplus_demangle_v3_callback, job->symbol, job->cxx_options);
}

/* The bytes that are left of this thread's stack, or 0 if that is not known. `ulimit -s` sets the
 * size for the main thread and the default for all others.
 */
static gsize
get_free_stack (void)
{
  static _Thread_local gboolean has_asked;
  static _Thread_local void *lowest;
  static _Thread_local size_t size;
  pthread_attr_t attributes;
  gsize above;

  if (!has_asked && pthread_getattr_np (pthread_self (), &attributes) == 0)
    {
      pthread_attr_getstack (&attributes, &lowest, &size);
      pthread_attr_destroy (&attributes);
    }
  has_asked = TRUE;

  above = (guintptr) __builtin_frame_address (0) - (guintptr) lowest;
  return above < size ? above : 0;
}

/* GThread has no way to choose the size of a stack. */
static char *
demangle_in_thread (Job *job)
{
  pthread_attr_t attributes;
  pthread_t thread;
  void *name = NULL;

  /* Thread-local storage and the guard page come out of the same size. */
  pthread_attr_init (&attributes);
  if (pthread_attr_setstacksize (&attributes, 2 * job->stack_size) == 0 &&
      pthread_create (&thread, &attributes, demangle, job) == 0)
    pthread_join (thread, &name);
  pthread_attr_destroy (&attributes);

  return name;
}

char *
sp_demangle (const char *symbol)
{
  Job job;

  if (symbol[0] != '_' || (symbol[1] != 'Z' && symbol[1] != 'R'))
    return NULL;

  job = plan (symbol);
  return job.stack_size <= get_free_stack () ? demangle (&job) : demangle_in_thread (&job);
}
