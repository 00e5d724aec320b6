/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "document/sp-document.h"
#include "formats/syscap/sp-syscap-private.h"

/* Gives the frames of a document addresses, so that a capture can hold them. Every process gets
 * the same layout, in which each module has a range of its own and frames keep their offsets.
 */
typedef struct _SpCodeLayout SpCodeLayout;

/* If @final is set, a reader will not replace the stored names with ones that it finds in binaries.
 */
SpCodeLayout *sp_code_layout_new (SpDocument *document, SpCaptureWriter *writer, gboolean final);
void sp_code_layout_free (SpCodeLayout *self);

/* A stack with its markers, as sample frames hold it. The layout owns it. */
typedef struct _SpExportedStack SpExportedStack;

/* @frames (guint32) are the document's, the outermost first. */
SpExportedStack *sp_code_layout_add_stack (SpCodeLayout *self, const GArray *frames);

/* The ids that a thread has in the capture that is being written. */
typedef struct
{
  guint32 process; /* any number that tells the caller's processes apart */
  gint32 pid;
  gint32 tid;
  gint64 start_time; /* of the process */
} SpExportedThread;

/* Returns the addresses of @stack, after writing any map frames that they need in this process. */
const guint64 *sp_code_layout_use_stack (SpCodeLayout *self,
                                         SpExportedStack *stack,
                                         const SpExportedThread *thread,
                                         gint64 time,
                                         guint *n_addresses);

/* Writes the names of all stacks. */
void sp_code_layout_write_names (SpCodeLayout *self, gint64 time, gboolean for_gnome_too);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpCodeLayout, sp_code_layout_free)
