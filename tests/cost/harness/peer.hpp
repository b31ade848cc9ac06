// The peer: Debian's provider through libibverbs. Nothing executes its requests; a fake card writes the CQEs.
#pragma once

#include "tests/cost/harness/case.hpp"
#include "tests/cost/harness/fake_card.hpp"

namespace barehca::cost {

using MakeCard = std::unique_ptr<FakeCard> (*)();

Cases make_peer_cases(MakeCard make_card);

/// The same through the extended CQ, which takes no lock. A row that reads no CQ has no case.
Cases make_extended_peer_cases(MakeCard make_card);

std::unique_ptr<Case> make_empty_case();

}  // namespace barehca::cost
