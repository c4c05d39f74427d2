//! Keys, and all that is done with them.

use core::fmt;

use bytemuck::{Pod, Zeroable};
use chacha20poly1305::{AeadInOut, ChaCha20Poly1305, KeyInit, XChaCha20Poly1305};

use crate::Error;

pub(super) const MAC_BYTES: usize = 16;

/// The secret that a server shares with whoever makes its tokens. Players never get it.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub struct Key([u8; 32]);

impl Key {
    /// Everybody knows this one. It lets programs on one machine meet with no set-up.
    pub const LOOPBACK: Self = Self(*b"foretick loopback key, no secret");

    /// The key with these bytes, which should be fresh entropy.
    pub const fn new(bytes: [u8; 32]) -> Self {
        Self(bytes)
    }

    /// Reads 64 hexadecimal digits, in any encoding and spacing that an editor or a shell may have
    /// given them.
    pub fn parse(text: impl AsRef<[u8]>) -> Result<Self, Error> {
        let text = text.as_ref();
        let marks: [&[u8]; 3] = [b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff"];
        let text = marks
            .iter()
            .find_map(|mark| text.strip_prefix(*mark))
            .unwrap_or(text);
        let mut digits = text
            .iter()
            .filter(|byte| !byte.is_ascii_whitespace() && ![0, 0x1a].contains(byte));
        let mut key = [0; 32];
        let mut is_whole = true;
        for place in 0..64 {
            let digit = digits
                .next()
                .and_then(|&digit| char::from(digit).to_digit(16));
            is_whole &= digit.is_some();
            key[place / 2] = key[place / 2] << 4 | digit.unwrap_or(0) as u8;
        }
        Error::require(
            is_whole && digits.next().is_none(),
            "a key",
            "64 hexadecimal digits",
        )?;
        Ok(Self(key))
    }

    /// The digits that [`parse`](Self::parse) reads.
    pub fn to_hex(&self) -> heapless::String<64> {
        self.0
            .iter()
            .flat_map(|byte| [byte >> 4, byte & 15])
            .filter_map(|it| char::from_digit(it.into(), 16))
            .collect()
    }

    /// Its bytes.
    pub const fn as_bytes(&self) -> &[u8; 32] {
        &self.0
    }

    /// Encrypts `data` but for its last 16 bytes, which take the MAC.
    pub(super) fn seal(&self, nonce: Nonce, associated: &[u8], data: &mut [u8]) {
        let (text, mac) = data
            .split_last_chunk_mut::<MAC_BYTES>()
            .expect("callers leave room for the MAC");
        let sealed =
            match nonce {
                Nonce::Sequence(number) => ChaCha20Poly1305::new(&self.0.into())
                    .encrypt_inout_detached(&widen(number).into(), associated, text.into()),
                Nonce::Random(bytes) => XChaCha20Poly1305::new(&self.0.into())
                    .encrypt_inout_detached(bytes.into(), associated, text.into()),
            };
        *mac = sealed
            .expect("only hundreds of gigabytes are too long")
            .into();
    }

    /// Undoes [`seal`](Self::seal), if nothing was altered.
    pub(super) fn open<'d>(
        &self,
        nonce: Nonce,
        associated: &[u8],
        data: &'d mut [u8],
    ) -> Option<&'d mut [u8]> {
        let (text, mac) = data.split_last_chunk_mut::<MAC_BYTES>()?;
        let buffer = (&mut *text).into();
        let mac = &(*mac).into();
        let opened =
            match nonce {
                Nonce::Sequence(number) => ChaCha20Poly1305::new(&self.0.into())
                    .decrypt_inout_detached(&widen(number).into(), associated, buffer, mac),
                Nonce::Random(bytes) => XChaCha20Poly1305::new(&self.0.into())
                    .decrypt_inout_detached(bytes.into(), associated, buffer, mac),
            };
        opened.ok().map(|()| text)
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("Key(..)")
    }
}

#[derive(Clone, Copy)]
pub(super) enum Nonce<'n> {
    Sequence(u64),
    Random(&'n [u8; 24]),
}

fn widen(sequence: u64) -> [u8; 12] {
    let mut nonce = [0; 12];
    nonce[4..].copy_from_slice(&sequence.to_le_bytes());
    nonce
}

/// Stretches the caller's entropy, by using it as a key and taking the key stream.
pub(super) struct Secrets {
    seed: Key,
    drawn: u64,
}

impl Secrets {
    pub fn new(entropy: [u8; 32]) -> Self {
        Self {
            seed: Key(entropy),
            drawn: 0,
        }
    }

    /// A value of at most 32 bytes.
    pub fn draw<T: Pod>(&mut self) -> T {
        let mut stream = [0; 32 + MAC_BYTES];
        self.seed
            .seal(Nonce::Sequence(self.drawn), &[], &mut stream);
        self.drawn += 1;
        bytemuck::pod_read_unaligned(&stream[..size_of::<T>()])
    }

    /// Where to begin counting packets. The count is the nonce, and a token's keys can outlive a
    /// process or serve several, so starting from zero would use nonces twice.
    pub fn first_sequence(&mut self) -> u64 {
        self.draw::<u64>() >> 2
    }
}
