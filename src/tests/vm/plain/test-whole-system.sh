#!/bin/bash
# The whole system, with events that are scoped to no cgroup.
# shellcheck disable=SC2154

# The recorder is sampled too, and under emulation its share depends on the host.
fold_without_recorder() {
  fold "$1"
  sed -i '/^sysprof-cli;/d' folded
}

test_root_sees_every_process() {
  "${as_user[@]}" dd if=/dev/urandom of=/dev/null bs=1M &
  wait_until runs $! dd
  sysprof-cli record -a -o c.syscap -- shares 2000
  fold_without_recorder c.syscap
  assert_known_shares
  assert_share '^dd;.*;__libc_start_main;.*;vfs_read_\[k\];' 80 100 '^dd;'
  assert_share '^dd;' 25 70
}

test_idle_time_is_left_out() {
  sysprof-cli record -a -o c.syscap -- shares 2000
  fold_without_recorder c.syscap
  assert_share '^shares;' 75 100
}

# Both run before the recording begins, and the second in a pid namespace of its own.
test_python_and_deep_stacks() {
  local script=$'def leaf():\n  for i in range(9999): pass\ndef outer():\n  while True: leaf()\nopen("ready", "w"); outer()'
  "${as_user[@]}" bash -c 'while :; do depths deep; done' &
  unshare --pid --fork --kill-child python3 -c "$script" &
  wait_until test -e ready
  sysprof-cli record -a -o c.syscap -d 10
  fold c.syscap
  assert_share '^python3;.*;<module>;outer;leaf;' 60 100 '^python3;'
  assert_share '^depths;.*;main;wide;descend;' 30 100 '^depths;'
}

test_user_gets_their_own_processes() {
  set_yama 0
  shares-static 1000000 &
  "${as_user[@]}" shares 1000000 &
  wait_until runs $! shares
  "${as_user[@]}" sysprof-cli record -a -d 2 -o c.syscap
  fold c.syscap
  assert_share '^shares;_start;.*;main;first;sixty;' 90 100 '^shares'
  assert_share '^shares-static;' 0 0
}
