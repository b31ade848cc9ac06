// The QP state machine: which transitions exist, what each takes from its mailbox, and what the context
// means to the transport engine.
#pragma once

#include "lib/model/mlx4/layout/commands.hpp"
#include "lib/model/mlx4/layout/contexts.hpp"
#include "lib/model/transport/queue_pair.hpp"

namespace barehca::model::mlx4 {

/// The two masks have the bits of QpTransition's. Which fields a real card takes when is inferred from
/// what Linux and iPXE send: unlike an InfiniHost, it learns the port only on the way to RTR.
struct Transition {
  Opcode opcode;
  QpcState from;
  QpcState to;
  u32 required;  // taken whatever the mailbox's mask says
  u32 optional;
};

/// Every transition but those to ERROR and RESET, which take nothing and start anywhere.
const Transition& transition_of(Opcode opcode);

/// Copies what this transition takes from `mailbox`, and returns the mask of the parameters taken.
u32 latch(const Transition& transition, const Image<QpTransition>& mailbox, Image<Qpc>& context);

transport::QpAttributes attributes_of(const Image<Qpc>& context);

/// Brings in what the engine changes by itself: the state, the PSNs and, by migration, the path.
void refresh(Image<Qpc>& context, const transport::QueuePair& qp);

transport::QpState engine_state(QpcState state);

inline u32 port_of(const Image<QpPath>& path) { return path.get(qp_path.port_index) + 1; }

}  // namespace barehca::model::mlx4
