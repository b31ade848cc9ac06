// Moving an id's queue pair through its states. All need the host's lock.
#pragma once

#include "lib/compat/rdmacm/id.hpp"

namespace barehca::rdmacm {

/// The Q_Key of the id's port space.
std::uint32_t qkey_of(const Id& id);

/// A new one: to init, and with UD on to ready_to_send.
void prepare_qp(const Id& id, ibv_qp* qp);

/// To ready_to_send, with what is agreed with the peer, or the depths of `own` where those are less.
void make_qp_ready(const Id& id, const ConnectionOptions& own);

/// To error, if the id has one.
void flush_qp(const Id& id);

}  // namespace barehca::rdmacm
