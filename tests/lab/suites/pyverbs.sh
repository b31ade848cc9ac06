# shellcheck shell=bash disable=SC2034,SC2154
# rdma-core's Python tests judge the model through Linux's stack. They come from the python3-pyverbs package.

lab_options=(--card "$profile:kernel" --card "$peer_profile:kernel")
checks=(python_tests)

# The package ships them partly compressed. Those for other vendors' hardware are left out.
prepare() {
  local tests=$1/tests
  cp -r /usr/share/doc/rdma-core/tests "$tests" && rm "$tests"/test_{cuda,efa,mlx5}* && gunzip "$tests"/*.gz &&
    /usr/bin/python3 -m compileall -q "$tests"
}

# The tests draw their sizes and flags at random, and skip what the card lacks, so a seed fixes the outcome.
run_tests() {
  cd "$1" || return
  PYTHONHASHSEED=0 /usr/bin/python3 -c \
    'import random, runpy; random.seed(1); runpy.run_path("./run_tests.py", run_name="__main__")' \
    --verbose --dev "$(device_of "$LAB_CARD0")" --gid 0
}

# Turns unittest's log into lines of "passes NAME" and "fails NAME".
outcomes() {
  awk '/^=====/ {exit}
       match($0, /\(tests\.[A-Za-z0-9_.]+\)/) {name = substr($0, RSTART + 7, RLENGTH - 8)}
       /(^|\.\.\. )ok$/ {print "passes", name}
       /(^|\.\.\. )(FAIL|ERROR)$/ {print "fails", name}' "$1" | sort -u
}

check_python_tests() {
  local log=$TMPDIR/log expected
  expected=$here/pyverbs/$profile.txt
  [[ -f $expected ]] || expected=$here/pyverbs/$(module_of "$LAB_CARD0").txt
  bring_up_ports
  (run_tests "$LAB_RESULTS/tests") >"$log" 2>&1 || true # the comparison below judges
  cat "$log"
  diff <(grep -E '^(passes|fails) ' "$expected" | sort) <(outcomes "$log")
}
