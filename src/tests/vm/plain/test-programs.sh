#!/bin/bash
# Debian's own programs, which are stripped and have no frame pointers.
# shellcheck disable=SC2154

# check_xz [PREFIX...]
check_xz() {
  head -c 1500000 /usr/bin/python3 > input
  "$@" sysprof-cli record -o c.syscap -- xz --stdout input > input.xz
  xz -dc input.xz | cmp - input
  fold c.syscap
  assert_share '^xz;[^;]*;__libc_start_main;.*;lzma_code;' 80 100
  assert_info c.syscap '.truncated * 50 <= .samples'
}

# check_python [PREFIX...]
check_python() {
  "$@" sysprof-cli record -o c.syscap -- python3 -c '
import time
def fib(n): return n if n < 2 else fib(n - 1) + fib(n - 2)
end = max(3, 7 * time.process_time())  # Emulation can make the start take a second.
while time.process_time() < end: result = fib(20)
print(result)' > output
  assert_contains output '^6765$'
  fold c.syscap
  assert_share '^python3;_start;.*;Py_BytesMain;.*;<module>;fib;fib;' 70 100
  assert_info c.syscap '.truncated * 50 <= .samples'
}

test_xz_as_root() {
  check_xz
}

test_xz_as_user() {
  check_xz "${as_user[@]}"
}

test_xz_as_user_with_perf_event() {
  set_paranoid 2
  check_xz "${as_user[@]}"
}

test_python_as_root() {
  check_python
}

test_python_as_user() {
  check_python "${as_user[@]}"
}

test_parallel_make() {
  printf 'all: a b c d\na b c d:\n\tshares 600\n' > Makefile
  "${as_user[@]}" sysprof-cli record -o c.syscap -- make -j4
  fold c.syscap
  assert_known_shares
}

test_redis_under_load() {
  # shellcheck disable=SC2016
  "${as_user[@]}" sysprof-cli record -o c.syscap -- sh -ec '
    redis-server --port 0 --unixsocket socket --save "" > log &
    until redis-cli -s socket ping > /dev/null 2>&1; do sleep 0.1; done
    redis-benchmark -s socket -q -n 6000 -t incr
    redis-cli -s socket get counter:__rand_int__ > count
    redis-cli -s socket shutdown; wait $!'
  [ "$(< count)" = 6000 ]
  fold c.syscap

  # Under emulation, loading its libraries takes about as long as serving the requests.
  assert_share '^redis-server;_start;.*;main;aeMain;' 20 100 '^redis-server;'
  assert_share ';(read|write|epoll_p?wait);\[kernel\];' 20 100 '^redis-server;.*;aeMain;'
}
