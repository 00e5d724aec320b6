/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "base/sp-macros.h"

G_BEGIN_DECLS

/**
 * SpRunEnding:
 * @SP_RUN_ENDING_UNKNOWN: the file does not say
 * @SP_RUN_ENDING_EXIT: a command was recorded from its start to its own end
 * @SP_RUN_ENDING_CUT: the recording covers a stretch of time, and not a fixed amount of work
 */
typedef enum
{
  SP_RUN_ENDING_UNKNOWN,
  SP_RUN_ENDING_EXIT,
  SP_RUN_ENDING_CUT,
} SpRunEnding;

G_END_DECLS
