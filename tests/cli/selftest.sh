#!/bin/bash
# barehca selftest on models. tests/lab has it on VFIO.
# shellcheck source=tests/cli/harness.sh
source "$(dirname "$0")/harness.sh"
astray=$(realpath "$2")
mkdir "$scratch/reports"
cd "$scratch/reports" || exit

report_holds() { jq -e "$2" "$1" >/dev/null; }
# shellcheck disable=SC2016
result_of='def result_of($name): .steps[] | select(.step == $name) | .result;'

# Takes the step that must have failed, and a condition on the report.
failed_at() {
  ((status == 1)) && said "the step $1 failed" &&
    report_holds failed.json "$result_of (.passed | not) and result_of(\"$1\") == \"failed\" and ($2)"
}

whole_report='.passed and all(.steps[1:][]; .result == "passed")
  and (["QUERY_FW", "QUERY_ADAPTER"] - [.firmware_answers[] | select(.raw | test("^([0-9a-f]{8} ?){64}$")).command] == [])
  and any(.trace[]; test("INIT_HCA")) and any(.trace[]; test("CLOSE_HCA"))
  and (["send", "receive", "receive_with_immediate", "write", "write_arrived", "read", "fetch_add", "compare_swap",
        "uc_receive", "ud_receive", "srq_receive", "send_error", "receive_error", "send_flushed", "receive_flushed"]
       - [.completions[].kind] == [])
  and .comparison.model + ",seed=7" == .device and .comparison.differences == []'

# Every family's CQE has eight words, and starts with the QP's number.
raw_entries_match() {
  local qpn raw
  while read -r qpn raw; do
    [[ $raw =~ ^([0-9a-f]{8} ?){8}$ ]] && (((0x${raw%% *} & 0xffffff) == qpn)) || return
  done < <(jq -r '.completions[] | "\(.qpn) \(.raw)"' "$out")
}

for model in $("$barehca" list --json | jq -r '.models[]'); do
  run selftest -d "$model,seed=7" --json
  check "$model passes, with a whole report" succeeded_with_json "$whole_report"
  check "its completions are the card's own entries" raw_entries_match
done
check "the file is what was printed" cmp "$out" "$(find . -name 'barehca-selftest-*' | sort -V | tail -n 1)"
check "no report replaced an earlier one" report_holds barehca-selftest.json '.device == "model:sinai,seed=7"'

run selftest -d model:sinai,firmware=old -o old.json
check "a difference from the model is shown" grep -q 'QUERY_FW.minor is 0x0, and 0x2 on the model' "$out"
check "a difference is no failure, and the warning is kept" report_holds old.json '.passed and any(.messages[]; test("older"))'
check "raw words are compared too" report_holds old.json \
  'any(.comparison.differences[]; . == {what: "QUERY_FW.word_0x04", card: "03200000", model: "00000002"})'

echo precious >failed.json
refuses '--force' selftest -d model:sinai -o failed.json
check "a file is not replaced unasked" test "$(<failed.json)" = precious
refuses 'none/report' selftest -d model:sinai -o none/report
refuses 'not a plain file' selftest -d model:sinai -o /dev/null --force
refuses 'requires --output' selftest -d model:sinai --force
for device in model:nonesuch model:sinai,nonesuch ffff:ff:1f.7 nonesuch; do
  refuses "${device##*[:,]}" selftest -d "$device" -o mistyped.json
done
check "a mistyped device leaves no report" test ! -e mistyped.json

failing=(-o failed.json --force --timeout 1)
run selftest -d model:cx3,function=virtual "${failing[@]}"
check "a card that never starts has a report" failed_at reset 'result_of("firmware") == "not_run"'

run selftest -d model:sinai --no-subnet-manager "${failing[@]}"
check "so has one whose port stays idle, with all up to there" failed_at port \
  'result_of("send") == "not_run" and result_of("shutdown") == "passed" and .firmware_answers != []
   and .card.ports[0].state != "active" and .comparison.model == "model:sinai" and (.trace | length) < 1000'

barehca=$astray run selftest -d model:sinai -o failed.json --force
check "wrong bytes fail each step that moves data, and the rest still run" failed_at send \
  '[.steps[] | select(.result == "failed").step] == ["send", "write", "read", "atomics", "uc", "ud", "srq", "event", "laps"]'

is_waiting_for_port() { report_holds "$1" "$result_of result_of(\"port\") == \"running\"" 2>/dev/null; }
for signal in INT:failed KILL:running; do
  start selftest -d model:sinai --no-subnet-manager -o "$signal.json" --timeout 300
  eventually is_waiting_for_port "$signal.json"
  kill -s "${signal%:*}" "$child"
  reap 2>/dev/null
  check "after SIG${signal%:*} the report says how far it got" report_holds "$signal.json" \
    "$result_of (.passed | not) and result_of(\"port\") == \"${signal#*:}\" and .firmware_answers != []"
done
