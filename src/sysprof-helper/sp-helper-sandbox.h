/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <stdbool.h>

#include "sp-helper-caller.h"

/* Becomes the user of @caller for good, without the right to be inspected, to write files, to run
 * programs or to reach other processes. Call it before there is a second thread. Returns false with
 * errno set.
 */
bool sp_helper_enter_sandbox (const SpHelperCaller *caller);
