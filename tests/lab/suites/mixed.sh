# shellcheck shell=bash disable=SC2034,SC2154
# barehca on one card, with its subnet manager off; Linux and opensm on the other.

lab_options=(--card "$profile:vfio" --card "$peer_profile:kernel")
checks=(rc uc ud atomics srq multicast card_of_the_kernel drop_in)
[[ $profile != "$peer_profile" ]] || checks+=(grants)

# Each run opens our card afresh, and passes only once opensm has made its port active again.
mixed_test() {
  start_opensm "$LAB_CARD1"
  expect_tests_pass tests/lab/lab-mixed-test "$1"
}

check_rc() { mixed_test 'Traffic.Rc*'; }
check_uc() { mixed_test 'Traffic.Uc*'; }
check_ud() { mixed_test 'Traffic.Datagrams*'; }
check_atomics() { mixed_test 'Traffic.Atomics*'; }
check_srq() { mixed_test 'Traffic.SharedReceiveQueue*'; }
check_multicast() { mixed_test 'Traffic.Multicast*'; }
check_grants() { mixed_test 'Grants.*'; }

check_card_of_the_kernel() {
  expect_refusal "$LAB_CARD1 is bound to $(module_of "$LAB_CARD1").*vfio-pci" info -d "$LAB_CARD1"
}

is_serving() { [[ -n $(ss --no-header --listening --tcp) ]] || has_ended "$1"; }

# The same program on both sides. While ours waits for its client, another process is refused the card.
pingpong_against_linux() {
  local server output program=("ibv_$1_pingpong" --chk --iters 10 "${@:2}")
  limited barehca run -d "$LAB_CARD0" -- "${program[@]}" >"$TMPDIR/server" 2>&1 &
  server=$!
  wait_until is_serving "$server"
  if [[ $1 == rc ]]; then
    output=$(limited barehca run -d "$LAB_CARD0" -- ibv_devices 2>&1 || true)
    expect_match "$output" "barehca: .*\b$(pgrep --exact ibv_rc_pingpong)\b"
  fi
  wait_until is_active "$LAB_CARD1"
  if ! output=$(limited "${program[@]}" -d "$(device_of "$LAB_CARD1")" 127.0.0.1 2>&1) || ! wait "$server"; then
    fail "$output $(<"$TMPDIR/server")"
  fi
  output+=$(<"$TMPDIR/server")
  expect_match "$output" "10 iters in.*10 iters in"
  expect_no_match "$output" "invalid data"
}

check_drop_in() {
  start_opensm "$LAB_CARD1"
  pingpong_against_linux rc --size 9000 --events
  pingpong_against_linux uc --size 9000
  pingpong_against_linux ud --size 1024
  pingpong_against_linux srq --size 9000 --num-qp 3
}
