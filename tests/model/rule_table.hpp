#pragma once

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <fstream>
#include <set>

#include "lib/model/core/rules.hpp"

namespace barehca::model {

/// The tables under a manual page's heading "Rules" have exactly one row for each of these.
inline void expect_documented(const char* page, std::span<const Rule> rules) {
  std::set<std::string> documented;
  std::ifstream manual{page};
  bool in_rules = false;
  for (std::string line; std::getline(manual, line);) {
    if (line.starts_with("## ")) in_rules = line == "## Rules";
    if (in_rules && line.starts_with("| `")) documented.insert(line);
  }
  for (const Rule& rule : rules) {
    const std::string row = fmt::format(
        "| `{}`{} | {} |", rule.name, rule.severity == Severity::warning ? " (warning)" : "", rule.statement);
    EXPECT_EQ(documented.erase(row), 1U) << "add to " << page << ":\n" << row;
  }
  for (const std::string& row : documented) ADD_FAILURE() << "remove from " << page << ":\n" << row;
}

}  // namespace barehca::model
