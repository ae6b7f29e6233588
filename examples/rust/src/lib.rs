//! QEMU's MPS2 board: a clock, two timers, and a defmt logger with a queue for each priority.
#![no_std]

pub mod board;
pub mod logger;

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    board::exit(1)
}
