#!/bin/bash
# Stacks that depend on the architecture: on what its kernel, C library and runtimes put there.
# shellcheck disable=SC2154

# assert_all END WHOLE: the stacks with the frames END are WHOLE, and there are some.
assert_all() {
  assert_share "$2$1" 100 100 "$1"
}

# check_roots [PREFIX...]
check_roots() {
  "$@" sysprof-cli record -o c.syscap -- sh -c 'roots thread exit coroutine; shapes signal'
  fold c.syscap
  assert_all ';thread_main;leaf;' '^roots(;libc[^;]*){2}'
  assert_all ';on_exit_called;leaf;' '^roots;_start;.*;exit;[^;]*'
  assert_all ';coroutine;leaf;' '^roots;libc[^;]*'
  assert_all ';handler;leaf;' '^shapes;_start;.*;main;interrupted;.*'
}

test_threads_coroutines_and_signals_as_root() {
  check_roots
}

test_threads_coroutines_and_signals_as_user() {
  check_roots "${as_user[@]}"
}

test_go() {
  sysprof-cli record -o c.syscap -- profiled
  fold c.syscap
  assert_share '^profiled;runtime\.goexit[^;]*;runtime\.main;main\.main;main\.spin;' 95 100 ';main\.spin;'
}

test_jit() {
  sysprof-cli record -o c.syscap -- tiny-jit map planted spin 300
  fold c.syscap
  assert_all ';native_leaf;' '^tiny-jit;_start;.*;main;enter_jit;planted'
}

test_waits() {
  sysprof-cli record --off-cpu -o c.syscap -- waits mix
  fold c.syscap --metric off-cpu
  assert_share '^waits;_start;.*;main;first;nap;' 20 30 ';main;'
  assert_share '^waits;_start;.*;main;second;listen_for_events;' 70 80 ';main;'
}

test_allocations() {
  "${as_user[@]}" sysprof-cli record --memprof -o c.syscap -- xz -1 --stdout /etc/passwd > /dev/null
  fold c.syscap --metric allocated
  assert_share '^xz;[^;]*;__libc_start_main;.*;lzma_stream_encoder;' 95 100
}
