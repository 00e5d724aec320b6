#!/bin/bash
# Attaching to a process that is no descendant of the recorder.
# shellcheck disable=SC2154

# Starts an ordinary user's process that stays in main;first;sixty.
start_target() {
  "${as_user[@]}" shares 1000000 &
  target=$!
  wait_until runs $target shares
}

# attach [PREFIX...]
attach() {
  start_target
  "$@" sysprof-cli record -o c.syscap -p $target -d 2
  fold c.syscap
  assert_share '^shares;_start;([^;]*;){1,2}main;first;sixty;' 90 100
  assert_contains /proc/$target/status '^State:\sR'
  assert_contains /proc/$target/status '^TracerPid:\s0$'
}

test_root() {
  attach
}

test_user_without_yama() {
  set_yama 0
  attach "${as_user[@]}"
}

# Yama restricts tracing, but not perf_event.
test_user_with_yama_and_perf_event() {
  set_paranoid 2
  attach "${as_user[@]}"
}

test_user_with_yama_is_told_why_not() {
  local status=0
  start_target
  "${as_user[@]}" sysprof-cli record -o c.syscap -p $target -d 2 2> errors || status=$?
  assert_contains errors "process $target.*kernel\.yama\.ptrace_scope.*--authorize"
  [ $status = 125 ]
  assert_contains /proc/$target/status '^State:\sR'
}
