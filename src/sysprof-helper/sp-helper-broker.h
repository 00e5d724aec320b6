/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <linux/perf_event.h>
#include <stdint.h>

#include "sources/bpf/sp-bpf-program-private.h"

/* What the unprivileged child asks of the part that runs as root. The answer is an int: either 0,
 * sent with a descriptor, or an errno.
 */
typedef enum
{
  SP_BROKER_OPEN_PROC,
  SP_BROKER_OPEN_MAPPED,
  SP_BROKER_OPEN_EVENT, /* sent with a cgroup's directory, if that is the target */
  SP_BROKER_CONFINE,    /* moves a child of the caller to a new cgroup; returns its directory */
  SP_BROKER_RELEASE,    /* undoes SP_BROKER_CONFINE; always answers ENOENT */
  SP_BROKER_OPEN_WAKING_FORMAT,
  SP_BROKER_OPEN_UNIX_PEER,   /* of the socket whose inode is the address */
  SP_BROKER_OPEN_DESCRIPTION, /* of the descriptor whose number is the address */
  SP_BROKER_USE_BPF, /* the address is an SpBrokerBpfAction, and @tid whether there is a @process */
} SpBrokerRequestType;

typedef struct
{
  uint32_t type;
  int32_t pid;
  int32_t tid;
  int32_t cpu;
  uint64_t address;
  char name[16];
  struct perf_event_attr attr;
  SpBpfProcess process;
} SpBrokerRequest;

/* The state of the process that runs as root. */
typedef struct
{
  int32_t caller_pid; /* or 0 */
  uint32_t caller_uid;
  char *cgroup;          /* the one that was made for the caller's command, or NULL */
  SpBpfProgram *program; /* or NULL */
} SpHelperRoot;

/* Returns a descriptor, or -1 with errno set. @cgroup is -1 if none came with the request. */
int sp_helper_root_answer (SpHelperRoot *self, const SpBrokerRequest *request, int cgroup);

/* Moves the processes of the command's cgroup back, and removes it. */
void sp_helper_root_release (SpHelperRoot *self);

/* The child's side: makes libsysprof ask over @socket. */
void sp_helper_use_broker (int socket);
