/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: BSD-2-Clause */

#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define SP_CAPTURE_EXPORT extern "C" __attribute__ ((visibility ("default")))
#else
#define SP_CAPTURE_EXPORT __attribute__ ((visibility ("default")))
#endif

/* SpCaptureBool is 0 or 1. It is an int because language bindings would read a returned `bool` as
 * an int, and only one byte of that would be defined.
 */
#ifdef __GI_SCANNER__
#define SpCaptureBool bool
#else
typedef int SpCaptureBool;
#endif

/* The structures here are the frames of a `.syscap` file, as a machine of this byte order stores
 * them. Times are nanoseconds of CLOCK_MONOTONIC. Padding may hold anything.
 */

#define SP_CAPTURE_HEADER_SIZE 256
#define SP_CAPTURE_MAX_FRAME_SIZE 65528

/* The first four bytes of a capture, in either byte order. */
#define SP_CAPTURE_MAGIC "\x5e\x97\xca\xfd"

/* Blocks are embedded files with the path SP_CAPTURE_BLOCK_PREFIX "KIND/VERSION/SERIAL". */
#define SP_CAPTURE_BLOCK_PREFIX "sysprof-sp/"

/* Context markers in a stack. Each says what kind of addresses follow it. Addresses before the
 * first marker are user addresses.
 */
#define SP_CAPTURE_CONTEXT_HYPERVISOR ((uint64_t) -32)
#define SP_CAPTURE_CONTEXT_KERNEL ((uint64_t) -128)
#define SP_CAPTURE_CONTEXT_USER ((uint64_t) -512)
#define SP_CAPTURE_CONTEXT_GUEST ((uint64_t) -2048)
#define SP_CAPTURE_CONTEXT_GUEST_KERNEL ((uint64_t) -2176)
#define SP_CAPTURE_CONTEXT_GUEST_USER ((uint64_t) -2560)

/* The kernel keeps the 4095 highest values for markers. */
#define SP_CAPTURE_IS_CONTEXT(address) ((uint64_t) (address) >= (uint64_t) -4095)

/* A jitmap token is this value plus a serial number. 32-bit writers use 0xE0000000 instead. That
 * can also be a real address, so it is a token only if a jitmap frame defines it.
 */
#define SP_CAPTURE_JITMAP_BASE UINT64_C (0xE000000000000000)
#define SP_CAPTURE_IS_JITMAP(address) ((uint64_t) (address) >> 32 == SP_CAPTURE_JITMAP_BASE >> 32)

typedef enum
{
  SP_CAPTURE_FRAME_TIMESTAMP = 1,      /* SpCaptureFrame */
  SP_CAPTURE_FRAME_SAMPLE = 2,         /* SpCaptureSample */
  SP_CAPTURE_FRAME_MAP = 3,            /* SpCaptureMap */
  SP_CAPTURE_FRAME_PROCESS = 4,        /* SpCaptureProcess */
  SP_CAPTURE_FRAME_FORK = 5,           /* SpCaptureFork */
  SP_CAPTURE_FRAME_EXIT = 6,           /* SpCaptureFrame */
  SP_CAPTURE_FRAME_JITMAP = 7,         /* SpCaptureJitmap */
  SP_CAPTURE_FRAME_COUNTER_DEFINE = 8, /* SpCaptureCounterDefine */
  SP_CAPTURE_FRAME_COUNTER_SET = 9,    /* SpCaptureCounterSet */
  SP_CAPTURE_FRAME_MARK = 10,          /* SpCaptureMark */
  SP_CAPTURE_FRAME_METADATA = 11,      /* SpCaptureMetadata */
  SP_CAPTURE_FRAME_LOG = 12,           /* SpCaptureLog */
  SP_CAPTURE_FRAME_FILE_CHUNK = 13,    /* SpCaptureFileChunk */
  SP_CAPTURE_FRAME_ALLOCATION = 14,    /* SpCaptureAllocation */
  SP_CAPTURE_FRAME_OVERLAY = 15,       /* SpCaptureOverlay */
  SP_CAPTURE_FRAME_TRACE = 16,         /* SpCaptureTrace */
  SP_CAPTURE_FRAME_DBUS_MESSAGE = 17,  /* SpCaptureDBusMessage */
} SpCaptureFrameType;

typedef struct
{
  uint16_t size; /* of the whole frame; a multiple of 8 */
  int16_t cpu;   /* or -1 */
  int32_t pid;   /* or -1 */
  int64_t time;
  uint8_t type; /* an SpCaptureFrameType, or one that a later writer added */
  uint8_t padding[3];
  uint32_t tag;
} SpCaptureFrame;

typedef struct
{
  SpCaptureFrame frame;
  uint16_t n_addresses;
  uint16_t padding;
  int32_t tid;
  uint64_t addresses[]; /* innermost first */
} SpCaptureSample;

typedef struct
{
  SpCaptureFrame frame;
  uint64_t start;
  uint64_t end; /* exclusive */
  uint64_t offset;
  uint64_t inode; /* 0 if not known */
  char path[];    /* see also sp_capture_map_get_build_id() */
} SpCaptureMap;

