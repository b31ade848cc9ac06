// The file that a card's owner attaches to a bug report.
#pragma once

#include "apps/barehca/selftest/comparison.hpp"
#include "lib/base/descriptor.hpp"

namespace barehca::cli::selftest {

Json to_json(const std::string& device, const Evidence& evidence,
             const std::optional<Comparison>& comparison);

class ReportFile {
 public:
  /// Makes it at once, so that a bad path is found before the card is touched. An empty `path` takes a name
  /// that is not in use; any other must not exist, unless it is to be `replaced`.
  ReportFile(const std::string& path, bool replaced);

  [[nodiscard]] const std::string& path() const noexcept { return path_; }

  /// Replaces the contents, and waits for the disk: a card can take the machine down with it.
  void save(const Json& report) const;

 private:
  std::string path_;
  Descriptor file_;
};

}  // namespace barehca::cli::selftest
