//! Connect tokens: what a client may read of one, and what only a server can.

use core::fmt;
use core::net::SocketAddr;

use super::address::{MAX_SERVERS, put_servers, take_servers};
use super::bytes::{put, take, take_u64};
use super::key::{Key, MAC_BYTES, Nonce, Secrets};
use super::packet::VERSION;
use super::{DEFAULT_PROTOCOL_ID, Dropped};
use crate::Error;
use crate::time::{Micros, SECOND};

pub(super) const USER_DATA_BYTES: usize = 256;
pub(super) const REQUEST_BYTES: usize = 1078;
const PRIVATE_BYTES: usize = 1024;

/// What a [`Token`] says.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct TokenConfig<'c> {
    /// Who the player is. A server takes one session for each at a time.
    pub client_id: u64,
    /// The servers to try in turn, from 1 to 32.
    pub servers: &'c [SocketAddr],
    /// For how many seconds it can be used to join. Default: 30.
    pub valid_seconds: u32,
    /// After how many seconds of silence either side gives up. Default: 10.
    pub timeout_seconds: u32,
    /// Up to 256 bytes for the server, which the player can neither read nor change.
    pub user_data: &'c [u8],
    /// Default: [`DEFAULT_PROTOCOL_ID`].
    pub protocol_id: u64,
}

impl<'c> TokenConfig<'c> {
    /// For that player and those servers, with the defaults.
    pub const fn new(client_id: u64, servers: &'c [SocketAddr]) -> Self {
        Self {
            client_id,
            servers,
            valid_seconds: 30,
            timeout_seconds: 10,
            user_data: &[],
            protocol_id: DEFAULT_PROTOCOL_ID,
        }
    }

    /// Sets [`valid_seconds`](field@Self::valid_seconds).
    pub const fn valid_seconds(self, valid_seconds: u32) -> Self {
        Self {
            valid_seconds,
            ..self
        }
    }

    /// Sets [`timeout_seconds`](field@Self::timeout_seconds).
    pub const fn timeout_seconds(self, timeout_seconds: u32) -> Self {
        Self {
            timeout_seconds,
            ..self
        }
    }

    /// Sets [`user_data`](field@Self::user_data).
    pub const fn user_data(self, user_data: &'c [u8]) -> Self {
        Self { user_data, ..self }
    }

    /// Sets [`protocol_id`](field@Self::protocol_id).
    pub const fn protocol_id(self, protocol_id: u64) -> Self {
        Self {
            protocol_id,
            ..self
        }
    }

    fn check(&self) -> Result<(), Error> {
        Error::require(
            (1..=MAX_SERVERS).contains(&self.servers.len()),
            "a token's servers",
            "from 1 to 32 addresses",
        )?;
        let is_reachable =
            |server: &SocketAddr| !server.ip().is_unspecified() && server.port() != 0;
        Error::require(
            self.servers.iter().all(is_reachable),
            "a token's servers",
            "addresses and ports that players can reach",
        )?;
        Error::require(
            self.valid_seconds > 0,
            "the time that a token is valid",
            "at least a second",
        )?;
        Error::require(
            (1..=86_400).contains(&self.timeout_seconds),
            "a token's timeout",
            "from a second to a day",
        )?;
        Error::require(
            self.user_data.len() <= USER_DATA_BYTES,
            "a token's user data",
            "at most 256 bytes",
        )
    }
}

/// Lets one player join once. It holds their session's keys, so send it to them over HTTPS.
#[derive(Clone)]
pub struct Token([u8; Token::BYTES]);

impl Token {
    /// The length of every token.
    pub const BYTES: usize = 2048;

    /// Makes a token at `unix_time`, in seconds.
    pub fn new(
        key: &Key,
        config: &TokenConfig,
        unix_time: u64,
        entropy: [u8; 32],
    ) -> Result<Self, Error> {
        config.check()?;
        let mut secrets = Secrets::new(entropy);
        let (nonce, up, down): ([u8; 24], Key, Key) =
            (secrets.draw(), secrets.draw(), secrets.draw());
        let put_terms = |out: &mut &mut [u8]| {
            put(out, &[&config.timeout_seconds.to_le_bytes()]);
            put_servers(out, config.servers);
            put(out, &[up.as_bytes(), down.as_bytes()]);
        };
        let expires = unix_time.saturating_add(config.valid_seconds.into());

        let mut private = [0; PRIVATE_BYTES];
        let out = &mut &mut private[..];
        put(out, &[&config.client_id.to_le_bytes()]);
        put_terms(out);
        put(out, &[config.user_data]);
        key.seal(
            Nonce::Random(&nonce),
            &associated(config.protocol_id, expires),
            &mut private,
        );

        let mut token = [0; Self::BYTES];
        let out = &mut &mut token[..];
        let numbers = [config.protocol_id, unix_time, expires].map(u64::to_le_bytes);
        put(out, &[VERSION, numbers.as_flattened(), &nonce, &private]);
        put_terms(out);
        Ok(Self(token))
    }

