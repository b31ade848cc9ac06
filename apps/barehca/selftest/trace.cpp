#include "apps/barehca/selftest/trace.hpp"

#include "lib/base/text.hpp"

namespace barehca::cli::selftest {
namespace {

/// A wait for a link makes hundreds a second, all alike.
constexpr u64 most_port_polls = 200;

/// Removes the text up to `divider` and that too, and returns the former. Takes all if there is no divider.
std::string_view take_until(std::string_view& text, std::string_view divider) {
  const std::string_view taken = text.substr(0, text.find(divider));
  text.remove_prefix(std::min(text.size(), taken.size() + divider.size()));
  return taken;
}

}  // namespace

std::optional<Answer> Answer::parse(std::string_view line) {
  Answer answer;
  answer.command = split(take_until(line, " modifier="), ' ').back();
  answer.modifier = line.substr(0, line.find(' '));
  take_until(line, " -> ");
  answer.outcome = take_until(line, " {");
  if (answer.outcome.empty()) return std::nullopt;
  for (std::string_view field : split(take_until(line, "} raw "), ' ')) {
    const std::string name{take_until(field, "=")};
    if (!field.empty()) answer.fields[name] = take_until(field, "}");
  }
  answer.raw = line;
  return answer;
}

void Recorder::note(LogLevel level, std::string_view line) {
  const std::scoped_lock lock{mutex_};
  if (level != LogLevel::trace) {
    transcript_.messages.emplace_back(line);
    if (level == LogLevel::error && transcript_.first_error.empty()) transcript_.first_error = line;
  } else if (line.find("MAD_IFC") != std::string_view::npos && ++port_polls_ > most_port_polls) {
    ++transcript_.port_polls_left_out;
  } else {
    transcript_.trace.emplace_back(line);
  }
}

Transcript Recorder::transcript() const {
  const std::scoped_lock lock{mutex_};
  return transcript_;
}

}  // namespace barehca::cli::selftest
