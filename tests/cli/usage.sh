#!/bin/bash
# list, info, and messy or bad arguments.
# shellcheck source=tests/cli/harness.sh
source "$(dirname "$0")/harness.sh"

prints '^barehca [0-9]+\.[0-9]+\.[0-9]+$' --version
prints 'model:sinai' list
reports '(.devices | type) == "array" and (.models | index("model:arbel"))' list --json
has_cards=$(jq '.devices != []' "$out")

prints 'a software model, not a card' info -d model:sinai
prints 'memory +(ordinary pages|hugepages)' info -d model:arbel
reports '.device == "model:sinai" and .model and .ports[0].state == "active" and .ports[0].lid > 0
  and .pinned_bytes > 0 and .pinned_bytes <= 16777216 and .limits.rc.send_depth > 0' info -d model:sinai --json
reports '.ports | length == 2' INFO --json --device $' Model:ARBEL\r\n'

run info -d model:cx3,port2=ethernet-only --json
check "a port that cannot be used is reported" holds '(.ports | length) == 1 and (.unsupported_port | test("Ethernet"))'

run info -d model:sinai --json --trace
check "--trace keeps to standard error" eval 'said INIT_HCA && holds .model'

if [[ $has_cards == false ]]; then
  refuses '-d model:sinai' info
  refuses '-d model:sinai' selftest
  refuses 'lspci' doctor
  refuses '-d model:sinai' bench write --json
fi
refuses 'name a command'
refuses 'frobnicate' frobnicate
refuses '--bogus' list --bogus
refuses 'only bench and run' info -d model:sinai -- --no-huge
refuses 'put -d before' info model:sinai
refuses 'sinai' info -d model:nonesuch
refuses '03:00.z' info -d 03:00.z
refuses 'ffff:ff:1f.7' info -d ffff:ff:1f.7
refuses '\x1b' info -d $'\e[2J\nx'
refuses '\x1b' $'\e[2J\xff'
refuses 'model' info -d ffff:ff:1f.7 --capture "$scratch/capture"
refuses 'comma' info -d model:sinai --capture a,stepped
refuses "$scratch/none/file" info -d model:sinai --capture "$scratch/none/file"
refuses 'needs nothing of the host' doctor -d model:sinai
refuses 'no InfiniBand adapter at ffff:ff:1f.7' doctor ' FFFF:FF:1F.7'
refuses 'not a PCI address' doctor eth0
refuses 'only one card' doctor ffff:ff:1f.7 -d ffff:ff:1f.6
refuses 'name the card' bind
refuses 'name the card' unbind --force

model=(-d model:sinai)
refuses 'needs an operation' bench "${model[@]}"
refuses 'write, read, send, atomic' bench wrote "${model[@]}"
refuses '--size' bench write "${model[@]}" --size 0
refuses '--size' bench write "${model[@]}" --size=-1
refuses '1 GiB' bench write "${model[@]}" --size 2G
refuses 'such as' bench write "${model[@]}" --size big
refuses '--iters' bench write "${model[@]}" --iters 99999999999999999999999
refuses '--iters' bench write "${model[@]}" --latency --iters 11M
refuses '1024' bench write "${model[@]}" --qps 1025
refuses 'rc, uc, ud' bench write "${model[@]}" --transport xrc
refuses 'no read on uc' bench read "${model[@]}" --transport uc
refuses 'no write on ud' bench write "${model[@]}" --transport ud
refuses 'at most 2048' bench send "${model[@]}" --transport ud --size 2049
refuses '8 bytes' bench atomic "${model[@]}" --size 16
refuses 'port' bench write "${model[@]}" --port 2
refuses 'no cable joins' bench write "${model[@]}" --peer ffff:ff:1f.7
refuses 'stepped' bench write -d model:sinai,Stepped
refuses 'subnet manager' bench write "${model[@]}" --peer model:sinai --no-subnet-manager --timeout 5
refuses 'the client chooses' bench write "${model[@]}" --listen 127.0.0.1:0
refuses 'choose one' bench write "${model[@]}" --peer model:sinai --connect 127.0.0.1
refuses 'HOST:PORT' bench write "${model[@]}" --connect 127.0.0.1:99999
refuses '--no-eal' bench write "${model[@]}" --no-eal -- --no-huge
refuses 'nonesuch' bench write "${model[@]}" -- --nonesuch
refuses 'before --' bench "${model[@]}" write -- stray
refuses 'larger -m' bench write "${model[@]}" --size 64M -- --no-huge -m 48
