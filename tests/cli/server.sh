#!/bin/bash
# The server against clients that are silent, foreign or wrong, on the loopback address only.
# shellcheck source=tests/cli/harness.sh
source "$(dirname "$0")/harness.sh"
trap '' PIPE

listen() {
  start bench -d model:sinai --no-eal --listen 127.0.0.1:0 "$@"
  eventually grep -q 'waiting for a client on .*[0-9]$' "$err"
  port=$(sed -n 's/.*client on 127.0.0.1://p' "$err")
}

gave_up_with() { sed -i '/waiting for a client/d' "$err" && is_refusal "$1"; }

# rejects NAME TEXT INPUT [SERVER-OPTION...]
rejects() {
  listen "${@:4}"
  exec 3<>"/dev/tcp/127.0.0.1/$port"
  printf '%s' "$3" >&3 2>/dev/null
  reap
  exec 3>&-
  check "the server rejects $1" gave_up_with "$2"
}

greeting() {
  jq -cn '{barehca_bench: 1, device: "x", model: true, operation: "write", transport: "rc", qps: 1,
           latency: false, verify: true, endpoints: []} + '"$1"
}

rejects 'silence' 'within 5 s' '' --timeout 5
rejects 'another protocol' 'not barehca bench' $'GET / HTTP/1.1\r\n'
rejects 'an endless line' 'line of over' "$(printf '%600000s' '')"
rejects 'deep nesting' 'not barehca bench' "$(printf '%100000s' '' | tr ' ' '[')"$'\n'
rejects 'a later version' 'version 2' "$(greeting '{barehca_bench: 2}')"$'\n'
rejects 'a negative number' "'qps'" "$(greeting '{qps: -1}')"$'\n'
rejects 'too many queue pairs' "'qps'" "$(greeting '{qps: 1025}')"$'\n'
rejects 'a wrong type' "'verify'" "$(greeting '{verify: "yes"}')"$'\n'
rejects 'an impossible workload' 'no write on ud' "$(greeting '{transport: "ud"}')"$'\n'
rejects 'too few endpoints' '0 queue pairs' "$(greeting '{}')"$'\r\n'
rejects 'a garbled endpoint' 'endpoint' "$(greeting '{endpoints: ["?"]}')"$'\n'
rejects 'terminal escapes' '\x1b[2J' '{"error": "\u001b[2J"}'$'\n'

listen
: >"/dev/tcp/127.0.0.1/$port"
reap
check "the server notices a client that leaves" gave_up_with 'closed the connection'

listen
err=$scratch/second out=$scratch/second-out refuses 'in use' bench -d model:sinai --no-eal --listen "127.0.0.1:$port"
kill -INT "$child"
reap
check "Ctrl-C stops a waiting server" test "$status" = 130
refuses 'start barehca bench --listen' bench write -d model:sinai --no-eal --connect "127.0.0.1:$port"
