/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/resource.h>

#include "sp-test-binary.h"

/* A program that waits until its standard input closes. */
typedef struct
{
  GSubprocess *process;
  int pid;
} Sleeper;

static void
sleeper_clear (Sleeper *self)
{
  g_assert_true (g_output_stream_close (g_subprocess_get_stdin_pipe (self->process), NULL, NULL));
  g_assert_true (g_subprocess_wait_check (self->process, NULL, NULL));
  g_object_unref (self->process);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Sleeper, sleeper_clear)

static Sleeper
sleeper_start (const char *command)
{
  Sleeper self = { g_subprocess_new (G_SUBPROCESS_FLAGS_STDIN_PIPE | G_SUBPROCESS_FLAGS_STDOUT_PIPE,
                                     NULL, "sh", "-c", command, NULL) };
  char text[16] = "";

  g_input_stream_read (g_subprocess_get_stdout_pipe (self.process), text, sizeof text - 1, NULL,
                       NULL);
  self.pid = g_ascii_strtoll (text, NULL, 10);
  g_assert_cmpint (self.pid, >, 0);

  return self;
}

/* Builds "x", which uses "lib.so", and "decoy", which has other names at the same offsets. */
static void
build (const char *flags)
{
  sp_test_enter_directory ();
  sp_test_write_inlines ();
  sp_test_write ("sleeper.c", "#include <stdio.h>\n"
                              "#include <unistd.h>\n"
                              "int main (void) { dprintf (1, \"%d\", getpid ()); getchar (); }\n");
  sp_test_sh ("gcc -O2 -g -c -fPIC -Dmain=exported inlines.c && "
              "gcc %s -shared -o lib.so inlines.o && "
              "gcc %s -o x sleeper.c inlines.o -Wl,--no-as-needed ./lib.so && "
              "gcc -O2 -c -fPIC -Dmain=decoy -Douter=decoy2 -o decoy.o inlines.c && "
              "gcc %s -o decoy sleeper.c decoy.o -Wl,--no-as-needed ./lib.so",
              flags, flags, flags);
}

/* Fills in the executable mapping of @name as the kernel tells it. */
static SpBinaryRequest
read_mapping (int pid, const char *name)
{
  g_autofree char *line = sp_test_output ("grep ' r-xp ' /proc/%d/maps | grep -F '%s'", pid, name);
  SpBinaryRequest request = { .pid = pid };
  int path = 0;

  sscanf (line, "%" SCNx64 "-%" SCNx64 " %*s %" SCNx64 " %*s %" SCNu64 " %n", &request.start,
          &request.end, &request.offset, &request.inode, &path);
  g_assert_cmpint (path, >, 0);
  request.path = g_intern_string (g_strchomp (line + path));

  return request;
}

static SpBinary *
find (const SpBinaryRequest *request, SpSymbolOptions *options)
{
  g_autoptr (SpBinaryStore) store = sp_binary_store_new (options);
  g_autoptr (GError) error = NULL;
  SpBinary *binary = sp_binary_store_find (store, request, &error);

  g_assert_no_error (error);
  return binary;
}

static void
assert_finds (const SpBinaryRequest *request,
              SpSymbolOptions *options,
              guint64 offset,
              const char *chain)
{
  g_autoptr (SpBinary) binary = find (request, options);

  assert_chain (binary, offset, chain);
}

static void
assert_refuses (const SpBinaryRequest *request, GIOErrorEnum code, const char *reason)
{
  g_autoptr (SpBinaryStore) store = sp_binary_store_new (NULL);
  g_autoptr (GError) error = NULL;

  g_assert_null (sp_binary_store_find (store, request, &error));
  g_assert_error (error, G_IO_ERROR, (int) code);
  sp_assert_contains (error->message, reason);
}

