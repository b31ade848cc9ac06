// A row's prebuilt requests in barehca's form, which is the same in C and C++.
#pragma once

#include <barehca/requests.hpp>
#include <tuple>

#include "tests/cost/harness/rows.hpp"

namespace barehca::cost {

template <const Row& row>
class Requests {
 public:
  /// `local` and `remote` name the start of the memory.
  Requests(Slice local, Remote remote, Destination destination)
      : local_{local}, remote_{remote}, destination_{destination} {
    for (u32 index = 0; index < row.requests(); ++index) requests_[index] = make(index);
  }

  const auto& operator[](u32 index) const { return requests_[index]; }

  void fill(u32 index, const Transfer& transfer) {
    Write& write = requests_[index];
    write.id = transfer.id;
    write.from.address = local_.address + transfer.from;
    write.from.length = transfer.length;
    write.to.address = remote_.address + transfer.to;
  }

 private:
  using Kind =
      std::tuple_element_t<value_of(row.work), std::tuple<Write, Write, Send, Datagram, Receive, Receive,
                                                          Read, FetchAdd, CompareSwap, Request>>;

  // The atomics leave their target as it is, so each brings back the bytes that a read would.
  Kind make(u32 index) {
    const Transfer transfer = transfer_of(row, index);
    const Slice near{local_.address + transfer.near(), transfer.length, local_.key};
    const Remote far = remote_.at(transfer.far());
    const Flags flags = row.inline_bytes() > 0 ? Flags::inline_data : Flags::none;
    if constexpr (std::is_same_v<Kind, Write>) {
      return {transfer.id, near, far, flags};
    } else if constexpr (std::is_same_v<Kind, Send>) {
      return {transfer.id, near, flags};
    } else if constexpr (std::is_same_v<Kind, Datagram>) {
      return {transfer.id, near, destination_};
    } else if constexpr (std::is_same_v<Kind, Receive>) {
      return {transfer.id, near};
    } else if constexpr (std::is_same_v<Kind, Request>) {
      for (u32 part = 0; part < row.gather(); ++part) {
        const auto [offset, length] = piece_of(row, transfer, part);
        lists_[index][part] = {near.address + offset, length, near.key};
      }
      constexpr std::array operations{Operation::write, Operation::send, Operation::read};
      return {
          transfer.id, operations.at(value_of(transfer.verb)), flags, lists_[index].data(), row.gather(), 0,
          far};
    } else {
      return {transfer.id, near, far};
    }
  }

  Slice local_;
  Remote remote_;
  Destination destination_;
  alignas(64) std::array<Kind, row.requests()> requests_;
  std::array<std::array<Slice, row.gather()>, row.requests()> lists_;
};

}  // namespace barehca::cost
