// The devices under test, and what every test does at its end.
#pragma once

#include <gtest/gtest.h>

#include <barehca/barehca.hpp>
#include <functional>
#include <string>
#include <vector>

namespace barehca {

// GoogleTest finds these by name.
void PrintTo(Status status, std::ostream* out);
void PrintTo(Refusal refusal, std::ostream* out);
void PrintTo(QpState state, std::ostream* out);

}  // namespace barehca

namespace barehca::conformance {

using namespace std::chrono_literals;

/// Only a failing test ever waits this long.
inline constexpr Timeout patience = 60s;

struct Settings {
  std::string device = "model:sinai";
  std::string peer;  ///< Empty: traffic loops back between queue pairs of `device`.
  bool scalar = false;
  std::uint64_t seed = 1;
};

Settings& settings();

/// Opening a card takes over a second, so tests share these two. Port 1 of each is Active.
Device& device();
Device& peer();

/// For a test that opens the card itself. The next device() or peer() opens it again.
void close_device();

/// Opens a device whose model, if it has one, is checked when the test ends.
Device open_device(const std::string& name, DeviceOptions options = {});

/// The name of a further card of the profile under test, with more model options.
std::string another_model(const std::string& options = {});

/// One that runs only in advance() and in the library's waits. Port 1 is Active.
Device open_stepped_model(const std::string& options = {});

/// Waits for this event; others are kept for later calls until the test ends.
testing::AssertionResult raises(Device& source, EventKind kind, std::uint32_t number);
testing::AssertionResult raises(Device& source, EventKind kind, const QueuePair& qp);

/// Whether the event is already waiting, without taking it.
bool has_raised(Device& source, EventKind kind, std::uint32_t number);

bool eventually(const std::function<bool()>& condition);

/// Asks epoll.
bool readable(int descriptor, Timeout timeout = {});

/// The message is one line and holds each of the words.
testing::AssertionResult mentions(const Error& error, const std::vector<std::string>& words = {});

/// Fails the test unless the models in use broke no rule during it.
class Fixture : public testing::Test {
 protected:
  void TearDown() override;
};

/// Closes the shared devices and checks the rules of their tear-down.
void shut_down();

bool on_model();
bool offers(Capability capability);

/// The ports that both devices have.
std::uint8_t common_ports();

/// Those of them that have a link, once they are Active. A model has a cable in each.
std::vector<std::uint8_t> cabled_ports();

/// Each registers its test with GoogleTest if it applies.
std::vector<void (*)()>& conditional_tests();

}  // namespace barehca::conformance

/// TEST_F, for a test that exists only where `condition` holds once the devices are open.
#define TEST_F_IF(Suite, Name, condition)                                                                \
  struct Suite##Name : Suite {                                                                           \
    void TestBody() override;                                                                            \
    static auto make() -> Suite* { return new Suite##Name; }                                             \
    static void offer() {                                                                                \
      if (condition) testing::RegisterTest(#Suite, #Name, nullptr, nullptr, __FILE__, __LINE__, make);   \
    }                                                                                                    \
  };                                                                                                     \
  [[maybe_unused]] const auto offer##Suite##Name = conditional_tests().emplace_back(Suite##Name::offer); \
  void Suite##Name::TestBody()

/// The statement throws an Error that mentions() the words after it.
#define EXPECT_REFUSED(statement, ...)              \
  try {                                             \
    (void)(statement);                              \
    ADD_FAILURE() << #statement " was not refused"; \
  } catch (const Error& refusal) {                  \
    EXPECT_TRUE(mentions(refusal, {__VA_ARGS__}));  \
  }
