# shellcheck shell=bash disable=SC2154
# For checks in the guest: cards that Linux drives, each named by its PCI address, and opensm.

readonly pci=/sys/bus/pci/devices
readonly opensm_pid=$TMPDIR/opensm.pid

only_entry() {
  local entries=("$1"/*)
  echo "${entries[0]##*/}"
}

device_of() { only_entry "$pci/$1/infiniband"; }
module_of() { basename "$(readlink "$pci/$1/driver/module")"; }

# Prints a file of the card's first port.
port_attribute() { cat "$pci/$1"/infiniband/*/ports/1/"$2"; }

is_active() { [[ $(port_attribute "$1" state) == *ACTIVE ]]; }

# Runs opensm on the card, unless it runs already. Its default of 200 ms for an answer is too short here.
start_opensm() {
  local gid guid
  [[ ! -e $opensm_pid ]] || return 0
  gid=$(port_attribute "$1" gids/0)
  guid=${gid#*:*:*:*:}
  OSM_CACHE_DIR=$TMPDIR OSM_TMP_DIR=$TMPDIR opensm --guid "0x${guid//:/}" --timeout 5000 --sweep 2 \
    --log_file "$TMPDIR/opensm.log" >/dev/null &
  echo $! >"$opensm_pid"
}

has_ended() { [[ ! -e /proc/$1/exe ]]; }

stop_opensm() {
  local pid
  [[ -e $opensm_pid ]] || return 0
  pid=$(<"$opensm_pid")
  rm "$opensm_pid"
  # An orderly exit takes it several seconds, and the kernel cleans up after it either way.
  kill -KILL "$pid"
  wait_until has_ended "$pid"
}

bring_up_ports() {
  start_opensm "$LAB_CARD0"
  wait_until is_active "$LAB_CARD0"
  wait_until is_active "$LAB_CARD1"
}

# No warning or worse since the shared folders were mounted, except about time lost to a busy host.
expect_clean_kernel_log() {
  local log
  log=$(dmesg --raw | sed -n '/9p: Installing/,$p')
  [[ -n $log ]]
  expect_equal "$(grep '^<[0-4]>' <<<"$log" | grep -Ev 'hrtimer|clocksource|timekeeping|sched:|NOHZ')" ""
}
