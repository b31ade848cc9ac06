// Parses the arguments against the declared commands. CLI11 is slow to compile, so no other file includes it.
#include "apps/barehca/command_line.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <barehca/device.hpp>
#include <map>

#include "apps/barehca/output.hpp"
#include "lib/base/fail.hpp"

namespace barehca::cli {
namespace {

using Words = std::vector<std::string>;

/// "a, b or c"
std::string listed(const Words& words, std::string_view conjunction) {
  std::string text;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (i > 0) text += i + 1 < words.size() ? ", " : fmt::format(" {} ", conjunction);
    text += words[i];
  }
  return text;
}

void give(Option& option, Text text) {
  option.given = true;
  try {
    option.take(text);
  } catch (const Error& error) {
    throw CLI::ValidationError{option.names.back(), error.what()};
  }
}

CLI::Option* add_option(CLI::App& app, Option& option) {
  const std::string names = CLI::detail::join(option.names);
  if (option.kind == Option::Kind::flag) {
    return app.add_flag_callback(
        names, [&option] { give(option, ""); }, option.help);
  }
  const auto give_each = [&option](const CLI::results_t& texts) {
    for (Text text : texts) give(option, text);
    return true;
  };
  CLI::Option* added = app.add_option(names, give_each, option.help)->type_name(option.value_name);
  if (!option.repeats) return added;
  return option.kind == Option::Kind::positional ? added->expected(1, -1)->allow_extra_args()
                                                 : added->take_all();
}

std::string footer_of(const Command& command) {
  std::string text = command.note.empty() ? "" : command.note + "\n\n";
  text += command.examples.size() == 1 ? "Example:" : "Examples:";
  for (Text example : command.examples) text += "\n  " + example;
  return text;
}

void teach(CLI::App& app, Command& command) {
  std::map<const Option*, CLI::Option*> added;
  for (Option& option : command.options) added[&option] = add_option(app, option);
  for (const Option& option : command.options) {
    if (option.needs != nullptr) added.at(&option)->needs(added.at(option.needs));
    if (option.excludes != nullptr) added.at(&option)->excludes(added.at(option.excludes));
  }
  for (Command& inner : command.commands) teach(*app.add_subcommand(inner.name, inner.summary), inner);
  app.allow_extras(!command.stray_word_advice.empty());
  app.footer(footer_of(command));
}

/// The innermost command that the arguments name.
struct Choice {
  const Command* command;
  const CLI::App* app;
  std::string path;
};

Choice chosen(const Command& program, const CLI::App& app) {
  Choice choice{&program, &app, program.name};
  while (!choice.app->get_subcommands().empty()) {
    choice.app = choice.app->get_subcommands().front();
    choice.command = &*std::ranges::find(choice.command->commands, choice.app->get_name(), &Command::name);
    choice.path += ' ' + choice.command->name;
  }
  return choice;
}

Words names_within(const Command& command, bool (*wanted)(const Command&)) {
  Words names;
  for (const Command& inner : command.commands) {
    if (wanted(inner)) names.push_back(inner.name);
  }
  return names;
}

void run(const Command& program, const Choice& choice, const Words& trailing) {
  const Command& command = *choice.command;
  if (const Words extras = choice.app->remaining(); !extras.empty()) {
    if (extras.front().starts_with('-')) throw CLI::ExtrasError{extras};
    throw UsageError{command.stray_word_advice};
  }
  if (!command.run) {
    throw UsageError{"name a command: " +
                     listed(names_within(command, [](const Command&) { return true; }), "or")};
  }
  if (command.trailing != nullptr) {
    *command.trailing = trailing;
  } else if (!trailing.empty()) {
    const Words takers =
        names_within(program, [](const Command& inner) { return inner.trailing != nullptr; });
    throw UsageError{fmt::format("only {} take arguments after --", listed(takers, "and"))};
  }
  command.run();
}

/// Removes "--" and what follows it, and returns the latter.
Words take_trailing_arguments(Words& arguments) {
  const auto divider = std::find(arguments.begin(), arguments.end(), "--");
  if (divider == arguments.end()) return {};
  Words taken{divider + 1, arguments.end()};
  arguments.erase(divider, arguments.end());
  return taken;
}

}  // namespace

void run_command_line(Command program, std::vector<std::string> arguments) {
  CLI::App app{program.summary, program.name};
  app.ignore_case();
  app.require_subcommand(0, 1);
  app.set_version_flag("--version", fmt::format("{} {}", program.name, version()));
  teach(app, program);

  const auto with_help = [&](const std::exception& error) {
    return UsageError{fmt::format("{}; see {} --help", error.what(), chosen(program, app).path)};
  };
  const Words trailing = take_trailing_arguments(arguments);
  std::reverse(arguments.begin(), arguments.end());  // CLI11 takes them from the back
  try {
    app.parse(arguments);
    run(program, chosen(program, app), trailing);
  } catch (const CLI::CallForHelp&) {
    print(app.help());
  } catch (const CLI::CallForVersion& request) {
    print(fmt::format("{}\n", request.what()));
  } catch (const CLI::ParseError& error) {
    throw with_help(error);
  } catch (const UsageError& error) {
    throw with_help(error);
  }
}

}  // namespace barehca::cli
