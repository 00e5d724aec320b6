/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include "base/sp-regular-file-private.h"
#include "sp-test-binary.h"

/* The ports are ours alone, in a network namespace. */
#define SERVER_URL "http://127.0.0.1:8002"
#define SILENT_PORT 8003
#define SILENT_URL "http://127.0.0.1:" G_STRINGIFY (SILENT_PORT)
#define CLOSED_URL "http://127.0.0.1:8004"

static char *build_id;
static guint64 leaf;

/* debuginfod listens on every interface, so it gets a network that has only loopback. */
static void
isolate_network (void)
{
  struct ifreq loopback = { .ifr_name = "lo", .ifr_flags = IFF_UP };
  sp_autofd int control = -1;

  if (unshare (CLONE_NEWNET) != 0)
    g_assert_no_errno (unshare (CLONE_NEWUSER | CLONE_NEWNET));

  control = socket (AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  g_assert_no_errno (ioctl (control, SIOCSIFFLAGS, &loopback));
  g_setenv ("no_proxy", "*", TRUE);
}

static void
die_with_parent (gpointer unused)
{
  prctl (PR_SET_PDEATHSIG, SIGKILL);
}

/* Serves a stripped program, its debug file and the dwz file that it shares with another. */
static GSubprocess *
start_server (void)
{
  g_autoptr (GSubprocessLauncher) launcher = g_subprocess_launcher_new (
      G_SUBPROCESS_FLAGS_STDOUT_SILENCE | G_SUBPROCESS_FLAGS_STDERR_SILENCE);
  GSubprocess *server;

  sp_test_write_inlines ();
  sp_test_write ("busy.c", "#include \"spin.h\"\n"
                           "static FRAME void hidden (void) { SPIN (100); }\n"
                           "int main (void) { hidden (); }\n");
  sp_test_sh (
      "mkdir served && gcc -O2 -g -o x inlines.c && "
      "gcc -O2 -g -Dmain=twin -shared -o twin inlines.c && "
      "dwz -m served/common -M /nowhere/common x twin && "
      "objcopy --only-keep-debug x served/x.debug && strip x && cp x served/x && "
      "gcc -O1 -s -o unknown inlines.c && gcc -O2 -g -I\"$WORKLOADS\" -o served/busy busy.c && "
      "strip -o busy served/busy");
  build_id = sp_test_build_id ("x");
  leaf = sp_test_find_mark ("x", "leaf");

  g_subprocess_launcher_set_child_setup (launcher, die_with_parent, NULL, NULL);
  server = g_subprocess_launcher_spawn (launcher, NULL, "debuginfod", "-p", "8002", "-d", "index",
                                        "-c", "1", "-F", "served", NULL);
  g_assert_nonnull (server);

  sp_test_sh (
      "for id in $(readelf -n served/* | sed -n 's/.*Build ID: //p' | sort -u | "
      "  sed 's/^/debuginfo:/') executable:%s; do "
      "  until DEBUGINFOD_URLS=" SERVER_URL " DEBUGINFOD_CACHE_PATH=$(mktemp -dp \"$PWD\") "
      "    debuginfod-find ${id%%:*} ${id#*:}; do kill -0 %s || exit; sleep 0.1; done; done",
      build_id, g_subprocess_get_identifier (server));

  return server;
}

static SpBinaryStore *
new_store (const char *url)
{
  g_autofree char *cache = g_canonicalize_filename (strrchr (g_test_get_path (), '/') + 1, NULL);

  g_setenv ("DEBUGINFOD_CACHE_PATH", cache, TRUE);
  g_setenv ("DEBUGINFOD_URLS", url, TRUE);
  return sp_binary_store_new (NULL);
}

static void
count_progress (double fraction, const char *message, gpointer count)
{
  g_assert_true (fraction == -1 || (fraction >= 0 && fraction <= 1));
  g_assert_cmpstr (message, ==, "Downloading debug info for x");
  ++*(guint *) count;
}

static void
test_debug_files (void)
{
  const SpBinaryRequest request = { "x", build_id };
  g_autoptr (SpBinaryStore) store = new_store (SERVER_URL);
  g_autoptr (SpBinaryStore) offline = NULL;
  g_autoptr (SpBinary) before = sp_binary_store_find (store, &request, NULL);
  g_autoptr (SpBinary) after = NULL;
  g_autoptr (SpBinary) again = NULL;
  g_autoptr (SpBinary) cached = NULL;
  guint n_reports = 0;

  assert_chain (before, leaf, "");

  after = sp_binary_store_fetch (store, &request, count_progress, &n_reports, NULL, NULL);
  assert_chain (after, leaf, LEAF_CHAIN);
  sp_test_assert_notice (after, NULL);
  g_assert_cmpuint (n_reports, >, 0);
  g_assert_true ((again = sp_binary_store_find (store, &request, NULL)) == after);

  offline = new_store (CLOSED_URL);
  assert_chain (cached = sp_binary_store_find (offline, &request, NULL), leaf, LEAF_CHAIN);
}

static void
test_missing_binary (void)
{
  g_autoptr (SpBinaryStore) store = new_store (SERVER_URL);
  g_autoptr (SpBinary) binary = sp_binary_store_fetch (
      store, &(SpBinaryRequest){ "/gone/program", build_id }, NULL, NULL, NULL, NULL);
  char code;

  assert_chain (binary, leaf, LEAF_CHAIN);
  g_assert_cmpuint (sp_binary_read (binary, sp_binary_get_entry (binary), &code, 1), ==, 1);
}

static void
test_unknown_to_the_server (void)
{
  g_autoptr (SpBinaryStore) store = new_store (SERVER_URL);
  g_autoptr (GError) error = NULL;
  g_autoptr (SpBinary) binary =
      sp_binary_store_fetch (store, &(SpBinaryRequest){ "unknown" }, NULL, NULL, NULL, NULL);

  sp_test_assert_notice (binary, NULL);
  g_assert_null (sp_binary_store_fetch (store, &(SpBinaryRequest){ "/gone", "0123abcd" }, NULL,
                                        NULL, NULL, &error));
  g_assert_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND);
}

