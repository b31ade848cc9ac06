#include "lib/model/mlx4/send_wqe.hpp"

#include "lib/model/mlx4/hca.hpp"

namespace barehca::model::mlx4 {
namespace {

using transport::Operation;

constexpr u64 atomic_bytes = 8;

std::optional<Operation> operation_of(WqeOpcode opcode, QpcService service) {
  const auto only_if = [](bool allowed, Operation operation) {
    return allowed ? std::optional{operation} : std::nullopt;
  };
  const bool reliable = service == QpcService::rc;
  const bool connected = reliable || service == QpcService::uc;
  switch (opcode) {
    case WqeOpcode::nop:
      return Operation::nop;
    case WqeOpcode::send:
      return Operation::send;
    case WqeOpcode::send_immediate:
      return Operation::send_immediate;
    case WqeOpcode::write:
      return only_if(connected, Operation::write);
    case WqeOpcode::write_immediate:
      return only_if(connected, Operation::write_immediate);
    case WqeOpcode::read:
      return only_if(reliable, Operation::read);
    case WqeOpcode::compare_swap:
      return only_if(reliable, Operation::compare_swap);
    case WqeOpcode::fetch_add:
      return only_if(reliable, Operation::fetch_add);
  }
  return {};
}

template <class Block>
bool has_stray_bits(Image<Block> image) {
  for (const FieldInfo& field : fields_of<Block>()) field.write_bits(image.bytes.data(), 0);
  return image.bytes != Image<Block>{}.bytes;
}

/// Reads one WQE from front to back. Each step returns false after reporting a broken rule.
class Decoder {
 public:
  Decoder(const Hca& hca, const Image<Qpc>& context, ConstBytes wqe, transport::SendRequest& request,
          transport::SegmentList& data)
      : hca_{hca}, context_{context}, size_{wqe.size()}, rest_{wqe}, request_{request}, data_{data} {}

  bool decode() {
    const QpcService service = context_.get(qpc.service);
    if (!header(service) || !(service == QpcService::mlx ? raw_control() : control())) return false;
    if (request_.operation == Operation::nop) return true;
    if (service == QpcService::ud && !datagram()) return false;
    if (!is_send() && !remote()) return false;
    if (is_atomic() && !atomic()) return false;
    while (!rest_.empty()) {
      if (!(data_segment.is_inline.read(rest_.data()) ? inline_data() : pointer())) return false;
    }
    return !is_atomic() || data_.length == atomic_bytes ||
           broken(hca_rules.wqe_segments, "gave an atomic {} bytes for its result", data_.length);
  }

 private:
  template <class... Args>
  bool broken(const Rule& rule, fmt::format_string<Args...> done, Args&&... arguments) const {
    hca_.card.report(rule, done, std::forward<Args>(arguments)...);
    return false;
  }

  [[nodiscard]] bool is_send() const {
    return request_.operation == Operation::send || request_.operation == Operation::send_immediate;
  }
  [[nodiscard]] bool is_atomic() const {
    return request_.operation == Operation::compare_swap || request_.operation == Operation::fetch_add;
  }

  template <class Segment>
  Image<Segment> take() {
    const auto segment = Image<Segment>::from(rest_.data());
    rest_ = rest_.subspan(Segment::size);
    return segment;
  }

  template <class Segment>
  [[nodiscard]] bool has_room_for() const {
    return rest_.size() >= Segment::size ||
           broken(hca_rules.wqe_size, "ended a WQE {} bytes short of a segment it needs",
                  Segment::size - rest_.size());
  }

  template <class Segment>
  [[nodiscard]] bool bad_flags(const Image<Segment>& segment) const {
    return broken(rules.wqe_flags, "posted the control words {:#018x}", load_be<u64>(segment.bytes.data()));
  }

  bool header(QpcService service) {
    const auto segment = take<WqeHeader>();
    const auto operation = operation_of(segment.get(wqe_header.opcode), service);
    if (!operation) {
      return broken(hca_rules.wqe_opcode, "posted opcode {:#x} on transport {}",
                    static_cast<u32>(segment.get(wqe_header.opcode)), static_cast<u32>(service));
    }
    request_.operation = *operation;
    request_.fence = segment.get(wqe_header.fence);
    return !has_stray_bits(segment) || bad_flags(segment);
  }

  template <class Control>
  bool flags(const Image<Control>& segment, const Field<Control>& signalled) {
    request_.signalled = segment.get(signalled) == signalled.max();
    return (!has_stray_bits(segment) && (request_.signalled || segment.get(signalled) == 0)) ||
           bad_flags(segment);
  }

  bool control() {
    const auto segment = take<SendControl>();
    request_.solicited = segment.get(send_control.solicited);
    request_.fence = request_.fence || segment.get(send_control.strong_order);
    request_.immediate = segment.get(send_control.immediate);
    return flags(segment, send_control.signalled);
  }