static void
test_replaced_while_running (void)
{
  g_auto (Sleeper) sleeper = (build (""), sleeper_start ("exec ./x"));
  g_autofree char *build_id = sp_test_build_id ("x");
  guint64 offset = sp_test_find_mark ("x", "leaf");
  SpBinaryRequest before = read_mapping (sleeper.pid, "running/x");
  SpBinaryRequest after;

  sp_test_sh ("mv decoy x");
  after = read_mapping (sleeper.pid, "running/x");
  g_assert_true (g_str_has_suffix (after.path, " (deleted)"));

  assert_finds (&before, NULL, offset, LEAF_CHAIN);
  assert_finds (&after, NULL, offset, LEAF_CHAIN);
  assert_finds (&(SpBinaryRequest){ after.path, build_id, .pid = sleeper.pid }, NULL, offset,
                LEAF_CHAIN);

  assert_refuses (&(SpBinaryRequest){ before.path, build_id }, G_IO_ERROR_WRONG_ETAG,
                  "its build ID differs");
  assert_refuses (&(SpBinaryRequest){ before.path, .inode = before.inode }, G_IO_ERROR_WRONG_ETAG,
                  "its inode differs");
  assert_refuses (&(SpBinaryRequest){ after.path }, G_IO_ERROR_WRONG_ETAG, "was deleted");
  assert_refuses (&(SpBinaryRequest){ before.path, .not_after = 1 }, G_IO_ERROR_WRONG_ETAG,
                  "modified after the recording");

  /* The pid belongs to another program by now. */
  assert_refuses (&(SpBinaryRequest){ "/gone/program", .pid = sleeper.pid }, G_IO_ERROR_NOT_FOUND,
                  "/gone/program");
}

static const Build linkers[] = {
  { "bfd", "" },
  { "lld", "-fuse-ld=lld" },
  { "mold", "-fuse-ld=mold" },
  { "no-build-id", "-Wl,--build-id=none" },
};

/* An ordinary user may not open map_files, so only the memory of the process has the library. */
static void
test_deleted_library (gconstpointer data)
{
  g_autofree char *self = g_file_read_link ("/proc/self/exe", NULL);

  build (((const Build *) data)->command);
  sp_test_sh ("cp lib.so kept.so && cp '%s' test && chmod 777 . && %s ./test --deleted-library",
              self, sp_test_unprivileged ());
}

static int
run_deleted_library (void)
{
  g_auto (Sleeper) sleeper = sleeper_start ("exec ./x");
  SpBinaryRequest request = (unlink ("lib.so"), read_mapping (sleeper.pid, "lib.so"));
  g_autoptr (SpBinary) binary = find (&request, NULL);
  guint64 vaddr;

  assert_chain (binary, sp_test_find_mark ("kept.so", "main"), "exported");
  assert_chain (binary, sp_test_find_mark ("kept.so", "leaf"), "");
  g_assert_true (sp_binary_offset_to_vaddr (binary, sp_test_find_mark ("kept.so", "leaf"), &vaddr));
  g_assert_true (sp_binary_find_fde (binary, vaddr, NULL, NULL));
  sp_test_assert_notice (binary, NULL);

  return 0;
}

/* Both the library and its debug file exist only inside, and are gone before they are read. */
static void
test_mount_namespace (void)
{
  g_autoptr (SpBinary) binary = NULL;
  guint64 offset;

  if (!sp_test_require_root ())
    return;

  build ("");
  offset = sp_test_find_mark ("lib.so", "leaf");
  sp_test_write ("inside", "mount -t tmpfs none /usr/lib/debug && mount --bind inner.so lib.so &&\n"
                           "install -D d /usr/lib/debug/.build-id/$(readelf -n inner.so |\n"
                           "  sed -En 's|.*Build ID: (..)|\\1/|p').debug && exec ./x\n");
  sp_test_sh ("objcopy --only-keep-debug lib.so d && strip -o inner.so lib.so && "
              "gcc -shared -o lib.so decoy.o");

  {
    g_auto (Sleeper) sleeper = sleeper_start ("exec unshare -m sh inside");
    SpBinaryRequest request = read_mapping (sleeper.pid, "lib.so");

    /* Without an address, only the root of the process leads there. */
    request.start = request.end = 0;
    binary = find (&request, NULL);
  }

  assert_chain (binary, offset, LEAF_CHAIN);
}

