#!/bin/bash
# Every --help has an example, and the manual page and bash completion agree with what the parser says it takes.
# Arguments: the command, the page and the completion script.
# shellcheck source=tests/cli/harness.sh
source "$(dirname "$0")/harness.sh"
# shellcheck source=/dev/null
source "$3"

groff -man -ww -Tascii -rLL=500n -rHY=0 -P-cbou "$2" >"$scratch/page" 2>"$err"
check "the page is set without a warning" test ! -s "$err"

# These read the help that is in $out.
help_part() { sed -n "/^$1:/,/^\$/p" "$out" | tail -n +2; }
flags_in_help() { help_part Options | awk '/^  -/ { print $1 }' | tr , '\n' | sort; }
commands_in_help() { help_part Subcommands | awk '/^  [a-z]/ { print $1 }'; }
examples_in_help() { help_part 'Examples\?' | sed 's/^ *//'; }

section_of_page() { awk -v title="   $1" '/^ {0,3}[^ ]/ || /^   [^ ]/ { inside = $0 == title } inside' "$scratch/page"; }
flags_in_page() { section_of_page "$1" | grep -oE '^ {7}-[-a-z0-9]+(, -[-a-z0-9]+)*' | tr -s ', ' '\n' | grep .; }

# Prints what bash would offer at the end of a line.
offers_after() {
  local COMP_LINE=$1 COMP_POINT=${#1} COMP_WORDBREAKS=' =:' COMPREPLY
  "$(complete -p barehca | awk '{ print $3 }')"
  printf '%s\n' "${COMPREPLY[@]}" | sort
}

has_example() { examples_in_help | grep -qE "(^| )$1( |\$)"; }
same_words() { diff <(xargs -n 1 <<<"$1" | sort) <(xargs -n 1 <<<"$2" | sort) >&2; }
examples_are_in_page() { ! examples_in_help | grep -vxFf <(section_of_page "$1" | sed 's/^ *//'); }
examples_use_real_flags() {
  ! examples_in_help | sed "s/.*$1//; s/ -- .*//" | grep -oE ' --?[a-z][-a-z0-9]*' | tr -d ' ' | grep -vxFf <(flags_in_help)
}

# Takes the words that follow "barehca".
check_command() {
  local path=barehca${*:+ $*} inner
  run "$@" --help
  check "$path --help has an example" has_example "$path"
  check "completion offers its flags" same_words "$(offers_after "$path -")" "$(flags_in_help)"
  if (($# > 0)); then
    every_command+=$path$'\n'
    check "its examples use its own flags" examples_use_real_flags "$path"
    check "the page has its flags" same_words "$(flags_in_page "$path") -h --help" "$(flags_in_help)"
    check "the page has its examples" examples_are_in_page "$path"
  fi
  for inner in $(commands_in_help); do
    check "completion offers $inner" grep -qx "$inner" <(offers_after "$path ")
    check_command "$@" "$inner"
  done
}

every_command=
check_command
check "the commands were found" grep -q 'barehca selftest' <<<"$every_command"
check "the page has no other command" diff <(sed -n 's/^   \(barehca .*\)/\1/p' "$scratch/page") <(printf %s "$every_command")

completes() { check "'$1' completes to '$2'" same_words "$(offers_after "$1")" "$2"; }
completes 'barehca b' 'bench bind'
completes 'barehca bench --json wr' write
completes 'barehca bench --transport ' 'rc uc ud'
completes 'barehca bench --transport=u' 'uc ud'
completes 'barehca bench --size ' ''
completes 'barehca info -d model:s' sinai
completes 'barehca run --model ar' arbel
completes 'barehca run --model sinai -- bash' "$(compgen -c bash)"
completes 'barehca bind m' ''
