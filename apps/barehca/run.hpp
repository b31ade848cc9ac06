#pragma once

#include <barehca/subnet.hpp>
#include <optional>
#include <string>
#include <vector>

#include "lib/base/bytes.hpp"

namespace barehca::cli {

struct RunOptions {
  std::string device;  ///< Either this or `model`.
  std::string model;
  std::optional<IpInterface> ip;
  std::string capture;
  double loss = 0;
  u64 seed = 1;
  std::vector<std::string> command;
};

/// From 0 to 1: "0.05", "5%".
double parse_probability(std::string_view text);

/// Any 64-bit number, in decimal or after 0x.
u64 parse_seed(std::string_view text);

/// A profile, with or without "model:" in front, and the options of a model that suit a card on a fabric.
std::string parse_model(std::string_view text);

/// Ends this process as the command ends. Throws if it cannot get as far as starting that.
[[noreturn]] void run_command(const RunOptions& options);

}  // namespace barehca::cli
