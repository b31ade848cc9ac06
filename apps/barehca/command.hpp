// A command and its options as plain data. The parser, the manual page and bash completion all read it.
#pragma once

#include <functional>
#include <list>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace barehca::cli {

/// The arguments could not be read. The parser adds where the help is.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

using Text = const std::string&;

/// Takes an option's text. An Error that it throws is reported as bad usage of the option.
using Take = std::function<void(Text)>;

struct Option {
  enum class Kind { flag, value, positional };

  Kind kind;
  std::vector<std::string> names;  ///< {"-d", "--device"}, or a positional argument's one name.
  std::string value_name;          ///< Completion knows FILE, CARD, PROFILE and DEVICE.
  std::string help;
  Take take;
  std::vector<std::string> choices;  ///< Offered by completion.
  bool repeats = false;              ///< `take` is called for each.
  const Option* needs = nullptr;
  const Option* excludes = nullptr;
  bool given = false;  ///< Set by the parser.
};

struct Command {
  /// `barehca NAME`, or a command within such a one.
  Command& add_command(std::string word, std::string what_it_does);

  /// `names` is "--force" or "-f,--force". Giving the flag sets `target` to `value`.
  Option& flag(std::string_view names, std::string help, bool& target, bool value = true);
  Option& option(std::string_view names, std::string value_name, std::string help, Take take);
  Option& option(std::string_view names, std::string value_name, std::string help, std::string& target);
  Option& positional(std::string word, std::string help, Take take);
  Option& json_flag(bool& target);

  /// Makes a place for the options' values, which lasts as long as the command.
  template <class Values>
  Values& keep() {
    return *static_cast<Values*>(kept.emplace_back(std::make_shared<Values>()).get());
  }

  std::string name;
  std::string summary;
  std::string note;                   ///< Follows the options in the help.
  std::vector<std::string> examples;  ///< Whole command lines; at least one.
  std::function<void()> run;          ///< Empty if one of `commands` must be named.

  std::vector<std::string>* trailing = nullptr;  ///< Gets what follows "--". Null refuses that.
  std::string stray_word_advice;                 ///< Said of a word that no option takes, if not empty.

  std::list<Option> options;
  std::list<Command> commands;
  std::vector<std::shared_ptr<void>> kept;
};

}  // namespace barehca::cli
