# shellcheck shell=bash disable=SC2034,SC2154
# Debian's opensm and infiniband-diags. Each program that runs is a new card on the fabric.

checks=(built_in_manager opensm takeover standby m_key restart)

readonly slowly=(--timeout 5000) # the tools' own second is too short on a busy host
PATH=$here/..:$PATH               # for the copy of barehca
settings=()                     # more lines for the options file of opensm

prepare() { cp "$build/tests/management/subnet-client" "$1"; }

# Leaves its process id in `manager`. It ignores a switch that sends ten traps in a row, and a light sweep
# can then miss a port that came up during the last heavy one.
# A tool that exits during a sweep costs it four timeouts, while the next tool waits for its port.
start_opensm() {
  local home
  home=$(mktemp -d)
  printf '%s\n' "force_heavy_sweep TRUE" "${settings[@]}" >"$home/opensm.conf"
  OSM_CACHE_DIR=$home OSM_TMP_DIR=$home opensm --config "$home/opensm.conf" \
    --timeout 1000 --sweep 1 --log_file stdout -d2 "$@" >"$home/log" &
  manager=$! manager_log=$home/log
}

start_master() {
  start_opensm "$@"
  wait_until grep -qs "SUBNET UP" "$manager_log"
}

# The card has no manager of its own, so only another's can make its port active.
survey() { limited barehca fabric --no-subnet-manager --wait "$patience" --json "$@"; }

has_adapters() { (($(survey | jq '[.nodes[] | select(.type == "adapter" and .ports[0].state == "active")] | length') == $1)); }

# A card that stays. Leaves its LID in `resident`.
start_resident() {
  ./subnet-client stay >"$TMPDIR/resident" 2>&1 &
  wait_until grep -qs ^LID "$TMPDIR/resident"
  resident=$(sed -n "s/^LID //p" "$TMPDIR/resident")
}

# Takes a name and what a diagnostic printed.
field() { sed -n "s/^$1:\.*//p" <<<"$2"; }

master_is() { [[ $(limited sminfo "${slowly[@]}" 2>&1) =~ priority\ $1\ state\ 3 ]]; }

check_built_in_manager() {
  start_resident
  expect_match "$(limited ibstat)" "CA '$device'.*Port 1:\s+State: Active\s+Physical state: LinkUp.*InfiniBand"
  expect_match "$(limited smpquery "${slowly[@]}" nodedesc "$resident")" 'resident'
  expect_match "$(limited barehca fabric)" '3 nodes, 2 links.*\(this card\).*barehca model switch.*"resident \\x1b\[2J"'
  jq --exit-status '.gaps == [] and (.links | length) == 2 and .nodes[2].description == "resident \u001b[2J"
    and ([.nodes[1].ports[] | select(.state == "active")] | length) == 3' <<<"$(survey)"
}

check_opensm() {
  local guid
  start_master
  start_resident
  master_is 0
  guid=$(field Guid "$(limited smpquery "${slowly[@]}" nodeinfo "$resident")")
  expect_match "$(limited ibnetdiscover "${slowly[@]}")" "Switch\s+48.*Ca\s+[12] \"H-${guid#0x}\"\s+# \"resident"
  expect_equal "$(field LinkState "$(limited smpquery "${slowly[@]}" -D portinfo 0,1 2)")" Active
  (($(field PortRcvPkts "$(limited perfquery "${slowly[@]}" "$resident" 1)") > 0))

  # The second is a table of over 3 KiB, so of many segments.
  expect_match "$(limited saquery "${slowly[@]}" NodeRecord "$resident")" "node_guid\.+$guid"
  (($(limited saquery "${slowly[@]}" PortInfoRecord | grep -c EndPortLid) >= 49 + 3))
  expect_match "$(limited saquery "${slowly[@]}" -g)" 'ff12:401b:ffff::ffff:ffff'

  # Its library reads a request's status after freeing it, which Meson's MALLOC_PERTURB_ would spoil.
  limited env -u MALLOC_PERTURB_ osmtest --flow m --Multicast_Mode 1 "${slowly[@]}" --log_file "$TMPDIR/osmtest.log" ||
    fail "$(tail -n 30 "$TMPDIR/osmtest.log" "$manager_log")"

  kill -TERM "$manager"
  wait "$manager"
  expect_match "$(<"$manager_log")" 'Exiting SM'
}

# The resident's built-in manager has set the subnet up, and must leave it to opensm.
check_takeover() {
  start_resident
  start_master
  wait_until grep -qs "left to another subnet manager" "$TMPDIR/resident"
  master_is 0
  has_adapters 3
}

check_standby() {
  local first
  start_master --priority 5
  first=$manager
  start_opensm --priority 9
  wait_until master_is 9
  kill -0 "$first"
}

check_m_key() {
  local key=0x1234abcd output
  settings=("m_key $key" "m_key_protection_level 2" "m_key_lease_period 0")
  start_master
  start_resident
  if output=$(limited smpquery nodeinfo "$resident" 2>&1); then fail "it answered without the key: $output"; fi
  output=$(limited smpquery "${slowly[@]}" -y "$key" portinfo "$resident")
  (($(field MkeyViolations "$output") > 0))
  wait_until grep -qs "num:256" "$manager_log"
  expect_refusal "if it has an M_Key, give --m-key" fabric --no-subnet-manager --wait "$patience"
  expect_equal "$(survey --m-key "$key" | jq '.nodes | length')" 4
}

# The client asks for paths, joins a group and connects, and does it all again when it is told to.
check_restart() {
  local client
  start_master
  mkfifo "$TMPDIR/go"
  limited ./subnet-client work <>"$TMPDIR/go" >"$TMPDIR/client" &
  client=$!
  wait_until grep -qs worked "$TMPDIR/client"
  kill -KILL "$manager"
  wait "$manager" || true
  start_master
  echo >"$TMPDIR/go"
  wait "$client"
}
