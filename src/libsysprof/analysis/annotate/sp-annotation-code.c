/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "analysis/annotate/sp-annotation-private.h"
#include "analysis/annotate/sp-disassembler-private.h"

/* A small function may be inlined into thousands of others, and each costs a run of objdump. */
#define MAX_HOSTS 50

/* Without a disassembly, up to this many addresses of a Host are looked up to find its source
 * lines.
 */
#define MAX_PROBES 8192

/* A symbol in whose machine code the annotated function was sampled: the function's own, or that of
 * a caller into which it was inlined.
 */
typedef struct
{
  guint64 offset;
  guint64 size;
  gint64 weight;
  gboolean is_own;
} Host;

typedef struct
{
  SpTallies *tallies;
  SpBinary *binary;
  GArray *frames;
  GCancellable *cancellable;
} Reader;

/* What the debug info says of one address. */
typedef struct
{
  SpResolvedOffset code;
  const char *host;
  const char *innermost;
  const SpInlineFrame *own; /* the innermost frame of the function or its closures, or NULL */
  gboolean is_outermost;
} Place;

static Place
look_up (Reader *reader, guint64 offset)
{
  const SpInlineFrame *closure = NULL;
  Place place = { 0 };

  g_array_set_size (reader->frames, 0);
  sp_binary_resolve (reader->binary, &offset, 1, &place.code, reader->frames, NULL);

  for (guint i = 0; i < reader->frames->len; i++)
    {
      const SpInlineFrame *frame = &g_array_index (reader->frames, SpInlineFrame, i);

      place.is_outermost = g_str_equal (frame->function, reader->tallies->function->name);
      place.host = frame->function;
      if (i == 0)
        place.innermost = frame->function;
      if (place.own == NULL && place.is_outermost)
        place.own = closure != NULL ? closure : frame;
      else if (closure == NULL && frame->line != 0 &&
               sp_tallies_is_closure (reader->tallies, frame->function))
        closure = frame;
    }

  return place;
}

static int
compare_weights (gconstpointer a, gconstpointer b)
{
  return (((const Host *) a)->weight < ((const Host *) b)->weight) -
         (((const Host *) a)->weight > ((const Host *) b)->weight);
}

static int
compare_offsets (gconstpointer a, gconstpointer b)
{
  return (((const Host *) a)->offset > ((const Host *) b)->offset) -
         (((const Host *) a)->offset < ((const Host *) b)->offset);
}

static GArray *
list_hosts (Reader *reader)
{
  GArray *hosts = g_array_new (FALSE, FALSE, sizeof (Host));
  Host *last = NULL;

  for (GTreeNode *node = g_tree_node_first (reader->tallies->offsets);
       node != NULL && !g_cancellable_is_cancelled (reader->cancellable);
       node = g_tree_node_next (node))
    {
      const SpOffsetTally *sampled = g_tree_node_value (node);

      if (last == NULL || sampled->offset - last->offset >= last->size)
        {
          Place place = look_up (reader, sampled->offset);

          /* If the debug info does not mention the function at this address, assume that all of the
           * symbol's code belongs to it.
           */
          Host host = { place.code.function_offset, place.code.function_size,
                        .is_own = place.is_outermost || place.own == NULL };

          if (host.size == 0)
            continue;

          g_array_append_val (hosts, host);
          last = &g_array_index (hosts, Host, hosts->len - 1);
        }

      last->weight += MIN (sampled->tally.total, G_MAXINT64 - last->weight);
    }

  return hosts;
}

static SpLineTally *
add_lines (Reader *reader, const Place *place)
{
  if (place->own == NULL)
    return NULL;

  sp_tallies_add_line (reader->tallies, place->own->decl_file, place->own->decl_line);
  return sp_tallies_add_line (reader->tallies, place->own->file, place->own->line);
}

static void
probe_host (Reader *reader, const Host *host)
{
  guint64 n_probes = MIN (host->size, MAX_PROBES);

  for (guint64 i = 0; i < n_probes; i++)
    {
      Place place = look_up (reader, host->offset + i * (host->size / n_probes));

      add_lines (reader, &place);
    }
}

