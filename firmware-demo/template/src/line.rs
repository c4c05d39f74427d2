//! The transport: packets over a serial line. A radio would send and receive the packets as they are.

use foretick::heapless::Deque;
use foretick::serial::{Deframer, frame, frame_bytes};

use crate::board::Port;
use crate::pong::PACKET;

const FRAME: usize = frame_bytes(PACKET);

#[derive(Default)]
pub struct Line {
    deframer: Deframer<FRAME>,
    /// It must take all of a tick's packets at once, or the last, which have the effects and the
    /// messages, are always the ones to be lost. The engine sees it grow, and then sends less.
    waiting: Deque<u8, { 8 * FRAME }>,
}

impl Line {
    /// Moves what bytes it can each way, and returns a packet if one has come.
    pub fn poll(&mut self, port: &mut impl Port) -> Option<&[u8]> {
        while self
            .waiting
            .pop_front_if(|byte| port.write(*byte))
            .is_some()
        {}
        self.deframer.push(port.read()?)
    }

    /// A packet that finds no room is lost, which the engine expects of any.
    pub fn send(&mut self, packet: &[u8]) {
        if let Ok(frame) = frame(packet, &mut [0; FRAME])
            && self.waiting.len() + frame.len() <= self.waiting.capacity()
        {
            self.waiting.extend(frame);
        }
    }
}
