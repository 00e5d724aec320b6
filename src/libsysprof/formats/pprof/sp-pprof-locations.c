/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "base/sp-id-map-private.h"
#include "base/sp-room-private.h"
#include "binary/sp-binary-store-private.h"
#include "formats/named/sp-named-profile-private.h"
#include "formats/pprof/sp-pprof-locations-private.h"

/* A run of frames. Empty until the location is needed. */
typedef struct
{
  guint32 start;
  guint32 length;
} Location;

typedef struct
{
  guint32 module;
  guint64 bias; /* address - offset */

  /* For a file; cleared once the binary has been looked for. */
  const char *path;
  const char *build_id;
  SpBinary *binary;
} Mapping;

struct _SpPprofLocations
{
  SpPprofFile *file;
  SpDocumentBuilder *builder;
  SpBinaryStore *store;
  GPtrArray *binaries;
  GCancellable *cancellable;

  char *program;
  Mapping *mappings;
  Location *locations;
  GArray *frames;
};

/* Accept only hex digits, since some writers put Go's own build ids, or hashes of the file, in this
 * field.
 */
static const char *
get_build_id (SpPprofLocations *self, const SpPprof__Mapping *item)
{
  const char *text = sp_pprof_file_get_string (self->file, item->build_id_index);

  return text != NULL && text[strspn (text, "0123456789abcdef")] == '\0' ? text : NULL;
}

static Mapping
read_mapping (SpPprofLocations *self, guint32 position)
{
  sp_pprof_auto SpPprof__Mapping *item =
      sp_pprof_file_unpack (self->file, SP_PPROF_MAPPINGS, position);
  const char *path = item != NULL ? sp_pprof_file_get_string (self->file, item->path_index) : NULL;
  SpCodeKind kind;
  guint32 module;

  if (path == NULL)
    return (Mapping){ SP_MODULE_NONE };

  kind = sp_code_kind_for_path (path);
  module = sp_document_builder_add_module (self->builder, path, get_build_id (self, item), kind);

  if (kind == SP_CODE_KIND_PROGRAM && self->program == NULL)
    self->program = g_path_get_basename (path);

  if (kind != SP_CODE_KIND_PROGRAM && kind != SP_CODE_KIND_LIBRARY)
    return (Mapping){ module };

  return (Mapping){ module, item->start - item->file_offset, path, get_build_id (self, item) };
}

SpPprofLocations *
sp_pprof_locations_new (SpPprofFile *file,
                        SpDocumentBuilder *builder,
                        SpSymbolOptions *options,
                        GCancellable *cancellable)
{
  SpPprofLocations *self = g_new0 (SpPprofLocations, 1);
  guint n_mappings = sp_pprof_file_get_length (file, SP_PPROF_MAPPINGS);

  self->file = file;
  self->builder = builder;
  self->store = sp_binary_store_new (options);
  self->binaries = g_ptr_array_new_with_free_func (g_object_unref);
  self->cancellable = cancellable;
  self->mappings = g_new (Mapping, n_mappings);
  self->locations = g_new0 (Location, sp_pprof_file_get_length (file, SP_PPROF_LOCATIONS));
  self->frames = g_array_new (FALSE, FALSE, sizeof (guint32));

  for (guint i = 0; i < n_mappings; i++)
    self->mappings[i] = read_mapping (self, i);

  return self;
}

void
sp_pprof_locations_free (SpPprofLocations *self)
{
  g_ptr_array_unref (self->binaries);
  g_object_unref (self->store);
  g_free (self->program);
  g_free (self->mappings);
  g_free (self->locations);
  g_array_unref (self->frames);
  g_free (self);
}

const char *
sp_pprof_locations_get_program (SpPprofLocations *self)
{
  return self->program;
}

static void
add_frame (SpPprofLocations *self,
           guint32 function,
           const char *file,
           guint32 line,
           guint64 offset,
           gboolean inlined)
{
  guint32 frame =
      sp_document_builder_add_frame (self->builder, function, file, line, offset, inlined);

  if (sp_array_has_room (self->frames, 1))
    g_array_append_val (self->frames, frame);
  else
    sp_document_builder_fail (self->builder, G_IO_ERROR_MESSAGE_TOO_LARGE,
                              "its locations do not fit in memory");
}

