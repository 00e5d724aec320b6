/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <adwaita.h>

/* A searchable list of the running processes, busiest first, kept fresh while it is on screen. */
#define SP_TYPE_PROCESS_PICKER (sp_process_picker_get_type ())
G_DECLARE_FINAL_TYPE (SpProcessPicker, sp_process_picker, SP, PROCESS_PICKER, AdwBin)

/* The SpProcessInfo of each process that is picked. */
GPtrArray *sp_process_picker_list_picked (SpProcessPicker *self);

/* Lists the processes of @host, or of this machine if it is empty. Another machine is logged in to
 * only once the user asks for that, or sp_process_picker_connect() is called.
 */
void sp_process_picker_set_host (SpProcessPicker *self, const char *host);
void sp_process_picker_connect (SpProcessPicker *self);
