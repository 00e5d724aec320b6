/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "document/sp-document.h"

/* Such as `4.18 s`, `12.5 MiB` or `4,180 samples`. */
char *sp_format_weight (SpUnit unit, gint64 weight);
