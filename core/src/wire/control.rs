//! Joining and leaving. These packets begin with a tag of zero.
//!
//! The start of a hello and all of a refusal stay the same in every version of the format,
//! so that any two versions can refuse each other by name.

use super::{PACKET_LIMITS, PROTOCOL_VERSION, Reader, Tag, Writer};
use crate::checkpoint::kept;
use crate::schema::Layout;
use crate::time::{Micros, SECOND, SendInterval};
use crate::{Disconnect, Player};

/// A hello is padded to this, so that no answer to a stranger is larger than the question.
const HELLO_BYTES: usize = 32;
const TIME_BITS: u32 = 52;

/// What a client can take.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Limits {
    pub history: u16,
    pub view: u16,
    pub packet_limit: u16,
    pub message_limit: MessageLimit,
    /// It is being recorded, and would like to know how other players draw the world.
    pub is_observed: bool,
}

/// A side's `message_limit` in KiB. It is zero for a schema without big messages.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct MessageLimit(pub u16);

impl MessageLimit {
    pub const UNIT: usize = 1024;

    pub fn new(setting: usize, layout: &Layout) -> Self {
        Self(setting.min(layout.long_bytes).div_ceil(Self::UNIT) as u16)
    }

    pub fn bytes(self) -> usize {
        usize::from(self.0) * Self::UNIT
    }
}

/// The server's `press_timeout` in tenths of a second.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct PressTimeout(pub u8);

impl PressTimeout {
    const UNIT: Micros = SECOND / 10;

    pub fn new(setting: Micros) -> Self {
        Self((setting as u32).div_ceil(Self::UNIT as u32) as u8)
    }

    pub fn ticks(self, tick_rate: u32) -> i64 {
        (u32::from(self.0) * tick_rate).div_ceil(10).into()
    }
}

#[derive(Clone, Copy)]
#[cfg_attr(test, derive(PartialEq))]
pub(crate) struct Hello {
    /// Names one attempt to join.
    pub nonce: u32,
    /// Numbers the repeats, so that the answer gives a round trip.
    pub repeat: u8,
    pub schema: u64,
    /// The tag of the client's last connection, which the new one must not have.
    pub old_tag: Tag,
    pub limits: Limits,
}

#[derive(Clone, Copy)]
#[cfg_attr(test, derive(PartialEq))]
pub(crate) struct Welcome {
    pub nonce: u32,
    pub repeat: u8,
    pub tag: Tag,
    pub player: Player,
    /// The server's time when the hello came, and how long it then held it.
    pub arrived: Micros,
    pub held: Micros,
    pub seed: u32,
    pub send_interval: SendInterval,
    pub packet_limit: u16,
    /// How long the server holds the seat of a silent player.
    pub hold_seconds: u16,
    pub press_timeout: PressTimeout,
    pub message_limit: MessageLimit,
}

/// As much of a [`Welcome`] as it takes to write a packet.
#[derive(Clone, Copy)]
pub(crate) struct Addressing {
    pub tag: Tag,
    pub send_interval: SendInterval,
    pub packet_limit: u16,
}

impl Welcome {
    pub fn addressing(&self) -> Addressing {
        Addressing {
            tag: self.tag,
            send_interval: self.send_interval,
            packet_limit: self.packet_limit,
        }
    }
}

#[derive(Clone, Copy)]
#[cfg_attr(test, derive(PartialEq))]
pub(crate) enum Control {
    Hello(Hello),
    /// A hello that cannot be read any further.
    OtherVersion {
        nonce: u32,
        version: u16,
    },
    Welcome(Welcome),
    /// For a mismatch, only the server's side of `reason` travels.
    Refusal {
        nonce: u32,
        reason: Disconnect,
    },
    Goodbye {
        tag: Tag,
        reason: Disconnect,
        /// If some messages may still be on their way.
        after: Option<Ends>,
    },
}

