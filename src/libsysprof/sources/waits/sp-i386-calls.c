/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "sources/waits/sp-i386-calls-private.h"

#ifdef __x86_64__

#include <linux/net.h>
#include <sys/syscall.h>

#define NO_SUCH_CALL 0x3fffffff

#define I386_SOCKETCALL 102
#define I386_IPC 117

/* The numbers are those of <asm/unistd_32.h>, which cannot be included beside the native one. */
static const struct
{
  guint16 i386;
  guint16 native;
  gboolean has_short_times; /* only of the calls whose timeouts are read */
} calls[] = {
  { 364, SYS_accept4 },
  { 407, SYS_clock_nanosleep },
  { 267, SYS_clock_nanosleep },
  { 6, SYS_close },
  { 362, SYS_connect },
  { 377, SYS_copy_file_range },
  { 319, SYS_epoll_pwait },
  { 441, SYS_epoll_pwait2 },
  { 256, SYS_epoll_wait },
  { 11, SYS_execve },
  { 324, SYS_fallocate },
  { 221, SYS_fcntl },
  { 55, SYS_fcntl },
  { 148, SYS_fdatasync },
  { 143, SYS_flock },
  { 118, SYS_fsync },
  { 194, SYS_ftruncate },
  { 93, SYS_ftruncate },
  { 422, SYS_futex },
  { 240, SYS_futex },
  { 220, SYS_getdents64 },
  { 355, SYS_getrandom },
  { 247, SYS_io_getevents, TRUE },
  { 416, SYS_io_pgetevents },
  { 385, SYS_io_pgetevents, TRUE },
  { 248, SYS_io_submit },
  { 426, SYS_io_uring_enter },
  { 54, SYS_ioctl },
  { 219, SYS_madvise },
  { 296, SYS_mkdirat },
  { 150, SYS_mlock },
  { 376, SYS_mlock2 },
  { 152, SYS_mlockall },
  { 192, SYS_mmap },
  { 401, SYS_msgrcv },
  { 400, SYS_msgsnd },
  { 144, SYS_msync },
  { 162, SYS_nanosleep },
  { 300, SYS_newfstatat },
  { 295, SYS_openat },
  { 29, SYS_pause },
  { 168, SYS_poll },
  { 414, SYS_ppoll },
  { 309, SYS_ppoll },
  { 172, SYS_prctl },
  { 180, SYS_pread64 },
  { 333, SYS_preadv },
  { 378, SYS_preadv2 },
  { 347, SYS_process_vm_readv },
  { 413, SYS_pselect6 },
  { 308, SYS_pselect6 },
  { 181, SYS_pwrite64 },
  { 334, SYS_pwritev },
  { 379, SYS_pwritev2 },
  { 3, SYS_read },
  { 145, SYS_readv },
  { 371, SYS_recvfrom },
  { 417, SYS_recvmmsg },
  { 337, SYS_recvmmsg },
  { 372, SYS_recvmsg },
  { 353, SYS_renameat2 },
  { 0, SYS_restart_syscall },
  { 174, SYS_rt_sigaction },
  { 175, SYS_rt_sigprocmask },
  { 173, SYS_rt_sigreturn },
  { 119, SYS_rt_sigreturn },
  { 179, SYS_rt_sigsuspend },
  { 72, SYS_rt_sigsuspend },
  { 421, SYS_rt_sigtimedwait },
  { 177, SYS_rt_sigtimedwait, TRUE },
  { 142, SYS_select },
  { 420, SYS_semtimedop },
  { 239, SYS_sendfile },
  { 187, SYS_sendfile },
  { 345, SYS_sendmmsg },
  { 370, SYS_sendmsg },
  { 369, SYS_sendto },
  { 313, SYS_splice },
  { 383, SYS_statx },
  { 36, SYS_sync },
  { 344, SYS_syncfs },
  { 259, SYS_timer_create },
  { 263, SYS_timer_delete },
  { 409, SYS_timer_settime },
  { 301, SYS_unlinkat },
  { 316, SYS_vmsplice },
  { 114, SYS_wait4 },
  { 7, SYS_wait4 },
  { 284, SYS_waitid },
  { 4, SYS_write },
  { 146, SYS_writev },
};

