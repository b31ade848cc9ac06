#!/bin/bash
# shellcheck disable=SC2154
# The guest's first process once the host's files are its root: binds the cards, runs the command and
# stops. Its own output goes to the console, which tools/lab shows if no status arrives.
set -euo pipefail
# A reset ends QEMU too. An orderly power-off would turn the IOMMU off, which can crash it.
trap 'echo b >/proc/sysrq-trigger' EXIT

readonly job=/run/job mellanox=0x15b3
# shellcheck source=/dev/null
source "$job/settings"

export PATH=$build/apps/barehca:/usr/sbin:/usr/bin:/sbin:/bin
export HOME=/root LANG=C.UTF-8 TMPDIR=/run/tmp LAB_BUILD=$build
export BAREHCA_LAB=1 # makes barehca say that the cards are models
cards=()

set_up_system() {
  mkdir -m 1777 "$TMPDIR"
  mkdir -p /lib/modules
  mount --bind "$kernel/lib/modules" /lib/modules
  # The host's module options and black lists are not the guest's.
  [[ ! -d /etc/modprobe.d ]] || mount -t tmpfs none /etc/modprobe.d
  ip link set lo up
  ulimit -l unlimited
  if [[ -n $results ]]; then
    mount -t 9p -o trans=virtio,version=9p2000.L,msize=512000 results "$results"
    export LAB_RESULTS=$results
  fi
}

# The card server puts the cards at rising addresses.
find_cards() {
  local device
  for device in /sys/bus/pci/devices/*; do
    [[ $(<"$device/vendor") == "$mellanox" ]] || continue
    export "LAB_CARD${#cards[@]}=${device##*/}"
    cards+=("$device")
  done
}

# The firmware gives the root bus no node, so the kernel is told, as an administrator would tell it.
place_cards() {
  local i
  for i in "${!cards[@]}"; do echo $(((i + 1) % nodes)) >"${cards[i]}/numa_node"; done
}

free_sibling() {
  export LAB_SIBLING=0000:00:$sibling
  echo "$LAB_SIBLING" >"/sys/bus/pci/devices/$LAB_SIBLING/driver/unbind"
}

give_to_kernel() {
  local card=$1 deadline=$((SECONDS + 120))
  modprobe --all ib_uverbs ib_umad "$(<"$card/modalias")"
  # Some drivers add their InfiniBand half from a second module, a little later.
  until [[ -d $card/infiniband_verbs ]]; do
    if [[ ! -e $card/driver ]] || ((SECONDS > deadline)); then
      echo "lab: Linux's driver did not take ${card##*/}"
      return 1
    fi
    sleep 0.1
  done
}

bind_cards() {
  local i
  # First, or Linux's driver would take every card that it knows.
  for i in "${!cards[@]}"; do
    [[ ${drivers[i]} != vfio ]] || echo vfio-pci >"${cards[i]}/driver_override"
  done
  for i in "${!cards[@]}"; do
    case ${drivers[i]} in
      vfio) modprobe --all vfio_iommu_type1 vfio-pci ;;
      kernel) give_to_kernel "${cards[i]}" ;;
    esac
  done
}

# The PID namespace ends whatever the command leaves running, which also closes the two pipes.
run_command() {
  local status=0
  cd "$checkout"
  {
    unshare --pid --fork --mount-proc bash -c 'env -- "$@"; exit' lab "${command[@]}" </dev/null 2>&1 >&3 3>&- |
      cat >>"$job/stderr"
  } 3>&1 | cat >>"$job/stdout" || status=$?
  echo "$status" >"$job/status"
}

: >"$job/booted"
set_up_system
find_cards
((nodes == 1)) || place_cards
[[ -z $sibling ]] || free_sibling
bind_cards
run_command
