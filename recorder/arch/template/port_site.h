/* The assembly of a port that every file which records must see. C++ includes it too. */
#ifndef PORT_SITE_H
#define PORT_SITE_H

/* A constant operand as a plain number, which a directive can take. */
#define TW__BARE(operand) "%c" #operand /* CPU */

/* Put into %0 an address, and a value of up to 16 bits, that only the linker knows. The labels 1, 2 and
 * those that begin with 7 are taken. */
#define TW__LOAD_32(value) "movw %0, #:lower16:" value "\nmovt %0, #:upper16:" value /* CPU */
#define TW__LOAD_16(value) TW__LOAD_32(value)

/* Their output operand. */
#define TW__INTO(variable) "=r"(variable)

#endif
