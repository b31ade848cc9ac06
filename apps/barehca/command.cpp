#include "apps/barehca/command.hpp"

#include "lib/base/text.hpp"

namespace barehca::cli {
namespace {

std::vector<std::string> each_of(std::string_view names) {
  const std::vector<std::string_view> pieces = split(names, ',');
  return {pieces.begin(), pieces.end()};
}

}  // namespace

Command& Command::add_command(std::string word, std::string what_it_does) {
  return commands.emplace_back(Command{.name = std::move(word), .summary = std::move(what_it_does)});
}

Option& Command::flag(std::string_view names, std::string help, bool& target, bool value) {
  return options.emplace_back(Option{.kind = Option::Kind::flag,
                                     .names = each_of(names),
                                     .help = std::move(help),
                                     .take = [&target, value](Text) { target = value; }});
}

Option& Command::option(std::string_view names, std::string value_name, std::string help, Take take) {
  return options.emplace_back(Option{.kind = Option::Kind::value,
                                     .names = each_of(names),
                                     .value_name = std::move(value_name),
                                     .help = std::move(help),
                                     .take = std::move(take)});
}

Option& Command::option(std::string_view names, std::string value_name, std::string help,
                        std::string& target) {
  return option(names, std::move(value_name), std::move(help), [&target](Text text) { target = text; });
}

Option& Command::positional(std::string word, std::string help, Take take) {
  return options.emplace_back(Option{.kind = Option::Kind::positional,
                                     .names = {std::move(word)},
                                     .help = std::move(help),
                                     .take = std::move(take)});
}

Option& Command::json_flag(bool& target) { return flag("--json", "Print JSON instead of text", target); }

}  // namespace barehca::cli
