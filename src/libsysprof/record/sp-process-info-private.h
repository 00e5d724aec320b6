/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "record/sp-process-info.h"

/* The variant is of the type `(iussx)`. */
GVariant *sp_process_info_serialize (SpProcessInfo *self);
SpProcessInfo *sp_process_info_deserialize (GVariant *variant);
