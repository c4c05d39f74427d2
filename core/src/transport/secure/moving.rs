//! A session follows its client to a new address, once that address has answered.
//!
//! The server sends the new address a *probe*: a keep-alive that holds a random number. Our client
//! sends that back. Any other client of netcode 1.02 ignores it, and keeps the address that it had.

use bytemuck::{Pod, Zeroable};

use super::REPEAT_EVERY;
use super::address::Address;
use super::key::Secrets;
use crate::time::Micros;

/// A probe answers only a packet that is as long, so that a false address is sent no more than came.
pub(super) const PROBE_BYTES: usize = 8 + super::OVERHEAD;

/// An ordinary keep-alive ends in the count of sessions, whose top byte is zero.
pub(super) fn is_probe(keep_alive: &[u8]) -> bool {
    keep_alive.last() != Some(&0)
}

/// The last address that a session was asked to move to.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Move {
    to: Address,
    probe: [u8; 8],
    probed_at: Micros,
}

impl Move {
    /// The probe for an address that a genuine packet has come from, if one is due.
    pub fn probe(&mut self, now: Micros, to: Address, secrets: &mut Secrets) -> Option<[u8; 8]> {
        let is_under_way = is_probe(&self.probe);
        if is_under_way && now - self.probed_at < REPEAT_EVERY {
            return None;
        }
        if !is_under_way || self.to != to {
            self.to = to;
            self.probe = secrets.draw();
            self.probe[7] |= 0x80;
        }
        self.probed_at = now;
        Some(self.probe)
    }

    pub fn is_answered_by(&self, from: Address, keep_alive: &[u8]) -> bool {
        is_probe(keep_alive) && self.to == from && self.probe == keep_alive
    }
}
