/* For RV32 without the A extension, or whose RAM has no reservations: set TW_RISCV_RESTARTS to 1, and have
 * every trap that can record or switch threads do this once, at any time before it returns:
 *
 *     saved_mepc = tw_resume_address(saved_mepc);
 *
 * If the trap came in the middle of one of the recorder's atomic steps, that step starts again. */
#ifndef TRACEWIRE_RISCV_H
#define TRACEWIRE_RISCV_H

#include "tracewire.h"

#ifdef __cplusplus
extern "C" {
#endif

#if TW_ENABLED && TW_RISCV_RESTARTS
uint32_t tw_resume_address(uint32_t interrupted);
#else
#define tw_resume_address(interrupted) (interrupted)
#endif

#ifdef __cplusplus
}
#endif

#endif
