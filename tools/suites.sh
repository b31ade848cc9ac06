# shellcheck shell=bash
# Choosing and counting Meson's tests, for tools/test and tools/torture. FOLDER is a build folder.

# targets_of_tests FOLDER FILTER: the files that some tests run or depend on, as ninja names them.
# FILTER is a jq condition on the list of a test's suites. Further arguments are its $ARGS.positional.
targets_of_tests() {
  jq -r --arg root "$(realpath "$1")/" --slurpfile targets "$1/meson-info/intro-targets.json" '
    [.[] | select(.suite | map(sub(".*:"; "")) | '"$2"') | .depends[]] as $needed
    | $targets[0][] | select(.id | IN($needed[])) | .filename[] | ltrimstr($root)
  ' "$1/meson-info/intro-tests.json" --args "${@:3}"
}

# targets_in FOLDER SUITE...: those of the tests that are in any of these suites.
# shellcheck disable=SC2016
targets_in() { targets_of_tests "$1" '. - $ARGS.positional != .' "${@:2}"; }

# targets_outside FOLDER SUITE...: those of the tests that are in none.
# shellcheck disable=SC2016
targets_outside() { targets_of_tests "$1" '. - $ARGS.positional == .' "${@:2}"; }

# forget_results FOLDER
forget_results() { rm -f "$1"/meson-logs/testlog.* "$1"/*.xml; }

count_cases() { xmllint --xpath "count(//testcase[$2])" "$1/meson-logs/testlog.junit.xml"; }

# show_reasons FOLDER: a failed TAP check gives its reasons as comments, which Meson does not print.
show_reasons() {
  jq -r 'select(.result != "OK" and (.stdout // "" | test("(^|\n)not ok"))) | "\n\(.name):",
    (.stdout | split("\n")[] | select(test("^(not ok|#)")))' "$1/meson-logs/testlog.json"
}

# summarise FOLDER: prints "N passed, N failed" for the last run, and fails unless all passed.
# A program can fail with none of its cases failing, as when it crashes or a sanitizer reports at exit.
summarise() {
  local bad='failure or error or skipped or @status="notrun"' passed failed failed_programs
  passed=$(count_cases "$1" "not($bad)")
  failed=$(count_cases "$1" "$bad")
  failed_programs=$(jq -s 'map(select(.result != "OK")) | length' "$1/meson-logs/testlog.json")
  if ((failed_programs > failed)); then failed=$failed_programs; fi
  if (($(count_cases "$1" 'skipped or @status="notrun"'))); then
    echo "Skipped, which counts as failed:"
    xmllint --xpath '//testcase[skipped or @status="notrun"]/@name' "$1/meson-logs/testlog.junit.xml"
  fi
  show_reasons "$1"
  echo "$passed passed, $failed failed"
  ((failed == 0 && passed > 0))
}
