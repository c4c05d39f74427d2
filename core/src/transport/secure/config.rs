use core::net::{IpAddr, SocketAddr};

use super::{DEFAULT_PROTOCOL_ID, Key};
use crate::Error;

pub(super) const MAX_ADDRESSES: usize = 8;

/// A [`SecureServer`](super::SecureServer)'s settings.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct SecureConfig<'c> {
    /// The key that its tokens are made with.
    pub key: Key,
    /// The addresses by which players reach it. A token must name one of them.
    pub addresses: &'c [SocketAddr],
    /// How many sessions there can be. Default: 32.
    pub sessions: usize,
    /// Default: [`DEFAULT_PROTOCOL_ID`].
    pub protocol_id: u64,
}

impl<'c> SecureConfig<'c> {
    /// With that key and at those addresses.
    pub const fn new(key: Key, addresses: &'c [SocketAddr]) -> Self {
        Self {
            key,
            addresses,
            sessions: 32,
            protocol_id: DEFAULT_PROTOCOL_ID,
        }
    }

    /// Sets [`sessions`](field@Self::sessions).
    pub const fn sessions(self, sessions: usize) -> Self {
        Self { sessions, ..self }
    }

    /// Sets [`protocol_id`](field@Self::protocol_id).
    pub const fn protocol_id(self, protocol_id: u64) -> Self {
        Self {
            protocol_id,
            ..self
        }
    }

    /// Whether a socket on `ip` can serve with these settings. Ask before binding it.
    pub fn check_binding(&self, ip: IpAddr) -> Result<(), Error> {
        let is_secret = self.key.as_bytes() != Key::LOOPBACK.as_bytes();
        Error::require(
            is_secret || ip.is_loopback(),
            "a server beyond loopback",
            "given a key, or declared insecure",
        )?;
        let has_address = !ip.is_unspecified() || !self.addresses.is_empty();
        Error::require(
            has_address,
            "a server on 0.0.0.0 or ::",
            "given the public address that its tokens name",
        )
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        Error::require(
            (1..=65_535).contains(&self.sessions),
            "sessions",
            "from 1 to 65,535",
        )?;
        Error::require(
            (1..=MAX_ADDRESSES).contains(&self.addresses.len()),
            "a server's addresses",
            "from 1 to 8",
        )?;
        self.addresses
            .iter()
            .try_for_each(|address| self.check_binding(address.ip()))
    }
}
