/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <sysprof.h>

/* What the start page shows for one recording: the settings that describe it, as `a{sv}`. A missing
 * one has its default. All functions return full references.
 */

GVariant *sp_choices_from_settings (GSettings *settings);

/* For a recording that the app's own flags asked for. Flags that the start page lacks are left out.
 */
GVariant *sp_choices_from_options (SpRecordOptions *options);

/* NULL if @document does not tell which command it is of. */
GVariant *sp_choices_from_document (SpDocument *document);

/* The same with @variable, a `KEY=VALUE`, in the environment. Options that the variable already has
 * there, or in the app's own environment, stay in front of the new ones.
 */
GVariant *sp_choices_add_variable (GVariant *choices, const char *variable);

/* The same with credentials masked, to be stored. */
GVariant *sp_choices_mask (GVariant *choices);

/* Skips a value of the wrong type or range. */
void sp_choices_apply (GVariant *choices, GSettings *settings);

/* Never NULL. It lasts as long as @choices. */
const char *sp_choices_get_text (GVariant *choices, const char *key);
