//! An on-demand Tracy client. Each line of input is a command, which is echoed when it is done.

use std::{io, thread, time::Duration};

use tracing::{info, info_span};
use tracing_subscriber::layer::SubscriberExt;
use tracing_tracy::client::Client;
use tracy_client_sys::{___tracy_fiber_enter, ___tracy_fiber_leave};

fn requests(count: u32) {
    for id in 0..count {
        let _request = info_span!("request", id).entered();
        let _query = info_span!("query").entered();
        info!("served {id}");
    }
}

/// A span that begins on one thread and ends on another, as the fiber moves.
fn fiber() {
    let name = c"job".as_ptr() as usize;
    unsafe { ___tracy_fiber_enter(name as _) };
    let span = Client::start().span_alloc(Some("in_fiber"), "fiber", file!(), line!(), 0);
    unsafe { ___tracy_fiber_leave() };
    let span = Box::into_raw(Box::new(span)) as usize;
    let other = thread::spawn(move || unsafe {
        ___tracy_fiber_enter(name as _);
        drop(Box::from_raw(span as *mut tracing_tracy::client::Span));
        ___tracy_fiber_leave();
    });
    other.join().unwrap();
}

fn main() {
    let subscriber = tracing_subscriber::registry().with(tracing_tracy::TracyLayer::default());
    tracing::subscriber::set_global_default(subscriber).unwrap();
    for line in io::stdin().lines() {
        let line = line.unwrap();
        while !Client::is_connected() {
            thread::sleep(Duration::from_millis(5));
        }
        match line.parse() {
            Ok(count) => requests(count),
            Err(_) => fiber(),
        }
        println!("{line}");
    }
}
