//! The encrypted packets: all but the request.

use bytemuck::{Pod, Zeroable};

use super::bytes::put;
use super::key::{Key, MAC_BYTES, Nonce};
use super::replay::Seen;
use super::{Dropped, MAX_PAYLOAD, OVERHEAD};
use crate::Error;

pub(super) const VERSION: &[u8; 13] = b"NETCODE 1.02\0";
/// A challenge's sequence number and its sealed token.
pub(super) const CHALLENGE_BYTES: usize = 308;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum Kind {
    Denied = 1,
    Challenge,
    Response,
    KeepAlive,
    Payload,
    Disconnect,
}

impl Kind {
    /// The kind of that number, if its body can have `len` bytes.
    fn of(number: u8, len: usize) -> Option<Self> {
        Some(match (number, len) {
            (1, 0) => Self::Denied,
            (2, CHALLENGE_BYTES) => Self::Challenge,
            (3, CHALLENGE_BYTES) => Self::Response,
            (4, 8) => Self::KeepAlive,
            (5, 1..=MAX_PAYLOAD) => Self::Payload,
            (6, 0) => Self::Disconnect,
            _ => return None,
        })
    }
}

pub(super) fn check_payload(payload: &[u8]) -> Result<(), Error> {
    Error::require(
        (1..=MAX_PAYLOAD).contains(&payload.len()),
        "a secure payload",
        "from 1 to 1,200 bytes",
    )
}

/// A key and the count of what it has sealed. Every packet goes through here, so no count repeats.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Sealer {
    pub key: Key,
    pub protocol_id: u64,
    pub sequence: u64,
}

impl Sealer {
    pub fn send(&mut self, kind: Kind, body: &[u8], send: impl FnOnce(&[u8])) {
        let sequence = self.sequence;
        let mut packet = [0; MAX_PAYLOAD + OVERHEAD];
        self.sequence += 1;
        let digits = (sequence | 1).ilog2() as usize / 8 + 1;
        let prefix = (digits as u8) << 4 | kind as u8;
        let packet = &mut packet[..1 + digits + body.len() + MAC_BYTES];
        put(
            &mut &mut *packet,
            &[&[prefix], &sequence.to_le_bytes()[..digits], body],
        );
        self.key.seal(
            Nonce::Sequence(sequence),
            &associated(self.protocol_id, prefix),
            &mut packet[1 + digits..],
        );
        send(packet);
    }
}

/// A packet of a valid shape, not yet known to be genuine.
pub(super) struct Sealed<'p> {
    pub kind: Kind,
    pub sequence: u64,
    prefix: u8,
    data: &'p mut [u8],
}

impl<'p> Sealed<'p> {
    pub fn read(packet: &'p mut [u8]) -> Option<Self> {
        let (&mut prefix, rest) = packet.split_first_mut()?;
        let digits = Some(usize::from(prefix >> 4)).filter(|digits| (1..=8).contains(digits))?;
        let (sequence, data) = rest.split_at_mut_checked(digits)?;
        let sequence = sequence
            .iter()
            .rev()
            .fold(0, |number, &byte| number << 8 | u64::from(byte));
        Some(Self {
            kind: Kind::of(prefix & 15, data.len().checked_sub(MAC_BYTES)?)?,
            sequence,
            prefix,
            data,
        })
    }

    /// Its bytes as it came.
    pub fn len(&self) -> usize {
        1 + usize::from(self.prefix >> 4) + self.data.len()
    }

    /// Its body, decrypted in place.
    pub fn open(self, key: &Key, protocol_id: u64) -> Result<&'p mut [u8], Dropped> {
        key.open(
            Nonce::Sequence(self.sequence),
            &associated(protocol_id, self.prefix),
            self.data,
        )
        .ok_or(Dropped::Forged)
    }

    /// As [`open`](Self::open), for what belongs to a running session and counts only once.
    pub fn open_in_session(
        self,
        key: &Key,
        protocol_id: u64,
        seen: &mut Seen,
    ) -> Result<&'p mut [u8], Dropped> {
        let sequence = self.sequence;
        match self.kind {
            Kind::Denied | Kind::Challenge | Kind::Response => Err(Dropped::Foreign),
            _ if !seen.is_new(sequence) => Err(Dropped::Replayed),
            _ => self.open(key, protocol_id).inspect(|_| seen.add(sequence)),
        }
    }
}

fn associated(protocol_id: u64, prefix: u8) -> [u8; 22] {
    let mut data = [0; 22];
    put(
        &mut &mut data[..],
        &[VERSION, &protocol_id.to_le_bytes(), &[prefix]],
    );
    data
}