static void
test_vdso (void)
{
  g_auto (Sleeper) sleeper = (build (""), sleeper_start ("exec ./x"));
  g_autoptr (SpBinary) own = sp_binary_new_for_vdso (NULL, NULL);
  const SpBinaryRequest requests[] = {
    read_mapping (sleeper.pid, "[vdso]"),
    { "[vdso]", .pid = sleeper.pid },
    { "[vdso]", sp_binary_get_build_id (own) },
  };

  for (guint i = 0; i < G_N_ELEMENTS (requests); i++)
    {
      g_autoptr (SpBinary) binary = find (&requests[i], NULL);

      g_assert_cmpstr (sp_binary_get_build_id (binary), ==, sp_binary_get_build_id (own));
    }

  assert_refuses (&(SpBinaryRequest){ "[vdso]" }, G_IO_ERROR_NOT_FOUND, "[vdso]");
  assert_refuses (&(SpBinaryRequest){ "[vdso]", "0123abcd" }, G_IO_ERROR_NOT_FOUND, "[vdso]");
}

static void
test_capture_from_elsewhere (void)
{
  g_autoptr (SpSymbolOptions) sysroot = sp_symbol_options_new ();
  g_autoptr (SpSymbolOptions) flat = sp_symbol_options_new ();
  g_autoptr (SpSymbolOptions) hollow = sp_symbol_options_new ();
  g_autofree char *id = (build (""), sp_test_build_id ("x"));
  guint64 offset = sp_test_find_mark ("x", "leaf");

  sp_test_sh ("install -D x root/opt/app/x && install -D x flat/x && mkdir hollow && "
              "objcopy --only-keep-debug x hollow/x.debug");
  sp_symbol_options_set_sysroot (sysroot, "root");
  sp_symbol_options_add_debug_dir (flat, "flat");
  sp_symbol_options_add_debug_dir (hollow, "hollow");

  assert_finds (&(SpBinaryRequest){ "/opt/app/x", id }, sysroot, offset, LEAF_CHAIN);
  assert_finds (&(SpBinaryRequest){ "/opt/app/x", .inode = 1, .not_after = 1 }, sysroot, offset,
                LEAF_CHAIN);
  assert_finds (&(SpBinaryRequest){ "/opt/app/x", id }, flat, offset, LEAF_CHAIN);
  assert_finds (&(SpBinaryRequest){ "/opt/app/x", id }, hollow, offset, LEAF_CHAIN);
  assert_finds (
      &(SpBinaryRequest){ "/opt/app/x", id, .host_paths = (const char *[]){ "decoy", "x", NULL } },
      NULL, offset, LEAF_CHAIN);
  assert_refuses (&(SpBinaryRequest){ "/opt/app/x", id }, G_IO_ERROR_NOT_FOUND, "/opt/app/x");
}

static void
test_not_a_binary (void)
{
  sp_test_enter_directory ();
  sp_test_sh ("mkfifo fifo && mkdir directory && seq 100 > text && touch empty");

  assert_refuses (&(SpBinaryRequest){ "fifo" }, G_IO_ERROR_NOT_REGULAR_FILE, "fifo");
  assert_refuses (&(SpBinaryRequest){ "directory" }, G_IO_ERROR_NOT_REGULAR_FILE, "directory");
  assert_refuses (&(SpBinaryRequest){ "text" }, G_IO_ERROR_INVALID_DATA, "text is not an ELF file");
  assert_refuses (&(SpBinaryRequest){ "empty", "../../x" }, G_IO_ERROR_INVALID_DATA, "empty");
  assert_refuses (&(SpBinaryRequest){ "", "0123abcd" }, G_IO_ERROR_NOT_FOUND, "");
}

