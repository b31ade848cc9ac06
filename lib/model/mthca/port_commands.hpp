#pragma once

#include "lib/model/firmware/command.hpp"

namespace barehca::model::mthca {

struct Hca;

void open_port(Hca& hca, const Command& command);
void close_port(Hca& hca, const Command& command);
void set_port(Hca& hca, const Command& command);
void process_mad(Hca& hca, const Command& command);

}  // namespace barehca::model::mthca
