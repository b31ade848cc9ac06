// From a device string to a card and its family. Defined in drivers/, the only place that names them.
#pragma once

#include <barehca/model.hpp>

#include "lib/provider/adapter.hpp"

namespace barehca::provider {

/// A card that this process has claimed, not yet brought up.
struct Slot {
  std::unique_ptr<pci::Function> function;
  std::unique_ptr<memory::DmaSpace> dma;
  const Family* family = nullptr;
  const CardType* type = nullptr;
  std::shared_ptr<Model> model;  ///< Null unless the model is embedded.

  /// The card at the far end of a lone model's cable, which the library must run too.
  std::unique_ptr<Slot> companion;

  /// For a model on a switch, which has better use for a polling thread's time than the thread has.
  std::function<void()> on_empty_poll;
};

/// Takes the names that Device::open() does. A model's broken rules also go to options.log.
Slot claim(std::string_view name, const DeviceOptions& options);

std::vector<Listing> list_cards();
std::vector<std::string> list_model_profiles();

}  // namespace barehca::provider
