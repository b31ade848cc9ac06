// The scripted driver's objects. Each plan_ call prepares memory and a valid context, which a test may spoil
// before it hands the context to the card.
#pragma once

#include "tests/model/mthca/script.hpp"

namespace barehca::model::mthca {

struct TestEq {
  u32 number;
  Image<Eqc> context;
  u32 consumer = 0;
};

struct TestCq {
  u32 number;
  Image<Cqc> context;
  u32 consumer = 0;
};

struct TestSrq {
  u32 number;
  Image<Srqc> context;
  u16 posted = 0;
};

struct TestQp {
  u32 number;
  Image<Qpc> context;
  u16 sends = 0;
  u16 receives = 0;

  Image<QpPath> path() const { return context.part<QpPath>(Qpc::primary_path_at); }
  void set_path(const Image<QpPath>& path) { context.set_part(Qpc::primary_path_at, path); }
};

/// A send WQE's opcode and all that follows its link.
struct Wqe {
  explicit Wqe(WqeOpcode wqe_opcode,
               u32 flags = send_control.always_one.mask() | send_control.signalled.mask());

  template <class Segment>
  Wqe& add(const Image<Segment>& segment) {
    body.insert(body.end(), segment.bytes.begin(), segment.bytes.end());
    return *this;
  }
  u32 units() const { return (WqeLink::size + body.size()) / wqe_unit; }

  WqeOpcode opcode;
  std::vector<u8> body;
};

class Queues : public Script {
 public:
  static constexpr u32 pd = 0xce8012;
  static constexpr u32 lid = 7;
  static constexpr u32 qkey = 0x11223344;
  static constexpr u32 stride = 128;
  static constexpr u32 log_ring = 3;
  static constexpr u64 first_mtt = icm::mtt + 0x1000;

  using Script::Script;

  /// An open HCA with a region of all memory, an EQ that takes every event, and a CQ.
  void ready();

  /// Cables port 1 of an open HCA to a second card, and makes it Active.
  void bring_port_up();

  /// Both of those.
  void activate();

  /// activate(), and two RC QPs in RTS that talk to each other.
  void connect_pair();

  /// Two pages at address 0x7000, in reverse order on the bus, with every right.
  Image<Mpt> plan_region();
  Status create(const Image<Mpt>& region);
  static u32 key_of(const Image<Mpt>& region) { return std::rotl(region.get(mpt.key), 8); }

  TestEq plan_eq(u32 log_size = 6);
  Status create(const TestEq& queue);
  Status map_events(const TestEq& queue, u64 types);
  std::optional<Image<Eqe>> poll(TestEq& queue);
  void arm(const TestEq& queue);

  /// Slots that the card owns.
  u64 make_report_ring(u32 log_size);
  TestCq plan_cq(u32 log_size = 6);
  Status create(const TestCq& queue);
  std::optional<Image<Cqe>> poll(TestCq& queue);
  Image<CqDoorbell> record_arming(const TestCq& queue, ArmCommand arm_command, u32 sequence);

  TestSrq plan_srq();
  Status create(const TestSrq& queue);
  u8* slot(const TestSrq& queue, u32 index);
  void post_receive(TestSrq& queue, u32 index);

  TestQp plan_qp(QpcService service = QpcService::rc, std::optional<u32> number = {});
  Status modify(const TestQp& qp, Opcode opcode, u32 mask = 0);
  void bring_to_rts(TestQp& qp, u32 remote_qpn);
  Image<Qpc> query(const TestQp& qp);

  u8* send_slot(const TestQp& qp, u32 counter);
  u8* receive_slot(const TestQp& qp, u32 counter);

  /// Writes the WQEs, their links and the record. Returns the doorbell that is due.
  Image<SendDoorbell> stage(TestQp& qp, const std::vector<Wqe>& batch);
  void send(TestQp& qp, const Wqe& wqe);
  void post_receive(TestQp& qp, const std::vector<Image<DataSegment>>& list);

  template <class Doorbell>
  void ring(const Image<Doorbell>& doorbell, u32 page = uar) {
    const u64 offset = std::is_same_v<Doorbell, CqDoorbell> ? cq_doorbell_offset : send_doorbell_offset;
    card->write_bar(uar_bar, page * page_bytes + offset, 8, load<u64>(doorbell.bytes.data()));
  }

  /// Fresh memory.
  Image<DataSegment> buffer(u32 bytes = 64);
  Wqe plain_send() { return Wqe{WqeOpcode::send}.add(buffer()); }
  Image<UdSegment> datagram_to(u32 qpn) const;

  /// One message from `client` to `server`, with two CQEs.
  void exchange();

  u32 memory_key = 0;
  TestEq eq;
  TestCq cq;
  TestQp client, server;

 private:
  u32 take_record(RecordType type, u32 number);
  void open_port(Script& script);
  void set_port_state(u8 state);
  void write_scatter_list(u8* wqe, const std::vector<Image<DataSegment>>& list);

  u32 objects_ = 0;
  u32 low_records_ = 0;
  u32 high_records_ = 0;
  std::optional<Script> far_card_;
  std::optional<Cable> cable_;
};

}  // namespace barehca::model::mthca
