// libFuzzer's entry points. It leaves flags with two dashes to the program:
//
//   fuzzer --target=NAME --write-seeds=FOLDER
//   fuzzer --target=NAME [-LIBFUZZER_FLAG...] FOLDER-OR-FILE...
//
// With no target, it lists them.
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <optional>

#include "tests/fuzz/target.hpp"

namespace barehca::fuzz {
namespace {

const Target* chosen = nullptr;

std::optional<std::string> value_of_flag(std::span<char*> arguments, std::string_view flag) {
  for (const std::string_view argument : arguments) {
    if (argument.starts_with(flag)) return std::string{argument.substr(flag.size())};
  }
  return {};
}

void write_seeds(const std::string& folder) {
  int number = 0;
  for (const Input& seed : chosen->seeds()) {
    std::ofstream file;
    file.exceptions(std::ios::failbit | std::ios::badbit);
    file.open(folder + "/seed-" + std::to_string(++number), std::ios::binary);
    file << text_of(seed) << std::flush;
  }
}

/// The exit status, if there is nothing to fuzz.
std::optional<int> start(std::span<char*> arguments) {
  const auto name = value_of_flag(arguments, "--target=");
  for (const Target* target : targets) {
    if (!name) std::cout << target->name << '\n';
    if (name == target->name) chosen = target;
  }
  if (!name) return EXIT_SUCCESS;
  if (chosen == nullptr) {
    std::cerr << "there is no such fuzz target; run this with no arguments to list them\n";
    return EXIT_FAILURE;
  }
  const auto folder = value_of_flag(arguments, "--write-seeds=");
  if (!folder) return {};
  write_seeds(*folder);
  return EXIT_SUCCESS;
}

}  // namespace
}  // namespace barehca::fuzz

extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  if (const auto status = barehca::fuzz::start({*arguments, *arguments + *count})) std::exit(*status);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  barehca::fuzz::chosen->run({bytes, size});
  return 0;
}
