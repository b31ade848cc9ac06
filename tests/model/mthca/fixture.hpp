#pragma once

#include "lib/model/firmware/rules.hpp"
#include "lib/model/mthca/rules.hpp"
#include "tests/model/mthca/queues.hpp"

namespace barehca::model::mthca {

struct OwnWorld {
  World own_world;
};

/// A Sinai at power-on. The test fails if a rule is reported.
class Behaviour : public testing::Test, OwnWorld, public Queues {
 protected:
  explicit Behaviour(std::string_view profile = "sinai", const CardOptions& options = {})
      : Queues{own_world, profile, options} {}

  void TearDown() override;
};

/// The same, but the test fails unless the first report is of this rule.
class Breach : public Behaviour {
 public:
  /// The rules that have a BREACH.
  static std::vector<std::string_view>& covered();

 protected:
  void TearDown() override {}
  void expect_first_report(const Rule& rule);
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

}  // namespace barehca::model::mthca
