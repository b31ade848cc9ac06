# shellcheck shell=bash disable=SC2034,SC2154
# barehca on one card, with its subnet manager off; Linux and opensm on the other.

lab_options=(--card "$profile:vfio" --card "$peer_profile:kernel")
checks=(rc uc ud atomics srq multicast card_of_the_kernel)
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
