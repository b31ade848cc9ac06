#include "lib/management/rmpp.hpp"

#include <algorithm>

namespace barehca::management::rmpp {
namespace {

namespace mad = wire::mad;
using mad::header;

constexpr u32 packet_size = mad::Header::size;

/// The length field counts all that follows the RMPP header, the class's own header included.
constexpr u32 payload_size = packet_size - header_end;

/// Segments between acknowledgements. A few transfers at once must fit a port's send and receive queues.
constexpr u32 window = 32;

u32 data_offset_of(const Mad& packet) {
  return headers_size(packet.get(header.management_class)).value_or(header_end);
}

/// The headers of `packet`, with a fresh RMPP header and no data.
Mad blank_like(const Mad& packet, Type type) {
  Mad blank = packet;
  std::fill(&blank.bytes[header_start], &blank.bytes[header_end], 0);
  std::fill(blank.bytes.begin() + data_offset_of(packet), blank.bytes.end(), 0);
  return blank.set(field.version, version).set(field.type, type).set(field.active, true);
}

Mad turned_round(const Mad& packet, Type type) {
  const auto method = static_cast<mad::Method>(value_of(packet.get(header.method)) ^ mad::response_bit);
  return blank_like(packet, type).set(header.method, method);
}

}  // namespace

std::optional<u32> headers_size(mad::Class kind) {
  constexpr mad::Class device_management{0x06}, device_administration{0x10}, boot_information{0x12};
  constexpr u32 for_subnet_administration = 56, for_devices = 64, for_vendors = 40;
  if (kind == mad::Class::subnet_administration) return for_subnet_administration;
  if (kind == device_management || kind == device_administration || kind == boot_information)
    return for_devices;
  if (has_oui(kind)) return for_vendors;
  return std::nullopt;
}

Status fault_of(const Mad& packet) {
  const Type type = packet.get(field.type);
  const u32 segment = packet.get(field.segment);
  if (type == Type::stop || type == Type::abort) return Status::normal;  // they end it in any case
  if (packet.get(field.version) != version) return Status::bad_version;
  if (type != Type::data && type != Type::acknowledge) return Status::bad_type;
  if (packet.get(field.status) != Status::normal) return Status::bad_status;
  if (type == Type::acknowledge) {
    return packet.get(field.window_end) < segment ? Status::window_too_small : Status::normal;
  }
  return segment == 0 || packet.get(field.first) != (segment == 1) ? Status::bad_first : Status::normal;
}

Mad make_acknowledgement(const Mad& packet, u32 segment, u32 window_end) {
  return turned_round(packet, Type::acknowledge)
      .set(field.segment, segment)
      .set(field.window_end, window_end);
}

Mad make_refusal(const Mad& packet, Status status) {
  return turned_round(packet, status == Status::no_resources ? Type::stop : Type::abort)
      .set(field.status, status);
}

Sender::Sender(const Mad& headers, ConstBytes data)
    : headers_{blank_like(headers, Type::data)},
      data_{data.begin(), data.end()},
      data_offset_{data_offset_of(headers)},
      segments_{std::max(1U, static_cast<u32>(divide_up(data.size(), packet_size - data_offset_)))} {}

std::optional<Mad> Sender::next() {
  if (sent_ >= std::min(segments_, window_end_)) return std::nullopt;
  const std::size_t room = packet_size - data_offset_;
  const ConstBytes rest = ConstBytes{data_}.subspan(sent_ * room);
  const auto padding = static_cast<u32>(segments_ * room - data_.size());

  Mad segment = headers_;
  std::ranges::copy(rest.first(std::min(room, rest.size())), &segment.bytes[data_offset_]);
  segment.set(field.segment, ++sent_);
  if (sent_ == 1) segment.set(field.first, true).set(field.length, segments_ * payload_size - padding);
  if (sent_ == segments_) segment.set(field.last, true).set(field.length, payload_size - padding);
  return segment;
}

Status Sender::take_acknowledgement(const Mad& packet) {
  const u32 segment = packet.get(field.segment);
  if (segment > std::min(segments_, window_end_)) return Status::segment_too_big;
  acknowledged_ = std::max(acknowledged_, segment);
  sent_ = std::max(sent_, acknowledged_);
  window_end_ = std::max(window_end_, packet.get(field.window_end));
  return Status::normal;
}

Receiver::Step Receiver::take(const Mad& segment) {
  const u32 number = segment.get(field.segment);
  if (done_ || number <= received_) {
    return {.acknowledgement = make_acknowledgement(segment, received_, window_end_)};
  }
  if (number != received_ + 1) return {};
  if (const Status status = append(segment); status != Status::normal) return {.status = status};

  ++received_;
  done_ = segment.get(field.last);
  if (!done_ && received_ < window_end_) return {.advanced = true};
  if (!done_) window_end_ += window;
  return {.advanced = true, .acknowledgement = make_acknowledgement(segment, received_, window_end_)};
}

Status Receiver::append(const Mad& segment) {
  const u32 data_offset = data_offset_of(segment);
  const u32 length = segment.get(field.last) ? segment.get(field.length) : payload_size;
  if (length > payload_size || header_end + length < data_offset) return Status::bad_length;
  const u32 start = received_ == 0 ? 0 : data_offset;
  const u32 end = header_end + length;
  if (bytes_.size() + (end - start) > most_bytes_) return Status::no_resources;
  bytes_.insert(bytes_.end(), segment.bytes.begin() + start, segment.bytes.begin() + end);
  return Status::normal;
}

}  // namespace barehca::management::rmpp
