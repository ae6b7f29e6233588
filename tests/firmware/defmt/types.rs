//! Logs every type with every hint, over a wrap of the clock, once the host has sent a `!`.
#![no_std]
#![no_main]

use core::net::{Ipv4Addr, Ipv6Addr, SocketAddrV4};
use defmt::{
    debug, error, info, intern, println, trace, warn, Debug2Format, Display2Format, Format,
};
use motor::{board, logger::Drain};

#[derive(Format, Debug, Clone, Copy)]
struct Point {
    x: u16,
    y: i8,
    name: &'static str,
}

#[derive(Format)]
enum State {
    Off,
    Run(u8, Point),
    Fault {
        code: Option<i32>,
        bytes: &'static [u8],
    },
}

struct Handwritten(u32);

impl Format for Handwritten {
    fn format(&self, out: defmt::Formatter) {
        defmt::write!(
            out,
            "<{=u32}|{=u32:#x} {}>",
            self.0,
            self.0,
            (self.0 as u8, "s")
        );
    }
}

defmt::bitflags! {
    struct Mode: u16 {
        const NONE = 0;
        const READ = 1;
        const WRITE = 2;
        const BOTH = 3;
        const HIGH = 0x8000;
    }
}

const CBOR: [&[u8]; 12] = [
    b"",
    b"\x00\x17\x18\x18\x18\x01\x19\x01\x00\x1b\x00\x00\x00\x00\x00\x00\x00\x02",
    b"\x20\x38\x01\x3b\xff\xff\xff\xff\xff\xff\xff\xff",
    b"\x43\x01\xab\xff\x58\x00",
    b"\x68a'\"\\\t\x01\xc3\xa9",
    b"\x83\x01\x80\xa0",
    b"\xa2\x01\x02\x61k\x82\xf4\xf5",
    b"\x9f\x01\x9f\xff\xff\xbf\x01\x02\xff\x98\x01\xf6",
    b"\x5f\x41\x01\x42\x02\x03\xff\x7f\x61a\xff",
    b"\xc1\x1a\x51\x4b\x67\xb0\xd8\x01\xf7\xc2\x82\x01\x81\xa1\x01\x02",
    b"\xf9\x3e\x00\xf9\x7c\x00\xf9\x7e\x00\xfa\x47\xc3\x50\x00\xfb\x3f\xf1\x99\x99\x99\x99\x99\x9a\xf9\x00\x01",
    b"\xf0\xf8\x40",
];

fn numbers(n: u64) {
    let wide = u128::from(n) * 0x1_0000_0001_0000_0003;
    info!(
        "{=u8} {=u16:05} {=u32:x} {=u64:#X} {=u128:#o} {=usize:#010b}",
        n as u8, n as u16, n as u32, n, wide, n as usize
    );
    info!(
        "{=i8:x} {=i16:#06X} {=i32:08} {=i64} {=i128} {=isize:b}",
        n as i8, n as i16, n as i32, n as i64, wide as i128, n as isize
    );
    debug!(
        "{0=u64:us} {0=u64:ms} {0=u64:tus} {0=u64:tms} {0=u64:ts} {0=u64:#012x} {0=u64:#o} 100%",
        n
    );
    debug!(
        "{=u64:iso8601ms} {=u32:iso8601s} {:#x} {:04}",
        n % (1 << 47),
        n as u32,
        n as u8,
        n as i8
    );
    trace!(
        "{0=0..3} {0=3..17:#b} {0=8..32:a} {1=20..28:x} {2=60..128}",
        n as u32,
        n as u32,
        wide
    );
    trace!(
        "{=f32} {=f64} {} {}",
        f32::from_bits(n as u32),
        f64::from_bits(n),
        (n % 100_000) as f32 / 1000.0,
        (n % 1_000_000) as f64 * 1e-7
    );
    trace!(
        "{=f32} {=f64} {=f32}",
        f32::from_bits((n as u32) << 23),
        f64::from_bits(n << 52),
        (n as u32 >> (n % 32)) as f32 / 64.0
    );
}

fn compounds(n: u64) {
    let point = Point {
        x: n as u16,
        y: n as i8,
        name: "a\"b'\n",
    };
    let states = [
        State::Off,
        State::Run(n as u8, point),
        State::Fault {
            code: Some(n as i32),
            bytes: b"\0z",
        },
    ];
    let bytes = n.to_le_bytes();
    warn!(
        "{0} {0:#x} {0:?} {0:a} {1=[?]:04} {2=[?; 3]:b}",
        point,
        states[..],
        states
    );
    warn!(
        "{0=[u8]} {0=[u8]:a} {0=[u8]:#04X} {0=[u8]:03} {1=[u8; 8]:b} {2:a} {2:x}",
        bytes[1..],
        bytes,
        bytes[..]
    );
    error!(
        "{0} {0:b} {1} {2} {3}",
        Handwritten(n as u32),
        Mode::from_bits_truncate(n as u16),
        Ok::<_, ()>(n),
        n % 2 == 0
    );
    println!(
        "{0} {0:?} {1} {2=istr:?} {{{3=char}}}",
        Debug2Format(&point),
        Display2Format(&n),
        intern!("{in}|terned"),
        '\u{20ac}'
    );
    println!(
        "{} {}\n{}",
        SocketAddrV4::new(Ipv4Addr::from(n as u32), 80),
        Ipv6Addr::from(u128::from(n) << 20),
        core::time::Duration::from_nanos(n)
    );
}

#[cortex_m_rt::entry]
fn main() -> ! {
    let mut drain = Drain::new();
    board::init();
    while board::receive() != b'!' {}
    board::set_now_us(u32::MAX - 20_000);

    let mut n = 0u64;
    for round in 0..300 {
        numbers(n >> (round % 5 * 13));
        if round < 20 {
            compounds(n);
        }
        drain.run();
        n = n
            .wrapping_mul(6364136223846793005)
            .wrapping_add(1442695040888963407);
        n ^= n >> 29;
    }
    info!("{0=str} {0=str:?}", "\0\t\r\\ \x7f é \u{a0}\u{ad}\u{301}\u{9be}\u{200b}\u{2028}\u{3000}\u{e000}\u{ffff} 日本 😀");
    for item in CBOR {
        info!("cbor {=[u8]:cbor}", item);
    }
    drain.run();
    board::exit(0)
}