    /// A token as it came from a backend.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let wrong = |expected| Error::Setting {
            name: "a connect token",
            expected,
        };
        let token = Self(bytes.try_into().or(Err(wrong("2,048 bytes long")))?);
        Error::require(
            bytes.starts_with(VERSION),
            "a connect token",
            "of netcode 1.02",
        )?;
        Public::read(&token).ok_or(wrong("undamaged: its times or its servers are impossible"))?;
        Ok(token)
    }

    /// What to send to the player.
    pub const fn as_bytes(&self) -> &[u8; Self::BYTES] {
        &self.0
    }

    /// The servers that it names.
    pub fn servers(&self) -> impl Iterator<Item = SocketAddr> + use<> {
        self.public().terms.servers.into_iter()
    }

    pub(super) fn public(&self) -> Public {
        Public::read(self).expect("a token is checked when it is made")
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("Token(..)")
    }
}

/// What both parts of a token say.
pub(super) struct Terms {
    pub timeout: Micros,
    pub servers: heapless::Vec<SocketAddr, MAX_SERVERS>,
    pub up: Key,
    pub down: Key,
}

impl Terms {
    fn take(from: &mut &[u8]) -> Option<Self> {
        let seconds = i32::from_le_bytes(*take(from)?);
        Some(Self {
            // The standard lets a negative timeout mean none.
            timeout: if seconds > 0 {
                Micros::from(seconds) * SECOND
            } else {
                Micros::MAX
            },
            servers: take_servers(from)?,
            up: Key::new(*take(from)?),
            down: Key::new(*take(from)?),
        })
    }
}

/// What a client reads of its token.
pub(super) struct Public {
    pub protocol_id: u64,
    pub valid_for: Micros,
    pub request: [u8; REQUEST_BYTES],
    pub terms: Terms,
}

impl Public {
    fn read(token: &Token) -> Option<Self> {
        let from = &mut &token.0[VERSION.len()..];
        let protocol_id = take_u64(from)?;
        let created = take_u64(from)?;
        let expires = take_u64(from)?;
        let mut request = [0; REQUEST_BYTES];
        let sealed = take::<{ 24 + PRIVATE_BYTES }>(from)?;
        put(
            &mut &mut request[1..],
            &[&associated(protocol_id, expires), sealed],
        );
        let valid_for = expires.checked_sub(created)?.min(u32::MAX.into()) as Micros * SECOND;
        Some(Self {
            protocol_id,
            valid_for,
            request,
            terms: Terms::take(from)?,
        })
    }
}

/// What a server reads of a request.
pub(super) struct Private {
    /// Names the token.
    pub mac: [u8; MAC_BYTES],
    pub expires: u64,
    pub client_id: u64,
    pub terms: Terms,
    pub user_data: [u8; USER_DATA_BYTES],
}

impl Private {
    /// The cheap checks come first, so that rubbish costs no decryption.
    pub fn read(
        request: &mut [u8],
        key: &Key,
        protocol_id: u64,
        unix_time: u64,
    ) -> Result<Self, Dropped> {
        let request: &mut [u8; REQUEST_BYTES] = request.try_into().or(Err(Dropped::Malformed))?;
        let (head, private) = request.split_at_mut(REQUEST_BYTES - PRIVATE_BYTES);
        let from = &mut &head[1..];
        let fields = (
            take(from),
            take_u64(from),
            take_u64(from),
            take(from),
            private.last_chunk().copied(),
        );
        let (Some(VERSION), Some(theirs), Some(expires), Some(nonce), Some(mac)) = fields else {
            return Err(Dropped::Malformed);
        };
        if theirs != protocol_id {
            return Err(Dropped::Malformed);
        }
        if expires <= unix_time {
            return Err(Dropped::ExpiredToken);
        }
        let opened = key.open(
            Nonce::Random(nonce),
            &associated(protocol_id, expires),
            private,
        );
        let from = &mut &*opened.ok_or(Dropped::Forged)?;
        let mut read = || {
            Some(Self {
                mac,
                expires,
                client_id: take_u64(from)?,
                terms: Terms::take(from)?,
                user_data: *take(from)?,
            })
        };
        read().ok_or(Dropped::Malformed)
    }
}

fn associated(protocol_id: u64, expires: u64) -> [u8; 29] {
    let mut data = [0; 29];
    put(
        &mut &mut data[..],
        &[VERSION, &protocol_id.to_le_bytes(), &expires.to_le_bytes()],
    );
    data
}
