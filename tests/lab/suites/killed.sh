# shellcheck shell=bash disable=SC2034,SC2154
# The process dies, its locked memory runs out, or its EAL ends before it does.

# The kernel turns bus mastering off before it resets a dead process's card, which may have a packet to
# deliver in between, or be in the middle of the driver's own reset. Any DMA that the IOMMU refuses still counts.
lab_options=(--card "$profile:vfio" --card "$peer_profile:vfio" --allow dma.no-bus-mastering --allow reset.silence)
checks=(killed_under_eal kills limits eal_cleanup)

# The guest has an environment of its own.
prepare() { echo "${TORTURE_SEED:-1}" >"$1/seed"; }

guest_test() { TORTURE_SEED=$(<"$LAB_RESULTS/seed") expect_tests_pass tests/torture/host/lab/torture-guest "$1"; }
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

check_kills() { guest_test 'Kills.*'; }
check_limits() { guest_test 'Limits.*'; }
check_eal_cleanup() { guest_test 'EalCleanup.*'; }
