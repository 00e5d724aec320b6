/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* stalls KIND: as stalls.c, with the mutex, rwlock or condition of C++. */

#include <condition_variable>
#include <future>
#include <mutex>
#include <shared_mutex>
#include <string>
#include <thread>

#include "spin.h"

namespace store
{
std::mutex table_mutex;
std::shared_mutex table_rwlock;
std::condition_variable table_ready;
bool is_ready;
}

static FRAME void
culprit (std::promise<void> &taken)
{
  taken.set_value ();
  std::this_thread::sleep_for (std::chrono::milliseconds (300));
}

static FRAME void
other (const std::string &kind, std::promise<void> &taken)
{
  if (kind == "mutex")
    {
      std::lock_guard guard (store::table_mutex);
      culprit (taken);
    }
  else if (kind == "rwlock")
    {
      std::lock_guard guard (store::table_rwlock);
      culprit (taken);
    }
  else
    {
      culprit (taken);
      std::lock_guard guard (store::table_mutex);
      store::is_ready = true;
      store::table_ready.notify_one ();
    }
}

static FRAME void
victim (const std::string &kind)
{
  std::shared_lock reader (store::table_rwlock);
  std::unique_lock guard (store::table_mutex);

  if (kind == "condition")
    store::table_ready.wait (guard, [] { return store::is_ready; });
}

int
main (int argc, char **argv)
{
  std::string kind = argv[1];
  std::promise<void> taken;
  std::thread thread ([&] { other (kind, taken); });

  taken.get_future ().wait ();
  victim (kind);
  thread.join ();
  std::this_thread::sleep_for (std::chrono::milliseconds (30));
}
