# shellcheck shell=bash disable=SC2034,SC2154
# For checks in the guest: doctor, selftest and an unprivileged user, all on the first card.

group_node() { echo "/dev/vfio/$(basename "$(readlink "$pci/$LAB_CARD0/iommu_group")")"; }
expect_driver() { expect_equal "$(basename "$(readlink "$pci/$LAB_CARD0/driver")")" "$1"; }

# Makes `barehca` run as nobody for the rest of a check. The checkout may be closed to that user.
give_up_root() {
  export PATH=$TMPDIR/unprivileged:$PATH
  mkdir -p "$TMPDIR/unprivileged"
  cat >"$TMPDIR/unprivileged/barehca" <<END
#!/bin/bash
exec setpriv --reuid=nobody --regid=nogroup --clear-groups --inh-caps=-all,+dac_read_search \
  --ambient-caps=+dac_read_search "$LAB_BUILD/apps/barehca/barehca" "\$@"
END
  chmod +x "$TMPDIR/unprivileged/barehca"
  chmod a+rw /dev/vfio/vfio
}

# Takes one of the doctor's checks and its verdict. Leaves its JSON in `finding`, and the status in `doctor_status`.
expect_verdict() {
  local report
  doctor_status=0
  report=$(limited barehca doctor "$LAB_CARD0" --json) || doctor_status=$?
  finding=$(jq --compact-output ".devices[0].checks[] | select(.check == \"$1\")" <<<"$report")
  expect_match "$finding" "\"verdict\":\"$2\""
}

# Takes a check, and a pattern for its detail, fix and command.
expect_problem() {
  expect_verdict "$1" problem
  expect_equal "$doctor_status" 1
  expect_match "$finding" "$2"
}

# Runs the command of the last finding exactly as the doctor gave it, which must mend that check.
apply_fix() {
  limited sh -ec "$(jq --raw-output .command <<<"$finding")"
  expect_verdict "$1" ok
}

# Takes the expected status and a condition on the report, in jq's language.
expect_selftest() {
  local report status=0
  report=$(mktemp --dry-run)
  limited barehca selftest -d "$LAB_CARD0" --output "$report" --timeout "$patience" || status=$?
  expect_equal "$status" "$1"
  jq --exit-status "$2" "$report"
}

expect_selftest_to_pass() {
  expect_selftest 0 '.passed and all(.steps[]; .result == "passed") and .host != [] and .firmware_answers != []
    and (.completions | length) > 10 and .comparison.model == "model:'"$profile"'"'
}

# Takes the step, a pattern for its reason, and optionally one more condition.
expect_selftest_to_fail() {
  expect_selftest 1 "any(.steps[]; .step == \"$1\" and .result == \"failed\" and (.detail | test(\"$2\"))) and ${3-true}"
}