/* Files this large are not copied when they are opened. */
#define GROW "truncate -s +200K"

static void
test_rewritten_in_place (gconstpointer data)
{
  g_autoptr (SpBinary) overwritten = NULL;
  g_autoptr (SpBinary) truncated = NULL;
  g_autoptr (SpBinary) small = NULL;
  guint64 offset;

  build (((const Build *) data)->command);
  offset = sp_test_find_mark ("x", "leaf");
  sp_test_sh ("cp x small && " GROW " x decoy && cp x y && touch -d yesterday x");
  overwritten = sp_test_open ("x", NULL);
  truncated = sp_test_open ("y", NULL);
  small = sp_test_open ("small", NULL);
  sp_test_sh ("cp decoy x && cp decoy small && truncate -s 0 y");

  assert_chain (small, offset, LEAF_CHAIN);
  assert_chain (overwritten, offset, "");
  assert_chain (truncated, offset, "");
  sp_test_assert_notice (overwritten, "was overwritten");
  sp_test_assert_notice (truncated, "was overwritten");
}

static void
assert_finds_running_x (SpBinaryStore *store)
{
  g_auto (Sleeper) sleeper = sleeper_start ("exec ./x");
  SpBinaryRequest request = read_mapping (sleeper.pid, "runs/x");
  g_autoptr (SpBinary) binary = sp_binary_store_find (store, &request, NULL);
  g_autofree char *build_id = sp_test_build_id ("x");

  g_assert_nonnull (binary);
  g_assert_cmpstr (sp_binary_get_build_id (binary), ==, build_id);
}

/* The store recognizes a file without opening it once that is a few seconds old. */
static void
test_rewritten_between_runs (void)
{
  g_autoptr (SpBinaryStore) store = sp_binary_store_new (NULL);

  build ("");
  sp_test_sh ("truncate -s 100K x decoy && touch -d @1 x && sleep 4");
  assert_finds_running_x (store);
  assert_finds_running_x (store);

  sp_test_sh ("cp decoy x && touch -d @1 x");
  assert_finds_running_x (store);
  sp_test_sh ("sleep 4");
  assert_finds_running_x (store);
}

static void
test_more_binaries_than_descriptors (void)
{
  g_autoptr (SpBinaryStore) store = sp_binary_store_new (NULL);
  g_autoptr (GPtrArray) binaries = g_ptr_array_new_with_free_func (g_object_unref);
  g_autofree char *bytes = NULL;
  struct rlimit limit;
  guint64 offset;
  gsize size;

  build ("-Wl,--build-id=none");
  offset = sp_test_find_mark ("x", "leaf");
  g_assert_true (g_file_get_contents ("x", &bytes, &size, NULL));
  g_assert_no_errno (getrlimit (RLIMIT_NOFILE, &limit));
  g_assert_no_errno (setrlimit (RLIMIT_NOFILE, &(struct rlimit){ 32, limit.rlim_max }));

  for (guint i = 0; i < 1000; i++)
    {
      unlink ("copy");
      g_assert_true (g_file_set_contents_full ("copy", bytes, size, 0, 0600, NULL));
      g_assert_no_errno (truncate ("copy", 200000));
      g_ptr_array_add (binaries, sp_binary_store_find (store, &(SpBinaryRequest){ "copy" }, NULL));
      g_assert_nonnull (binaries->pdata[i]);
      g_assert_true (i == 0 || binaries->pdata[i] != binaries->pdata[i - 1]);
    }

  /* The last is held by a mapping, and reading past its new end must not raise SIGBUS. */
  g_assert_no_errno (truncate ("copy", 0));
  assert_chain (binaries->pdata[999], offset, "");
  for (guint i = 0; i < 999; i++)
    assert_chain (binaries->pdata[i], offset, LEAF_CHAIN);

  g_assert_no_errno (setrlimit (RLIMIT_NOFILE, &limit));
}

