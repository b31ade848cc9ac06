#include <csignal>
#include <exception>

#include "apps/barehca/command_line.hpp"
#include "apps/barehca/commands.hpp"
#include "apps/barehca/output.hpp"
#include "apps/barehca/waiting.hpp"

namespace {

constexpr int failed = 1;
constexpr int bad_usage = 2;

}  // namespace

int main(int argc, char** argv) {
  namespace cli = barehca::cli;
  try {
    cli::catch_stop_signals();
    cli::run_command_line(cli::declare_program(), {argv + 1, argv + argc});
    cli::throw_if_stopped();
    return 0;
  } catch (const cli::Stopped& stopped) {
    // The cards are shut down by now. Dying of the signal lets a calling script stop too.
    cli::tell("interrupted");
    std::signal(stopped.signal, SIG_DFL);
    std::raise(stopped.signal);
    return failed;
  } catch (const cli::UsageError& error) {
    cli::tell(error.what());
    return bad_usage;
  } catch (const std::exception& error) {
    cli::tell(error.what());
    return failed;
  }
}
