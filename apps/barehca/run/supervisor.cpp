#include "apps/barehca/run/supervisor.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "apps/barehca/output.hpp"
#include "lib/base/fail.hpp"
#include "lib/base/text.hpp"

namespace barehca::cli {
namespace {

constexpr std::array forwarded_signals{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};
constexpr int cannot_execute = 126, not_found = 127, killed_by_signal = 128;

pid_t fork_or_fail() {
  const pid_t child = ::fork();
  if (child < 0) {
    fail(std::errc::resource_unavailable_try_again, "cannot start a process: {}; raise `ulimit -u`",
         std::strerror(errno));
  }
  return child;
}

/// The terminal's keys do, so the command has had that signal already.
bool reaches_whole_group(const siginfo_t& signal) {
  return signal.si_code == SI_KERNEL && (signal.si_signo == SIGINT || signal.si_signo == SIGQUIT);
}

/// In /proc/PID/stat, the state and the parent follow the name, which may have any character in it.
bool is_own_child(const std::filesystem::path& process) {
  std::string text;
  std::getline(std::ifstream{process / "stat"}, text, '\0');
  const auto fields = split(std::string_view{text}.substr(text.rfind(')') + 1), ' ');
  return fields.size() > 2 && parse_number<unsigned>(fields[2]) == static_cast<unsigned>(::getpid());
}

/// A subreaper inherits the children of each one that dies, so this reaches every descendant.
void kill_descendants() {
  while (::waitpid(-1, nullptr, WNOHANG) >= 0) {
    std::vector<pid_t> killed;
    std::error_code ignored;
    for (const auto& entry : std::filesystem::directory_iterator{"/proc", ignored}) {
      const auto id =
          static_cast<pid_t>(parse_number<unsigned>(entry.path().filename().string()).value_or(0));
      if (id != 0 && is_own_child(entry.path()) && ::kill(id, SIGKILL) == 0) killed.push_back(id);
    }
    if (killed.empty()) return;  // any that are left have become another user's
    for (const pid_t id : killed) ::waitpid(id, nullptr, 0);
  }
}

}  // namespace

Ending Ending::failure() { return {W_EXITCODE(EXIT_FAILURE, 0)}; }

void Ending::repeat() const {
  if (WIFEXITED(wait_status)) ::_exit(WEXITSTATUS(wait_status));
  const int signal = WTERMSIG(wait_status);
  ::prctl(PR_SET_DUMPABLE, 0);  // our core would overwrite the command's
  sigset_t one;
  sigemptyset(&one);
  sigaddset(&one, signal);
  std::signal(signal, SIG_DFL);
  std::raise(signal);
  pthread_sigmask(SIG_UNBLOCK, &one, nullptr);
  ::_exit(killed_by_signal + signal);  // the first process of a container ignores its own signals
}

void execute(const Arguments& command) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (const std::string& argument : command) arguments.push_back(const_cast<char*>(argument.c_str()));
  arguments.push_back(nullptr);
  ::execvp(arguments.front(), arguments.data());
  const int cause = errno;
  tell(fmt::format("cannot run {}: {}", command.front(), std::strerror(cause)));
  ::_exit(cause == ENOENT ? not_found : cannot_execute);
}

Supervisor::Supervisor() : front_{::getpid()} {
  sigemptyset(&awaited_);
  sigaddset(&awaited_, SIGCHLD);
  for (const int signal : forwarded_signals) sigaddset(&awaited_, signal);
  sigset_t blocked = awaited_;
  sigaddset(&blocked, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &blocked, &original_mask_);
  // With SIGCHLD ignored, as a caller may leave it, children vanish with their statuses.
  const struct sigaction by_default {};
  ::sigaction(SIGCHLD, &by_default, &original_child_action_);

  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  if (const pid_t keeper = fork_or_fail(); keeper != 0) wait_for(keeper, false).repeat();
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  ::prctl(PR_SET_PDEATHSIG, SIGCHLD);
}

Ending Supervisor::run(const Arguments& command) {
  const pid_t child = fork_or_fail();
  if (child != 0) return wait_for(child, true);
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  ::sigaction(SIGCHLD, &original_child_action_, nullptr);
  pthread_sigmask(SIG_SETMASK, &original_mask_, nullptr);
  execute(command);
}

Ending Supervisor::wait_for(pid_t child, bool is_command) const {
  std::optional<Ending> ending;
  while (!ending) {
    if (is_command && ::getppid() != front_) ::kill(child, SIGKILL);
    siginfo_t signal{};
    if (::sigwaitinfo(&awaited_, &signal) < 0) continue;
    if (signal.si_signo == SIGCHLD) {
      int status = 0;
      for (pid_t ended = 0; (ended = ::waitpid(-1, &status, WNOHANG)) > 0;) {
        if (ended == child) ending = Ending{status};
      }
    } else if (!reaches_whole_group(signal) && (!is_command || signal.si_pid == front_)) {
      ::kill(child, signal.si_signo);
    }
  }
  kill_descendants();
  return *ending;
}

}  // namespace barehca::cli
