#include "lib/model/mthca/send_wqe.hpp"

#include "lib/model/mthca/hca.hpp"

namespace barehca::model::mthca {
namespace {

using transport::Operation;

constexpr u32 largest_datagram_code = 3;  // 2048 bytes
constexpr u32 gid_word_without_grh = 2;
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

/// Reads one WQE from front to back. Each step returns false after reporting a broken rule.
class Decoder {
 public:
  Decoder(Hca& hca, const Image<Qpc>& context, ConstBytes wqe, transport::SendRequest& request,
          transport::SegmentList& data)
      : hca_{hca}, context_{context}, rest_{wqe}, request_{request}, data_{data} {}

  bool decode() {
    const QpcService service = context_.get(qpc.service);
    if (!link(service) || !(service == QpcService::mlx ? raw_control() : control())) return false;
    if (request_.operation == Operation::nop) return true;
    if (service == QpcService::ud && !datagram()) return false;
    if (!is_send() && !remote()) return false;
    if (is_atomic() && !atomic()) return false;
    while (!rest_.empty()) {
      if (!(inline_header.is_inline.read(rest_.data()) ? inline_data() : pointer())) return false;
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
  std::optional<Image<Segment>> take() {
    if (rest_.size() < Segment::size) {
      broken(hca_rules.wqe_size, "ended a WQE {} bytes short of a segment it needs",
             Segment::size - rest_.size());
      return {};
    }
    const auto segment = Image<Segment>::from(rest_.data());
    rest_ = rest_.subspan(Segment::size);
    return segment;
  }

  bool link(QpcService service) {
    const auto segment = *take<WqeLink>();
    const auto operation = operation_of(static_cast<WqeOpcode>(segment.get(wqe_link.opcode)), service);
    if (!operation) {
      return broken(hca_rules.wqe_opcode, "posted opcode {:#x} on transport {}", segment.get(wqe_link.opcode),
                    static_cast<u32>(service));
    }
    request_.operation = *operation;
    request_.fence = segment.get(wqe_link.fence);
    return true;
  }

  bool control() {
    const auto segment = *take<SendControl>();
    request_.signalled = segment.get(send_control.signalled);
    request_.solicited = segment.get(send_control.solicited);
    request_.immediate = segment.get(send_control.immediate);
    return check_flags(segment, send_control.always_one.mask(),
                       send_control.signalled.mask() | send_control.solicited.mask());
  }

  bool raw_control() {
    const auto segment = *take<MlxControl>();
    request_.signalled = segment.get(mlx_control.signalled);
    request_.raw = {.dlid = static_cast<u16>(segment.get(mlx_control.remote_lid)),
                    .service_level = static_cast<u8>(segment.get(mlx_control.sl)),
                    .vl15 = segment.get(mlx_control.vl15),
                    .keep_source_lid = segment.get(mlx_control.keep_source_lid)};
    constexpr u32 allowed = mlx_control.signalled.mask() | mlx_control.sl.mask() | mlx_control.vl15.mask() |
                            mlx_control.keep_source_lid.mask() | mlx_control.static_rate.mask();
    if (segment.get(mlx_control.vcrc) != 0) return broken(rules.wqe_flags, "gave a VCRC of its own");
    return check_flags(segment, 0, allowed) && hca_.supports_rate(segment.get(mlx_control.static_rate));
  }

  template <class Control>
  [[nodiscard]] bool check_flags(const Image<Control>& segment, u32 required, u32 allowed) const {
    const u32 flags = load_be<u32>(segment.bytes.data());
    return (flags & ~allowed) == required || broken(rules.wqe_flags, "posted flags {:#x}", flags);
  }

  [[nodiscard]] bool check_address_vector(const Image<UdSegment>& vector) const {
    const u32 port = vector.get(ud_segment.port);
    const u32 qp_port = context_.part<QpPath>(Qpc::primary_path_at).get(qp_path.port);
    const u32 gid_port =
        (vector.get(ud_segment.gid_index) >> hca_.profile.limits.get(dev_lim.log_max_gids)) + 1;
    if (vector.get(ud_segment.pd) != context_.get(qpc.pd) ||
        (port != qp_port && hca_.options.get(init_hca.check_ud_port)) ||
        vector.get(ud_segment.message_size) != largest_datagram_code ||
        (vector.get(ud_segment.has_grh) ? gid_port != qp_port
                                        : vector.get(ud_segment.gid_last_word) != gid_word_without_grh)) {
      return broken(rules.address_vector, "posted [{}] on a QP of PD {:#x} and port {}", vector.describe(),
                    context_.get(qpc.pd), qp_port);
    }
    return hca_.supports_rate(vector.get(ud_segment.static_rate));
  }

  bool datagram() {
    auto segment = take<UdSegment>();
    if (!segment || !hca_.mode.load_address_vector(hca_, context_.get(qpc.pd), *segment) ||
        !check_address_vector(*segment))
      return false;
    transport::Path& path = request_.path;
    path.port = context_.part<QpPath>(Qpc::primary_path_at).get(qp_path.port);
    path.dlid = segment->get(ud_segment.remote_lid);
    path.source_path_bits = segment->get(ud_segment.path_bits);
    path.service_level = segment->get(ud_segment.sl);
    path.static_rate = segment->get(ud_segment.static_rate);
    path.has_grh = segment->get(ud_segment.has_grh);
    if (path.has_grh) {
      path.gid_index = segment->get(ud_segment.gid_index) % hca_.profile.node.limits.gids;
      path.hop_limit = segment->get(ud_segment.hop_limit);
      path.traffic_class = segment->get(ud_segment.traffic_class);
      path.flow_label = segment->get(ud_segment.flow_label);
      path.dgid = load<wire::Gid>(&segment->bytes[UdSegment::gid_at]);
    }
    request_.remote_qpn = segment->get(ud_segment.remote_qpn);
    request_.qkey = segment->get(ud_segment.qkey);
    return true;
  }

  bool remote() {
    const auto segment = take<RemoteSegment>();
    if (!segment) return false;
    request_.remote_address = segment->get(remote_segment.address);
    request_.remote_key = segment->get(remote_segment.rkey);
    return true;
  }

  bool atomic() {
    const auto segment = take<AtomicSegment>();
    if (!segment) return false;
    request_.swap_or_add = segment->get(atomic_segment.swap_or_add);
    request_.compare = segment->get(atomic_segment.compare);
    return true;
  }

  bool pointer() {
    const auto segment = *take<DataSegment>();
    const u32 length = segment.get(data_segment.length);
    if (length == 0) {
      broken(hca_rules.wqe_zero_length, "posted the gather entry [{}]", segment.describe());
    } else {
      data_.add(segment.get(data_segment.address), length, segment.get(data_segment.lkey));
    }
    return true;
  }

  bool inline_data() {
    const u32 length = data_segment.length.read(rest_.data());  // so that stray high bits count
    const u64 padded = round_up(InlineHeader::size + u64{length}, wqe_unit);
    if (padded > rest_.size()) {
      return broken(hca_rules.wqe_segments, "put {} inline bytes in the last {} of a WQE", length,
                    rest_.size());
    }
    if (is_atomic() || request_.operation == Operation::read) {
      return broken(hca_rules.wqe_segments, "gave a read or an atomic an inline segment");
    }
    if (length != 0) data_.add_inline(rest_.subspan(InlineHeader::size, length));
    rest_ = rest_.subspan(padded);
    return true;
  }

  Hca& hca_;
  const Image<Qpc>& context_;
  ConstBytes rest_;
  transport::SendRequest& request_;
  transport::SegmentList& data_;
};

}  // namespace

bool decode_send_wqe(Hca& hca, const Image<Qpc>& context, ConstBytes wqe, transport::SendRequest& request,
                     transport::SegmentList& data) {
  return Decoder{hca, context, wqe, request, data}.decode();
}

}  // namespace barehca::model::mthca
