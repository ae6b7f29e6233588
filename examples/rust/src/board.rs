use core::arch::asm;

const CLOCK_MHZ: u32 = 25;
const COUNTER: usize = 0x4002_8018;
const PRESCALER: usize = 0x4002_801c;
const UART: usize = 0x4000_4000;
const TIMERS: usize = 0x4000_0000;
const FIRST_TIMER_IRQ: usize = 8;
const NVIC_ENABLE: usize = 0xe000_e100;
const NVIC_DISABLE: usize = 0xe000_e180;
const NVIC_PRIORITIES: usize = 0xe000_e400;

pub const PRIORITY_COUNT: usize = 3;

fn read(address: usize) -> u32 {
    unsafe { (address as *const u32).read_volatile() }
}

fn write(address: usize, value: u32) {
    unsafe { (address as *mut u32).write_volatile(value) }
}

pub fn init() {
    write(PRESCALER, CLOCK_MHZ - 1);
    write(UART + 16, CLOCK_MHZ);
    write(UART + 8, 3);
    read(UART); // QEMU delivers no input before the first read
    set_now_us(0);
}

pub fn now_us() -> u32 {
    read(COUNTER)
}

pub fn set_now_us(time: u32) {
    write(COUNTER, time);
}

pub fn spin_us(time: u32) {
    let start = now_us();
    while now_us().wrapping_sub(start) < time {}
}

pub fn send(byte: u8) {
    while read(UART + 4) & 1 != 0 {}
    write(UART, byte.into());
}

pub fn receive() -> u8 {
    while read(UART + 4) & 2 == 0 {}
    read(UART) as u8
}

/// 0 in the main loop, or that of the running timer's interrupt. A higher one preempts a lower one.
pub fn priority() -> u8 {
    let exception: usize;
    unsafe { asm!("mrs {}, ipsr", out(reg) exception) };
    exception.saturating_sub(15 + FIRST_TIMER_IRQ) as u8
}

/// Interrupt at priority 1 or 2, every `period_us`.
pub fn start_timer(priority: u8, period_us: u32) {
    let number = usize::from(priority) - 1;
    write(TIMERS + 0x1000 * number + 8, period_us * CLOCK_MHZ);
    write(TIMERS + 0x1000 * number, 9);
    let irq = FIRST_TIMER_IRQ + number;
    unsafe { ((NVIC_PRIORITIES + irq) as *mut u8).write_volatile(0xc0 - 0x40 * priority) };
    write(NVIC_ENABLE, 1 << irq);
}

pub fn acknowledge_timer(priority: u8) {
    write(TIMERS + 0x1000 * (usize::from(priority) - 1) + 12, 1);
}

pub fn stop_timers() {
    write(NVIC_DISABLE, 3 << FIRST_TIMER_IRQ);
}

/// Ends QEMU, by semihosting.
pub fn exit(status: u32) -> ! {
    loop {
        unsafe { asm!("bkpt 0xab", inout("r0") 0x20 => _, in("r1") &[0x2_0026, status]) };
    }
}
