#!/usr/bin/env bash
# Sourced by the other scripts, to show a line for each step in place of its output.

# quietly COMMAND...
#
# Runs COMMAND, and shows its output only if it fails. Returns its status.
quietly() {
  local output status=0
  output=$("$@" 2>&1 < /dev/null) || status=$?
  [ $status = 0 ] || echo "$output" >&2
  return $status
}

# step DESCRIPTION COMMAND...
#
# The same, after a line that says what is going on.
step() {
  echo "$1" >&2
  quietly "${@:2}"
}
