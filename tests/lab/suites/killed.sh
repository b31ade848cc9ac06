# shellcheck shell=bash disable=SC2034,SC2154
# The process dies, its locked memory runs out, or its EAL ends before it does.

# The kernel turns bus mastering off before it resets a dead process's card, which may have a packet to
# deliver in between, or be in the middle of the driver's own reset. Any DMA that the IOMMU refuses still counts.
lab_options=(--root-ports --card "$profile:vfio" --card "$peer_profile:vfio"
  --allow dma.no-bus-mastering --allow reset.silence)
checks=(killed_under_eal kills limits eal_cleanup killed_in_reset)

# The guest has an environment of its own.
prepare() { echo "${TORTURE_SEED:-1} ${TORTURE_FULL:-0}" >"$1/form"; }

guest_test() { expect_tests_pass tests/torture/host/lab/torture-guest "$1"; }
free_hugepages() { cat /sys/kernel/mm/hugepages/hugepages-2048kB/free_hugepages; }
all_hugepages_free() { (($(free_hugepages) == $(</proc/sys/vm/nr_hugepages))); }

# The main thread has that name, and so has each open device's own.
has_opened_both() { (($(cat /proc/"$1"/task/*/comm | grep -cx barehca) >= 3)); }

check_killed_under_eal() {
  local victim
  barehca bench write -d "$LAB_CARD0" --peer "$LAB_CARD1" --iters 100000000 &
  victim=$!
  wait_until has_opened_both "$victim"
  kill -KILL "$victim"
  wait "$victim" || expect_equal $? 137
  wait_until all_hugepages_free
  expect_equal "$(ls -A /dev/hugepages)" ''
}

# Each round has ten.
check_kills() {
  local seed full round
  read -r seed full <"$LAB_RESULTS/form"
  for ((round = 0; round < (full == 1 ? 5 : 1); ++round)); do
    TORTURE_SEED=$((seed * 5 + round)) guest_test 'Kills.*'
  done
}

check_limits() { guest_test 'Limits.*'; }
check_eal_cleanup() { guest_test 'EalCleanup.*'; }
check_killed_in_reset() { guest_test 'KillInReset.*'; }