/// The most lanes that a connection has.
pub(crate) const MAX_LANES: usize = 4;
/// The first so many may have messages that a peer should wait for.
const RELIABLE_LANES: usize = 3;

/// For each lane with messages that are unacknowledged, where those end. A goodbye says so, since
/// it may overtake them.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Ends(pub [Option<u32>; RELIABLE_LANES]);

const PLAIN_REASONS: [Disconnect; 8] = [
    Disconnect::Left,
    Disconnect::TimedOut,
    Disconnect::Kicked,
    Disconnect::ServerClosed,
    Disconnect::Forgotten,
    Disconnect::Replaced,
    Disconnect::Backlog,
    Disconnect::ServerFull,
];
const VERSION_MISMATCH: u32 = 14;
const SCHEMA_MISMATCH: u32 = 15;

impl Control {
    /// Writes the packet, and returns its length. Each side links only what it sends.
    pub fn write<const ON_SERVER: bool>(&self, buffer: &mut [u8]) -> usize {
        let mut out = Writer::new(buffer);
        Tag::NONE.write(&mut out);
        let mut fields = |fields: &[(u64, u32)]| {
            fields
                .iter()
                .for_each(|&(value, bits)| out.wide(value, bits))
        };
        match *self {
            Self::Hello(_) | Self::OtherVersion { .. } if ON_SERVER => {}
            Self::Welcome(_) | Self::Refusal { .. } if !ON_SERVER => {}
            Self::Hello(Hello {
                nonce,
                repeat,
                schema,
                old_tag,
                limits,
            }) => {
                fields(&[
                    (1, 4),
                    (PROTOCOL_VERSION.into(), 16),
                    (nonce.into(), 32),
                    (repeat.into(), 8),
                    (schema, 64),
                ]);
                fields(&[
                    (limits.history.into(), 16),
                    (limits.view.into(), 16),
                    (limits.packet_limit.into(), 16),
                    (limits.message_limit.0.into(), 16),
                    (limits.is_observed.into(), 1),
                ]);
                old_tag.write(&mut out);
                (out.bits()..HELLO_BYTES * 8).for_each(|_| out.put(0, 1));
            }
            Self::OtherVersion { nonce, version } => {
                fields(&[(1, 4), (version.into(), 16), (nonce.into(), 32)])
            }
            Self::Welcome(it) => {
                fields(&[
                    (2, 4),
                    (it.nonce.into(), 32),
                    (it.repeat.into(), 8),
                    (it.player.0.into(), 16),
                ]);
                fields(&[
                    (it.arrived as u64, TIME_BITS),
                    (it.held.clamp(0, (1 << 24) - 1) as u64, 24),
                ]);
                fields(&[
                    (it.seed.into(), 32),
                    (it.send_interval.0.into(), 8),
                    (it.packet_limit.into(), 16),
                ]);
                fields(&[
                    (it.hold_seconds.into(), 16),
                    (it.press_timeout.0.into(), 8),
                    (it.message_limit.0.into(), 16),
                ]);
                it.tag.write(&mut out);
            }
            Self::Refusal { nonce, reason } => {
                fields(&[(3, 4), (nonce.into(), 32)]);
                write_reason(&mut out, reason);
            }
            Self::Goodbye { tag, reason, after } => {
                fields(&[(if after.is_some() { 5 } else { 4 }, 4)]);
                tag.write(&mut out);
                write_reason(&mut out, reason);
                for &end in after.as_ref().map_or(&[][..], |ends| &ends.0) {
                    out.flag(end.is_some());
                    end.into_iter().for_each(|end| out.put(end, 32));
                }
            }
        }
        out.finish()
    }

