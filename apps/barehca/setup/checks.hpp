// What a host must provide for a card, and how to mend what it lacks. Nothing here opens or changes anything.
#pragma once

#include "apps/barehca/quantity.hpp"
#include "apps/barehca/setup/cards.hpp"

namespace barehca::cli::setup {

enum class Verdict {
  ok,
  advice,   ///< The card works, but could work better.
  problem,  ///< The card cannot be opened.
  unknown,  ///< It cannot be told until an earlier problem is mended.
};
inline constexpr Names<Verdict, 4> verdict_names{{"ok", "advice", "problem", "unknown"}};

struct Finding {
  Verdict verdict;
  std::string detail;
  std::string fix;
  std::string command;  ///< A shell line for root that carries the fix out, if there is one.
  std::string_view check;
};

/// Who is to open the card.
struct User {
  static User of_this_process();

  std::string name;                        ///< Empty if the system has none for it.
  std::optional<u64> locked_memory_limit;  ///< None if it does not apply.
  std::vector<u32> cpus;
};

/// One finding for each check, in the order in which to mend them.
std::vector<Finding> examine(const pci::Host& host, const Card& card, const User& user);

bool is_ready(const std::vector<Finding>& findings);

}  // namespace barehca::cli::setup
