#include "tests/cost/harness/support.hpp"

#include <cstdlib>
#include <stdexcept>

namespace barehca::cost {

void unmet(const char* expectation) { throw std::runtime_error{std::string{"expected "} + expectation}; }

TemporaryFolder::TemporaryFolder() {
  std::string name = std::filesystem::temp_directory_path() / "barehca-cost-XXXXXX";
  require(mkdtemp(name.data()) != nullptr, "to be able to make a temporary folder");
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace barehca::cost
