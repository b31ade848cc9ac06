# shellcheck shell=bash disable=SC2034,SC2154
# rdma-core's Python tests, held against how they end on Linux's stack over the same model.

# shellcheck source=tests/lab/suites/pyverbs.sh
source "$here/../lab/suites/pyverbs.sh"

readonly least_passes=48

# The lab's functions ask for the name of its first card.
LAB_CARD0=
device_of() { echo "$device"; }

check_python_tests() {
  local log=$TMPDIR/log ours=$TMPDIR/ours
  (run_tests tests) 2>&1 | tee "$log"
  outcomes "$log" >"$ours"
  expect_equal "$(grep '^fails ' "$ours")" ""
  (($(wc -l <"$ours") >= least_passes))
  # What passes only on Linux must be exactly the listed exceptions.
  diff <(grep '^passes ' "$here/../lab/pyverbs/$module.txt" | sort | comm -23 - "$ours" | cut -d' ' -f2) \
    <(awk -v module="$module" '$1 == module {print $2}' "$here/pyverbs-exceptions.txt" | sort)
}