static gboolean
add_line (SpPprofLocations *self,
          const SpPprof__Line *line,
          guint32 module,
          guint64 offset,
          gboolean inlined)
{
  guint32 position = sp_pprof_file_find (self->file, SP_PPROF_FUNCTIONS, line->function_id);
  sp_pprof_auto SpPprof__Function *item =
      sp_pprof_file_unpack (self->file, SP_PPROF_FUNCTIONS, position);
  const char *name;

  if (item == NULL)
    return FALSE;

  name = sp_pprof_file_get_string (self->file,
                                   item->name_index != 0 ? item->name_index : item->symbol_index);
  if (name == NULL)
    return FALSE;

  /* The source file goes with the frame and not with the function, because writers repeat a
   * function for each file that it has lines in.
   */
  add_frame (self, sp_document_builder_add_function (self->builder, module, name, NULL),
             sp_pprof_file_get_string (self->file, item->file_index),
             CLAMP (line->line, 0, G_MAXINT32), offset, inlined);
  return TRUE;
}

static void
find_binary (SpPprofLocations *self, Mapping *mapping)
{
  SpBinaryRequest request = { g_steal_pointer (&mapping->path), mapping->build_id };
  g_autoptr (GError) error = NULL;

  if (request.build_id == NULL)
    {
      sp_document_builder_set_module_problem (
          self->builder, mapping->module, "the profile has neither its names nor its build ID",
          "`go tool pprof -proto PROGRAM FILE` writes a copy of the profile with names.",
          SP_REMEDY_KIND_OTHER);
      return;
    }

  mapping->binary =
      sp_binary_store_fetch (self->store, &request, NULL, NULL, self->cancellable, &error);
  if (mapping->binary != NULL)
    g_ptr_array_add (self->binaries, mapping->binary);
  else
    sp_document_builder_set_module_problem (
        self->builder, mapping->module, error->message,
        "Point --sysroot or --debug-dir at the build that was profiled.", SP_REMEDY_KIND_LOCATE);
}

static void
add_address (SpPprofLocations *self, Mapping *mapping, guint64 offset)
{
  g_autoptr (GArray) chain = g_array_new (FALSE, FALSE, sizeof (SpInlineFrame));
  SpResolvedOffset result = { .function_offset = offset };

  if (mapping->path != NULL)
    find_binary (self, mapping);

  if (mapping->binary != NULL &&
      !sp_binary_resolve (mapping->binary, &offset, 1, &result, chain, self->cancellable))
    result.n_frames = 0;

  for (guint i = result.n_frames; i > 0; i--)
    {
      const SpInlineFrame *frame =
          &g_array_index (chain, SpInlineFrame, result.first_frame + i - 1);

      add_frame (
          self,
          sp_document_builder_add_function (self->builder, mapping->module, frame->function, NULL),
          frame->file, frame->line, offset, i < result.n_frames);
    }

  if (result.n_frames == 0)
    add_frame (self,
               sp_document_builder_add_unnamed_function (self->builder, mapping->module,
                                                         result.function_offset),
               NULL, 0, offset, FALSE);
}

static Location
read_location (SpPprofLocations *self, guint32 position)
{
  sp_pprof_auto SpPprof__Location *item =
      sp_pprof_file_unpack (self->file, SP_PPROF_LOCATIONS, position);
  guint32 index = sp_pprof_file_find (self->file, SP_PPROF_MAPPINGS, item->mapping_id);
  Mapping *mapping = index != SP_ID_NONE ? &self->mappings[index] : &(Mapping){ SP_MODULE_NONE };
  guint64 offset = item->address != 0 ? item->address - mapping->bias : 0;
  guint32 start = self->frames->len;
  gboolean named = FALSE;

  for (gsize i = item->n_lines; i > 0; i--)
    named |= add_line (self, item->lines[i - 1], mapping->module, offset, named);

  if (!named)
    add_address (self, mapping, offset);

  return (Location){ start, self->frames->len - start };
}

gboolean
sp_pprof_locations_append (SpPprofLocations *self, guint64 id, GArray *stack)
{
  guint32 position = sp_pprof_file_find (self->file, SP_PPROF_LOCATIONS, id);
  Location *location;

  if (position == SP_ID_NONE)
    return FALSE;

  location = &self->locations[position];
  if (location->length == 0)
    *location = read_location (self, position);

  g_array_append_vals (stack, &g_array_index (self->frames, guint32, location->start),
                       location->length);
  return TRUE;
}
