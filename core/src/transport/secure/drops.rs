use crate::log::log;
use crate::reflect::statistics;

statistics! {
    /// Packets that the secure layer dropped, by cause.
    #[derive(Eq)]
    SecureDrops {
        /// Not a netcode 1.02 packet of this game.
        malformed: u64,
        /// From an address that has no session, or not what its state calls for.
        foreign: u64,
        /// Altered, or made with another key.
        forged: u64,
        /// Seen before, or too old to tell.
        replayed: u64,
        /// A token past its time.
        expired_tokens: u64,
        /// A token that does not name this server's address.
        misaddressed_tokens: u64,
        /// A token that was used before, or whose client is here already.
        reused_tokens: u64,
        /// A request that found no room.
        denied: u64,
    }
}

#[derive(Clone, Copy, PartialEq, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub(super) enum Dropped {
    Malformed,
    Foreign,
    Forged,
    Replayed,
    ExpiredToken,
    MisaddressedToken,
    ReusedToken,
    Denied,
}

impl SecureDrops {
    pub(super) fn count(&mut self, cause: Dropped) {
        log!(debug, "the secure layer dropped a packet: {:?}", cause);
        *match cause {
            Dropped::Malformed => &mut self.malformed,
            Dropped::Foreign => &mut self.foreign,
            Dropped::Forged => &mut self.forged,
            Dropped::Replayed => &mut self.replayed,
            Dropped::ExpiredToken => &mut self.expired_tokens,
            Dropped::MisaddressedToken => &mut self.misaddressed_tokens,
            Dropped::ReusedToken => &mut self.reused_tokens,
            Dropped::Denied => &mut self.denied,
        } += 1;
    }
}
