/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "document/sp-document.h"

/* Whether the weights of @metric may be sums of an unknown number of observations, such as cycles
 * or microseconds in folded text.
 */
gboolean sp_metric_hides_observations (SpDocument *document, const SpDocumentMetric *metric);

/* Estimates the weight of one observation in such a metric, and errs on the high side.
 * @has_repeats says that other runs will show the noise too.
 */
double sp_estimate_observation (SpDocument *document,
                                const SpDocumentMetric *metric,
                                gboolean has_repeats);