  bool raw_control() {
    const auto segment = take<MlxControl>();
    request_.raw = {.dlid = static_cast<u16>(segment.get(mlx_control.remote_lid)),
                    .service_level = static_cast<u8>(segment.get(mlx_control.sl)),
                    .vl15 = segment.get(mlx_control.vl15),
                    .keep_source_lid = segment.get(mlx_control.keep_source_lid)};
    return flags(segment, mlx_control.signalled) && hca_.supports_rate(segment.get(mlx_control.static_rate));
  }

  [[nodiscard]] bool check_address_vector(const Image<UdSegment>& vector, u32 qp_port) const {
    const u32 port = vector.get(ud_segment.port);
    const bool port_fits =
        hca_.options.get(init_hca.check_ud_port) ? port == qp_port : port >= 1 && port <= Profile::ports;
    const bool gid_fits =
        !vector.get(ud_segment.has_grh) || vector.get(ud_segment.gid_index) < hca_.profile.node.limits.gids;
    if (vector.get(ud_segment.pd) != context_.get(qpc.pd) || !port_fits || !gid_fits) {
      return broken(rules.address_vector, "posted [{}] on a QP of PD {:#x} and port {}", vector.describe(),
                    context_.get(qpc.pd), qp_port);
    }
    return hca_.supports_rate(vector.get(ud_segment.static_rate));
  }

  bool datagram() {
    if (!has_room_for<UdSegment>()) return false;
    const auto segment = take<UdSegment>();
    transport::Path& path = request_.path;
    path.port = port_of(context_.part<QpPath>(Qpc::primary_path_at));
    path.dlid = segment.get(ud_segment.remote_lid);
    path.source_path_bits = segment.get(ud_segment.path_bits);
    path.service_level = segment.get(ud_segment.sl);
    path.static_rate = segment.get(ud_segment.static_rate);
    path.has_grh = segment.get(ud_segment.has_grh);
    if (path.has_grh) {
      path.gid_index = segment.get(ud_segment.gid_index);
      path.hop_limit = segment.get(ud_segment.hop_limit);
      path.traffic_class = segment.get(ud_segment.traffic_class);
      path.flow_label = segment.get(ud_segment.flow_label);
      path.dgid = load<wire::Gid>(&segment.bytes[UdSegment::gid_at]);
    }
    request_.remote_qpn = segment.get(ud_segment.remote_qpn);
    request_.qkey = segment.get(ud_segment.qkey);
    return check_address_vector(segment, path.port);
  }

  bool remote() {
    if (!has_room_for<RemoteSegment>()) return false;
    const auto segment = take<RemoteSegment>();
    request_.remote_address = segment.get(remote_segment.address);
    request_.remote_key = segment.get(remote_segment.rkey);
    return true;
  }

  bool atomic() {
    if (!has_room_for<AtomicSegment>()) return false;
    const auto segment = take<AtomicSegment>();
    request_.swap_or_add = segment.get(atomic_segment.swap_or_add);
    request_.compare = segment.get(atomic_segment.compare);
    return true;
  }

  bool pointer() {
    const auto segment = take<DataSegment>();
    const u32 length = segment.get(data_segment.length);
    if (length == 0)
      return broken(hca_rules.wqe_zero_length, "posted the gather entry [{}]", segment.describe());
    data_.add(segment.get(data_segment.address), length, segment.get(data_segment.lkey));
    return true;
  }

  /// An empty one may stand anywhere: that is how libmlx4 writes a gather entry of no bytes.
  bool inline_data() {
    const u32 length = data_segment.length.read(rest_.data());
    const u64 padded = round_up(DataSegment::inline_at + u64{length}, wqe_unit);
    const u64 start = size_ - rest_.size();
    if (padded > rest_.size()) {
      return broken(hca_rules.wqe_segments, "put {} inline bytes in the last {} of a WQE", length,
                    rest_.size());
    }
    if (start % wqe_block + padded > wqe_block) {
      return broken(rules.wqe_inline, "began {} inline bytes at byte {} of a WQE", length, start);
    }
    if (length != 0) {
      if (is_atomic() || request_.operation == Operation::read) {
        return broken(hca_rules.wqe_segments, "gave a read or an atomic an inline segment");
      }
      data_.add_inline(rest_.subspan(DataSegment::inline_at, length));
    }
    rest_ = rest_.subspan(padded);
    return true;
  }

  const Hca& hca_;
  const Image<Qpc>& context_;
  u64 size_;
  ConstBytes rest_;
  transport::SendRequest& request_;
  transport::SegmentList& data_;
};

}  // namespace

bool decode_send_wqe(const Hca& hca, const Image<Qpc>& context, ConstBytes wqe,
                     transport::SendRequest& request, transport::SegmentList& data) {
  return Decoder{hca, context, wqe, request, data}.decode();
}

}  // namespace barehca::model::mlx4
