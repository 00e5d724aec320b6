/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "base/sp-cursor-private.h"
#include "base/sp-limits.h"
#include "base/sp-regular-file-private.h"
#include "symbols/jit/sp-jitdump-private.h"

/* The layout is that of tools/perf/Documentation/jitdump-specification.txt in Linux. */
#define MAGIC 0x4A695444
#define FILE_HEADER_SIZE 40
#define RECORD_HEADER_SIZE 16
#define FLAG_ARCH_TIMESTAMP 1

enum
{
  RECORD_LOAD = 0,
  RECORD_MOVE = 1,
  RECORD_DEBUG_INFO = 2,
};

/* V8 puts this signature in the header's padding. It also adds the size of an ELF header to the
 * addresses in its line tables, to suit the files that `perf inject` makes.
 */
#define V8_SIGNATURE 0xDEADBEEF
#define V8_LINE_BIAS 64

/* All that is read of a record: its fields and the longest name, but not the code after them. */
#define RECORD_PREFIX_SIZE (SP_MAX_NAME_LENGTH + 64)
#define BUFFER_SIZE (4 * SP_MAX_NAME_LENGTH)
#define MAX_LINES_SIZE (16 << 20)

struct _SpJitdump
{
  int fd;
  char *path;
  guint64 position; /* 0 until the header is read */
  gboolean swap;
  gboolean untimed;
  gboolean broken;
  guint64 line_bias;

  /* The lines of the function that the next record may load. */
  SpJitFunction next;
  /* Maps the JIT's id of a function to its index in the list. Move records refer to that id. */
  SpIdMap loaded;
};

gboolean
sp_jitdump_matches_path (const char *path)
{
  const char *name = strrchr (path, '/');

  return name != NULL && g_str_has_prefix (name, "/jit-") && g_ascii_isdigit (name[5]) &&
         (g_str_has_suffix (name, ".dump") || g_str_has_suffix (name, ".dump (deleted)"));
}

SpJitdump *
sp_jitdump_new (int fd, const char *path)
{
  SpJitdump *self = g_new0 (SpJitdump, 1);

  self->fd = fd;
  self->path = g_strdup (path);
  return self;
}

void
sp_jitdump_free (SpJitdump *self)
{
  sp_clear_fd (&self->fd);
  sp_id_map_clear (&self->loaded);
  g_free (self->path);
  g_free (self);
}

gboolean
sp_jitdump_is_untimed (const SpJitdump *self)
{
  return self->untimed;
}

static SpCursor
make_cursor (const SpJitdump *self, const guint8 *data, gsize size)
{
  SpCursor in = sp_cursor_make (data, size);

  in.swap = self->swap;
  return in;
}

static gboolean
read_header (SpJitdump *self)
{
  guint8 header[FILE_HEADER_SIZE];
  guint32 magic, size;
  SpCursor in;

  if (pread (self->fd, header, sizeof header, 0) != sizeof header)
    return TRUE;

  in = sp_cursor_make (header, sizeof header);
  magic = sp_cursor_u32 (&in);
  in.swap = self->swap = magic == GUINT32_SWAP_LE_BE (MAGIC);
  sp_cursor_u32 (&in); /* version */
  size = sp_cursor_u32 (&in);
  sp_cursor_u32 (&in); /* machine */
  self->line_bias = sp_cursor_u32 (&in) == V8_SIGNATURE ? V8_LINE_BIAS : 0;
  sp_cursor_take (&in, 12); /* pid and time */
  self->untimed = (sp_cursor_u64 (&in) & FLAG_ARCH_TIMESTAMP) != 0;

  if ((magic != MAGIC && !self->swap) || size < FILE_HEADER_SIZE)
    return FALSE;

  self->position = size;
  return TRUE;
}

static void
add_function (SpJitdump *self, SpJitCode *code, const SpJitFunction *function, guint64 id)
{
  guint length = sp_jit_code_get_length (code);

  sp_jit_code_add (code, function);
  if (sp_jit_code_get_length (code) > length)
    sp_id_map_insert (&self->loaded, id, length);
}

static void
parse_load (SpJitdump *self, SpCursor *in, gint64 time, SpJitCode *code)
{
  SpJitFunction function = { .since = time };
  const char *name;
  guint64 id;

  sp_cursor_take (in, 16); /* pid, tid and vma */
  function.start = sp_cursor_u64 (in);
  function.size = sp_cursor_u64 (in);
  id = sp_cursor_u64 (in);
  in->failed |= sp_cursor_left (in) == 0;
  if (in->failed)
    return;

  name = (const char *) in->at;
  function.name =
      sp_name_store (sp_jit_code_get_strings (code), name, strnlen (name, sp_cursor_left (in)));
  if (self->next.lines_start == function.start)
    {
      function.lines_position = self->next.lines_position;
      function.lines_size = self->next.lines_size;
      function.lines_start = function.start;
      self->next = (SpJitFunction){ 0 };
    }

  add_function (self, code, &function, id);
}

