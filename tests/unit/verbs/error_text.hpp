#pragma once

#include <gmock/gmock.h>

#include <barehca/error.hpp>

namespace barehca::test {

using ::testing::HasSubstr;

/// The message of the Error that `action` throws, which must have that code; empty if it throws none.
template <class Action>
std::string error_text(const Action& action, std::errc code = std::errc::invalid_argument) {
  try {
    (void)action();
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), code) << error.what();
    return error.what();
  }
  return {};
}

}  // namespace barehca::test
