# shellcheck shell=bash disable=SC2034,SC2154
# Runs named checks and reports them as TAP, and gives checks their assertions.

# Seconds for any one step. It only ends a hang, so it allows for a very busy host.
readonly patience=300
failed=0

is_function() { declare -F "$1" >/dev/null; }

# Takes SUITE PROFILE[,PEER_PROFILE] [CHECK...]. The suite sets `lab_options` and `checks`.
load_suite() {
  local check
  profile=${2%,*} peer_profile=${2#*,}
  # shellcheck source=/dev/null
  source "$here/suites/$1.sh"
  selected=("${@:3}")
  ((${#selected[@]} > 0)) || selected=("${checks[@]}")
  for check in "${selected[@]}"; do
    is_function "check_$check" && continue
    echo "no check ${check@Q} in the suite $1; it has: ${checks[*]}" >&2
    exit 2
  done
}

# Takes an exit status and what it is the status of.
report() {
  if (($1 == 0)); then
    echo "ok - $2"
  else
    echo "not ok - $2"
    failed=1
  fi
}

show_callers() {
  local depth=0 line function file
  while read -r line function file < <(caller "$depth") && [[ $function != run_check ]]; do
    echo "  in $function, ${file##*/}:$line"
    depth=$((depth + 1))
  done >&2
}

# A check ends at its first failing command. What it printed is shown only then.
run_check() {
  local log status started=$SECONDS
  log=$(mktemp)
  (
    set -eE
    trap show_callers ERR
    "$1"
  ) >>"$log" 2>&1
  status=$?
  report "$status" "$2"
  if ((status != 0)); then sed 's/^/# /' "$log"; fi
  echo "# $((SECONDS - started)) s"
  rm "$log"
}

fail() {
  echo "$*" >&2
  return 1
}

limited() { timeout --verbose --kill-after=10 "$patience" "$@"; }

wait_until() {
  local deadline=$((SECONDS + patience))
  until "$@"; do
    ((SECONDS < deadline)) || fail "gave up waiting for: $*" || return
    sleep 0.1
  done
}

# Each takes a text and an extended regular expression.
expect_match() { [[ $1 =~ $2 ]] || fail "expected /$2/ in: $1"; }
expect_no_match() { [[ ! $1 =~ $2 ]] || fail "did not expect /$2/ in: $1"; }

expect_equal() { [[ $1 == "$2" ]] || fail "expected '$2', got '$1'"; }

# Runs those of a GoogleTest program's tests that match a filter; there must be some.
expect_tests_pass() {
  local output
  output=$(limited "$LAB_BUILD/$1" --gtest_filter="$2" "${@:3}" 2>&1) || fail "$output"
  expect_match "$output" 'PASSED +] [1-9]'
}

# Runs a barehca command that must fail with one line, which matches the first argument.
expect_refusal() {
  local output
  if output=$(limited barehca "${@:2}" 2>&1); then fail "barehca ${*:2} succeeded: $output"; fi
  expect_match "$output" "$1"
  expect_no_match "$output" $'\n'
}

# Prints the given fields of the captured packets that pass a Wireshark display filter.
captured() {
  local filter=$1 field fields=()
  for field in "${@:2}"; do fields+=(-e "$field"); done
  # The RPC-over-RDMA dissector takes any very short send for a broken message of its own.
  tshark -n --disable-protocol rpcordma -r "$capture" -Y "$filter" -T fields "${fields[@]}"
}
