/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: BSD-2-Clause */

#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "sp-capture-joiner.h"

/* A file whose last chunk is still to come. */
typedef struct
{
  char path[256]; /* first member, so a plain path can be the search key */
  uint8_t *data;
  size_t size;
  size_t capacity;
  int error;
} PartialFile;

struct SpCaptureJoiner
{
  size_t max_size;
  void *files; /* a tsearch() tree, as a hostile capture can start very many files */
};

static int
compare_paths (const void *a, const void *b)
{
  return strcmp (a, b);
}

static void
partial_file_free (void *data)
{
  PartialFile *file = data;

  free (file->data);
  free (file);
}

/* Returns 0 or an errno. */
static int
append (PartialFile *file, const SpCaptureFileChunk *chunk, size_t max_size)
{
  size_t size = file->size + chunk->n_bytes;

  if (chunk->n_bytes > max_size - file->size)
    return EFBIG;

  if (size >= file->capacity)
    {
      size_t capacity = size + 1 + (chunk->is_last ? 0 : size / 2);
      uint8_t *data = capacity > size ? realloc (file->data, capacity) : NULL;

      if (data == NULL)
        return ENOMEM;
      file->data = data;
      file->capacity = capacity;
    }

  memcpy (file->data + file->size, chunk->data, chunk->n_bytes);
  file->data[size] = 0;
  file->size = size;
  return 0;
}

static PartialFile *
find_or_begin (SpCaptureJoiner *self, const SpCaptureFileChunk *chunk)
{
  PartialFile **found = tfind (chunk->path, &self->files, compare_paths);
  PartialFile *file;

  if (found != NULL)
    return *found;

  file = calloc (1, sizeof *file);
  if (file == NULL)
    return NULL;

  memcpy (file->path, chunk->path, sizeof file->path);
  if (tsearch (file, &self->files, compare_paths) != NULL)
    return file;

  free (file);
  return NULL;
}

SpCaptureJoiner *
sp_capture_joiner_new (size_t max_size)
{
  SpCaptureJoiner *self = calloc (1, sizeof *self);

  if (self != NULL)
    self->max_size = max_size;
  return self;
}

void
sp_capture_joiner_free (SpCaptureJoiner *self)
{
  if (self != NULL)
    tdestroy (self->files, partial_file_free);
  free (self);
}

void *
sp_capture_joiner_add (SpCaptureJoiner *self, const SpCaptureFileChunk *chunk, size_t *size)
{
  PartialFile *file = find_or_begin (self, chunk);
  void *data;
  int code;

  *size = 0;
  if (file == NULL)
    {
      errno = ENOMEM;
      return NULL;
    }

  if (file->error == 0 && (file->error = append (file, chunk, self->max_size)) != 0)
    {
      free (file->data);
      file->data = NULL;
      file->size = 0;
    }

  if (!chunk->is_last)
    {
      errno = EAGAIN;
      return NULL;
    }

  data = file->data;
  *size = file->size;
  code = file->error;
  tdelete (file, &self->files, compare_paths);
  free (file);
  if (data == NULL)
    errno = code;
  return data;
}
