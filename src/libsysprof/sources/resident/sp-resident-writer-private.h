/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <sysprof-capture.h>

#include "sources/resident/sp-page-owners-private.h"

/* Writes @shares as the rows of the metric `resident`. It reorders them. */
void sp_resident_write (SpCaptureWriter *writer, GArray *shares);
