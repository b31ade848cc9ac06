// The library's command trace and messages, as the self-test keeps them.
#pragma once

#include <barehca/device_options.hpp>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "lib/base/bytes.hpp"

namespace barehca::cli::selftest {

/// One line of the trace, taken apart.
struct Answer {
  /// Nothing unless it is "[DEVICE: ]COMMAND modifier=M ... -> OUTCOME[ {FIELD=VALUE ...}[ raw WORD ...]]".
  static std::optional<Answer> parse(std::string_view line);

  std::string command;
  std::string modifier;
  std::string outcome;                        ///< "ok", "ok 0x136" or "status 0x22".
  std::map<std::string, std::string> fields;  ///< Those that are not zero.
  std::string raw;                            ///< A query's whole answer, in 32-bit words.
};

struct Transcript {
  std::vector<std::string> trace;
  u64 port_polls_left_out = 0;
  std::vector<std::string> messages;
  std::string first_error;
};

/// Safe from any thread.
class Recorder {
 public:
  void note(LogLevel level, std::string_view line);
  [[nodiscard]] Transcript transcript() const;

 private:
  mutable std::mutex mutex_;
  Transcript transcript_;
  u64 port_polls_ = 0;
};

}  // namespace barehca::cli::selftest
