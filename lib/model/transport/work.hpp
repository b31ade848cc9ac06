// Work requests and completions, with no trace of any family's layouts.
#pragma once

#include <vector>

#include "lib/wire/packet.hpp"

namespace barehca::model::transport {

/// Numbered as the syndromes of Mellanox error CQEs, which all families share.
enum class Status : u8 {
  success = 0x00,
  local_length = 0x01,
  local_qp_operation = 0x02,
  local_protection = 0x04,
  flushed = 0x05,
  bind_error = 0x06,
  bad_response = 0x10,
  local_access = 0x11,
  remote_invalid_request = 0x12,
  remote_access = 0x13,
  remote_operation = 0x14,
  retry_exceeded = 0x15,
  rnr_retry_exceeded = 0x16,
};

enum class Operation : u8 {
  send,
  send_immediate,
  write,
  write_immediate,
  read,
  compare_swap,
  fetch_add,
  nop,  // sends nothing, and completes in its turn
};

/// Where packets go: a connected QP's path, or a datagram's address vector.
struct Path {
  u8 port = 1;
  u16 pkey_index = 0;  // of a QP; an address vector has none
  u16 dlid = 0;
  u8 source_path_bits = 0;
  u8 service_level = 0;
  u8 static_rate = 0;  // only kept for queries
  u8 ack_timeout = 0;  // 4.096 us times 2 to this power; 0 waits for ever
  u8 rnr_retries = 0;  // 7 retries for ever
  bool has_grh = false;
  u8 gid_index = 0;  // within the port's own table
  u8 hop_limit = 0;
  u8 traffic_class = 0;
  u32 flow_label = 0;
  wire::Gid dgid{};
};

struct Segment {
  u64 address;  // for inline data, the offset in SegmentList::inline_bytes
  u32 length;
  u32 key;
  bool is_inline;
};

/// A gather or scatter list. The engine reuses these, so adding allocates only while they first grow.
struct SegmentList {
  std::vector<Segment> segments;
  std::vector<u8> inline_bytes;
  u64 length = 0;

  void add(u64 address, u32 bytes, u32 key) {
    segments.push_back({address, bytes, key, false});
    length += bytes;
  }

  void add_inline(ConstBytes bytes) {
    segments.push_back({inline_bytes.size(), static_cast<u32>(bytes.size()), 0, true});
    inline_bytes.insert(inline_bytes.end(), bytes.begin(), bytes.end());
    length += bytes.size();
  }

  void clear() {
    segments.clear();
    inline_bytes.clear();
    length = 0;
  }
};

/// What the control segment of a request on QP0 or QP1 says about the packet that the driver built.
struct RawControl {
  u16 dlid = 0;
  u8 service_level = 0;
  bool vl15 = false;
  bool keep_source_lid = false;
};

/// Numbers are in host order; `immediate` is the big-endian word of the WQE or the wire, decoded.
struct SendRequest {
  u64 tag = 0;                     // the front end's own; comes back in the completion
  Status fault = Status::success;  // the WQE is malformed: complete it so, in its turn
  Operation operation = Operation::send;
  bool signalled = false;
  bool solicited = false;
  bool fence = false;
  u32 immediate = 0;

  u64 remote_address = 0;  // RDMA and atomics
  u32 remote_key = 0;
  u64 swap_or_add = 0;
  u64 compare = 0;

  Path path;  // UD
  u32 remote_qpn = 0;
  u32 qkey = 0;  // as posted: with bit 31 set, the engine sends the QP's own

  RawControl raw;  // QP0 and QP1, whose data is the whole packet, ending in 4 bytes for the ICRC
};

struct ReceiveRequest {
  u64 tag = 0;
  Status fault = Status::success;
};

/// After an error only the first three fields mean anything.
struct Completion {
  u64 tag = 0;
  bool is_send = false;
  Status status = Status::success;
  u32 byte_count = 0;  // of a datagram, with the 40 bytes of GRH space

  Operation operation = Operation::send;  // sends
  bool signalled = true;                  // false: retire the WQE, but write no CQE

  u8 wire_opcode = 0;  // receives, from here on: of the message's last packet
  bool has_immediate = false;
  u32 immediate = 0;
  bool solicited = false;
  u32 source_qpn = 0;
  u16 source_lid = 0;
  u8 service_level = 0;
  u8 destination_path_bits = 0;
  bool has_grh = false;
  u16 pkey_index = 0;
};

}  // namespace barehca::model::transport
