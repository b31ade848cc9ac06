# shellcheck shell=bash disable=SC2034,SC2154
# The control path needs no more firmware commands and no more pinned bytes than Linux's on the same model.
# Each of the two profiles has a pair of cards to itself.

lab_options=(--memory 2G --card "$profile:vfio" --card "$profile:kernel"
  --card "$peer_profile:vfio" --card "$peer_profile:kernel")
checks=(first_profile second_profile)

beside_linux() { limited "$LAB_BUILD/tests/cost/control/control-beside-linux" "$1"; }

check_first_profile() { beside_linux 0; }
check_second_profile() { beside_linux 2; }
