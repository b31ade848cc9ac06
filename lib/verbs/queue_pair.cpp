#include <random>

#include "lib/verbs/checks.hpp"
#include "lib/verbs/objects.hpp"
#include "lib/verbs/qp_rules.hpp"

namespace barehca {

using detail::Internals;
using detail::object_of;
using detail::QpObject;

namespace {

/// So that a packet left over from an earlier connection is unlikely to fit a later one.
u32 random_psn() {
  thread_local std::minstd_rand generator{std::random_device{}()};
  return static_cast<u32>(generator()) & verbs::max_24_bits;
}

/// Programs often give a QP the rights of their regions, of which local_write means nothing to it.
Access remote_rights(Access access) {
  return access & (Access::remote_write | Access::remote_read | Access::remote_atomic);
}

void check_same_device(const char* field, const detail::DeviceObject& owner,
                       const detail::DeviceObject& device) {
  if (&owner == &device) return;
  fail(std::errc::invalid_argument, "{} belongs to another device ({}) than the protection domain does ({})",
       field, owner.info.name, device.info.name);
}

struct TransportTraits {
  provider::QpKind kind;
  Capability capability;
};

TransportTraits traits_of(Transport transport) {
  if (transport == Transport::rc) return {provider::QpKind::rc, Capability::rc};
  if (transport == Transport::uc) return {provider::QpKind::uc, Capability::uc};
  return {provider::QpKind::ud, Capability::ud};
}

provider::QpSpec checked_spec(const QpObject& pair, const QpOptions& options) {
  const DeviceInfo& device = pair.device.info;
  const TransportTraits traits = traits_of(pair.transport);
  verbs::check_capability(device, traits.capability, verbs::name_of(pair.transport));
  check_same_device("cq", *pair.send_cq->device, pair.device);
  check_same_device("receive_cq", *pair.receive_cq->device, pair.device);
  if (pair.srq) check_same_device("srq", *pair.srq->domain->device, pair.device);
  verbs::check_values(device,
                      {.port = options.port, .pkey_index = options.pkey_index, .allow = options.allow});
  return {
      .kind = traits.kind,
      .pd = *pair.domain->pd,
      .send_cq = *pair.send_cq->cq,
      .receive_cq = *pair.receive_cq->cq,
      .srq = pair.srq ? pair.srq->srq.get() : nullptr,
      .sizes = verbs::checked_sizes(device, pair.transport, options.sizes, pair.srq != nullptr),
  };
}

/// The card has refused a step because of the QP's state.
[[noreturn]] void learn_state_and_fail(QpObject& pair, QpState from, QpState to, const Error& refusal) {
  const QpAttributes found = pair.query();
  if (found.state == from && !found.draining) throw refusal;
  const u32 number = value_of(pair.qp->number());
  const std::string message =
      found.state == from
          ? fmt::format("QP {:#x} cannot go to {} while it is still draining; wait for qp_drained", number,
                        describe(to))
          : fmt::format("QP {:#x} was taken to be in {}, but the card has it in {}; go on from that state",
                        number, describe(from), describe(found.state));
  throw Error{std::errc::state_not_recoverable, message, refusal.firmware_status()};
}

QueuePair create_in_init(ProtectionDomain& domain, Transport transport, const QpOptions& options) {
  QueuePair pair = domain.create_qp(transport, options);
  pair.modify(object_of(pair).change_to_init());
  return pair;
}

QpObject& multicast_member(const QueuePair& handle) {
  QpObject& pair = object_of(handle);
  verbs::check_capability(pair.device.info, Capability::multicast, "multicast");
  if (pair.transport != Transport::ud) {
    fail(std::errc::invalid_argument, "only UD queue pairs join multicast groups, and this one is {}",
         verbs::name_of(pair.transport));
  }
  return pair;
}

}  // namespace

QpObject::QpObject(std::shared_ptr<PdObject> parent, Transport kind, const QpOptions& options)
    : domain{std::move(parent)},
      device{*domain->device},
      send_cq{Internals::share(options.cq)},
      receive_cq{options.receive_cq != nullptr ? Internals::share(*options.receive_cq) : send_cq},
      srq{options.srq != nullptr ? Internals::share(*options.srq) : nullptr},
      transport{kind},
      claim{device.queue_pairs},
      port{options.port},
      pkey_index{options.pkey_index},
      allow{options.allow},
      qkey{options.qkey},
      first_psn{random_psn()} {
  const provider::QpSpec spec = checked_spec(*this, options);
  const std::scoped_lock lock{device.queue_mutex};
  try {
    qp = device.adapter->create_qp(spec);
    events.emplace(device.loop.events(), verbs::Subject::qp, fresh_number(device, value_of(qp->number())));
    send_feeder.emplace(*send_cq, &send_feeder, qp->sizes().send_depth);
    if (srq) {
      receive_feeder.emplace(*receive_cq, srq.get(), srq->srq->sizes().depth);
    } else {
      receive_feeder.emplace(*receive_cq, &receive_feeder, qp->sizes().receive_depth);
    }
  } catch (...) {
    release();
    throw;
  }
}

QpObject::~QpObject() {
  const std::scoped_lock lock{device.queue_mutex};
  if (transport == Transport::ud) device.multicast.detach_from_all(*qp);
  release();
}

void QpObject::release() noexcept {
  receive_feeder.reset();
  send_feeder.reset();
  events.reset();
  qp.reset();
}

void QpObject::modify(QpChange change) {
  const QpState from = change.assume.value_or(state);
  const QpState to = change.state.value_or(from);
  verbs::check_transition(transport, from, to, change);
  verbs::check_values(device.info, change);
  if (change.allow) change.allow = remote_rights(*change.allow);
  if (state == QpState::reset && to == QpState::reset) return;
  try {
    qp->modify(from, to, change);
  } catch (const Error& error) {
    if (error.code() == std::errc::state_not_recoverable) learn_state_and_fail(*this, from, to, error);
    throw;
  }
  state = to;
  port = change.port.value_or(port);
  pkey_index = change.pkey_index.value_or(pkey_index);
  allow = change.allow.value_or(allow);
  qkey = change.qkey.value_or(qkey);
  first_psn = change.send_psn.value_or(first_psn);
}

QpAttributes QpObject::query() {
  if (state == QpState::reset) return {};
  QpAttributes attributes = qp->query();
  state = attributes.current_state = attributes.state;
  return attributes;
}

QpChange QpObject::change_to_init() const {
  QpChange change{.state = QpState::init, .port = port, .pkey_index = pkey_index};
  if (transport == Transport::ud) {
    change.qkey = qkey;
  } else {
    change.allow = allow;
  }
  return change;
}

QueuePair ProtectionDomain::create_qp(Transport transport, const QpOptions& options) {
  return Internals::handle(detail::make_object<QpObject>(Internals::share(*this), transport, options));
}

QueuePair ProtectionDomain::create_rc(const QpOptions& options) {
  return create_in_init(*this, Transport::rc, options);
}

QueuePair ProtectionDomain::create_uc(const QpOptions& options) {
  return create_in_init(*this, Transport::uc, options);
}

QueuePair ProtectionDomain::create_ud(const QpOptions& options) {
  QueuePair pair = create_in_init(*this, Transport::ud, options);
  pair.modify({.state = QpState::ready_to_receive});
  pair.modify({.state = QpState::ready_to_send, .send_psn = object_of(pair).first_psn});
  return pair;
}

Qpn QueuePair::number() const noexcept { return object_->qp->number(); }

QpSizes QueuePair::sizes() const noexcept { return object_->qp->sizes(); }

QpCounters QueuePair::counters() const noexcept { return object_->qp->counters(); }

void QueuePair::modify(const QpChange& change) {
  QpObject& pair = object_of(*this);
  const std::scoped_lock lock{pair.device.queue_mutex};
  pair.modify(change);
}

QpReport QueuePair::query(QpQuery wanted) {
  QpObject& pair = object_of(*this);
  verbs::check_at_most("the query", value_of(wanted), value_of(QpQuery::all));
  QpReport report;
  if (has(wanted, QpQuery::creation)) {
    report.creation = {.transport = pair.transport,
                       .sizes = sizes(),
                       .send_cq = pair.send_cq->cq->number(),
                       .receive_cq = pair.receive_cq->cq->number()};
    if (pair.srq) report.creation->srq = pair.srq->srq->number();
  }
  if (has(wanted, QpQuery::attributes)) {
    const std::scoped_lock lock{pair.device.queue_mutex};
    report.attributes = pair.query();
  }
  return report;
}

QpState QueuePair::state() { return query(QpQuery::attributes).attributes->state; }

void QueuePair::attach(const Gid& group) try {
  QpObject& pair = multicast_member(*this);
  const std::scoped_lock lock{pair.device.queue_mutex};
  pair.device.multicast.attach(*pair.qp, group);
} catch (const std::bad_alloc&) {
  fail_out_of_memory("attaching to a multicast group");
}

void QueuePair::detach(const Gid& group) {
  QpObject& pair = multicast_member(*this);
  const std::scoped_lock lock{pair.device.queue_mutex};
  pair.device.multicast.detach(*pair.qp, group);
}

}  // namespace barehca
