#pragma once

#include <gtest/gtest.h>

#include <barehca/error.hpp>
#include <initializer_list>
#include <string_view>

namespace barehca::test {

/// Succeeds if `action` throws an Error of one line, "cause; remedy", that has all of `words`.
template <class Action>
::testing::AssertionResult refused(const Action& action, std::initializer_list<std::string_view> words) {
  try {
    action();
  } catch (const Error& error) {
    const std::string_view message = error.what();
    const auto has = [&](std::string_view word) { return message.find(word) != std::string_view::npos; };
    if (has("\n") || !has("; ")) return ::testing::AssertionFailure() << "not \"cause; remedy\": " << message;
    for (const std::string_view word : words) {
      if (!has(word)) return ::testing::AssertionFailure() << "no \"" << word << "\" in: " << message;
    }
    return ::testing::AssertionSuccess() << message;
  }
  return ::testing::AssertionFailure() << "nothing was refused";
}

}  // namespace barehca::test
