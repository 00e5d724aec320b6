/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "document/load/sp-cause-decoder-private.h"

#include "base/sp-array-private.h"
#include "document/load/sp-stack-decoder-private.h"
#include "document/sp-document-private.h"

gboolean
sp_decode_causes (SpDocumentBuilder *builder,
                  SpAddressStacks *stacks,
                  SpProcess *process,
                  gint64 time,
                  SpCursor block)
{
  g_auto (SpStackDecoder) decoder = sp_stack_decoder_make (stacks, process);
  g_auto (SpCausesIter) iter;

  sp_causes_iter_init (&iter, time, block);
  while (builder->error == NULL && builder->wait_facts != NULL && sp_causes_iter_next (&iter))
    {
      SpWaitFact fact = {
        iter.block.time,  sp_block_iter_get_tid (&iter.block, sp_process_get_pid (process)),
        iter.kind,        SP_NO_ID,
        iter.observation, iter.queue_time
      };

      if (sp_fact_is_wakeup (fact.kind))
        fact.stack = sp_stack_decoder_get_id (&decoder, &iter.stack, fact.time);
      fact.observation.name = sp_document_builder_intern (builder, fact.observation.name, NULL);

      if (!sp_array_try_append (builder->wait_facts->facts, &fact, sizeof fact))
        sp_document_builder_fail (builder, G_IO_ERROR_MESSAGE_TOO_LARGE,
                                  "the causes of its waits do not fit in memory");
    }

  return !sp_block_iter_failed (&iter.block);
}