typedef struct
{
  SpCaptureFrame frame;
  char cmdline[];
} SpCaptureProcess;

typedef struct
{
  SpCaptureFrame frame;
  int32_t child_pid;
  uint32_t padding;
} SpCaptureFork;

typedef struct
{
  SpCaptureFrame frame;
  uint32_t n_entries;
  uint8_t entries[]; /* see sp_capture_jitmap_next() */
} SpCaptureJitmap;

typedef enum
{
  SP_CAPTURE_COUNTER_INT64 = 0,
  SP_CAPTURE_COUNTER_DOUBLE = 1,
} SpCaptureCounterKind;

typedef union
{
  int64_t as_int64;
  double as_double;
} SpCaptureCounterValue;

typedef struct
{
  char category[32];
  char name[32];
  char description[52];
  uint32_t id : 24;  /* from sp_capture_writer_request_counters() */
  uint32_t kind : 8; /* SpCaptureCounterKind */
  SpCaptureCounterValue value;
} SpCaptureCounter;

typedef struct
{
  SpCaptureFrame frame;
  uint16_t n_counters;
  uint8_t padding[6];
  SpCaptureCounter counters[];
} SpCaptureCounterDefine;

/* Id 0 is an empty slot. Old writers leave stale bytes in unused slots: ignore undefined ids. */
typedef struct
{
  uint32_t ids[8];
  SpCaptureCounterValue values[8];
} SpCaptureCounterGroup;

typedef struct
{
  SpCaptureFrame frame;
  uint16_t n_groups;
  uint8_t padding[6];
  SpCaptureCounterGroup groups[];
} SpCaptureCounterSet;

typedef struct
{
  SpCaptureFrame frame;
  int64_t duration;
  char group[24];
  char name[40];
  char message[];
} SpCaptureMark;

typedef struct
{
  SpCaptureFrame frame;
  char id[40];
  char value[];
} SpCaptureMetadata;

typedef struct
{
  SpCaptureFrame frame;
  uint16_t severity; /* a GLogLevelFlags level */
  uint8_t padding[6];
  char domain[32];
  char message[];
} SpCaptureLog;

typedef struct
{
  SpCaptureFrame frame;
  uint8_t is_last : 1;
  uint8_t padding;
  uint16_t n_bytes;
  char path[256];
  uint8_t data[];
} SpCaptureFileChunk;

typedef struct
{
  SpCaptureFrame frame;
  uint64_t pointer;
  int64_t size; /* 0 means that @pointer was freed */
  int32_t tid;
  uint16_t n_addresses;
  uint16_t padding;
  uint64_t addresses[];
} SpCaptureAllocation;

typedef struct
{
  SpCaptureFrame frame;
  uint8_t layer;
  uint8_t padding[3];
  uint16_t source_length;
  uint16_t destination_length;
  char source[]; /* the destination follows, at source + source_length + 1 */
} SpCaptureOverlay;

typedef struct
{
  SpCaptureFrame frame;
  uint16_t n_addresses;
  uint8_t entering : 1;
  uint8_t padding;
  int32_t tid;
  uint64_t addresses[];
} SpCaptureTrace;

typedef enum
{
  SP_CAPTURE_BUS_SYSTEM = 0,
  SP_CAPTURE_BUS_SESSION = 1,
  SP_CAPTURE_BUS_ACCESSIBILITY = 2,
  SP_CAPTURE_BUS_OTHER = 3,
} SpCaptureBus;

/* The message did not fit in a frame, and is left out. */
#define SP_CAPTURE_DBUS_TOO_LARGE 1

typedef struct
{
  SpCaptureFrame frame;
  uint16_t bus : 2; /* SpCaptureBus */
  uint16_t flags : 14;
  uint16_t n_bytes;
  uint8_t data[];
} SpCaptureDBusMessage;

/**
 * sp_capture_current_time:
 *
 * Returns: the current time on the clock that captures use, in nanoseconds
 */
SP_CAPTURE_EXPORT int64_t sp_capture_current_time (void);

/**
 * sp_capture_map_get_build_id:
 * @map: a frame from a reader
 *
 * Returns: (nullable): the build ID in lower-case hex, if the frame has one
 */
SP_CAPTURE_EXPORT const char *sp_capture_map_get_build_id (const SpCaptureMap *map);

/* A position in a jitmap frame. Start with all zeroes. */
typedef struct
{
  uint32_t index;
  uint32_t offset;
} SpCaptureJitmapIter;

/**
 * sp_capture_jitmap_next:
 * @jitmap: a frame from a reader
 * @iter: the position, which is advanced
 * @token: (out): the address that stands for the name in stacks
 *
 * Returns: (nullable): the next name, or %NULL after the last
 */
SP_CAPTURE_EXPORT const char *
sp_capture_jitmap_next (const SpCaptureJitmap *jitmap, SpCaptureJitmapIter *iter, uint64_t *token);

/**
 * sp_capture_parse_block_path:
 * @path: the path of an embedded file
 * @kind: the kind of block to look for
 *
 * Returns: the block's version, or 0 if @path is not that of a block of @kind
 */
SP_CAPTURE_EXPORT unsigned sp_capture_parse_block_path (const char *path, const char *kind);
