/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "fuzz.h"
#include "sources/helper/sp-helper-protocol-private.h"
#include "sources/sp-sampler-source-private.h"

void
fuzz_helper (const guint8 *data, gsize size)
{
  g_auto (SpHelperMessage) message = SP_HELPER_MESSAGE_INIT;
  g_auto (SpHelperRequest) request = { 0 };

  if (!sp_helper_message_parse (&message, data, size, NULL))
    return;

  g_free (g_variant_print (message.body, FALSE));
  if (message.type != SP_HELPER_RECORD || !sp_helper_request_decode (&request, message.body, NULL))
    return;

  g_assert_cmpuint (request.config.frequency, <=, SP_SAMPLER_MAX_FREQUENCY);
  g_assert_cmpuint (request.config.stack_size, <=, SP_SAMPLER_MAX_STACK_SIZE);
  g_assert_cmpuint (request.config.ring_size, <=, SP_SAMPLER_MAX_RING_SIZE);
  g_assert_cmpfloat (request.delay, >=, 0);
  g_assert_cmpint (request.spawned, >=, 0);
  g_assert_nonnull (request.command);
  for (guint i = 0; i < request.pids->len; i++)
    g_assert_cmpint (g_array_index (request.pids, gint32, i), >, 0);
}
