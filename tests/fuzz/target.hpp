// What libFuzzer and the ordinary tests both need of a fuzz target.
#pragma once

#include <algorithm>
#include <barehca/error.hpp>
#include <barehca/model.hpp>
#include <string_view>
#include <vector>

#include "lib/base/bytes.hpp"

namespace barehca::fuzz {

using Input = std::vector<u8>;

struct Target {
  const char* name;

  /// Takes any bytes at all. It throws if the product broke a promise.
  void (*run)(ConstBytes input);

  /// Inputs that the product takes for good ones, which it has mostly written itself.
  std::vector<Input> (*seeds)();
};

extern const Target connection_target, device_string_target, endpoint_target, firmware_target, ipoib_target,
    management_target, packets_target, transfers_target;
inline constexpr std::array targets{&connection_target, &device_string_target, &endpoint_target,
                                    &firmware_target,   &ipoib_target,         &management_target,
                                    &packets_target,    &transfers_target};

/// Throws std::logic_error unless the promise `holds`.
void require(bool holds, std::string_view promise);

/// One line, with nothing in it that a terminal would act on.
void require_printable(std::string_view message);

void require_no_broken_rule(const Model& model);

/// False if the product refused, which it may do only with a well-formed Error.
template <class Action>
bool accepts(Action action) {
  try {
    action();
    return true;
  } catch (const Error& refusal) {
    require_printable(refusal.what());
    return false;
  }
}

/// Takes an input apart. What lies past its end reads as zeros.
class Reader {
 public:
  explicit Reader(ConstBytes input) : rest_{input} {}

  [[nodiscard]] bool empty() const { return rest_.empty(); }

  /// At most that many.
  ConstBytes take_bytes(std::size_t count) {
    const ConstBytes bytes = rest_.first(std::min(count, rest_.size()));
    rest_ = rest_.subspan(bytes.size());
    return bytes;
  }

  template <class Record>
  Record take() {
    std::array<u8, sizeof(Record)> bytes{};
    std::ranges::copy(take_bytes(bytes.size()), bytes.begin());
    return std::bit_cast<Record>(bytes);
  }

  template <class Record>
  std::vector<Record> take_all() {
    std::vector<Record> records;
    while (!empty()) records.push_back(take<Record>());
    return records;
  }

 private:
  ConstBytes rest_;
};

/// The reverse of Reader::take().
template <class Record>
void append(Input& input, const Record& record) {
  static_assert(std::has_unique_object_representations_v<Record>);
  input.resize(input.size() + sizeof record);
  store(&input[input.size() - sizeof record], record);
}

inline std::string_view text_of(ConstBytes input) {
  return {reinterpret_cast<const char*>(input.data()), input.size()};
}

inline Input input_of(std::string_view text) { return {text.begin(), text.end()}; }

/// An input's first byte picks the card.
u8 profile_count();
const std::string& profile_for(u8 choice);

}  // namespace barehca::fuzz
