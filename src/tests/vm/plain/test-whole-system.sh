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
  # With both emulated CPUs busy, a slow host leaves the recorder too little time for the default rate.
  sysprof-cli record -a -F 300 -o c.syscap -- shares 2000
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

# Both run before the recording begins, and the second in a pid namespace of its own. Under
# emulation the recorder would fall behind at the usual rate, and takes seconds to open the binaries.
test_python_and_deep_stacks() {
  local script=$'def leaf():\n  for i in range(9999): pass\ndef outer():\n  while True: leaf()\nopen("ready", "w"); outer()'
  "${as_user[@]}" depths forever &
  unshare --pid --fork --kill-child python3 -c "$script" &
  wait_until test -e ready
  sysprof-cli record -a -F 100 -o c.syscap -d 8
  fold c.syscap --time 5s..8s
  assert_share '^python3;.*;<module>;outer;leaf;' 80 100 '^python3;'
  assert_share '^depths;.*;main;wide;descend;' 80 100 '^depths;'
}

test_signal_stack() {
  depths signals &
  sysprof-cli record -a -F 100 -o c.syscap -d 8
  fold c.syscap --time 5s..8s
  assert_share '^depths;_start;.*;main;interrupt;.*;handler;work' 80 100 '^depths;'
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
