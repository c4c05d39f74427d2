//! Which packets have been seen.

use bytemuck::{Pod, Zeroable};

const WINDOW: u64 = 256;
/// No outage loses this many packets. One so far ahead is from another session that used the same
/// token.
const MAX_JUMP: u64 = 1 << 32;

/// The newest sequence number, and a bit for it and each of the 255 before.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Seen {
    newest: u64,
    bits: [u64; WINDOW as usize / 64],
}

impl Seen {
    /// A session that begins with this packet.
    pub fn starting_at(sequence: u64) -> Self {
        let mut seen = Self {
            newest: sequence,
            ..Self::default()
        };
        seen.add(sequence);
        seen
    }

    pub fn is_new(&self, sequence: u64) -> bool {
        let (word, bit) = place(sequence);
        match self.newest.checked_sub(sequence) {
            Some(age) => age < WINDOW && self.bits[word] & bit == 0,
            None => sequence - self.newest < MAX_JUMP,
        }
    }

    /// By how many a packet is past the newest, if it could be one of this session's next.
    pub fn lead_of(&self, sequence: u64) -> Option<u64> {
        let lead = sequence.checked_sub(self.newest)?;
        (1..MAX_JUMP).contains(&lead).then_some(lead)
    }

    /// Only for a packet that proved genuine, or a forger could move the window.
    pub fn add(&mut self, sequence: u64) {
        for back in 0..sequence.saturating_sub(self.newest).min(WINDOW) {
            let (word, bit) = place(sequence - back);
            self.bits[word] &= !bit;
        }
        let (word, bit) = place(sequence);
        self.bits[word] |= bit;
        self.newest = self.newest.max(sequence);
    }
}

fn place(sequence: u64) -> (usize, u64) {
    ((sequence % WINDOW / 64) as usize, 1 << (sequence % 64))
}

#[cfg(test)]
mod tests {
    extern crate std;

    use super::*;
    use crate::Random;

    #[test]
    fn it_agrees_with_a_set_of_all_packets_even_at_the_top_of_the_range() {
        for first in [300, u64::MAX - 20_000] {
            let mut seen = Seen::starting_at(first);
            let mut random = Random::new(first);
            let mut all = std::collections::BTreeSet::from([first]);
            for step in 0..30_000 {
                let sequence = (first - 300).saturating_add(step + u64::from(random.below(600)));
                let is_new = !all.contains(&sequence)
                    && all.last().unwrap().saturating_sub(sequence) < WINDOW;
                assert_eq!(seen.is_new(sequence), is_new, "{sequence}");
                if is_new {
                    seen.add(sequence);
                    all.insert(sequence);
                }
            }
            assert!(all.len() > 5000);
        }
    }
}
