/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "sp-objects.h"

/* Finds the runtimes whose frames only the recorder can read. */

extern __attribute__ ((visibility ("hidden"))) bool sp_has_runtime;

/* Call it for each new object, with the loader's lock held. */
void sp_runtimes_check_object (const SpObject *object);

/* Whether a runtime may have frames among these return addresses, or beyond them. */
bool sp_runtimes_are_in (const uint64_t *addresses, size_t n_addresses);
