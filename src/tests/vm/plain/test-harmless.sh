#!/bin/bash
# An ordinary user's default recording changes nothing that a program sees.
# shellcheck disable=SC2154

scenes=(devices pipe socket terminal receive timeouts interrupted small-stack splice datagrams
  completions children least)

# assert_same COMMAND...
assert_same() {
  "${as_user[@]}" "$@" > bare
  "${as_user[@]}" sysprof-cli record -qf -o c.syscap -- "$@" > recorded
  diff bare recorded >&2 || fail "It differs under the recorder: $*"
}

# assert_scenes PROGRAM NOISE SCENE...
assert_scenes() {
  for scene in "${@:3}"; do
    "$1" "$scene" 1 "$2" > bare
    "${as_user[@]}" sysprof-cli record -qf -o c.syscap -- "$1" "$scene" 700 "$2" > recorded
    diff bare recorded >&2 || fail "The scene $scene differs under the recorder"
  done
}

test_calls() {
  assert_scenes fragile-static quiet "${scenes[@]}" signals
}

test_ignored_signals() {
  assert_scenes fragile noisy "${scenes[@]}"
}

test_ignored_signals_with_perf_event() {
  set_paranoid 2
  assert_scenes fragile noisy devices pipe timeouts
}

test_attaching() {
  set_yama 0
  # An ignored signal mostly comes before the first stop, in a call whose start was not seen.
  for run in devices:quiet pipe:quiet timeouts:quiet timeouts:noisy; do
    scene=${run%:*}
    fragile "$scene" 1 "${run#*:}" > bare
    "${as_user[@]}" fragile "$scene" 4000 "${run#*:}" > attached &
    wait_until runs $! fragile
    "${as_user[@]}" sysprof-cli record -qf -o c.syscap -d 0.1 -p $!
    while "${as_user[@]}" sysprof-cli record -qf -o c.syscap -d 0.1 -p $!; do :; done
    wait $!
    diff bare attached >&2 || fail "The scene $run differs after attaching"
  done
}

test_dd() {
  "${as_user[@]}" sysprof-cli record -o c.syscap -- dd if=/dev/urandom of=o bs=1M count=20
  [ "$(stat -c %s o)" = $((20 << 20)) ]
  fold c.syscap
  assert_share '^dd;.*;(read|write);\[kernel\];' 50 100
}

test_unbuffered_python() {
  assert_same sh -c 'python3 -u -c "for i in range(20): print(str(i) * 100000)" | cksum'
}

test_go() {
  assert_same env GODEBUG=asyncpreemptoff=1 pipes
  fold c.syscap
  assert_share '^pipes;.*;main\.digest;' 20 100
}

test_set_user_id() {
  install -m 4755 /usr/bin/id readable
  install -m 4711 /usr/bin/id unreadable
  assert_same sh -c './readable -u; ./unreadable -u'
  assert_contains recorded '^0$'
}

# Here the tracer holds the process only for its Python frames.
test_set_user_id_from_python() {
  set_paranoid 1
  install -m 4755 /usr/bin/id readable
  assert_same python3 -c 'import os; sum(i for i in range(3000000)); os.execv("readable", ["id", "-u"])'
  assert_contains recorded '^0$'
}

test_strace() {
  assert_same sh -c 'strace -qq -e trace=exit_group true 2>&1'
}
