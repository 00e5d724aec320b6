/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* The native method of Graph.java. It declares the little of JNI that it needs. */

#include <stddef.h>

/* Indices in JNI's table of functions. */
#define GET_STATIC_METHOD_ID 113
#define CALL_STATIC_VOID_METHOD 141

typedef void *(*GetMethod) (void *env, void *class, const char *name, const char *signature);
typedef void (*CallMethod) (void *env, void *class, void *method, ...);

void Java_Graph_callBack (void ***env, void *class);

__attribute__ ((noinline)) void
Java_Graph_callBack (void ***env, void *class)
{
  static void *method;

  if (method == NULL)
    method = ((GetMethod) (*env)[GET_STATIC_METHOD_ID]) (env, class, "alphaLeaf", "()V");
  ((CallMethod) (*env)[CALL_STATIC_VOID_METHOD]) (env, class, method);
  __asm__ volatile("");
}