    /// Reads what follows a tag of zero. A server reads only what clients send, and the reverse.
    #[inline(never)]
    pub fn read<const ON_SERVER: bool>(from: &mut Reader) -> Option<Self> {
        let packet_limit = |from: &mut Reader| {
            Some(from.take(16) as u16).filter(|&it| PACKET_LIMITS.contains(&it.into()))
        };
        let control = match from.take(4) {
            1 if ON_SERVER => {
                let version = from.take(16) as u16;
                let nonce = from.take(32);
                if version != PROTOCOL_VERSION {
                    // The refusal is 9 bytes, and must not be the larger.
                    from.skip(8);
                    return (!from.is_overrun()).then_some(Self::OtherVersion { nonce, version });
                }
                let repeat = from.take(8) as u8;
                let schema = from.wide(64);
                let limits = Limits {
                    history: Some(from.take(16) as u16).filter(|&depth| depth >= 4)?,
                    view: from.take(16) as u16,
                    packet_limit: packet_limit(from)?,
                    message_limit: MessageLimit(from.take(16) as u16),
                    is_observed: from.flag(),
                };
                let old_tag = Tag::read(from);
                from.skip((HELLO_BYTES * 8 - from.bits()) as u32);
                Self::Hello(Hello {
                    nonce,
                    repeat,
                    schema,
                    old_tag,
                    limits,
                })
            }
            2 if !ON_SERVER => Self::Welcome(Welcome {
                nonce: from.take(32),
                repeat: from.take(8) as u8,
                player: Some(Player(from.take(16) as u16)).filter(|player| player.0 < u16::MAX)?,
                arrived: from.wide(TIME_BITS) as Micros,
                held: from.take(24).into(),
                seed: from.take(32),
                send_interval: Some(SendInterval(from.take(8) as u8))
                    .filter(|interval| interval.0 > 0)?,
                packet_limit: packet_limit(from)?,
                hold_seconds: from.take(16) as u16,
                press_timeout: PressTimeout(from.take(8) as u8),
                message_limit: MessageLimit(from.take(16) as u16),
                tag: Some(Tag::read(from)).filter(|&tag| tag != Tag::NONE)?,
            }),
            3 if !ON_SERVER => Self::Refusal {
                nonce: from.take(32),
                reason: read_reason(from)?,
            },
            code @ (4 | 5) => Self::Goodbye {
                tag: Tag::read(from),
                reason: read_reason(from)?,
                after: (code == 5)
                    .then(|| Ends(core::array::from_fn(|_| from.flag().then(|| from.take(32))))),
            },
            _ => return None,
        };
        from.finish().map(|()| control)
    }
}

fn write_reason(out: &mut Writer, reason: Disconnect) {
    let (code, detail, bits) = match reason {
        Disconnect::VersionMismatch { server, .. } => (VERSION_MISMATCH, server.into(), 16),
        Disconnect::SchemaMismatch { server, .. } => (SCHEMA_MISMATCH, server, 64),
        plain => (
            PLAIN_REASONS
                .iter()
                .take_while(|&&other| other != plain)
                .count() as u32,
            0,
            0,
        ),
    };
    out.put(code, 4);
    out.wide(detail, bits);
}

fn read_reason(from: &mut Reader) -> Option<Disconnect> {
    match from.take(4) {
        VERSION_MISMATCH => Some(Disconnect::VersionMismatch {
            client: PROTOCOL_VERSION,
            server: from.take(16) as u16,
        }),
        SCHEMA_MISMATCH => Some(Disconnect::SchemaMismatch {
            client: 0,
            server: from.wide(64),
        }),
        code => PLAIN_REASONS.get(code as usize).copied(),
    }
}

kept! {
    struct Addressing { tag, send_interval, packet_limit in 32..=16_384 }
    struct Limits { history in 4..=16_384, view, packet_limit in 32..=16_384, message_limit, is_observed }
    struct Ends { 0 }
    struct MessageLimit { 0 }
    struct PressTimeout { 0 }
    struct Welcome { nonce, repeat, tag, player, arrived in TIME, held in SPAN, seed, send_interval,
        packet_limit in 32..=16_384, hold_seconds, press_timeout, message_limit }
}
