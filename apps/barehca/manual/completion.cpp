#include <fmt/format.h>

#include <barehca/device.hpp>

#include "apps/barehca/manual/writers.hpp"

namespace barehca::cli::manual {
namespace {

constexpr const char* script_opening =
    R"(# bash completion for barehca(1). The build makes it from the command's declarations.
# shellcheck shell=bash

# Takes a command, or a command and one of its options, and sets `offers` to what may follow.
_barehca_look_up() {
  case $1 in
)";

constexpr const char* script_closing = R"(    *) return 1 ;;
  esac
}

_barehca_adapters() {
  local device
  for device in /sys/bus/pci/devices/*; do
    [[ -r $device/vendor && $(<"$device/vendor") == 0x15b3 ]] && echo "${device##*/}"
  done
}

_barehca() {
  # Bash breaks words at the colons of device names, so the line is split afresh.
  local line=${COMP_LINE:0:COMP_POINT} command=barehca words word current='' offers
  read -ra words <<<"${line//=/ }"
  if [[ $line != *[[:space:]=] ]]; then
    current=${words[-1]}
    unset 'words[-1]'
  fi
  COMPREPLY=()
  for word in "${words[@]:1}"; do
    if [[ $word == -- ]]; then
      if [[ ${words[-1]} == -- && $command == 'barehca run' ]]; then mapfile -t COMPREPLY < <(compgen -c -- "$current"); fi
      compopt -o default 2>/dev/null
      return 0
    fi
    if [[ $word != -* ]] && _barehca_look_up "$command $word"; then command+=" $word"; fi
  done

  _barehca_look_up "$command ${words[-1]}" || _barehca_look_up "$command"
  if [[ $offers == FILE ]]; then
    compopt -o default 2>/dev/null
    return 0
  fi
  [[ $offers != *ADAPTERS* ]] || offers=${offers/ADAPTERS/$(_barehca_adapters)}
  mapfile -t COMPREPLY < <(compgen -W "$offers" -- "$current")
  # It replaces only what follows the last colon.
  if [[ $current == *:* && $COMP_WORDBREAKS == *:* ]]; then COMPREPLY=("${COMPREPLY[@]#"${current%:*}":}"); fi
}

complete -F _barehca barehca
)";

using Words = std::vector<std::string>;

Words values_of(const Option& option) {
  Words values = option.choices;
  const bool device = option.value_name == "DEVICE";
  if (option.value_name == "FILE") return {"FILE"};
  if (device || option.value_name == "CARD") values.emplace_back("ADAPTERS");
  if (device || option.value_name == "PROFILE") {
    for (Text model : list_models()) values.push_back((device ? "model:" : "") + model);
  }
  return values;
}

std::string entry(const std::string& key, const Words& offers) {
  return fmt::format("    '{}') offers='{}' ;;\n", key, fmt::join(offers, " "));
}

std::string entries_for(const Command& command, const std::string& path, Words offers) {
  std::string script;
  for (const Option& option : command.options) {
    const Words words = option.kind == Option::Kind::positional ? values_of(option) : option.names;
    offers.insert(offers.end(), words.begin(), words.end());
    if (option.kind != Option::Kind::value) continue;
    for (Text name : option.names) script += entry(fmt::format("{} {}", path, name), values_of(option));
  }
  for (const Command& inner : command.commands) {
    offers.push_back(inner.name);
    script += entries_for(inner, path + ' ' + inner.name, {"-h", "--help"});
  }
  return entry(path, offers) + script;
}

}  // namespace

std::string write_completion(const Command& program) {
  return script_opening + entries_for(program, program.name, {"-h", "--help", "--version"}) + script_closing;
}

}  // namespace barehca::cli::manual
