#!/bin/bash
# Traffic between processes on a fabric of the cards that PROFILE names.
# shellcheck source=tests/fabric/harness.sh
source "$(dirname "$0")/harness.sh"
model=(run --model "$PROFILE")

prints '^158720000 bytes checked' "${model[@]}" -- "$scenarios" all-to-all
prints 'wake-ups a second' "${model[@]}" -- "$scenarios" idle
sed 's/^/# /' "$out"
prints '^retries exceeded' "${model[@]}" -- "$scenarios" killed
prints '^320000 bytes checked' "${model[@]}" -- "$scenarios" stopped
reports '.errors == 0 and .verified_bytes == 655360' "${model[@]}" -- \
  "$scratch/barehca" bench write --iters 10 --verify --no-eal --json
check "nothing is left in the user's folders" test -z "$(ls -A "$home")"

run "${model[@]}" -- sh -c "'$scenarios' break-rule; exit 5"
check "a rule that a grandchild broke is reported" said 'broke a rule of the card: '
check "and the command's status stands" test "$status" -eq 5

prints '^320000 bytes checked' "${model[@]}" --loss 5% -- "$scenarios" pair
arrivals() {
  run "${model[@]}" "$@" -- "$scenarios" datagrams
  succeeded && cat "$out"
}
check "with no loss, every datagram arrives" test "$(arrivals)" = "$(seq 0 199)"
seven=$(arrivals --loss 0.25 --seed 7)
check "a quarter is lost" test "$(wc -l <<<"$seven")" -gt 125 -a "$(wc -l <<<"$seven")" -lt 175
check "a seed repeats its losses" test "$(arrivals --loss ' 25 % ' --seed 0x7)" = "$seven"
eight=$(arrivals --loss 0.25 --seed 8)
check "another seed has others" test -n "$eight" -a "$eight" != "$seven"
prints 'Port 1: active' "${model[@]}" --loss 1 -- "$scenarios" active

prints '^320000 bytes checked' "${model[@]}" --capture 'a b,c.pcap' -- "$scenarios" pair
tshark -n --disable-protocol rpcordma -r "$home/a b,c.pcap" -T fields -E separator=, -e infiniband.bth.opcode \
  -e infiniband.lrh.slid -e infiniband.bth.psn -e infiniband.switchinfo.linearfdbcap -e _ws.malformed >"$out" 2>"$err"
check "the capture has every write" test "$(grep '^6,' "$out" | sort -u | wc -l)" -eq 64
check "and their acknowledgements" printed '^17,'
check "and what the switch said" printed '^100,.*,0xc000,'
check "and nothing malformed" test "$(grep -ci malformed "$out")" -eq 0
