//! Finds the largest packet that a path carries. As in RFC 8899 it starts from a size that is safe,
//! and tries larger ones; but a probe is an ordinary packet, so a game with small snapshots sends
//! none.

use crate::time::{Micros, SECOND};

/// Every path carries this: 576 bytes, less the largest IP header and UDP's.
pub(crate) const SAFE_PACKET: usize = 508;
/// So many probes must be lost before their size is given up.
const PROBES: u8 = 3;
/// So many packets above the safe size, lost with none as large getting through, mean that the path
/// has shrunk.
const BLACK_HOLE: u8 = 8;
/// The search ends this near to the truth, and begins again after so long.
const CLOSE_ENOUGH: usize = 32;
const SEARCH_AGAIN: Micros = 30 * SECOND;

pub(crate) struct PacketSize {
    safe: usize,
    limit: usize,
    /// The largest that is known to pass.
    size: usize,
    /// The smallest that is thought not to.
    too_large: Option<usize>,
    next_probe: Micros,
    lost_probes: u8,
    /// How many of the known size or less were lost in a row, and the smallest of them.
    lost: (u8, usize),
}

impl PacketSize {
    /// `safe` is the size that is used whatever happens.
    pub fn new(safe: usize, limit: usize) -> Self {
        let safe = safe.min(limit);
        Self {
            safe,
            limit,
            size: safe,
            too_large: None,
            next_probe: Micros::MIN,
            lost_probes: 0,
            lost: (0, usize::MAX),
        }
    }

    pub fn known(&self) -> usize {
        self.size
    }

    /// The most bytes that the next packet may have. While the peer `is_silent`, large packets may
    /// be the cause.
    pub fn next(&self, now: Micros, is_silent: bool) -> usize {
        match self.too_large {
            _ if is_silent => self.safe,
            _ if now < self.next_probe => self.size,
            Some(too_large) if too_large > self.size + CLOSE_ENOUGH => {
                self.size.midpoint(too_large)
            }
            _ => self.limit,
        }
    }

    /// Notes a packet. One probe goes in each `round_trip`.
    pub fn sent(&mut self, now: Micros, bytes: usize, round_trip: Micros) {
        if bytes > self.size {
            self.next_probe = now + round_trip + SECOND / 5;
        }
    }

    pub fn delivered(&mut self, bytes: usize) {
        if bytes >= self.lost.1 {
            self.lost = (0, usize::MAX);
        }
        if bytes > self.size {
            self.size = bytes;
            self.too_large = self.too_large.filter(|&too_large| too_large > bytes);
            self.lost_probes = 0;
            self.next_probe = Micros::MIN;
        }
    }

    /// Returns whether the packet was a probe, whose loss says nothing of congestion.
    pub fn lost(&mut self, now: Micros, bytes: usize) -> bool {
        let is_probe = bytes > self.size;
        if is_probe {
            self.lost_probes += 1;
            if self.lost_probes == PROBES {
                self.lost_probes = 0;
                let too_large = self.too_large.map_or(bytes, |known| known.min(bytes));
                self.too_large = Some(too_large);
                if too_large <= self.size + CLOSE_ENOUGH {
                    self.too_large = None;
                    self.next_probe = now + SEARCH_AGAIN;
                }
            }
        } else if bytes > self.safe {
            self.lost = (self.lost.0 + 1, self.lost.1.min(bytes));
            if self.lost.0 == BLACK_HOLE {
                *self = Self::new(self.safe, self.limit);
            }
        }
        is_probe
    }
}
