// Tests that break a rule on purpose. BREACH(rule, Name) { ... } needs a type `Breach` in scope.
#pragma once

#include <gtest/gtest.h>

#include "lib/model/core/rules.hpp"

namespace barehca::model {

/// A family's fixture, changed so that the test fails unless the first report is of one rule.
template <class Fixture>
class BreachOf : public Fixture {
 public:
  /// The rules that have a BREACH.
  static std::vector<std::string_view>& covered() {
    static std::vector<std::string_view> names;
    return names;
  }

 protected:
  void TearDown() override {}

  void expect_first_report(const Rule& rule) {
    this->settle();
    const auto reports = this->world.rules().reports();
    ASSERT_FALSE(reports.empty()) << rule.name << " was not reported";
    EXPECT_EQ(reports[0].rule.name, rule.name) << reports[0].text();
    EXPECT_FALSE(reports[0].cause.empty());
    EXPECT_FALSE(reports[0].done.empty());
  }
};

#define BREACH(rule, name)                                                     \
  class Breach##name : public Breach {                                         \
   protected:                                                                  \
    void misbehave();                                                          \
    static inline const auto listed = covered().emplace_back(name_of((rule))); \
  };                                                                           \
  TEST_F(Breach##name, IsReported) {                                           \
    misbehave();                                                               \
    expect_first_report((rule));                                               \
  }                                                                            \
  void Breach##name::misbehave()

constexpr std::string_view name_of(const Rule& rule) { return rule.name; }

}  // namespace barehca::model
