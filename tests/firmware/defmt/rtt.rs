//! Logs for ever through the defmt-rtt crate, which overwrites what is unread until a host makes it block.
#![no_std]
#![no_main]

use core::sync::atomic::{AtomicU32, Ordering};
use {cortex_m as _, defmt_rtt as _};

static TICKS: AtomicU32 = AtomicU32::new(0);
defmt::timestamp!("{=u32:us}", TICKS.fetch_add(1, Ordering::Relaxed));

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    cortex_m::asm::udf()
}

#[cortex_m_rt::entry]
fn main() -> ! {
    let mut count = 0u32;
    loop {
        defmt::info!("count {} of {=str}", count, "many");
        count += 1;
        cortex_m::asm::delay(1000);
    }
}