static void
parse_move (SpJitdump *self, SpCursor *in, gint64 time, SpJitCode *code)
{
  SpJitFunction function;
  guint64 start, id;
  guint32 index;

  sp_cursor_take (in, 24); /* pid, tid, vma and the old address */
  start = sp_cursor_u64 (in);
  sp_cursor_u64 (in); /* the size, which cannot change */
  id = sp_cursor_u64 (in);

  index = sp_id_map_lookup (&self->loaded, id);
  if (in->failed || index == SP_ID_NONE)
    return;

  function = g_array_index (code->functions, SpJitFunction, index);
  function.start = start;
  function.since = time;
  add_function (self, code, &function, id);
}

/* @in holds the start of a record of @size bytes, which is whole in the file. */
static gboolean
parse_record (SpJitdump *self, SpCursor in, guint32 size, SpJitCode *code)
{
  guint32 type = sp_cursor_u32 (&in);
  gint64 time;

  sp_cursor_u32 (&in);
  time = sp_cursor_u64 (&in) & G_MAXINT64;
  if (self->untimed)
    time = SP_NAME_ALWAYS;

  if (type == RECORD_LOAD)
    parse_load (self, &in, time, code);
  else if (type == RECORD_MOVE)
    parse_move (self, &in, time, code);
  else if (type == RECORD_DEBUG_INFO && size <= MAX_LINES_SIZE)
    self->next = (SpJitFunction){
      .lines_position = self->position,
      .lines_size = size,
      .lines_start = sp_cursor_u64 (&in),
    };

  return !in.failed;
}

static gboolean
read_records (SpJitdump *self, guint64 file_size, SpJitCode *code)
{
  g_autofree guint8 *buffer = g_malloc (BUFFER_SIZE);
  guint64 buffer_start = 0, buffer_end = 0;

  while (self->position + RECORD_HEADER_SIZE <= file_size)
    {
      const guint8 *record;
      SpCursor header;
      guint32 size;

      if (buffer_end < MIN (file_size, self->position + RECORD_PREFIX_SIZE))
        {
          gsize wanted = MIN (BUFFER_SIZE, file_size - self->position);

          if (pread (self->fd, buffer, wanted, self->position) != (gssize) wanted)
            break;
          buffer_start = self->position;
          buffer_end = buffer_start + wanted;
        }

      record = buffer + (self->position - buffer_start);
      header = make_cursor (self, record + 4, 4);
      size = sp_cursor_u32 (&header);
      if (size > file_size - self->position)
        break;

      if (size < RECORD_HEADER_SIZE ||
          !parse_record (self, make_cursor (self, record, MIN (size, RECORD_PREFIX_SIZE)), size,
                         code))
        return FALSE;

      self->position += size;
    }

  return TRUE;
}

gboolean
sp_jitdump_read (SpJitdump *self, SpJitCode *code, GError **error)
{
  struct stat info;

  if (self->broken || fstat (self->fd, &info) != 0)
    return TRUE;

  if (self->position == 0 && !read_header (self))
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA, "%s is not a jitdump", self->path);
  else if (self->position > 0 && !read_records (self, info.st_size, code))
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                 "the jitdump %s is damaged at byte %" G_GUINT64_FORMAT, self->path,
                 self->position);
  else
    return TRUE;

  self->broken = TRUE;
  return FALSE;
}

void
sp_jitdump_find_line (SpJitdump *self,
                      SpJitCode *code,
                      const SpJitFunction *function,
                      guint64 address,
                      SpInlineFrame *frame)
{
  g_autofree guint8 *record = g_malloc (function->lines_size);
  const char *file = "", *first_file = NULL, *found_file = NULL;
  guint32 first_line = 0, found_line = 0;
  guint64 found_offset = 0;
  SpCursor in;

  if (function->lines_size == 0 ||
      pread (self->fd, record, function->lines_size, function->lines_position) !=
          (gssize) function->lines_size)
    return;

  in = make_cursor (self, record, function->lines_size);
  sp_cursor_take (&in, RECORD_HEADER_SIZE + 8);

  for (guint64 n = sp_cursor_u64 (&in); n > 0; n--)
    {
      guint64 offset = sp_cursor_u64 (&in) - function->lines_start - self->line_bias;
      guint32 line = sp_cursor_u32 (&in);
      const char *name;

      sp_cursor_u32 (&in); /* column */
      name = sp_cursor_string (&in);
      /* perf's own agents write this to mean the same file as in the previous entry. */
      if (!g_str_equal (name, "\xff"))
        file = name;

      /* Node.js 20 writes stray memory into the tables of some functions. */
      if (in.failed || offset > function->size || !g_utf8_validate (file, -1, NULL))
        return;

      if (first_file == NULL)
        {
          first_file = file;
          first_line = line;
        }

      if (offset <= address - function->start && offset >= found_offset)
        {
          found_offset = offset;
          found_file = file;
          found_line = line;
        }
    }

  if (found_file != NULL && found_file[0] != '\0' && first_file[0] != '\0' &&
      MAX (strlen (found_file), strlen (first_file)) <= SP_MAX_NAME_LENGTH)
    {
      frame->decl_file = g_string_chunk_insert_const (sp_jit_code_get_strings (code), first_file);
      frame->decl_line = first_line;
      frame->file = g_string_chunk_insert_const (sp_jit_code_get_strings (code), found_file);
      frame->line = found_line;
    }
}
