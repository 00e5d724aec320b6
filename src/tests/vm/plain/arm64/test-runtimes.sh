#!/bin/bash
# Debian's Node.js, Java and Go. Those of x86-64 are tested outside the guests.
# shellcheck disable=SC2154

# assert_graph QUALIFIER ALPHA-PATH: the call graph of graph.py, whole and with nothing impossible.
assert_graph() {
  local q=$1
  fold c.syscap
  assert_share "^[a-z]*;[^[].*;${q}work;($2;${q}alphaLeaf|${q}beta;${q}betaLeaf);" 99 100 'Leaf;'
  assert_share 'alphaLeaf;' 60 90 'Leaf;'
  assert_share 'Leaf;' 25 100
  assert_share ";${q}alpha;(.*;)?$q(alpha|beta|work);|;${q}beta;(.*;)?$q(alpha|beta|work);" 0 0
}

# check_node [PREFIX...]
check_node() {
  "$@" sysprof-cli record -o c.syscap -- node /usr/local/workloads/graph.js work 3000 2> summary
  assert_contains summary 'running in alphaLeaf \(graph.js:[0-9]+\)'
  assert_graph '' 'alpha(;.*)?'
}

# check_java [PREFIX...]
check_java() {
  cp /usr/local/workloads/{Graph.class,libgraph.so} .
  "$@" sysprof-cli record -o c.syscap -- /usr/lib/jvm/java-17-openjdk-arm64/bin/java Graph work 3000 2> summary
  assert_contains summary 'running in Graph.alphaLeaf \(Graph.java:10\)'
  assert_graph 'Graph\.' 'Graph\.alpha;Graph\.callBack;Java_Graph_callBack;.*'
}

test_node_as_user() {
  check_node "${as_user[@]}"
}

# Emulation makes the allocations of its start take minutes, so this attaches after them.
test_node_allocations() {
  mkfifo input
  node /usr/local/workloads/blocks.js wait < input > output &
  exec 3> input
  wait_until test -s output
  sysprof-cli record --memprof -o c.syscap -p $! 3>&- &
  wait_until test -e c.syscap
  echo go >&3
  exec 3>&-
  wait $!
  fold c.syscap --metric allocations
  assert_share '^node;[^[]*;work;left;' 31 35 ';work;'
  assert_share '^node;[^[]*;work;right;' 64 69 ';work;'
  assert_share ';work;' 90 100
}

test_java_as_user() {
  check_java "${as_user[@]}"
}

test_java_as_root() {
  check_java
}

test_go_through_c() {
  "${as_user[@]}" sysprof-cli record -o c.syscap -- sh -c 'cgo; cgo back; cgo clock'
  fold c.syscap
  local main='^cgo;runtime\.goexit[^;]*;runtime\.main;main\.main;'
  local back='walk;[^[]*;main\.visit;[^[]*;walk;[^[]*;main\.visit;'
  assert_share "(${main}main\.(much|little)|${back}main\.little);.*runtime\.cgocall;.*churn;" 95 100 ';churn;'
  assert_share "(${main}[^[]*|^cgo;[^[]*;begin;)${back}main\.count;" 95 100 ';main\.count;'
  assert_share "${main}main\.watchClock;" 95 100 ';main\.watchClock;|\[truncated\];.*(time\.now|runtime\.(nano|wall)time)'
  "${as_user[@]}" sysprof-cli record -f -o c.syscap -- cgo rest
  fold c.syscap --metric off-cpu
  assert_share "${main}main\.rest;.*runtime\.cgocall;.*doze;" 95 100 ';doze;'
}
