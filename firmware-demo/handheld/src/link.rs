//! Packets over one of the ports. Nothing here waits.

use foretick::serial::{Deframer, frame};
use heapless::Vec;

use crate::ports::{FRAME, Port};

/// So that a peer that floods the line cannot stop the frames.
const READS_AT_ONCE: usize = 16;

pub struct Link {
    port: Port,
    deframer: Deframer<FRAME>,
    /// Packets that were dropped because the line was full, or the host was not reading.
    pub unsent: u32,
}

impl Link {
    pub const fn new(port: Port) -> Self {
        Self {
            port,
            deframer: Deframer::new(),
            unsent: 0,
        }
    }

    /// Hands over each packet that has come.
    pub fn poll(&mut self, mut take: impl FnMut(&[u8])) {
        for _ in 0..READS_AT_ONCE {
            let mut bytes = Vec::<u8, 64>::new();
            self.port
                .with(|queues| bytes.extend((0..64).map_while(|_| queues.incoming.pop_front())));
            if bytes.is_empty() {
                break;
            }
            bytes
                .iter()
                .for_each(|&byte| self.deframer.push(byte).map_or((), &mut take));
        }
    }

    pub fn send(&mut self, packet: &[u8]) {
        let is_queued = frame(packet, &mut [0; FRAME]).is_ok_and(|frame| {
            self.port.with(|queues| {
                let has_room = queues.outgoing.len() + frame.len() <= FRAME;
                has_room.then(|| queues.outgoing.extend(frame)).is_some()
            })
        });
        self.unsent += u32::from(!is_queued);
    }

    pub fn damaged(&self) -> u64 {
        self.deframer.dropped()
    }
}
