# shellcheck shell=bash disable=SC2034,SC2154
# VFIO, hugepages and EAL, what the kernel really says when the host is not set up, and the commands that set it
# up. The host is an awkward one: two nodes, a narrow IOMMU, and more than the card in its group.

# shellcheck source=tests/lab/harness/setting_up.sh
source "$here/harness/setting_up.sh"

lab_options=(--numa --iommu-bits 39 --shared-groups --card "$profile:vfio" --card "$peer_profile:vfio")
checks=(seam eal eal_with_physical_addresses eal_without_hugepages)
checks+=(numa numa_with_eal other_user top held permissions locked_memory mapping_limit unbound)
checks+=(sibling advice linux_driver forced_unbind)

platform_test() { expect_tests_pass tests/lab/platform/lab-platform-test "$@"; }
eal_test() { platform_test 'Eal.*' -l 0 --no-pci --no-telemetry "$@"; }

check_seam() { platform_test 'Seam.*'; }
check_eal() { eal_test --in-memory --iova-mode=va; }
check_eal_with_physical_addresses() { eal_test --in-memory --iova-mode=pa; }
check_eal_without_hugepages() { eal_test --no-huge --no-shconf; }

# The process runs on node 0 alone.
check_numa() { (taskset -pc 0 "$BASHPID" && platform_test 'Numa.*'); }
check_numa_with_eal() { platform_test 'Numa.*' -l 0 --no-pci --no-telemetry --in-memory; }
check_other_user() { platform_test 'OtherUser.*'; }

has_card_open() { [[ $(barehca top --pid "$1" --timeout "$patience" 2>&1) == *"held by process $1"* ]]; }
release_card() { kill "$holder" && wait_until has_ended "$holder"; }

# Keeps a card open and idle until the check ends, and leaves the process in `holder`.
hold_card() {
  barehca bench -d "$1" --no-eal --no-subnet-manager --size 4K --listen 127.0.0.1:0 --timeout 3000 &
  holder=$!
  trap release_card EXIT
  wait_until has_card_open "$holder"
}

check_top() {
  hold_card "$LAB_CARD0"
  barehca top --json --timeout "$patience" | jq --exit-status '.devices | length == 1 and (.[0] |
    .device == env.LAB_CARD0 and .memory == "hugepages" and .ports[0].state == "down" and .ports[0].sent_packets == 0)'
  give_up_root
  expect_refusal "$LAB_CARD0 is held by process $holder of user 0.*sudo" top
}

check_held() {
  local holder=$BASHPID
  exec 9<>"$(group_node)"
  expect_refusal "$LAB_CARD0 is in use by process $holder " info -d "$LAB_CARD0"
  expect_problem binding "in use by process $holder "
  expect_refusal "$LAB_CARD0 is in use: process $holder .*--force" unbind "$LAB_CARD0"
  expect_driver vfio-pci
}

check_permissions() {
  hold_card "$LAB_CARD1" # or the self-test's port would have no link
  chown root "$(group_node)"
  give_up_root
  expect_refusal "no permission to open $(group_node).*chown" info -d "$LAB_CARD0"
  expect_refusal "cannot change the driver.*as root" unbind "$LAB_CARD0"
  expect_selftest_to_fail host "no permission to open $(group_node)"
  expect_problem permissions "no permission to open $(group_node)"
  apply_fix permissions
  expect_selftest_to_pass
}

check_locked_memory() {
  chown nobody "$(group_node)"
  give_up_root
  (
    ulimit -l 4096
    expect_refusal 'locked-memory limit is 4096 KiB and at least [0-9]+ KiB is needed.*ulimit -l' info -d "$LAB_CARD0"
    expect_problem locked_memory 'limit is 4096 KiB and at least 16384 KiB is needed.*ulimit -l.*nobody - memlock'
    expect_selftest_to_fail host 'limit is 4096 KiB'
  )
  # What the doctor asks for is enough.
  ulimit -l 16384
  expect_verdict locked_memory advice
  limited barehca info -d "$LAB_CARD0"
}

