# shellcheck shell=bash disable=SC2154
# Part of tools/lab: runs QEMU under the card server, and judges the run.

readonly hugepages=128
readonly boot_attempts=8 segmentation_fault=139
readonly kernel_complaint='WARNING: CPU|BUG:|kernel BUG|Oops|general protection fault|Kernel panic|nobody cared'

qemu=()
guest= # the card server's process, while it runs

# QEMU's options take a comma as two.
escaped() { printf %s "${1//,/,,}"; }

share_folder() {
  local tag=$1 folder=$2 options=${3-}
  qemu+=(-fsdev "local,id=$tag,path=$(escaped "$folder"),security_model=none,multidevs=remap$options"
    -device "virtio-9p-pci,fsdev=$tag,mount_tag=$tag,addr=$4")
}

# The card server reaches the guest's memory through these shared files.
add_memory() {
  local node
  qemu+=(-m "${gibibytes}G")
  for ((node = 0; node < nodes; node++)); do
    qemu+=(-object "memory-backend-memfd,id=ram$node,size=$((gibibytes * 1024 / nodes))M,share=on")
    ((nodes == 1)) || qemu+=(-numa "node,nodeid=$node,cpus=$node,memdev=ram$node")
  done
  ((nodes > 1)) || qemu+=(-machine memory-backend=ram0)
}

# Without access control, Linux puts a port, its other functions and all below it into one group.
share_groups() {
  qemu+=(-global pcie-root-port.disable-acs=on -global pcie-root-port.multifunction=on
    -device "virtio-rng-pci,addr=$sibling")
}

describe_machine() {
  local kernel_arguments=(
    console=ttyS0 loglevel=5 oops=panic panic=-1 "intel_iommu=$iommu" "hugepages=$hugepages"
    # These save time under emulation. init_on_alloc must stay on: ib_mthca uses memory it has not zeroed.
    mitigations=off cryptomgr.notests
    # A busy host stops the guest for long spells, which the guest must not take for faults.
    no_timer_check nowatchdog rcupdate.rcu_cpu_stall_suppress=1
    # One such spell during calibration leaves the TSC wrong by a factor, and the model times resets.
    tsc=unstable clocksource=hpet
  )
  # See apps/lab/late_free.c. It is copied because LD_PRELOAD cannot hold a path with a space.
  cp "$build/apps/lab/liblate-free.so" "$run"
  qemu=(env -u MALLOC_PERTURB_ "LD_PRELOAD=$run/liblate-free.so")
  # One thread runs both CPUs: with two, QEMU drops an access to a card that is answering another.
  qemu+=(qemu-system-x86_64 -machine q35 -accel "tcg,thread=single" -cpu max -smp "2,sockets=$nodes"
    -nodefaults -nic none -display none -no-reboot
    -chardev "file,id=console,path=$(escaped "$run/console")" -serial chardev:console
    -kernel "$kernel/vmlinux" -initrd "$run/initramfs.cpio"
    -append "${kernel_arguments[*]}")
  add_memory
  [[ $iommu == off ]] || qemu+=(-device "intel-iommu,intremap=on,aw-bits=$iommu_bits")
  [[ -z $sibling ]] || share_groups
  share_folder host / ,readonly=on 1.0
  share_folder job "$job" "" 2.0
  [[ -z $results ]] || share_folder results "$results" "" 3.0
}

follow() { tail --lines=+1 --follow --sleep-interval=0.1 --pid="$guest" "$1"; }

boot_once() {
  "$server" "${server_arguments[@]}" -- timeout --foreground --kill-after=5 "$time_limit" "${qemu[@]}" </dev/null &
  guest=$!
  follow "$job/stdout" &
  follow "$job/stderr" >&2 &
  server_status=0
  wait "$guest" || server_status=$?
  guest=
  wait
}

# If QEMU crashes all the same while the kernel boots, nothing has run, so booting again hides nothing.
run_guest() {
  local attempt
  describe_machine
  for ((attempt = 0; attempt < boot_attempts; attempt++)); do
    boot_once
    [[ $server_status == "$segmentation_fault" && ! -e $job/booted ]] || break
  done
}

stop_guest() {
  [[ -z $guest ]] || kill "$guest" 2>/dev/null || true
}

show_console() { tr -d '\r' <"$run/console" | sed 's/^/  /'; }

give_verdict() {
  if grep -Eq "$kernel_complaint" "$run/console"; then
    show_console >&2
    die "the guest's kernel complained; its log is above"
  fi
  if [[ ! -s $job/status ]]; then
    show_console | tail --lines=40 >&2
    ((server_status != timed_out)) ||
      die "the guest was stopped after $time_limit s; raise --time-limit if it needs longer" "$timed_out"
    die "the guest ended before the command did, with status $server_status from QEMU or the card server"
  fi
  # The server has printed its reasons.
  ((server_status != lab_failed)) || exit "$lab_failed"
  exit "$(<"$job/status")"
}
