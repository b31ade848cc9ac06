// The conformance suite: what every card must do through the public API.
#include <charconv>
#include <iostream>

#include "tests/conformance/harness.hpp"

namespace barehca::conformance {
namespace {

constexpr const char* help =
    R"(usage: conformance [--device NAME] [--peer NAME] [--scalar] [--seed N] [--gtest_...]
  --device NAME  the card to test: a PCI address, or a model (the default is model:sinai)
  --peer NAME    a card cabled to it; without one, traffic loops back within the card's port
  --scalar       do not use vector instructions
  --seed N       where the random walks start
)";

class ShutDown : public testing::Environment {
  void TearDown() override { shut_down(); }
};

bool parse_seed(std::string_view text) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), settings().seed);
  return error == std::errc{} && end == text.data() + text.size();
}

bool parse_arguments(int argc, char** argv) {
  for (int i = 1; i < argc; ++i) {
    const std::string_view flag = argv[i];
    const bool has_value = i + 1 < argc;
    if (flag == "--scalar")
      settings().scalar = true;
    else if (flag == "--device" && has_value)
      settings().device = argv[++i];
    else if (flag == "--peer" && has_value)
      settings().peer = argv[++i];
    else if (flag != "--seed" || !has_value || !parse_seed(argv[++i]))
      return false;
  }
  return true;
}

}  // namespace
}  // namespace barehca::conformance

int main(int argc, char** argv) try {
  using namespace barehca::conformance;
  testing::InitGoogleTest(&argc, argv);
  if (!parse_arguments(argc, argv)) {
    std::cerr << help;
    return 2;
  }
  for (const auto offer : conditional_tests()) offer();
  testing::AddGlobalTestEnvironment(new ShutDown);
  const int status = RUN_ALL_TESTS();
  shut_down();  // listing the tests runs no environment
  return status;
} catch (const barehca::Error& error) {
  std::cerr << error.what() << '\n';
  barehca::conformance::shut_down();
  return 1;
}
