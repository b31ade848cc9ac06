#include <fmt/core.h>

#include <barehca/device.hpp>

#include "apps/barehca/manual/writers.hpp"

namespace barehca::cli::manual {
namespace {

constexpr const char* page_opening = R"(.TH BAREHCA 1 "" "barehca {version}" "User Commands"
.SH NAME
barehca \- {summary}
.SH SYNOPSIS
.B barehca
.I COMMAND
.RI [ OPTION ]...
.SH DESCRIPTION
barehca is a poll-mode driver for Mellanox InfiniHost and ConnectX adapters.
It drives a card from one process, through VFIO.
For a new card, run
.BR doctor ,
then
.BR bind ,
then
.BR selftest .
.PP
A
.I DEVICE
is a PCI address such as 03:00.0, or a software model such as model:sinai, which needs no card and no root.
Results go to standard output.
Errors go to standard error, each as one line with its cause and remedy.
.SH OPTIONS
.TP
\fB\-h\fR, \fB\-\-help\fR
Show the options and examples of barehca, or of the command before it.
.TP
\fB\-\-version\fR
Name the release.
.SH COMMANDS
)";

constexpr const char* page_closing = R"(.SH ENVIRONMENT
.TP
.B BAREHCA_DEVICE
The device that a command opens when it is given none.
.TP
.B BAREHCA_IP
The IPv4 address and prefix of that device's first port, such as 10.0.0.1/24.
.SH EXIT STATUS
.TP
.B 0
Success.
.TP
.B 1
Failure.
.TP
.B 2
The arguments could not be read.
.PP
.B run
passes on the status of its command.
.SH SEE ALSO
.BR lspci (8),
.BR opensm (8),
.BR limits.conf (5)
)";

/// So that it is set as it stands, and can be pasted into a shell.
std::string escaped(std::string_view text) {
  std::string roff = text.starts_with('.') ? "\\&" : "";
  for (const char c : text) {
    if (c == '\\') {
      roff += "\\e";
    } else if (c == '-') {
      roff += "\\-";
    } else if (c == '\'') {
      roff += "\\(aq";
    } else if (c == '`') {
      roff += "\\(ga";
    } else {
      roff += c;
    }
  }
  return roff;
}

std::string describe(const Option& option) {
  std::string heading;
  for (Text name : option.names) {
    heading += fmt::format("{}\\f{}{}\\fR", heading.empty() ? "" : ", ",
                           option.kind == Option::Kind::positional ? 'I' : 'B', escaped(name));
  }
  if (option.kind == Option::Kind::value) heading += fmt::format(" \\fI{}\\fR", escaped(option.value_name));
  return fmt::format(".TP\n{}\n{}.\n", heading, escaped(option.help));
}

std::string describe_within(const Command& outer, const std::string& path) {
  std::string roff;
  for (const Command& command : outer.commands) {
    const std::string name = path + ' ' + command.name;
    roff += fmt::format(".SS {}\n{}.\n", escaped(name), escaped(command.summary));
    if (!command.note.empty()) roff += escaped(command.note) + '\n';
    for (const Option& option : command.options) roff += describe(option);
    roff += ".PP\n.EX\n";
    for (Text example : command.examples) roff += escaped(example) + '\n';
    roff += ".EE\n" + describe_within(command, name);
  }
  return roff;
}

}  // namespace

std::string write_page(const Command& program) {
  return fmt::format(page_opening, fmt::arg("version", version()),
                     fmt::arg("summary", escaped(program.summary))) +
         describe_within(program, program.name) + page_closing;
}

}  // namespace barehca::cli::manual
