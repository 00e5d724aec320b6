/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <glib.h>

#include "sources/bpf/sp-bpf-protocol.h"

/* The program of kernel/, once it is loaded. */
typedef struct _SpBpfProgram SpBpfProgram;

/* Returns whether to go on with the next record. */
typedef gboolean (*SpBpfRecordFunc) (const SpBpfHeader *header,
                                     gsize data_size,
                                     gpointer user_data);

/* NULL without the privilege, before Linux 5.17, and in a build without libbpf. The helper's root
 * gives no @func, since its child reads the ring. */
SpBpfProgram *sp_bpf_program_load (SpBpfRecordFunc func, gpointer user_data);
void sp_bpf_program_free (SpBpfProgram *self);

/* For PERF_EVENT_IOC_SET_BPF. */
int sp_bpf_program_get_fd (SpBpfProgram *self);

int sp_bpf_program_get_ring_fd (SpBpfProgram *self);

/* The namespace of @process is ignored. If @process is NULL, nothing is read of @pid any more.
 * Returns 0 or an errno, which is ESRCH if the process has ended.
 */
int sp_bpf_program_set_process (SpBpfProgram *self, gint32 pid, const SpBpfProcess *process);

/* Calls the function for the records that are in the ring. */
void sp_bpf_program_read (SpBpfProgram *self);
