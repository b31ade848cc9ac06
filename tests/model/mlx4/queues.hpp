#pragma once

#include "lib/model/core/cable.hpp"
#include "lib/model/mlx4/layout/completions.hpp"
#include "lib/model/mlx4/layout/contexts.hpp"
#include "lib/model/mlx4/layout/wqe.hpp"
#include "tests/model/mlx4/script.hpp"

namespace barehca::model::mlx4 {

/// An object as planned; a test may change its context before creating it.
template <class Context>
struct Planned {
  u32 number = 0;
  Image<Context> context;
  u64 buffer = 0;
  u32 count = 0;  // of entries polled, or of receives posted
};

using TestEq = Planned<Eqc>;
using TestCq = Planned<Cqc>;
using TestSrq = Planned<Srqc>;

struct TestQp : Planned<Qpc> {
  u32 sends = 0;
};

struct Wqe {
  explicit Wqe(WqeOpcode wqe_opcode) : opcode{wqe_opcode} { control.set(send_control.signalled, 3); }

  template <class Segment>
  Wqe& add(const Image<Segment>& segment) {
    segments.insert(segments.end(), segment.bytes.begin(), segment.bytes.end());
    return *this;
  }

  /// One segment, wherever it falls.
  Wqe& add_inline(ConstBytes bytes);

  WqeOpcode opcode;
  Image<SendControl> control;
  std::vector<u8> segments;
};

/// Objects and work on an open card, whose two ports are cabled to each other. A port's LID is its number.
class Queues : public Script {
 public:
  static constexpr u32 pd = 5, uar = 130, qkey = 0x11223344;
  static constexpr u32 send_stride = 128, send_slots = 32, receive_stride = 32, receive_slots = 8;
  static constexpr u32 usable_sends = send_slots - prefetch_bytes / send_stride - 1;

  using Script::Script;

  // Each of these three includes those before it.
  void ready(const Image<InitHca>& layout = usual_layout());  // `region`, `eq` and `cq`
  void activate(const Image<InitHca>& layout = usual_layout());
  void connect_pair(const Image<InitHca>& layout = usual_layout());  // `client` on port 1, `server` on port 2

  Image<Mpt> plan_region();
  TestEq plan_eq(u32 log_size);
  TestCq plan_cq(u32 log_size);
  TestSrq plan_srq();
  TestQp plan_qp(QpcService service = QpcService::rc, u32 port = 1);

  Status create(const Image<Mpt>& entry);
  Status create(const TestEq& queue);
  Status create(const TestCq& queue, u32 opcode_modifier = 0);
  Status create(const TestSrq& queue);
  Status modify(const TestQp& qp, Opcode transition, u32 mask = 0);
  void bring_to_rts(TestQp& qp, u32 remote_qpn = 0);
  Status set_port_limits(u32 port, u32 mtu_code, u32 vls);

  /// A piece of `region` that has not been handed out lately.
  Image<DataSegment> buffer(u32 length = 16);
  u8* bytes_of(const Image<DataSegment>& segment);
  static Image<RemoteSegment> remote(const Image<DataSegment>& segment);
  static Image<UdSegment> datagram_to(u32 qpn);

  u8* send_slot(const TestQp& qp, u32 counter);

  /// Writes a WQE and its owner bit, and returns its slot.
  u8* stage(TestQp& qp, const Wqe& wqe, bool stamp_headroom = true);
  void ring(const TestQp& qp, u32 page = uar);
  void send(TestQp& qp, const Wqe& wqe);
  void write_blueflame(ConstBytes copy);

  /// Adds BlueFlame's two fields to the newest WQE, and returns its whole blocks.
  Bytes mark_for_blueflame(const TestQp& qp);

  void post_receive(TestQp& qp, const Image<DataSegment>& entry);
  void post_receive(TestSrq& queue, u32 slot, const Image<DataSegment>& entry);
  void write_record(u64 address, u32 value) { store_be<u32>(host.at(address), value); }

  std::optional<Image<Cqe>> poll(TestCq& queue);
  std::optional<Image<Eqe>> poll(TestEq& queue);
  Image<Cqe> next_completion();

  /// Writes the record, and returns the doorbell.
  Image<CqDoorbell> prepare_arming(const TestCq& queue, ArmCommand command, u32 sequence);
  void ring(const Image<CqDoorbell>& doorbell);
  void ring(const TestEq& queue, bool arm);

  Image<Mpt> region;
  TestEq eq;
  TestCq cq;
  TestQp client, server;

 private:
  /// Fresh pages behind MTT entries. Returns the entries' offset.
  u64 translate_fresh(u64 bytes, u64& bus_address);
  [[nodiscard]] u32 slot_bytes(const Field<InitHca, bool>& wide) const { return options.get(wide) ? 64 : 32; }
  void set_port_state(u32 port, u8 state);

  template <class Entry>
  std::optional<Image<Entry>> take_entry(u64 ring, u32 log_size, u32 bytes, u32& count);

  u32 objects_ = 0;
  u32 event_queues_ = 0;
  u64 next_mtt_ = 64 * MttEntry::size;
  u64 region_memory_ = 0;
  u32 region_used_ = 0;
  std::optional<Cable> cable_;
};

}  // namespace barehca::model::mlx4
