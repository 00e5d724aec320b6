#!/bin/bash
# The metric cpu adds up to what getrusage() says, for each kind of user.
# shellcheck disable=SC2154

# assert_total WAY AMOUNT [PREFIX...]
assert_total() {
  local used period
  "${@:3}" sysprof-cli record -qf -o c.syscap -- spender "$1" "$2" > out
  read -r used _ < out
  period=$(sysprof-cli dump c.syscap | sed -n 's/.*period-ns=\([0-9]*\).*/\1/p')
  fold c.syscap
  awk -v used="$used" -v total="$(weigh .)" -v period="$period" \
    'BEGIN { ms = total * period / 1e6; print ms " of " used " ms"; exit ms < 0.95 * used || ms > 1.05 * used }' ||
    fail "The total of $1 is off"
}

# assert_totals [PREFIX...]
assert_totals() {
  assert_total forks 400 "$@"
  assert_total calls 3000 "$@"
  assert_share ';load;.*(\[kernel\]|_\[k\]);' 70 85
}

test_root() {
  assert_totals
}

test_user_without_perf_event() {
  assert_totals "${as_user[@]}"
}

test_user_with_perf_event() {
  set_paranoid 2
  assert_totals "${as_user[@]}"
}