/* socketcall() takes one of these, and the address of its arguments. */
static const struct
{
  guint16 operation;
  guint16 native;
  guint n_arguments;
} socket_calls[] = {
  { SYS_CONNECT, SYS_connect, 3 },   { SYS_ACCEPT, SYS_accept4, 3 },
  { SYS_ACCEPT4, SYS_accept4, 4 },   { SYS_SEND, SYS_sendto, 4 },
  { SYS_SENDTO, SYS_sendto, 6 },     { SYS_RECV, SYS_recvfrom, 4 },
  { SYS_RECVFROM, SYS_recvfrom, 6 }, { SYS_SENDMSG, SYS_sendmsg, 3 },
  { SYS_RECVMSG, SYS_recvmsg, 3 },   { SYS_SENDMMSG, SYS_sendmmsg, 4 },
  { SYS_RECVMMSG, SYS_recvmmsg, 5 },
};

/* The operations of ipc(), from <linux/ipc.h>. */
enum
{
  IPC_SEMOP = 1,
  IPC_SEMTIMEDOP = 4,
  IPC_MSGSND = 11,
  IPC_MSGRCV = 12,
};

static void
unpack_socketcall (SpSystemCall *call, gint32 tid)
{
  guint32 words[6] = { 0 };

  for (guint i = 0; i < G_N_ELEMENTS (socket_calls); i++)
    {
      gsize size = socket_calls[i].n_arguments * sizeof *words;

      if (socket_calls[i].operation == call->arguments[0] &&
          sp_thread_read_memory (tid, tid, call->arguments[1], words, size) == size)
        call->number = socket_calls[i].native;
    }

  for (guint i = 0; i < G_N_ELEMENTS (words); i++)
    call->arguments[i] = words[i];
}

/* Only the timeout of semtimedop() is put in its place. */
static void
unpack_ipc (SpSystemCall *call)
{
  guint16 operation = call->arguments[0];

  call->number = operation == IPC_SEMOP        ? SYS_semop
                 : operation == IPC_SEMTIMEDOP ? SYS_semtimedop
                 : operation == IPC_MSGSND     ? SYS_msgsnd
                 : operation == IPC_MSGRCV     ? SYS_msgrcv
                                               : NO_SUCH_CALL;
  call->arguments[3] = call->arguments[5];
  call->has_short_times = TRUE;
}

void
sp_i386_translate_call (SpSystemCall *call, gint32 tid)
{
  if (call->number < 0)
    return;

  call->is_32_bit = TRUE;
  call->own_number = call->number;
  call->number = NO_SUCH_CALL;
  call->has_short_times = FALSE;
  call->is_unpacked = call->own_number == I386_SOCKETCALL || call->own_number == I386_IPC;
  for (guint i = 0; i < G_N_ELEMENTS (call->arguments); i++)
    call->arguments[i] = (guint32) call->arguments[i];

  if (call->own_number == I386_SOCKETCALL)
    unpack_socketcall (call, tid);
  else if (call->own_number == I386_IPC)
    unpack_ipc (call);

  for (guint i = 0; i < G_N_ELEMENTS (calls); i++)
    if (calls[i].i386 == call->own_number)
      {
        call->number = calls[i].native;
        call->has_short_times = calls[i].has_short_times;
      }
}

long
sp_i386_get_number (long number)
{
  for (guint i = 0; i < G_N_ELEMENTS (calls); i++)
    if (calls[i].native == number)
      return calls[i].i386;

  g_return_val_if_reached (NO_SUCH_CALL);
}

#else

void
sp_i386_translate_call (SpSystemCall *call, gint32 tid)
{
  g_assert_not_reached ();
}

long
sp_i386_get_number (long number)
{
  g_assert_not_reached ();
}

#endif
