/* Puts off a fatal signal while a file exists that nothing would remove. A signal mask cannot do that, as
 * another thread would take the signal. */
#pragma once

#include <stdbool.h>

/* These nest, from any thread. The last resumption raises the signal that came meanwhile, if one did. */
void tw_defer_signals(void);
void tw_resume_signals(void);

/* For a handler that would end the program: if this is true, it returns instead. */
bool tw_signal_is_deferred(int number);
