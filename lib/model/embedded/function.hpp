#pragma once

#include "lib/model/embedded/rig.hpp"
#include "lib/pci/function.hpp"

namespace barehca::model::embedded {

/// The PCI seam's second back end. `end` comes from Rig::prepare_end(), within the same Runner::Turn.
std::unique_ptr<pci::Function> make_function(std::shared_ptr<Rig> rig, Rig::End end, std::string name,
                                             bool doorbell_in_memory, const Log::Sink& log);

}  // namespace barehca::model::embedded
