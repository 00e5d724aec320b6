/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

/* The other end of `record --host`. Returns the exit status. */
int sp_cli_serve (void);
