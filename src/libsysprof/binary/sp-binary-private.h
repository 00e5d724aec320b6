/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <elfutils/libdw.h>
#include <gio/gio.h>

#include "binary/sp-symbol-options.h"

/* One ELF file, of any class, byte order and machine. Any thread may use it.
 *
 * Opening reads only the headers. Call frame information, symbols and DWARF are each loaded on
 * first use under a lock of their own, so naming never holds up unwinding. The contents stay
 * readable after the file is deleted or replaced. Users keep per-binary caches as object data.
 *
 * An "offset" is a position in the file: address - mapping start + mapping offset. A "vaddr" is
 * an address as the file was linked.
 */
#define SP_TYPE_BINARY (sp_binary_get_type ())
G_DECLARE_FINAL_TYPE (SpBinary, sp_binary, SP, BINARY, GObject)

/* Opens @path as it is. To find the file behind a mapping, use SpBinaryStore. @options may be
 * NULL.
 */
SpBinary *sp_binary_new (const char *path, SpSymbolOptions *options, GError **error);

/* The vDSO of this process. Until the next boot, every process with the same word size has the same
 * one.
 */
SpBinary *sp_binary_new_for_vdso (SpSymbolOptions *options, GError **error);

/* The path under which the binary was requested. */
const char *sp_binary_get_path (SpBinary *self);

/* Lower-case hex, or NULL. */
const char *sp_binary_get_build_id (SpBinary *self);

/* EM_X86_64, EM_AARCH64 and so on. */
guint sp_binary_get_machine (SpBinary *self);
gboolean sp_binary_is_64_bit (SpBinary *self);
gboolean sp_binary_is_big_endian (SpBinary *self);

/* The vaddr of the entry point, or 0. */
guint64 sp_binary_get_entry (SpBinary *self);

/* These fail outside the loadable segments. They take no lock. */
gboolean sp_binary_offset_to_vaddr (SpBinary *self, guint64 offset, guint64 *vaddr);
gboolean sp_binary_vaddr_to_offset (SpBinary *self, guint64 vaddr, guint64 *offset);

/* Finds a section such as ".plt" or ".gopclntab". Takes no lock. */
gboolean sp_binary_find_section (SpBinary *self, const char *name, guint64 *vaddr, guint64 *size);

/* Reads up to @size bytes of code or data at @vaddr, and returns how many there were. */
gsize sp_binary_read (SpBinary *self, guint64 vaddr, void *buffer, gsize size);

/* libdw's handles are not thread-safe: hold this lock from sp_binary_find_cfi_frame() until the
 * last use of the frame and of the expressions that libdw gives for it.
 */
void sp_binary_lock_cfi (SpBinary *self);
void sp_binary_unlock_cfi (SpBinary *self);

/* The CFI row for @vaddr, from .eh_frame or else from .debug_frame, here or in the debug file.
 * Release it with free(). NULL if there is none.
 */
Dwarf_Frame *sp_binary_find_cfi_frame (SpBinary *self, guint64 vaddr);

/* The vaddrs [@start, @end) of the .eh_frame FDE that covers @vaddr. Needs no lock held. */
gboolean sp_binary_find_fde (SpBinary *self, guint64 vaddr, guint64 *start, guint64 *end);

/* The name of the function symbol that covers @vaddr, or NULL; @start and @end (vaddrs) are
 * nullable. Loads the symbol tables, but no DWARF.
 */
const char *sp_binary_find_symbol (SpBinary *self, guint64 vaddr, guint64 *start, guint64 *end);

/* The same for a variable in .data or .bss. Keep the result, because this is slow. */
const char *sp_binary_find_variable (SpBinary *self, guint64 vaddr, guint64 *start, guint64 *end);

/* The vaddr of the dynamic symbol @name, or 0. It reads all dynamic symbols for each call. */
guint64 sp_binary_find_export (SpBinary *self, const char *name);

/* Calls @func for each dynamic symbol that the binary defines and that begins with @prefix. */
typedef void (*SpExportFunc) (const char *name, guint64 vaddr, guint64 size, gpointer user_data);
void
sp_binary_list_exports (SpBinary *self, const char *prefix, SpExportFunc func, gpointer user_data);

/* One function of an inline chain. The strings are valid UTF-8 of at most SP_MAX_NAME_LENGTH
 * bytes. They live as long as the binary, in which equal strings have equal pointers.
 */
typedef struct
{
  const char *function;  /* demangled; never NULL or empty */
  const char *decl_file; /* where the function is defined, or NULL */
  /* The file of the address itself, or for an outer frame that of its call to the next inner frame.
   */
  const char *file;
  guint32 decl_line; /* 0 if unknown */
  guint32 line;      /* 0 if unknown */
} SpInlineFrame;

typedef struct
{
  /* The machine code that holds the address, as a file offset and a size: from its symbol, its
   * DWARF or its FDE. With none of those, the address itself and size 0.
   */
  guint64 function_offset;
  guint64 function_size;

  /* The chain, innermost first. All but the last are inlined. No frames means no name. */
  guint32 first_frame;
  guint32 n_frames;
} SpResolvedOffset;

/* Names @n_offsets file offsets, which may be in any order: fills @results and appends
 * SpInlineFrame to @frames. For a return address, pass the byte before it. Calls on one binary are
 * serialized, and calls on different binaries run in parallel. Returns FALSE only if it was
 * cancelled.
 */
gboolean sp_binary_resolve (SpBinary *self,
                            const guint64 *offsets,
                            gsize n_offsets,
                            SpResolvedOffset *results,
                            GArray *frames,
                            GCancellable *cancellable);

/* Frees the DWARF that resolving has loaded, which can be large. Strings stay valid, and a later
 * sp_binary_resolve() loads what it needs again.
 */
void sp_binary_trim (SpBinary *self);

/* The best source of names that a binary has. */
typedef enum
{
  SP_BINARY_NAMES_NONE,
  SP_BINARY_NAMES_EXPORTED,   /* stripped: only the dynamic symbols */
  SP_BINARY_NAMES_SYMBOLS,    /* a symbol table, MiniDebugInfo or Go's own table */
  SP_BINARY_NAMES_DEBUG_INFO, /* DWARF, whether or not the options ask for it to be read */
} SpBinaryNames;

SpBinaryNames sp_binary_get_names (SpBinary *self);

/* What has gone wrong so far, such as a stale debug file or damaged DWARF: whole sentences in
 * UTF-8 that name the file, each once. Merely being stripped is not a notice. Ask after
 * resolving. Never NULL; free with g_strfreev().
 */
char **sp_binary_dup_notices (SpBinary *self);
