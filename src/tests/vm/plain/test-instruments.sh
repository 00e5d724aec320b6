#!/bin/bash
# Allocations, leaks and traced calls, on each architecture and under Debian's restrictions.
# shellcheck disable=SC2154

test_user_finds_a_leak() {
  "${as_user[@]}" sysprof-cli record --memprof -o c.syscap -- sessions 100 2> summary
  assert_contains summary 'KiB 100%  open_session'
  assert_contains summary '\(2[5-8]\.[0-9] MiB resident\)'
}

test_faults_name_resident_memory() {
  set_paranoid 2
  "${as_user[@]}" sysprof-cli record --memprof -o c.syscap -- sessions 1
  fold c.syscap --metric resident
  assert_share ';main;load_dictionary;' 80 100
}

test_timer_names_resident_memory() {
  "${as_user[@]}" sysprof-cli record --memprof -o c.syscap -- sessions 1
  fold c.syscap --metric resident
  assert_share ';main;load_dictionary;' 70 100
}

# The other thread keeps writing to pages that it already has.
test_timer_names_small_pages_among_threads() {
  "${as_user[@]}" sysprof-cli record --memprof -o c.syscap -- toucher threads
  fold c.syscap --metric resident
  assert_share ';main;table;' 22 42
  assert_share ';main;cache;' 53 73
  assert_share ';rewrite;' 0 1
  fold c.syscap -f
  assert_share ';rewrite;.*\[kernel\];' 0 5 ';rewrite;'
}

test_root_attaches() {
  "${as_user[@]}" sessions > output &
  wait_until test -s output
  sysprof-cli record --memprof -o c.syscap -p $! -d 2
  fold c.syscap --metric unreachable
  assert_share ';main;open_session;' 100 100
  assert_contains /proc/$!/status '^TracerPid:\s0$'
}

test_coroutines() {
  "${as_user[@]}" sysprof-cli record --trace-functions -o c.syscap -- coroutines
  fold c.syscap --metric trace
  assert_contains folded '^coroutines;producer;make '
  assert_share ';consumer;.*make;' 0 0
}
