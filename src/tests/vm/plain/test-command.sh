#!/bin/bash
# Recording a command, with each privilege.
# shellcheck disable=SC2154

# record_shares NAME [PREFIX...]: under emulation half of its time is in the kernel, which an ordinary
# user samples only at the ticks. So the smallest share needs a long run.
record_shares() {
  "${@:2}" sysprof-cli record -o c.syscap -- "$1" 4000
  fold c.syscap
  assert_known_shares "$1"
}

test_root() {
  record_shares shares
  assert_info c.syscap '.sampler == "perf" and .lost == 0'
}

test_user_without_perf_event() {
  record_shares shares "${as_user[@]}"
  assert_info c.syscap '.sampler == "timer"'
}

test_user_with_perf_event() {
  set_paranoid 2
  record_shares shares "${as_user[@]}"
}

test_static_program() {
  record_shares shares-static "${as_user[@]}"
}

test_signed_return_addresses() {
  record_shares shares-signed
  rm c.syscap
  record_shares shares-signed "${as_user[@]}"
}

test_kernel_frames_lie_under_their_caller() {
  sysprof-cli record -o c.syscap -- dd if=/dev/urandom of=/dev/null bs=1M count=60
  fold c.syscap
  assert_share '^dd;.*;__libc_start_main;.*;vfs_read_\[k\];(.*;)?get_random_bytes_user_\[k\];' 50 100
}

test_exit_status() {
  local status=0
  "${as_user[@]}" sysprof-cli record -o c.syscap -- sh -c 'exit 7' || status=$?
  [ $status = 7 ]
}

# This kernel denies a look at a thread while it gives back its memory.
test_wait_before_a_long_exit() {
  "${as_user[@]}" sysprof-cli record -o c.syscap -- waits last
  fold c.syscap --metric off-cpu
  (($(weigh ';main;nap;') > 200000000)) || fail "The wait is missing: $(< folded)"
}
