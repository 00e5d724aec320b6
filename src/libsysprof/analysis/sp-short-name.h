/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "base/sp-macros.h"

G_BEGIN_DECLS

/**
 * SpShortening:
 * @SP_SHORTENING_TEMPLATES: `std::vector<…>::push_back(int const&)`
 * @SP_SHORTENING_PARAMETERS: `std::vector<…>::push_back(…)`, without a return type
 * @SP_SHORTENING_BARE: `std::vector::push_back`
 * @SP_SHORTENING_SCOPES: `vector::push_back`: the last two parts
 *
 * How much of a C++ or Rust name to leave out. Each step includes those before it.
 */
typedef enum
{
  SP_SHORTENING_TEMPLATES,
  SP_SHORTENING_PARAMETERS,
  SP_SHORTENING_BARE,
  SP_SHORTENING_SCOPES,
} SpShortening;

/* Any other name comes back as it is. Free the result. */
SP_EXPORT char *sp_shorten_name (const char *name, SpShortening shortening);

/* @name, and then each different way in which a view may show it. Free the result. */
SP_EXPORT GStrv sp_list_name_forms (const char *name);

/* The bare names of the functions that the closure @name is written in. Free the result. */
SP_EXPORT GStrv sp_list_closure_hosts (const char *name);

G_END_DECLS
