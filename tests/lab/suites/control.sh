# shellcheck shell=bash disable=SC2034,SC2154
# The control path needs no more firmware commands and no more pinned bytes than Linux's on the same model.

lab_options=(--memory 2G --card "$profile:vfio" --card "$profile:kernel")
checks=(beside_linux)

check_beside_linux() { limited "$LAB_BUILD/tests/cost/control/control-beside-linux" "$LAB_CARD0" "$LAB_CARD1"; }
