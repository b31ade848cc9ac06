// The reliable multi-packet protocol (InfiniBand specification volume 1, 13.6), without timers or routes.
#pragma once

#include <vector>

#include "lib/wire/mad.hpp"

namespace barehca::management::rmpp {

using wire::mad::Mad;

enum class Type : u8 { data = 1, acknowledge = 2, stop = 3, abort = 4 };

enum class Status : u8 {
  normal = 0,
  no_resources = 1,
  took_too_long = 118,
  bad_length = 119,
  bad_first = 120,
  bad_type = 121,
  window_too_small = 122,
  segment_too_big = 123,
  bad_status = 124,
  bad_version = 125,
};

struct Fields {
  using Block = wire::mad::Header;
  Field<Block, u8> version{"version", 0x18, 31, 24};
  Field<Block, Type> type{"type", 0x18, 23, 16};
  Field<Block, bool> last{"last", 0x18, 10, 10};
  Field<Block, bool> first{"first", 0x18, 9, 9};
  Field<Block, bool> active{"active", 0x18, 8, 8};
  Field<Block, Status> status{"status", 0x18, 7, 0};
  Field<Block> segment{"segment", 0x1c, 31, 0};
  Field<Block> length{"length", 0x20, 31, 0};          // in data
  Field<Block> window_end{"window_end", 0x20, 31, 0};  // in an acknowledgement
};
inline constexpr Fields field;

inline constexpr u8 version = 1;
inline constexpr u32 header_start = 0x18;
inline constexpr u32 header_end = 0x24;

/// The vendor classes that carry an OUI.
constexpr bool has_oui(wire::mad::Class kind) { return value_of(kind) >= 0x30 && value_of(kind) <= 0x4f; }

/// The size of the headers that every segment repeats. Nothing for a class that does not use RMPP.
std::optional<u32> headers_size(wire::mad::Class kind);

inline bool is_active(const Mad& packet) {
  return packet.get(field.active) && headers_size(packet.get(wire::mad::header.management_class));
}

/// What is wrong with an active packet, taken alone.
Status fault_of(const Mad& packet);

/// These travel the other way from `packet`.
Mad make_acknowledgement(const Mad& packet, u32 segment, u32 window_end);
Mad make_refusal(const Mad& packet, Status status);

class Sender {
 public:
  /// `data` is what follows the headers.
  Sender(const Mad& headers, ConstBytes data);

  /// The next segment that the window has room for.
  std::optional<Mad> next();

  /// Anything but Status::normal ends the transfer.
  [[nodiscard]] Status take_acknowledgement(const Mad& packet);

  /// Goes back to the first segment that was not acknowledged.
  void rewind() { sent_ = acknowledged_; }

  [[nodiscard]] u32 acknowledged() const { return acknowledged_; }
  [[nodiscard]] bool is_done() const { return acknowledged_ == segments_; }

 private:
  Mad headers_;
  std::vector<u8> data_;
  u32 data_offset_;
  u32 segments_;
  u32 sent_ = 0;
  u32 acknowledged_ = 0;
  u32 window_end_ = 1;
};

class Receiver {
 public:
  struct Step {
    Status status = Status::normal;  ///< Anything else ends the transfer.
    bool advanced = false;
    std::optional<Mad> acknowledgement;
  };

  explicit Receiver(std::size_t most_bytes) : most_bytes_{most_bytes} {}

  /// Takes segments in order only: the sender repeats whatever follows a gap.
  Step take(const Mad& segment);

  [[nodiscard]] bool is_done() const { return done_; }

  /// The first segment's headers and all the data. Once, when it is done.
  std::vector<u8> release() { return std::move(bytes_); }

 private:
  Status append(const Mad& segment);

  std::size_t most_bytes_;
  std::vector<u8> bytes_;
  u32 received_ = 0;
  u32 window_end_ = 1;
  bool done_ = false;
};

}  // namespace barehca::management::rmpp
