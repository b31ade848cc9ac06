#!/bin/bash
# The steps of docs/guide.md that need no card. The lab's suite `guide` takes the others.
# shellcheck disable=SC2016  # the scripts are expanded on the fabric
# shellcheck source=tests/examples/harness.sh
source "$(dirname "$0")/harness.sh"

# Meson's own pkg-config file stands in for the installed one.
build_hello() {
  cp "$docs/examples/hello.cpp" "$home" &&
    (cd "$home" && PKG_CONFIG_PATH=$BUILD/meson-uninstalled sh -ec "$(commands_under guide.md 'Build a program')")
}
check "the program builds" build_hello

on_fabric sinai "$(commands_under guide.md 'Without a card')"
check "the message arrives" gave 'Hello, fabric'

for profile in sinai tavor; do
  on_fabric $profile './hello 10.0.0.1/24 & ./hello 10.0.0.2/24 10.0.0.1 "$(printf "a\033[2Jb")" && wait $!'
  check "$profile: both ends succeed, and a peer's text stays text" gave 'a?[2Jb'
done

on_fabric sinai "./hello 10.0.0.2/24 10.0.0.1 $(printf %01025d 0)"
check "too long a text is refused" eval '((status == 2)) && said "1024 bytes"'
