// What the data path takes and gives. All of it is plain data; docs/api.md has the rules.
#pragma once

#include <barehca/export.h>

#include <barehca/types.hpp>
#include <cstddef>
#include <span>

namespace barehca {

namespace detail {
struct AddressVector;
}

/// Local bytes: from MemoryRegion::slice(), or from inline_bytes().
struct Slice {
  std::uint64_t address = 0;
  std::uint32_t length = 0;
  Key key{};
};

/// Unregistered bytes, for a request with Flags::inline_data. They are copied before post() returns.
inline Slice inline_bytes(const void* bytes, std::uint32_t length) noexcept {
  return {reinterpret_cast<std::uintptr_t>(bytes), length, Key{}};
}

/// A place in a peer's memory: from MemoryRegion::remote() on that side.
struct Remote {
  std::uint64_t address = 0;
  Key key{};

  [[nodiscard]] constexpr Remote at(std::uint64_t offset) const noexcept { return {address + offset, key}; }
};

/// Where a datagram goes: from AddressHandle::to(). The handle must live until the send completes.
struct Destination {
  const detail::AddressVector* vector = nullptr;
  Qpn qpn{};
  std::uint32_t qkey = 0;  ///< With bit 31 set, the sending QP's own Q_Key is used.
};

enum class Flags : std::uint32_t {
  none = 0,
  unsignalled = 1,     ///< No completion unless it fails. A later signalled request frees its slot.
  solicited = 2,       ///< Wakes a peer's CQ that is armed with Wake::solicited.
  fence = 4,           ///< Starts only after earlier reads and atomics have finished.
  inline_data = 8,     ///< The bytes go into the request itself; each address is a pointer.
  with_immediate = 16  ///< Carries `immediate`. A write then consumes one of the peer's receives.
};
template <>
inline constexpr bool is_flag_set<Flags> = true;

struct Send {
  std::uint64_t id = 0;
  Slice from;
  Flags flags{};
  std::uint32_t immediate = 0;
};

struct Write {
  std::uint64_t id = 0;
  Slice from;
  Remote to;
  Flags flags{};
  std::uint32_t immediate = 0;
};

struct Read {
  std::uint64_t id = 0;
  Slice into;
  Remote from;
  Flags flags{};
};

/// A send on a UD queue pair.
struct Datagram {
  std::uint64_t id = 0;
  Slice from;
  Destination to;
  Flags flags{};
  std::uint32_t immediate = 0;
};

/// The target is 8 aligned bytes; its earlier value arrives in `result`, which is 8 bytes long.
struct CompareSwap {
  std::uint64_t id = 0;
  Slice result;
  Remote target;
  std::uint64_t compare = 0;
  std::uint64_t swap = 0;
  Flags flags{};
};

struct FetchAdd {
  std::uint64_t id = 0;
  Slice result;
  Remote target;
  std::uint64_t add = 0;
  Flags flags{};
};

enum class Operation : std::uint8_t {
  send,
  write,
  read,
  compare_swap,
  fetch_add,
  receive,        ///< Completions only.
  write_arrived,  ///< Completions only: a peer's write with immediate consumed a receive.
};

/// Any request of the send queue, with a gather list. It costs more than the typed ones above.
struct Request {
  std::uint64_t id = 0;
  Operation operation = Operation::send;
  Flags flags{};
  const Slice* local = nullptr;
  std::uint32_t local_count = 0;
  std::uint32_t immediate = 0;
  Remote remote;              ///< Writes, reads and atomics.
  Destination destination;    ///< UD.
  std::uint64_t operand = 0;  ///< What an atomic swaps in or adds.
  std::uint64_t compare = 0;
};

/// On UD the payload arrives after grh_bytes of space, which the length must include.
struct Receive {
  std::uint64_t id = 0;
  Slice into;
};

struct ScatterReceive {
  std::uint64_t id = 0;
  const Slice* into = nullptr;
  std::uint32_t into_count = 0;
};

inline constexpr std::uint32_t grh_bytes = 40;

enum class Refusal : std::uint32_t {
  none,
  queue_full,
  too_many_segments,
  inline_too_large,
  too_large,    ///< A slice of 2 GiB or more, or a message past the transport's limit.
  wrong_state,  ///< Sends need a QP that has reached ready_to_send; receives, one that is out of reset.
  invalid,      ///< An operation or flag that this queue does not carry, or an atomic not of 8 bytes.
};

/// The first `count` requests were posted. If that is not all, request `count` was refused for `why`.
struct [[nodiscard]] Posted {
  std::uint32_t count;
  Refusal why;

  explicit operator bool() const noexcept { return why == Refusal::none; }
};

enum class Status : std::uint8_t {
  success,
  local_length_error,
  local_operation_error,
  local_protection_error,
  flushed,
  bad_response,
  local_access_error,
  remote_invalid_request,
  remote_access_error,
  remote_operation_error,
  retries_exceeded,
  rnr_retries_exceeded,
  remote_aborted,
  card_error,  ///< The card reported something that it should not have.
};

enum class CompletionFlags : std::uint8_t { none = 0, with_immediate = 1, with_grh = 2 };
template <>
inline constexpr bool is_flag_set<CompletionFlags> = true;

/// A failed completion has only id, status, vendor_syndrome, qpn, and `operation` as send or receive.
struct Completion {
  std::uint64_t id;
  Status status;
  Operation operation;
  CompletionFlags flags;
  std::uint8_t vendor_syndrome;
  Qpn qpn;
  std::uint32_t bytes;      ///< Receives, reads and atomics.
  std::uint32_t immediate;  ///< Receives with_immediate.
  Qpn source_qpn;           ///< This and the rest: UD receives.
  Lid source_lid;
  std::uint8_t service_level;
  std::uint8_t path_bits;

  [[nodiscard]] bool ok() const noexcept { return status == Status::success; }
};

/// A few words on what it means. The text is static.
BHCA_API const char* describe(Refusal refusal) noexcept;
BHCA_API const char* describe(Status status) noexcept;

/// Throw an Error, with the likely cause, unless all went well.
BHCA_API void check(Posted posted);
BHCA_API Completion check(const Completion& completion);

}  // namespace barehca
