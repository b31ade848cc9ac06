# shellcheck shell=bash disable=SC2034,SC2154
# Debian's ibverbs-utils, perftest and qperf.

checks=(devices pingpong_polling pingpong_events perftest qperf killed_peer)

readonly round_trips=10

is_ready() { [[ -n $(ss --no-header --listening --tcp) || ! -e /proc/$1/exe ]]; }

# Runs a program as a server and as its client. Leaves what both said in `output`.
run_pair() {
  local server status=0
  limited "$@" >"$TMPDIR/server" 2>&1 &
  server=$!
  wait_until is_ready "$server"
  output=$(limited "$@" 127.0.0.1 2>&1) || status=$?
  wait "$server" || status=$?
  output+=$'\n'$(<"$TMPDIR/server")
  ((status == 0)) || fail "$* failed: $output"
}

check_devices() {
  expect_match "$(limited ibv_devices)" "$device\s+0002c9[0-9a-f]{10}"
  expect_match "$(limited ibv_devinfo -v)" "hca_id:\s+$device.*board_id:\s+MODEL.*PORT_ACTIVE.*GID\[  0\]:\s+fe80"
}

# A data check that fails does not change these programs' status.
pingpong() {
  run_pair "$@" --chk --iters "$round_trips"
  expect_match "$output" "$round_trips iters in.*$round_trips iters in"
  expect_no_match "$output" "invalid data"
}

pingpong_on_every_transport() {
  pingpong ibv_rc_pingpong --size 9000 "$@"
  pingpong ibv_uc_pingpong --size 9000 "$@"
  pingpong ibv_ud_pingpong --size 1024 "$@"
  pingpong ibv_srq_pingpong --size 9000 --num-qp 3 "$@"
}

check_pingpong_polling() { pingpong_on_every_transport; }
check_pingpong_events() { pingpong_on_every_transport --events --gid-idx 0; }

# perftest gives up if it is descheduled at a bad moment while it measures the CPU's clock rate.
perftest() {
  local _
  for _ in {1..5}; do
    run_pair "$1" --CPU-freq --iters "$round_trips" || [[ $output == *"Correlation coefficient"* ]] || return
    [[ $output == *"Correlation coefficient"* ]] || break
  done
  expect_match "$output" "#iterations.*\s$round_trips\s"
}

check_perftest() {
  local program
  for program in ib_{write,read,send,atomic}_{bw,lat}; do perftest "$program"; done
}

# Each test lasts for a time and not a count, and a busy host may get nothing done in it: its status decides.
check_qperf() {
  local tests test
  mapfile -t tests < <(qperf --help tests | awk '$1 ~ /^(rc|uc|ud|ver_rc)_/ {print $1}')
  ((${#tests[@]} >= 20))
  limited qperf &
  wait_until is_ready $!
  for test in "${tests[@]}"; do
    output=$(limited qperf 127.0.0.1 --time 1 --timeout "$patience" "$test" 2>&1) || fail "$output"
    expect_match "$output" "^$test:"
    expect_no_match "$output" "mismatch|failed|error"
  done
}

# The server posts no receive, so the client's first send is still outstanding whenever the kill comes.
check_killed_peer() {
  local server client
  ibv_rc_pingpong --events --rx-depth 0 &
  server=$!
  wait_until is_ready "$server"
  limited stdbuf -oL ibv_rc_pingpong --events 127.0.0.1 >"$TMPDIR/client" 2>&1 &
  client=$!
  wait_until grep -qs "remote address" "$TMPDIR/client"
  kill -KILL "$server"
  if wait "$client"; then fail "the client succeeded"; fi
  expect_match "$(<"$TMPDIR/client")" "transport retry counter exceeded"
}
