/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <glib.h>

#include "base/sp-macros.h"

G_BEGIN_DECLS

/**
 * SP_SECRET_MASK:
 *
 * What stands in place of a credential.
 */
#define SP_SECRET_MASK "***"

SP_EXPORT char *sp_mask_secrets (const char *command_line);
SP_EXPORT char **sp_mask_secret_arguments (const char *const *arguments);

G_END_DECLS
