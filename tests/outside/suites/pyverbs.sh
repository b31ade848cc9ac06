# shellcheck shell=bash disable=SC2034,SC2154
# rdma-core's Python tests, held against how they end on Linux's stack over the same model.

# shellcheck source=tests/lab/suites/pyverbs.sh
source "$here/../lab/suites/pyverbs.sh"

checks+=(python_rdmacm_tests)

readonly least_passes=48 rdmacm_tests=10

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

# They look for the card's IP address in sysfs, and skip themselves without one, so they are told it.
check_python_rdmacm_tests() {
  local log=$TMPDIR/rdmacm.log
  (cd tests && BAREHCA_IP=10.0.0.1/24 limited /usr/bin/python3 -c '
import runpy, sys
sys.path.insert(0, "..")
from tests.base import RDMATestCase
RDMATestCase._get_ip_mac = lambda test, *where: test.args.append([*where, "10.0.0.1", None])
runpy.run_path("./run_tests.py", run_name="__main__")' --verbose --dev "$device" --gid 0 -k test_rdmacm) 2>&1 | tee "$log"
  expect_equal "$(outcomes "$log" | grep -c '^passes test_rdmacm\.')" "$rdmacm_tests"
}
