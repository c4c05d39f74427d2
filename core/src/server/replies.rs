//! Answers to peers that have no seat.

use bytemuck::{Pod, Zeroable};

use crate::Peer;
use crate::storage::stored;
use crate::wire::Control;

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct Reply {
    peer: u64,
    /// The longest is a refusal with a schema's hash.
    packet: [u8; 15],
    len: u8,
}

stored! {
    pub(crate) struct Replies(capacity: usize) {
        slices {
            waiting: [Reply; capacity],
        }
        values {
            len: usize = 0,
            pub dropped: u64 = 0,
        }
    }
}

impl Replies<'_> {
    /// Queues a refusal or a goodbye, if there is room.
    pub fn push(&mut self, peer: Peer, control: Control) {
        let Some(reply) = self.waiting.get_mut(self.len) else {
            return self.dropped += 1;
        };
        reply.peer = peer.0;
        reply.len = control.write::<true>(&mut reply.packet) as u8;
        self.len += 1;
    }

    /// Writes the oldest into `buffer`, and returns its peer and its length.
    pub fn pop(&mut self, buffer: &mut [u8]) -> Option<(Peer, usize)> {
        self.len = self.len.checked_sub(1)?;
        let Reply { peer, packet, len } = self.waiting[0];
        self.waiting.copy_within(1.., 0);
        buffer[..packet.len()].copy_from_slice(&packet);
        Some((Peer(peer), len.into()))
    }
}
