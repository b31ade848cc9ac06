// UC and UD: a request is complete as soon as its last packet has left.
#include "lib/model/transport/qp/requester.hpp"
#include "lib/model/transport/rules.hpp"

namespace barehca::model::transport {
namespace {

class UcRequester final : public Requester {
 public:
  using Requester::Requester;

 private:
  [[nodiscard]] Status refusal(const Work& work) const override {
    return fetches_data(work.request.operation) ? Status::local_qp_operation : connected_refusal(work);
  }

  bool send_next(Transmitter& transmitter) override {
    if (idle()) {
      if (fetch() == nullptr) return false;
      next_ = oldest()->first;
    }
    const Work& work = *oldest();
    if (next_ < work.end) {
      if (!send_payload(transmitter, message_headers(work, next_), work, next_)) {
        return complete_oldest(Status::local_protection);
      }
      ++next_;
    }
    return next_ < work.end || complete_oldest(work.status);
  }

  u64 next_ = 0;
};

class UdRequester final : public Requester {
 public:
  using Requester::Requester;

 private:
  static constexpr u32 use_own_qkey = 0x80000000;

  [[nodiscard]] Status refusal(const Work& work) const override {
    const Operation operation = work.request.operation;
    const QpAttributes& attributes = qp().current();
    if (is_write(operation) || fetches_data(operation) || !qp().check_gid(work.request.path, qp().port())) {
      return Status::local_qp_operation;
    }
    return work.data.length > std::min<u64>(attributes.mtu, attributes.max_message) ? Status::local_length
                                                                                    : Status::success;
  }

  bool send_next(Transmitter& transmitter) override {
    const Work* const work = fetch();
    if (work == nullptr) return false;
    if (work->first == work->end) return complete_oldest(work->status);

    const SendRequest& request = work->request;
    const bool immediate = request.operation == Operation::send_immediate;
    wire::Headers headers = qp().headers(
        request.path, immediate ? wire::PacketKind::send_only_immediate : wire::PacketKind::send_only,
        work->first);
    headers.bth.destination_qpn = request.remote_qpn;
    headers.bth.solicited = request.solicited;
    headers.deth = {qkey_for(request.qkey), qp().setup().qpn};
    headers.immediate = request.immediate;
    const bool sent = send_payload(transmitter, headers, *work, work->first);
    return complete_oldest(sent ? Status::success : Status::local_protection);
  }

  u32 qkey_for(u32 posted) {
    const bool own = (posted & use_own_qkey) != 0;
    if (used_own_qkey_.value_or(own) != own) {
      qp().adapter().card.report(transport_rules.qkey_change, "posted Q_Key {:#x} after one with bit 31 {}",
                                 posted, own ? "clear" : "set");
    }
    used_own_qkey_ = own;
    return own ? qp().current().qkey : posted;
  }

  std::optional<bool> used_own_qkey_;
};

}  // namespace

std::unique_ptr<Requester> make_uc_requester(Qp& qp) { return std::make_unique<UcRequester>(qp); }
std::unique_ptr<Requester> make_ud_requester(Qp& qp) { return std::make_unique<UdRequester>(qp); }

}  // namespace barehca::model::transport
