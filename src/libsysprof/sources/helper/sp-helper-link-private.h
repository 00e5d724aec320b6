/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <gio/gio.h>

/* A connection to a sysprof-helper process, which runs for as long as the link lives. It serves one
 * recording after another, so that the user is asked only once. Use it on one thread.
 */
typedef struct
{
  int socket; /* -1 until it is opened */
  GSubprocess *pkexec;
  gboolean is_authorized;
  gboolean is_busy;
} SpHelperLink;

SpHelperLink *sp_helper_link_new (void);
SpHelperLink *sp_helper_link_ref (SpHelperLink *self);
void sp_helper_link_unref (SpHelperLink *self);

/* Whether pkexec and the helper are both there. */
gboolean sp_helper_is_installed (void);

/* Starts pkexec. The helper says hello if the user is authorized; otherwise the socket closes. */
gboolean sp_helper_link_open (SpHelperLink *self, GError **error);

/* Ends the helper, or the authorization prompt if that is still open. */
void sp_helper_link_close (SpHelperLink *self);

/* Call this if the socket closed before SP_HELPER_HELLO came. Returns the reason, as a phrase. */
char *sp_helper_link_explain (SpHelperLink *self);
