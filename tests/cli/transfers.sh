#!/bin/bash
# Benchmarks on model cards.
# shellcheck source=tests/cli/harness.sh
source "$(dirname "$0")/harness.sh"

# verifies BYTES ARGUMENT...
verifies() {
  reports ".model and .errors == 0 and .verified_bytes == $1 and all(.results[]; .bytes_per_second > 0)" \
    bench --verify --json "${@:2}"
}

pair=(-d model:sinai --peer model:arbel)
for operation in write read send; do
  verifies $((2 * (16 * 1024 * 1024 - 1))) "$operation" "${pair[@]}" --sweep --iters 2
  verifies $((3 * 5000)) "$operation" -d model:arbel --size 3 --iters 5k --qps 7
  verifies $((50 * 2049)) "$operation" "${pair[@]}" --size 2049 --iters 50 --latency
done
for card in tavor cx2 cx3; do
  for operation in write read send; do
    verifies $((20 * 70001)) "$operation" -d "model:$card" --size 70001 --iters 20
  done
done
verifies $((8191 * 20)) send -d model:cx3 --peer model:cx2 --transport ud --sweep --iters 20
verifies $((2 * (20 * 1024 * 1024 + 1))) write "${pair[@]}" --size 20,971,521 --iters 2
verifies $((8 * 5000)) atomic "${pair[@]}" --iters 5000 --qps 2
verifies $((5000 * 200)) write "${pair[@]}" --transport uc --size 5000 --iters 200
verifies $((5000 * 200)) send "${pair[@]}" --transport uc --size 5000 --iters 200 --latency
verifies $((4095 * 20)) send "${pair[@]}" --transport ud --sweep --iters 20
verifies $((2048 * 20)) send -d model:sinai --transport ud --size 2K --iters 20 --latency --qps 3
verifies $((64 * 2000)) send "${pair[@]}" --size 64 --iters 2000 --qps 1024
verifies $((4096 * 1000)) ' Write' -d 'MODEL:Sinai ' --peer $'model:sinai\r' --size '4 KiB' --iters 1,000 --transport RC

reports '.verified_bytes == 0 and .results[0].iterations == 9000' bench send -d model:sinai --size 1 --iters 9000 --json
reports '.results[0].round_trip_us | .min > 0 and .min <= .p50 and .p50 <= .p99 and .p99 <= .max' \
  bench read -d model:sinai --latency --iters 100 --json
small=(bench write -d model:sinai --iters 10)
reports '.device == "model:sinai" and (.memory | startswith("EAL"))' "${small[@]}" --json
reports '.memory == "EAL ordinary pages"' "${small[@]}" --json -- --no-huge -m 128
reports '.errors == 0 and (.memory | startswith("EAL") | not)' "${small[@]}" --json --verify --no-eal
reports '.peer == "model:arbel"' bench write -d model:sinai,cable=a --peer model:arbel,cable=a --iters 10 --json
prints "a software model's, not a card's" "${small[@]}"
prints 'Verified 655360 bytes; 0 errors' "${small[@]}" --verify

capture=$scratch/"A Cable.pcap"
holds_payload() { succeeded && (($(stat -c %s "$capture") > 655360)); }
run "${small[@]}" --peer model:sinai --capture "$capture"
check "--capture records the data" holds_payload

barehca=$(realpath "$2")
found_errors() { failed_with 'arrived wrong' && holds '.errors >= 10 and .verified_bytes == 0'; }
for operation in write read send atomic; do
  run bench "$operation" "${pair[@]}" --size 8 --iters 10 --verify --json
  check "--verify fails a $operation whose data goes astray" found_errors
done
