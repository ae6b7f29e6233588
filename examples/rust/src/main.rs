//! A motor controller at three priorities, with every call traced.
#![no_std]
#![no_main]

use core::sync::atomic::{AtomicI32, Ordering::Relaxed};
use cortex_m_rt::{entry, exception};
use motor::board::{self, priority, spin_us};
use motor::logger::Drain;
use traced::traced;

const CONTROL: u8 = 1;
const ENCODER: u8 = 2;

static TARGET: AtomicI32 = AtomicI32::new(0);
static SPEED: AtomicI32 = AtomicI32::new(0);
static DUTY: AtomicI32 = AtomicI32::new(0);

#[traced(task)]
fn encoder() {
    SPEED.fetch_add((3 * DUTY.load(Relaxed) - SPEED.load(Relaxed)) / 16, Relaxed);
    spin_us(40);
}

#[traced(task)]
fn control() {
    let speed = SPEED.load(Relaxed);
    let duty = pid(TARGET.load(Relaxed) - speed, 0.75);
    set_pwm(duty);
    defmt::debug!("speed={=i32} duty={=i32}", speed, duty);
}

#[traced]
fn pid(error: i32, gain: f32) -> i32 {
    spin_us(500);
    (error as f32 * gain) as i32
}

#[traced]
fn set_pwm(duty: i32) {
    spin_us(100);
    DUTY.store(duty, Relaxed);
}

#[traced]
fn plan(step: i32) {
    let target = 400 * fibonacci(step % 4 + 1);
    TARGET.store(target, Relaxed);
    defmt::info!("new target {=i32}", target);
}

#[traced]
fn fibonacci(n: i32) -> i32 {
    spin_us(800);
    if n < 2 {
        return 1;
    }
    fibonacci(n - 1) + fibonacci(n - 2)
}

#[exception]
unsafe fn DefaultHandler(_: i16) {
    board::acknowledge_timer(priority());
    match priority() {
        ENCODER => encoder(),
        _ => control(),
    }
}

#[entry]
fn main() -> ! {
    let mut drain = Drain::new();
    board::init();
    board::start_timer(CONTROL, 5000);
    board::start_timer(ENCODER, 1700);
    for step in 0..8 {
        plan(step);
        drain.run();
        spin_us(5000);
    }
    board::stop_timers();
    drain.run();
    board::exit(0)
}
