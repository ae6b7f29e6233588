/* One firmware for every transport. Its command line names the one to use. */
#ifndef TRANSPORTS_H
#define TRANSPORTS_H

#include <board.h>

#include "../random.h"

struct transport {
    const char *name;
    void (*set_up)(struct tw_setup *setup);
    void (*step)(void);   /* of the model of the hardware, between two drains; may be NULL */
    void (*finish)(void); /* NULL if the firmware runs for ever */
};

extern const struct transport modelled[], itm_model[], probed[]; /* each ends in a NULL name */

/* What a model puts on the wire goes to the board's UART. */
void emit(uint8_t byte);

/* Ends the run with a failure unless the transport has kept this promise. */
void require(bool condition, const char *promise);

#endif
