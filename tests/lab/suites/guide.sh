# shellcheck shell=bash disable=SC2034,SC2154
# docs/guide.md, command by command, from two cards under Linux's driver. Each card stands for a host, so the
# checks run in order.

# shellcheck source=tests/examples/manual_text.sh
source "$here/../examples/manual_text.sh"

lab_options=(--card "$profile:kernel" --card "$peer_profile:kernel")
checks=(first_host second_host message giving_back)

readonly desk=${TMPDIR-}/guide

# Takes a card and a heading. The guest's user is root already.
follow() {
  local commands
  commands=$(commands_under guide.md "$2")
  commands=${commands//sudo /}
  BAREHCA_DEVICE=$1 limited env -C "$desk" sh -ec "${commands//03:00.0/${1#0000:}}"
}

# Takes a card, a heading, the exit status and a pattern for what is printed.
expect_step() {
  local output status=0
  output=$(follow "$1" "$2" 2>&1) || status=$?
  expect_match "$output" "$4"
  expect_equal "$status" "$3"
}

set_up_host() {
  expect_step "$1" 'Find the card' 0 "$1"
  expect_step "$1" 'See what the host lacks' 1 "problem +binding.*barehca bind $1"
  expect_step "$1" 'Hand the card to VFIO' 0 "now bound to vfio-pci.*Ready\."
  expect_step "$1" 'Test the card' 0 'barehca-selftest.*\.json.*Passed'
}

check_first_host() {
  mkdir "$desk"
  ln -s "$LAB_BUILD/tests/examples/hello" "$desk"
  set_up_host "$LAB_CARD0"
}

check_second_host() {
  { follow "$LAB_CARD0" 'Wait for the message'; echo "status $?"; } >"$desk/first" 2>&1 || true &
  set_up_host "$LAB_CARD1"
}

check_message() {
  expect_step "$LAB_CARD1" 'Send it' 0 '^$'
  wait_until grep -q '^status' "$desk/first"
  expect_equal "$(<"$desk/first")" $'Hello, fabric\nstatus 0'
}

check_giving_back() { expect_step "$LAB_CARD0" 'Give the card back' 0 'now bound to (ib_mthca|mlx4_core)'; }
