//! No priority waits for another: each has its own queue, which the main loop drains. So frames leave out of
//! time order, and one that does not fit is dropped whole.

use crate::board::{self, PRIORITY_COUNT};
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicU32, AtomicU8, AtomicUsize};

const QUEUE_SIZE: usize = 4096;

/// Holds each frame after two bytes of length. The positions only grow.
struct Queue {
    bytes: [AtomicU8; QUEUE_SIZE],
    read: AtomicUsize,
    committed: AtomicUsize,
    written: AtomicUsize,
}

impl Queue {
    fn at(&self, position: usize) -> &AtomicU8 {
        &self.bytes[position % QUEUE_SIZE]
    }

    fn has_room_before(&self, position: usize) -> bool {
        position.wrapping_sub(self.read.load(Acquire)) <= QUEUE_SIZE
    }
}

static QUEUES: [Queue; PRIORITY_COUNT] = [const {
    Queue {
        bytes: [const { AtomicU8::new(0) }; QUEUE_SIZE],
        read: AtomicUsize::new(0),
        committed: AtomicUsize::new(0),
        written: AtomicUsize::new(0),
    }
}; PRIORITY_COUNT];
static DROPPED: AtomicU32 = AtomicU32::new(0);

defmt::timestamp!("{=u32:us}", board::now_us());

fn own_queue() -> &'static Queue {
    &QUEUES[usize::from(board::priority())]
}

#[defmt::global_logger]
struct Logger;

// The main loop cannot drain while a frame is being written, so a frame that fits at its end has fitted all along.
unsafe impl defmt::Logger for Logger {
    fn acquire() {
        let queue = own_queue();
        queue.written.store(queue.committed.load(Relaxed).wrapping_add(2), Relaxed);
    }

    unsafe fn write(bytes: &[u8]) {
        let queue = own_queue();
        let start = queue.written.fetch_add(bytes.len(), Relaxed);
        if queue.has_room_before(start.wrapping_add(bytes.len())) {
            for (offset, byte) in bytes.iter().enumerate() {
                queue.at(start.wrapping_add(offset)).store(*byte, Relaxed);
            }
        }
    }

    unsafe fn release() {
        let queue = own_queue();
        let (start, end) = (queue.committed.load(Relaxed), queue.written.load(Relaxed));
        if queue.has_room_before(end) {
            let size = end.wrapping_sub(start);
            queue.at(start).store(size as u8, Relaxed);
            queue.at(start.wrapping_add(1)).store((size >> 8) as u8, Relaxed);
            queue.committed.store(end, Release);
        } else {
            DROPPED.fetch_add(1, Relaxed);
        }
    }

    unsafe fn flush() {}
}

pub struct Drain(defmt::Encoder);

impl Drain {
    pub const fn new() -> Self {
        Self(defmt::Encoder::new())
    }

    /// Send what is queued, the highest priority first. Only for the main loop.
    pub fn run(&mut self) {
        for queue in QUEUES.iter().rev() {
            self.empty(queue);
        }
        let dropped = DROPPED.swap(0, Relaxed);
        if dropped > 0 {
            defmt::warn!("{=u32} messages dropped", dropped);
            self.empty(&QUEUES[0]);
        }
    }

    fn empty(&mut self, queue: &Queue) {
        let send = |bytes: &[u8]| bytes.iter().copied().for_each(board::send);
        let (mut start, end) = (queue.read.load(Relaxed), queue.committed.load(Acquire));
        while start != end {
            let byte = |offset: usize| queue.at(start.wrapping_add(offset)).load(Relaxed);
            let size = usize::from(u16::from_le_bytes([byte(0), byte(1)]));
            self.0.start_frame(send);
            (2..size).for_each(|offset| self.0.write(&[byte(offset)], send));
            self.0.end_frame(send);
            start = start.wrapping_add(size);
            queue.read.store(start, Release);
        }
    }
}
