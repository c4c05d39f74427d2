//! A server's memory of those who have shown a token, until they prove that they own their address.

use bytemuck::{Pod, Zeroable};

use super::Dropped;
use super::address::Address;
use super::bytes::{put, take, take_u64};
use super::key::{Key, MAC_BYTES, Nonce};
use super::packet::CHALLENGE_BYTES;
use super::token::{Private, USER_DATA_BYTES};
use crate::storage::stored;
use crate::time::Micros;

/// How many tokens are remembered for each session that there is room for.
const TOKENS_PER_SESSION: usize = 8;

/// A token that was shown. It is all zeros until then.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Applicant {
    mac: [u8; MAC_BYTES],
    expires: u64,
    address: Address,
    /// Earlier challenges were for someone else.
    first_challenge: u64,
    /// Until when an answer is awaited.
    deadline: Micros,
    is_spent: u64,
    pub client_id: u64,
    pub timeout: Micros,
    pub up: Key,
    pub down: Key,
}

stored! {
    pub(super) struct Handshakes(sessions: usize, key: Key) {
        slices {
            applicants: [Applicant; TOKENS_PER_SESSION * sessions],
        }
        values {
            /// Made afresh for each run, so its sequence can count from zero.
            challenge_key: Key = key,
            challenges: u64 = 0,
        }
    }
}

impl Handshakes<'_> {
    /// Ties a token to the address that first showed it, and returns the challenge to send there.
    pub fn challenge(
        &mut self,
        now: Micros,
        from: Address,
        token: &Private,
    ) -> Result<[u8; CHALLENGE_BYTES], Dropped> {
        let known = self
            .applicants
            .iter()
            .position(|it| it.expires == token.expires && it.mac == token.mac);
        let place = known.unwrap_or_else(|| self.enrol(now, from, token));
        let applicant = self.applicants[place];
        if applicant.address != from || applicant.is_spent != 0 {
            return Err(Dropped::ReusedToken);
        }
        // An address has one handshake at a time.
        self.applicants
            .iter_mut()
            .filter(|it| it.address == from)
            .for_each(|it| it.deadline = Micros::MIN);
        self.applicants[place].deadline = now.saturating_add(applicant.timeout);

        let mut challenge = [0; CHALLENGE_BYTES];
        let numbers = [self.challenges, token.client_id].map(u64::to_le_bytes);
        put(
            &mut &mut challenge[..],
            &[numbers.as_flattened(), &token.user_data],
        );
        self.challenge_key
            .seal(Nonce::Sequence(self.challenges), &[], &mut challenge[8..]);
        self.challenges += 1;
        Ok(challenge)
    }

    /// Takes the place of the token that expires first, sparing handshakes that are under way.
    fn enrol(&mut self, now: Micros, address: Address, token: &Private) -> usize {
        let worth = |it: &Applicant| (it.expires != 0 && it.deadline > now, it.expires);
        let place = (0..self.applicants.len())
            .min_by_key(|&place| worth(&self.applicants[place]))
            .unwrap_or(0);
        let &Private {
            mac,
            expires,
            client_id,
            ref terms,
            ..
        } = token;
        self.applicants[place] = Applicant {
            mac,
            expires,
            address,
            first_challenge: self.challenges,
            deadline: now,
            is_spent: 0,
            client_id,
            timeout: terms.timeout,
            up: terms.up,
            down: terms.down,
        };
        place
    }

    /// Whose answer is awaited from that address.
    pub fn awaited(&self, now: Micros, from: Address) -> Option<Applicant> {
        self.applicants
            .iter()
            .copied()
            .find(|it| it.address == from && it.deadline > now)
    }

    /// The user data, if the answer is to a challenge that was sent to this applicant.
    pub fn verify(
        &self,
        applicant: &Applicant,
        answer: &mut [u8],
    ) -> Option<[u8; USER_DATA_BYTES]> {
        let (sequence, sealed) = answer.split_first_chunk_mut()?;
        let sequence =
            Some(u64::from_le_bytes(*sequence)).filter(|&it| it >= applicant.first_challenge)?;
        let from = &mut &*self
            .challenge_key
            .open(Nonce::Sequence(sequence), &[], sealed)?;
        take_u64(from)
            .filter(|&id| id == applicant.client_id)
            .and(take(from).copied())
    }

    pub fn spend(&mut self, applicant: &Applicant) {
        for it in self
            .applicants
            .iter_mut()
            .filter(|it| it.mac == applicant.mac)
        {
            (it.is_spent, it.deadline) = (1, Micros::MIN);
        }
    }
}
