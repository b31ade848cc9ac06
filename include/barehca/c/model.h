/* A test's hold on the software card behind a "model:" device. It stays valid after the device is closed. */
#pragma once

#include <barehca/c/base.h>

typedef struct bhca_model bhca_model;

/* ENODEV unless the device's name began with "model:". */
BHCA_FUNCTION int bhca_hold_model(const bhca_device* device, bhca_model** model);
BHCA_FUNCTION int bhca_release_model(bhca_model* model);

/* Visits one line for each rule of the real card that was broken so far, DMA faults included. */
BHCA_FUNCTION int bhca_model_broken_rules(const bhca_model* model,
                                          void (*visit)(void* context, const char* line), void* context);

/* For a device opened with the `stepped` option: runs the model for that long on its virtual clock. */
BHCA_FUNCTION int bhca_model_advance(bhca_model* model, int64_t duration);

BHCA_FUNCTION int bhca_model_pull_cable(bhca_model* model, uint32_t port);
BHCA_FUNCTION int bhca_model_plug_cable(bhca_model* model, uint32_t port);

/* The next firmware command with this opcode does nothing and answers `status`. */
BHCA_FUNCTION int bhca_model_fail_next_command(bhca_model* model, uint32_t opcode, uint8_t status);

/* The card reports a catastrophic error and stops. */
BHCA_FUNCTION int bhca_model_fail_card(bhca_model* model);
