#include "tests/cost/harness/peer.hpp"

#include "tests/cost/harness/fake_kernel.hpp"
#include "tests/cost/harness/verbs_caller.hpp"

namespace barehca::cost {
namespace {

constexpr u32 remote_key = 0x1234abcd, remote_qpn = 0x77;
constexpr u16 remote_lid = 7;

template <class Object>
Object* made(Object* object) {
  require(object != nullptr, "libibverbs to create its objects on the fake device");
  return object;
}

ibv_cq_ex* make_extended_cq(ibv_context* context) {
  ibv_cq_init_attr_ex creation{.cqe = cq_entries - 1,
                               .wc_flags = IBV_WC_EX_WITH_BYTE_LEN,
                               .comp_mask = IBV_CQ_INIT_ATTR_MASK_FLAGS,
                               .flags = IBV_CREATE_CQ_ATTR_SINGLE_THREADED};
  return made(ibv_create_cq_ex(context, &creation));
}

class Context : protected VerbsObjects {
 public:
  Context(MakeCard make_card, bool extended, const Row& row);

  void execute(u32 first, u32 count) {
    for (u32 place = first; place < first + count; ++place) card_->complete(transfer_of(row_, place));
  }

  /// No data moves.
  static void verify() {}

 protected:
  Row row_;
  std::unique_ptr<FakeCard> card_;
  std::vector<u8> source_ = std::vector<u8>(source_bytes);
  ibv_pd* pd_;
  ibv_cq_ex* extended_cq_;
};

Context::Context(MakeCard make_card, bool extended, const Row& row)
    : row_{row},
      card_{make_card()},
      pd_{made(ibv_alloc_pd(open_fake_device(*card_)))},
      extended_cq_{extended ? make_extended_cq(pd_->context) : nullptr} {
  local_address_ = remote_address_ = reinterpret_cast<u64>(source_.data());  // any target will do
  local_key_ = made(ibv_reg_mr(pd_, source_.data(), source_.size(), IBV_ACCESS_LOCAL_WRITE))->lkey;
  remote_key_ = remote_key;
  remote_qpn_ = remote_qpn;
  cq_ = extended ? ibv_cq_ex_to_cq(extended_cq_)
                 : made(ibv_create_cq(pd_->context, cq_entries - 1, nullptr, nullptr, 0));
  ibv_srq_init_attr shared = srq_creation();
  if (row.work == Work::shared_receive) srq_ = made(ibv_create_srq(pd_, &shared));
  ibv_qp_init_attr creation = qp_creation(row, cq_, srq_);
  qp_ = made(ibv_create_qp(pd_, &creation));
  for (const ibv_qp_state state : {IBV_QPS_INIT, IBV_QPS_RTR, IBV_QPS_RTS}) {
    ibv_qp_attr change{.qp_state = state, .port_num = 1};
    require(ibv_modify_qp(qp_, &change, IBV_QP_STATE | (state == IBV_QPS_INIT ? IBV_QP_PORT : 0)) == 0,
            "libibverbs to change the QP's state");
  }
  ibv_ah_attr path{.dlid = remote_lid, .port_num = 1};
  address_ = made(ibv_create_ah(pd_, &path));
}

template <const Row& row>
class Peer : public VerbsCaller<row, Context> {
 public:
  explicit Peer(MakeCard make_card, bool extended = false) : VerbsCaller<row, Context>{make_card, extended} {}
};

/// It asks for no more of a completion than the harness checks.
template <const Row& row>
class ExtendedPeer : public Peer<row> {
 public:
  explicit ExtendedPeer(MakeCard make_card) : Peer<row>{make_card, true} {}

  u32 poll(u32 slot, u32 count) {
    ibv_cq_ex* const cq = this->extended_cq_;
    ibv_poll_cq_attr no_options{};
    if (ibv_start_poll(cq, &no_options) != 0) return 0;
    u32 found = 0;
    do {
      ibv_wc& completion = this->completions_[slot + found];
      completion.wr_id = cq->wr_id;
      completion.status = cq->status;
      if constexpr (row.receives()) completion.byte_len = ibv_wc_read_byte_len(cq);
    } while (++found < count && ibv_next_poll(cq) == 0);
    ibv_end_poll(cq);
    return found;
  }
};

}  // namespace

Cases make_peer_cases(MakeCard make_card) { return make_cases<Peer>(make_card); }

Cases make_extended_peer_cases(MakeCard make_card) {
  return make_cases<ExtendedPeer, [](const Row& row) { return row.reads_cq(); }>(make_card);
}

std::unique_ptr<Case> make_empty_case() {
  const MakeCard any_card = make_arbel_card;
  return std::make_unique<CaseOf<Peer, empty_row>>(any_card);
}

}  // namespace barehca::cost
