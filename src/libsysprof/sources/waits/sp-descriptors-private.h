/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "blocks/sp-causes-block-private.h"

/* Tells what a descriptor of a target is, and which targets have its other end. */
typedef struct _SpDescriptors SpDescriptors;

SpDescriptors *sp_descriptors_new (void);
void sp_descriptors_free (SpDescriptors *self);

/* Only these processes are searched for the other end. Any thread may call the two functions. */
void sp_descriptors_add_process (SpDescriptors *self, gint32 pid);
void sp_descriptors_remove_process (SpDescriptors *self, gint32 pid);

/* Sets the cause, the name and the counterparts of a wait for @fd. The name is valid until the next
 * call.
 */
void sp_descriptors_describe (SpDescriptors *self, gint32 pid, int fd, SpObservation *observation);
