#!/bin/bash
# Functions for every test in the guest.

fail() {
  echo "$*" >&2
  exit 1
}

# "${as_user[@]}" COMMAND runs it as an ordinary user. It is no function, so that $! is COMMAND's pid.
# shellcheck disable=SC2034
as_user=(setpriv --reuid=tester --regid=tester --clear-groups env HOME=/home/tester)

set_paranoid() {
  sysctl -q kernel.perf_event_paranoid="$1"
}

set_yama() {
  sysctl -q kernel.yama.ptrace_scope="$1"
}

# wait_until COMMAND...
wait_until() {
  until "$@"; do sleep 0.1; done
}

# runs PID NAME: whether the process has come as far as running that program.
runs() {
  [ "$(< "/proc/$1/comm")" = "$2" ]
}

# fold CAPTURE [OPTION...]: writes its stacks to the file `folded`, which the assertions read.
fold() {
  sysprof-cli export "$@" --format folded -o folded
}

# weigh REGEX: prints the weight of the stacks that match.
weigh() {
  { grep -E -- "$1" <(sed -E 's/ ([0-9]+)$/;\t\1/' folded) || true; } |
    awk -F '\t' '{ sum += $NF } END { printf "%.0f\n", sum }'
}

# assert_share REGEX MIN MAX [WHOLE]: of the stacks that match WHOLE, or of all, MIN to MAX percent
# match REGEX. Each frame, the last one too, is followed by a semicolon. CPU time without a stack is
# left out, since emulation makes much of it.
assert_share() {
  local part whole
  sed -i -E '/^[^;]*;\[(not sampled|kernel)\] [0-9]+$/d' folded
  part=$(weigh "$1")
  whole=$(weigh "${4:-.}")
  if ((whole == 0 || part * 100 < whole * $2 || part * 100 > whole * $3)); then
    awk '{ print $NF, $0 }' folded | sort -nr | sed -n 1,15p | cut -d ' ' -f 2- >&2
    fail "$1 has $part of $whole, and not $2% to $3%"
  fi
}

# assert_known_shares [NAME]: the stacks of the workload `shares`, run for 2000 ms or more, are whole
# and have its shares. Its three functions each run for one stretch, so chance has no part in these.
assert_known_shares() {
  local process="^${1:-shares};"
  local main="${process}_start;([^;]*;){1,2}main;"
  assert_share "$main" 85 100 "$process"
  assert_share "${main}first;sixty;" 55 65 "$main"
  assert_share "${main}second;thirty;" 25 35 "$main"
  assert_share "${main}second;ten;" 6 14 "$main"
}

# assert_contains FILE REGEX
assert_contains() {
  grep -qE -- "$2" "$1" || fail "$1 does not match $2: $(head -c 2000 "$1")"
}

# assert_info CAPTURE FILTER: the jq filter is true of what `info` tells.
assert_info() {
  sysprof-cli info --json "$1" > info.json
  jq -e "$2" info.json > /dev/null || fail "Not true: $2 of $(jq -c 'del(.modules)' info.json)"
}
