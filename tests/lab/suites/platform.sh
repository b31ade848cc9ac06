# shellcheck shell=bash disable=SC2034,SC2154
# VFIO, hugepages and EAL, and what the kernel really says when the host is not set up.

lab_options=(--root-ports --card "$profile:vfio" --card "$peer_profile:vfio")
checks=(seam eal eal_with_physical_addresses eal_without_hugepages killed)
checks+=(held permissions locked_memory mapping_limit unbound)

platform_test() { expect_tests_pass tests/lab/platform/lab-platform-test "$@"; }
eal_test() { platform_test 'Eal.*' -l 0 --no-pci --no-telemetry "$@"; }
free_hugepages() { cat /sys/kernel/mm/hugepages/hugepages-2048kB/free_hugepages; }
fewer_hugepages_than() { (($(free_hugepages) < $1)); }
all_hugepages_free() { (($(free_hugepages) == $(</proc/sys/vm/nr_hugepages))); }
group_node() { echo "/dev/vfio/$(basename "$(readlink "/sys/bus/pci/devices/$LAB_CARD0/iommu_group")")"; }

# Makes `barehca` run as nobody for the rest of a check. The checkout may be closed to that user.
give_up_root() {
  export PATH=$TMPDIR/unprivileged:$PATH
  mkdir -p "$TMPDIR/unprivileged"
  cat >"$TMPDIR/unprivileged/barehca" <<END
#!/bin/bash
exec setpriv --reuid=nobody --regid=nogroup --clear-groups --inh-caps=-all,+dac_read_search \
  --ambient-caps=+dac_read_search "$LAB_BUILD/apps/barehca/barehca" "\$@"
END
  chmod +x "$TMPDIR/unprivileged/barehca"
  chmod a+rw /dev/vfio/vfio
}

check_seam() { platform_test 'Seam.*'; }
check_eal() { eal_test --in-memory --iova-mode=va; }
check_eal_with_physical_addresses() { eal_test --in-memory --iova-mode=pa; }
check_eal_without_hugepages() { eal_test --no-huge --no-shconf; }

check_killed() {
  local victim
  wait_until all_hugepages_free
  barehca bench write -d "$LAB_CARD0" --peer "$LAB_CARD1" --no-eal --iters 100000000 &
  victim=$!
  # An open card takes five, so by now the first is running.
  wait_until fewer_hugepages_than $(($(</proc/sys/vm/nr_hugepages) - 6))
  kill -KILL "$victim"
  wait "$victim" || expect_equal $? 137
  wait_until all_hugepages_free
  limited barehca bench write -d "$LAB_CARD0" --peer "$LAB_CARD1" --no-eal --iters 10 --verify
}

check_held() {
  local holder=$BASHPID
  exec 9<>"$(group_node)"
  expect_refusal "$LAB_CARD0 is in use by process $holder " info -d "$LAB_CARD0"
}

check_permissions() {
  chown root "$(group_node)"
  give_up_root
  expect_refusal "no permission to open $(group_node).*chown" info -d "$LAB_CARD0"
}

check_locked_memory() {
  chown nobody "$(group_node)"
  give_up_root
  (
    ulimit -l 4096
    expect_refusal 'locked-memory limit is 4096 KiB and at least [0-9]+ KiB is needed.*ulimit -l' info -d "$LAB_CARD0"
  )
  ulimit -l 16384
  limited barehca info -d "$LAB_CARD0"
}

check_mapping_limit() {
  local parameter=/sys/module/vfio_iommu_type1/parameters/dma_entry_limit
  # shellcheck disable=SC2064
  trap "echo $(<$parameter) >$parameter" EXIT
  echo 2 >$parameter
  expect_refusal "limit on mappings.*$parameter" info -d "$LAB_CARD0"
}

check_unbound() {
  trap 'echo "$LAB_CARD0" >/sys/bus/pci/drivers/vfio-pci/bind' EXIT
  echo "$LAB_CARD0" >/sys/bus/pci/drivers/vfio-pci/unbind
  expect_refusal "$LAB_CARD0 is bound to no driver.*vfio-pci" info -d "$LAB_CARD0"
}
