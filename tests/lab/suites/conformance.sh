# shellcheck shell=bash disable=SC2034,SC2154
# The conformance suite, through the kernel's VFIO.

lab_options=(--card "$profile:vfio" --card "$peer_profile:vfio")
checks=(two_cards)

check_two_cards() {
  expect_tests_pass tests/conformance/conformance '*' --gtest_brief=1 --device "$LAB_CARD0" --peer "$LAB_CARD1"
}
