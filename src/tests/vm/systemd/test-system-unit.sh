#!/bin/bash
# The system's collector, as the package installs it.
# shellcheck disable=SC1091,SC2154
source "${BASH_SOURCE[0]%/*}/package.sh"

store=/var/lib/sysprof

finish() {
  journalctl --no-pager --since="-$SECONDS s" --unit=sysprof-collect
  systemctl disable --now sysprof-collect
  rm -rf $store /var/lib/private/sysprof /etc/sysprof /etc/systemd/system/sysprof-collect.service.d
}

# Options with a password are kept from other users, and so are these.
start_collector() {
  trap finish EXIT
  install -D -m 600 <(printf '%s\n' "$@") /etc/sysprof/collect.conf
  systemctl enable --now sysprof-collect
  wait_until collector_answers
}

collector_answers() {
  [ "$(systemctl show --value --property=SubState sysprof-collect)" = running ] ||
    fail "The collector has ended"
  sysprof-cli collect status --store $store &> answer
}

collect_window() {
  sysprof-cli collect once planted --store $store
  sysprof-cli collect report --store $store --tag planted -o c.syscap
}

has_profile() {
  compgen -G "$store/*.syscap.zst"
}

test_names_other_users_code_and_the_kernel() {
  install -m 700 -o tester /usr/local/workloads/shares /home/tester/private
  chmod 700 /home/tester
  "${as_user[@]}" /home/tester/private 1000000 &
  "${as_user[@]}" dd if=/dev/urandom of=/dev/null bs=1M &
  start_collector 'window = 2' 'interval = 3'
  assert_contains answer 'perf'
  wait_until has_profile
  systemctl stop sysprof-collect

  # The names must come from the store.
  rm /home/tester/private
  sysprof-cli collect report --store $store -o c.syscap
  fold c.syscap
  assert_share '^private;_start;.*;main;first;sixty;' 95 100 '^private;'
  assert_share '^dd;.*;__libc_start_main;.*;vfs_read_\[k\];' 90 100 '^dd;'
}

test_names_jit_code_and_short_processes_in_tmp() {
  cp /usr/local/workloads/shares-static brief
  "${as_user[@]}" sh -c 'while ./brief 10; do :; done' &
  "${as_user[@]}" tiny-jit map planted_jit spin 1000000 &
  local map=/tmp/perf-$!.map
  start_collector 'window = 2' 'paused = true'
  collect_window
  rm brief $map
  fold c.syscap
  assert_share ';main;enter_jit;planted_jit;native_leaf;' 90 100 '^tiny-jit;'
  assert_share '^brief;_start;.*;main;' 40 100 '^brief;'
}

test_records_waits_and_is_confined() {
  "${as_user[@]}" sh -c 'while waits mix; do :; done' &
  start_collector 'window = 3' 'off-cpu = true' 'paused = true'
  collect_window
  fold c.syscap --metric off-cpu
  assert_contains folded '^waits;_start;.*;main;first;nap;'

  cp "/proc/$(systemctl show --value --property=MainPID sysprof-collect)/status" process
  assert_contains process '^Uid:\s[1-9]'
  assert_contains process '^Seccomp:\s2$'
  assert_contains process '^NoNewPrivs:\s1$'
}

# The steps are those of docs/always-on.md.
test_needs_no_sys_admin_at_level_2() {
  set_paranoid 2
  install -D -m 644 <(printf '[Service]\nCapabilityBoundingSet=~CAP_SYS_ADMIN\nAmbientCapabilities=~CAP_SYS_ADMIN\n') \
    /etc/systemd/system/sysprof-collect.service.d/override.conf
  systemctl daemon-reload
  "${as_user[@]}" dd if=/dev/urandom of=/dev/null bs=1M &
  start_collector 'window = 1' 'paused = true'
  collect_window
  fold c.syscap
  assert_share '^dd;.*;__libc_start_main;.*;vfs_read_\[k\];' 90 100 '^dd;'
}

test_takes_over_a_store_of_root() {
  sysprof-cli collect run --store $store -- shares-static 2000
  shares 1000000 &
  start_collector 'window = 1' 'paused = true'
  collect_window
  fold $store
  assert_contains folded '^shares-static;.*;main;second;ten'
  assert_contains folded '^shares;.*;main;first;sixty'
}