check_mapping_limit() {
  local parameter=/sys/module/vfio_iommu_type1/parameters/dma_entry_limit
  # shellcheck disable=SC2064
  trap "echo $(<$parameter) >$parameter" EXIT
  echo 2 >$parameter
  expect_refusal "limit on mappings.*$parameter" info -d "$LAB_CARD0"
  expect_selftest_to_fail firmware "limit on mappings" '.firmware_answers[0].command == "QUERY_FW"'
}

check_unbound() {
  echo "$LAB_CARD0" >/sys/bus/pci/drivers/vfio-pci/unbind
  expect_refusal "$LAB_CARD0 is bound to no driver.*vfio-pci" info -d "$LAB_CARD0"
  expect_problem binding "bound to no driver"
  apply_fix binding
  expect_match "$(barehca bind -d "${LAB_CARD0#0000:}")" "already bound to vfio-pci"
}

check_sibling() {
  local bridge=${LAB_SIBLING%.1}.0 blame="shares IOMMU group [0-9]+ with $LAB_SIBLING, which is bound to virtio-pci"
  [[ -e $pci/$LAB_CARD0/iommu_group/devices/$bridge/driver ]]
  expect_verdict group ok

  echo "$LAB_SIBLING" >/sys/bus/pci/drivers/virtio-pci/bind
  expect_refusal "$blame" info -d "$LAB_CARD0"
  expect_problem group "$blame"
  expect_no_match "$finding" "$bridge|pcieport"
  expect_refusal "no InfiniBand adapter at $LAB_SIBLING" bind --force "$LAB_SIBLING"
  apply_fix group
}

check_advice() {
  local check
  echo default >"$pci/$LAB_CARD0/reset_method"
  echo 8 >/sys/devices/system/node/node1/hugepages/hugepages-2048kB/nr_hugepages
  for check in reset hugepages; do
    expect_verdict "$check" advice
    apply_fix "$check"
  done
  expect_verdict numa advice
  expect_match "$finding" "on node 1.*taskset -c 1"
  taskset -pc 1 "$BASHPID"
  limited barehca doctor "$LAB_CARD0" --json | jq --exit-status '.devices[0] | .ready and all(.checks[]; .verdict == "ok")'
  expect_match "$(barehca doctor)" "selftest -d $LAB_CARD0.*selftest -d $LAB_CARD1"
}

has_interface() { [[ -d $pci/$LAB_CARD0/net ]]; }

check_linux_driver() {
  local interface holder=$BASHPID
  expect_match "$(limited barehca unbind "$LAB_CARD0")" "now bound to ib_mthca"
  expect_problem binding "bound to ib_mthca.*barehca bind $LAB_CARD0"
  expect_selftest_to_fail host "bound to ib_mthca"
  (give_up_root && expect_refusal "cannot change the driver.*as root" bind "$LAB_CARD0")

  modprobe --all ib_uverbs ib_ipoib
  exec 9<"/dev/infiniband/$(only_entry "$pci/$LAB_CARD0/infiniband_verbs")"
  expect_refusal "in use: process $holder .* has /dev/infiniband/uverbs. open.*--force" bind "$LAB_CARD0"
  exec 9<&-
  wait_until has_interface
  interface=$(only_entry "$pci/$LAB_CARD0/net")
  ip link set "$interface" up
  expect_refusal "in use: $interface is up;.*--force" bind "$LAB_CARD0"
  expect_driver ib_mthca

  limited barehca bind --force "$LAB_CARD0"
  expect_driver vfio-pci
  limited barehca info -d "$LAB_CARD0"
}

is_under_linux() { [[ -d $pci/$LAB_CARD0/infiniband ]]; }

# The kernel takes no card from a process that has it open, so the change has to wait for that to end.
check_forced_unbind() {
  local output
  hold_card "$LAB_CARD0"
  output=$(limited barehca unbind --force --timeout 1 "$LAB_CARD0" 2>&1) || true
  trap - EXIT
  release_card
  expect_match "$output" "in use: process $holder .*will finish by itself"
  wait_until is_under_linux
  limited barehca bind "$LAB_CARD0"
  expect_driver vfio-pci
}