static void
test_server_is_down (void)
{
  g_autoptr (SpBinaryStore) store = new_store (CLOSED_URL);
  g_autoptr (SpBinary) binary =
      sp_binary_store_fetch (store, &(SpBinaryRequest){ "x" }, NULL, NULL, NULL, NULL);

  sp_test_assert_notice (binary, "debuginfod servers: Connection refused");
}

static void
test_switched_off (void)
{
  g_autoptr (SpBinaryStore) without_servers = new_store ("");
  g_autoptr (SpSymbolOptions) options = sp_symbol_options_new ();
  g_autoptr (SpBinaryStore) store = NULL;
  g_autoptr (SpBinary) binary = NULL;

  g_assert_false (sp_binary_store_can_fetch (without_servers));

  g_setenv ("DEBUGINFOD_URLS", SERVER_URL, TRUE);
  sp_symbol_options_set_debuginfod (options, FALSE);
  store = sp_binary_store_new (options);
  binary = sp_binary_store_fetch (store, &(SpBinaryRequest){ "x" }, NULL, NULL, NULL, NULL);
  assert_chain (binary, leaf, "");
}

static void
cancel (double fraction, const char *message, gpointer cancellable)
{
  g_cancellable_cancel (cancellable);
}

/* A cancelled download must not be remembered as a file that the server lacks. */
static void
test_cancel_while_silent (void)
{
  g_autoptr (GSocketListener) silent = g_socket_listener_new ();
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();
  g_autoptr (SpBinaryStore) store = new_store (SILENT_URL);
  g_autoptr (SpBinary) binary = NULL;
  g_autoptr (GError) error = NULL;

  g_assert_true (g_socket_listener_add_inet_port (silent, SILENT_PORT, NULL, NULL));
  g_assert_null (sp_binary_store_fetch (store, &(SpBinaryRequest){ "x" }, cancel, cancellable,
                                        cancellable, &error));
  g_assert_error (error, G_IO_ERROR, G_IO_ERROR_CANCELLED);

  g_setenv ("DEBUGINFOD_URLS", SERVER_URL, TRUE);
  binary = sp_binary_store_fetch (store, &(SpBinaryRequest){ "x" }, NULL, NULL, NULL, NULL);
  assert_chain (binary, leaf, LEAF_CHAIN);
}

static void
test_only_after_recording (void)
{
  g_autofree char *before = NULL;
  g_autofree char *after = NULL;

  /* Any request would make the cache. */
  g_object_unref (new_store (SERVER_URL));
  sp_test_sh (
      "sysprof-cli record -o busy.syscap -- ./busy && test ! -e \"$DEBUGINFOD_CACHE_PATH\"");
  before = sp_test_output ("sysprof-cli export --no-debuginfod --format folded busy.syscap");
  sp_assert_lacks (before, "hidden");

  after = sp_test_output ("sysprof-cli symbolize busy.syscap -o named.syscap && "
                          "rm -r busy \"$DEBUGINFOD_CACHE_PATH\" && DEBUGINFOD_URLS= sysprof-cli "
                          "export --format folded named.syscap");
  sp_assert_contains (after, ";main;hidden");
}

int
main (int argc, char **argv)
{
  g_autoptr (GSubprocess) server = NULL;
  int status;

  sp_test_init (&argc, &argv);
  isolate_network ();
  server = start_server ();

  g_test_add_func ("/debuginfod/debug-files", test_debug_files);
  g_test_add_func ("/debuginfod/missing-binary", test_missing_binary);
  g_test_add_func ("/debuginfod/unknown-to-the-server", test_unknown_to_the_server);
  g_test_add_func ("/debuginfod/server-is-down", test_server_is_down);
  g_test_add_func ("/debuginfod/switched-off", test_switched_off);
  g_test_add_func ("/debuginfod/cancel-while-silent", test_cancel_while_silent);
  g_test_add_func ("/debuginfod/only-after-recording", test_only_after_recording);
  status = g_test_run ();

  g_subprocess_force_exit (server);
  g_subprocess_wait (server, NULL, NULL);
  return status;
}
