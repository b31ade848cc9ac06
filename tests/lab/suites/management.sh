# shellcheck shell=bash disable=SC2034,SC2154
# Debian's opensm and diagnostics: with Linux on one card, and through the libibumad drop-in on the other.

lab_options=(--card "$profile:vfio" --card "$peer_profile:kernel")
checks=(opensm_on_barehca read_by_linux queries_to_linux)

readonly slowly=(--timeout 10000) # the tools' own second is too short here

on_barehca() { limited barehca run -d "$LAB_CARD0" -- "$@"; }
on_linux() { limited "$1" "${slowly[@]}" "${@:2}"; }

# Takes a name and what a diagnostic printed.
field() { sed -n "s/^$1:\.*//p" <<<"$2"; }

neighbour() { field "$1" "$(on_linux smpquery -D "$2" 0,1 "${@:3}")"; }
neighbour_is_active() { [[ $(neighbour LinkState portinfo 1 2>/dev/null) == Active ]]; }
has_carrier() { [[ $(<"/sys/class/net/$1/carrier") == 1 ]]; }

# Starts a program on barehca's card, which it gives up when the check ends, however that is.
start_on_barehca() {
  barehca run -d "$LAB_CARD0" -- "$@" &
  resident=$!
  trap 'kill -KILL "$resident"; wait "$resident" || true' EXIT
}

# Counts the records of a table that takes several segments. OpenSM shows it only to those with its key.
pkey_records() { "$@" --smkey 1 PKeyTableRecord | grep -c 'PKeyTableRecord dump'; }

# Under opensm, the drop-in leaves the built-in manager off.
check_opensm_on_barehca() {
  local interface
  stop_opensm
  OSM_CACHE_DIR=$TMPDIR OSM_TMP_DIR=$TMPDIR start_on_barehca opensm "${slowly[@]}" --priority 7 --log_file stdout
  wait_until is_active "$LAB_CARD1"
  wait_until neighbour_is_active
  expect_match "$(on_linux smpquery -D portinfo 0,1 1)" $'\n'"Lid:\.+$(($(port_attribute "$LAB_CARD1" sm_lid)))\s.*IsSM"
  expect_match "$(on_linux sminfo)" 'priority 7 state 3 SMINFO_MASTER'

  # The kernel puts this table together from our segments, and its IPoIB needs the join to be granted.
  expect_equal "$(pkey_records on_linux saquery)" "$(pkey_blocks)"
  modprobe ib_ipoib
  interface=$(only_entry "$pci/$LAB_CARD1/net")
  ip link set "$interface" up
  wait_until has_carrier "$interface"
  ip link set "$interface" down
}

# Of both ports together.
pkey_blocks() {
  local theirs=("$pci/$LAB_CARD1"/infiniband/*/ports/1/pkeys/*)
  echo $(((${#theirs[@]} + $(neighbour PartCap nodeinfo)) / 32))
}

# ibping's server keeps our card open, and answers a vendor class through the drop-in.
check_read_by_linux() {
  local lid guid before
  start_opensm "$LAB_CARD1"
  start_on_barehca ibping --Server
  wait_until is_active "$LAB_CARD1"
  wait_until neighbour_is_active
  lid=$(neighbour Lid portinfo 1) guid=$(neighbour Guid nodeinfo)
  expect_equal "$(field Guid "$(on_linux smpquery nodeinfo "$lid")")" "$guid"
  expect_match "$(on_linux ibnetdiscover)" "Ca\s+[12] \"H-${guid#0x}\".*lid $lid "
  before=$(field PortRcvPkts "$(on_linux perfquery "$lid" 1)")
  wait_until on_linux ibping --count 1 "$lid"
  (($(field PortRcvPkts "$(on_linux perfquery "$lid" 1)") >= before + 2))
}

check_queries_to_linux() {
  local guid
  start_opensm "$LAB_CARD1"
  guid=$(cat "$pci/$LAB_CARD1"/infiniband/*/node_guid)
  jq --exit-status --arg guid "$guid" '.gaps == [] and .nodes[1].guid == $guid and .links[0].to == {node: $guid, port: 1}' \
    <<<"$(limited barehca fabric -d "$LAB_CARD0" --no-subnet-manager --wait "$patience" --json)"
  # We put this table together from the kernel's segments.
  (($(pkey_records on_barehca saquery "${slowly[@]}") >= 4))
}