static const char *
keep (Reader *reader, const char *text)
{
  return g_string_chunk_insert_const (reader->tallies->annotation->strings, text);
}

/* Adds an instruction with the weight of all sampled offsets from @offset up to @end. A range is
 * needed because a caller's offset lies inside its call instruction, not at its start.
 */
static void
add_instruction (Reader *reader,
                 const Host *host,
                 const SpInstruction *instruction,
                 guint64 offset,
                 guint64 end,
                 GPtrArray *lines)
{
  SpTallies *tallies = reader->tallies;
  Place place = look_up (reader, offset);
  SpLineTally *line = add_lines (reader, &place);
  SpAnnotatedInstruction item = { .address = instruction->vaddr, .line = SP_NO_ID };

  for (GTreeNode *node =
           g_tree_lower_bound (tallies->offsets, &(SpOffsetTally){ .offset = offset });
       node != NULL; node = g_tree_node_next (node))
    {
      const SpOffsetTally *sampled = g_tree_node_value (node);

      if (sampled->offset >= end)
        break;

      item.self += sampled->tally.self;
      item.total += MIN (sampled->tally.total, G_MAXINT64 - item.total);
      if (line == NULL)
        line = sampled->line;
    }

  if (!host->is_own && place.own == NULL && item.total == 0)
    return;

  item.text = keep (reader, instruction->text);
  item.host = keep (reader, place.host != NULL ? place.host : tallies->function->name);
  if (place.own != NULL && place.own->function != place.innermost)
    item.inlined = keep (reader, place.innermost);

  g_array_append_val (tallies->annotation->instructions, item);
  g_ptr_array_add (lines, line);
}

static gboolean
disassemble_host (Reader *reader, const Host *host, GPtrArray *lines)
{
  g_autoptr (GArray) listing = NULL;
  g_autoptr (GError) error = NULL;
  guint64 vaddr = 0;

  sp_binary_offset_to_vaddr (reader->binary, host->offset, &vaddr);
  listing = sp_disassemble (reader->binary, vaddr, host->size, reader->cancellable, &error);
  if (listing == NULL)
    {
      sp_annotation_add_notice (reader->tallies->annotation, "There is no disassembly: %s.",
                                error->message);
      return FALSE;
    }

  for (guint i = 0; i < listing->len; i++)
    {
      const SpInstruction *instruction = &g_array_index (listing, SpInstruction, i);
      guint64 end = i + 1 < listing->len ? instruction[1].vaddr - vaddr : host->size;

      add_instruction (reader, host, instruction, host->offset + (instruction->vaddr - vaddr),
                       host->offset + end, lines);
    }

  return TRUE;
}

void
sp_tallies_add_code (SpTallies *self,
                     SpBinary *binary,
                     gboolean disassemble,
                     GPtrArray *instruction_lines,
                     GCancellable *cancellable)
{
  g_autoptr (GArray) frames = g_array_new (FALSE, FALSE, sizeof (SpInlineFrame));
  Reader reader = { self, binary, frames, cancellable };
  g_autoptr (GArray) hosts = list_hosts (&reader);

  if (disassemble && hosts->len == 0)
    sp_annotation_add_notice (self->annotation,
                              "There is no disassembly: nothing in %s tells where the function "
                              "begins and ends.",
                              sp_binary_get_path (binary));

  if (hosts->len > MAX_HOSTS)
    {
      if (disassemble)
        sp_annotation_add_notice (
            self->annotation,
            "The function is inlined in %u others. The instructions are those "
            "of the %d heaviest.",
            hosts->len, MAX_HOSTS);
      g_array_sort (hosts, compare_weights);
      g_array_set_size (hosts, MAX_HOSTS);
      g_array_sort (hosts, compare_offsets);
    }

  for (guint i = 0; i < hosts->len && !g_cancellable_is_cancelled (cancellable); i++)
    {
      const Host *host = &g_array_index (hosts, Host, i);

      if (!disassemble || !disassemble_host (&reader, host, instruction_lines))
        probe_host (&reader, host);
    }
}