static gpointer
find_and_resolve (gpointer store)
{
  static int turn;
  const char *path = g_atomic_int_add (&turn, 1) % 2 == 0 ? "x" : "copy";
  SpBinary *binary = sp_binary_store_find (store, &(SpBinaryRequest){ path }, NULL);

  g_assert_true (sp_binary_find_fde (binary, sp_binary_get_entry (binary), NULL, NULL));
  g_assert_true (sp_test_find_symbol (binary, "main", NULL, NULL));
  assert_chain (binary, sp_test_find_mark ("x", "leaf"), LEAF_CHAIN);
  sp_binary_trim (binary);
  g_object_unref (binary);

  return binary;
}

static void
test_one_binary_per_build_id (void)
{
  g_autoptr (SpBinaryStore) store = sp_binary_store_new (NULL);
  g_autofree char *id = (build (""), sp_test_build_id ("x"));
  g_autoptr (SpBinary) again = NULL;
  GThread *threads[8];
  gpointer found[8];

  sp_test_sh ("cp x copy");
  for (guint i = 0; i < G_N_ELEMENTS (threads); i++)
    threads[i] = g_thread_new ("find", find_and_resolve, store);
  for (guint i = 0; i < G_N_ELEMENTS (threads); i++)
    found[i] = g_thread_join (threads[i]);

  again = sp_binary_store_find (store, &(SpBinaryRequest){ "/gone", id }, NULL);
  for (guint i = 0; i < G_N_ELEMENTS (threads); i++)
    g_assert_true (found[i] == again);

  g_object_add_weak_pointer (G_OBJECT (again), &found[0]);
  g_clear_object (&again);
  g_clear_object (&store);
  g_assert_null (found[0]);
}

static void
test_twins_keep_their_names (void)
{
  static const char *const names[] = { "stripped", "one", "two" };
  g_autoptr (SpBinaryStore) store = sp_binary_store_new (NULL);

  sp_test_enter_directory ();
  sp_test_write_inlines ();
  sp_test_sh ("for name in one two; do gcc -O2 -Wl,--build-id=0x0123abcd -Douter=$name -o $name "
              "inlines.c; done && strip -o stripped one && cp one marked");

  /* The second time round, the files are gone. */
  for (guint i = 0; i < 6; i++)
    {
      g_autoptr (SpBinary) binary =
          sp_binary_store_find (store, &(SpBinaryRequest){ names[i % 3], "0123abcd" }, NULL);

      assert_chain (binary, sp_test_find_mark ("marked", "leaf"), i % 3 == 0 ? "" : names[i % 3]);
      unlink (names[i % 3]);
    }
}

int
main (int argc, char **argv)
{
  if (g_strcmp0 (argv[1], "--deleted-library") == 0)
    return run_deleted_library ();

  sp_test_init (&argc, &argv);

  g_test_add_func ("/store/replaced-while-running", test_replaced_while_running);
  sp_test_add_builds ("/store/deleted", linkers, G_N_ELEMENTS (linkers), test_deleted_library);
  g_test_add_func ("/store/mount-namespace", test_mount_namespace);
  g_test_add_func ("/store/vdso", test_vdso);
  g_test_add_func ("/store/capture-from-elsewhere", test_capture_from_elsewhere);
  g_test_add_func ("/store/not-a-binary", test_not_a_binary);
  g_test_add_func ("/store/rewritten-between-runs", test_rewritten_between_runs);
  sp_test_add_builds ("/store/rewritten", linkers, G_N_ELEMENTS (linkers), test_rewritten_in_place);
  g_test_add_func ("/store/more-binaries-than-descriptors", test_more_binaries_than_descriptors);
  g_test_add_func ("/store/one-binary-per-build-id", test_one_binary_per_build_id);
  g_test_add_func ("/store/twins-keep-their-names", test_twins_keep_their_names);

  return g_test_run ();
}
