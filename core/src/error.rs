//! What can go wrong, each with its cause.

use core::fmt;

use crate::checkpoint::kept;
use crate::ids::{Entity, Name, Player};

/// A mistake in a call, a schema or a setting. A bad packet is not one: it is dropped and counted.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's text describes its fields")]
pub enum Error {
    /// The schema cannot work. `field` is empty if the fault is the whole record's.
    Schema {
        record: Name,
        field: Name,
        problem: &'static str,
    },
    /// A record can need more bytes than the packets that it may be spread over have room for.
    TooLargeForPacket {
        record: Name,
        bytes: usize,
        room: usize,
    },
    /// A setting or an argument is out of range.
    Setting {
        name: &'static str,
        expected: &'static str,
    },
    /// The block given to `new_in` is too small, in `u64` words.
    StorageTooSmall { needed: usize, given: usize },
    /// The buffer given for a packet is smaller than the packet limit.
    BufferTooSmall { needed: usize, given: usize },
    /// A NaN or an infinity was written to a field.
    NotFinite { record: Name, field: Name },
    /// Text or bytes do not fit their field.
    TooLong { bytes: usize, capacity: usize },
    /// There is no room for another entity of this kind.
    TableFull { kind: Name, capacity: usize },
    /// A struct was used that the schema does not list in this role.
    NotInSchema { record: Name, role: &'static str },
    /// The entity is of another kind.
    WrongKind {
        entity: Entity,
        expected: Name,
        actual: Name,
    },
    /// The entity does not exist, or no longer does.
    StaleEntity(Entity),
    /// A client wrote to an entity that it does not predict.
    ReadOnly { entity: Entity, kind: Name },
    /// A client's step spawned an entity that the client would not predict.
    NotPredicted { kind: Name },
    /// The call is not allowed on this side or at this moment.
    NotAllowed {
        call: &'static str,
        why: &'static str,
    },
    /// No such player is in the match, or this client does not know their input.
    UnknownPlayer(Player),
    /// A message was not sent because the queue to `player`, or else the one that all share, is
    /// full.
    QueueFull {
        message: Name,
        player: Option<Player>,
    },
    /// A message was not sent because its long text and bytes are past the `message_limit` of
    /// either side.
    MessageTooLarge {
        message: Name,
        bytes: usize,
        limit: usize,
    },
    /// What a player owns and predicts does not fit one packet of `limit` bytes.
    PredictedTooLarge { player: Player, limit: usize },
    /// Packets are timed by another clock than updates are, which is so many seconds away.
    TwoClocks { seconds: u32 },
    /// A loop changed a field of the entity that it was visiting, and so did another call
    /// meanwhile.
    WrittenTwice { kind: Name, field: Name },
    /// The server turned this client away.
    Refused(Disconnect),
    /// A secure session could not begin, or is over.
    #[cfg(feature = "secure")]
    Session(SessionEnd),
    /// A recording cannot be read, played or written.
    #[cfg(feature = "record")]
    Recording(RecordingError),
    /// A save cannot be read.
    #[cfg(feature = "record")]
    Save(SaveError),
    /// For the game's own step to fail with.
    Game(&'static str),
}

impl Error {
    pub(crate) const fn inside_update(call: &'static str) -> Self {
        Self::NotAllowed {
            call,
            why: "inside a step or a hook",
        }
    }

    #[inline(always)]
    pub(crate) fn require(
        holds: bool,
        name: &'static str,
        expected: &'static str,
    ) -> Result<(), Self> {
        if holds {
            Ok(())
        } else {
            Err(Self::Setting { name, expected })
        }
    }
}

impl core::error::Error for Error {}

/// `?`, which a `const fn` cannot use.
macro_rules! attempt {
    ($result:expr) => {
        match $result {
            Ok(value) => value,
            Err(error) => return Err(error),
        }
    };
}

/// [`Error::require`] and `?`, for a `const fn`.
macro_rules! require {
    ($holds:expr, $name:expr, $expected:expr $(,)?) => {
        let holds = $holds;
        if !holds {
            return Err($crate::Error::Setting {
                name: $name,
                expected: $expected,
            });
        }
    };
}

pub(crate) use {attempt, require};

/// Why a connection ended, or never began.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's text describes its fields")]
pub enum Disconnect {
    /// The client closed it.
    Left,
    /// Nothing arrived for the length of the timeout.
    TimedOut,
    /// The server removed the player.
    Kicked,
    /// The server closed.
    ServerClosed,
    /// The server does not know this connection: it restarted, or had given up on it.
    Forgotten,
    /// The same peer joined afresh.
    Replaced,
    /// The player fell behind by more messages than the server's `backlog`, or could not take a big
    /// one.
    Backlog,
    /// Every seat is taken.
    ServerFull,
    /// The two sides speak different versions of the wire format.
    VersionMismatch { client: u16, server: u16 },
    /// The two sides' schemas have different hashes.
    SchemaMismatch { client: u64, server: u64 },
    /// The round trip is over a thousand ticks, which packets cannot tell apart. Only a client
    /// finds this.
    TooFar,
}

/// Why a secure session ended, or never began.
#[cfg(feature = "secure")]
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum SessionEnd {
    /// The server had no room.
    Denied,
    /// No server answered. One that dislikes a token says nothing.
    NoAnswer,
    /// The token's time ran out during the handshake.
    TokenExpired,
    /// Nothing arrived for the length of the token's timeout.
    TimedOut,
    /// One side closed it.
    Closed,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Schema { record, field, problem } if *field == "" => {
                write!(f, "schema: {record} {problem}")
            }
            Self::Schema { record, field, problem } => write!(f, "schema: {record}.{field} {problem}"),
            Self::TooLargeForPacket { record, bytes, room } => {
                write!(
                    f,
                    "schema: {record} can take {bytes} bytes, but packets of this size have room for {room}; give it fewer fields or narrower ranges, or raise the packet limit"
                )
            }
            Self::Setting { name, expected } => write!(f, "{name} must be {expected}"),
            Self::StorageTooSmall { needed, given } => {
                write!(f, "the storage has {given} words, but {needed} are needed; size it with `words`")
            }
            Self::BufferTooSmall { needed, given } => {
                write!(f, "the packet buffer has {given} bytes, but the packet limit is {needed}")
            }
            Self::NotFinite { record, field } => {
                write!(f, "{record}.{field} was set to NaN or infinity; look for a division by zero")
            }
            Self::TooLong { bytes, capacity } => write!(f, "{bytes} bytes do not fit a field of {capacity}"),
            Self::TableFull { kind, capacity } => {
                write!(
                    f,
                    "cannot spawn another {kind}: all {capacity} places in its table are taken; raise its capacity, or for a client's own spawns its setting `spawns`"
                )
            }
            Self::NotInSchema { record, role } => write!(f, "the schema does not list {record} as {role}"),
            Self::WrongKind { entity, expected, actual } => {
                write!(f, "{entity} is of kind {actual}, not {expected}")
            }
            Self::StaleEntity(entity) => {
                write!(f, "{entity} no longer exists; ask `contains` before using one that was kept")
            }
            Self::ReadOnly { entity, kind } => {
                write!(
                    f,
                    "{entity} ({kind}) is read-only here, because this client does not predict it; change it on the server alone"
                )
            }
            Self::NotPredicted { kind } => write!(
                f,
                "a client's step can spawn only what it owns and predicts; spawn this {kind} on the server alone"
            ),
            Self::NotAllowed { call, why } => write!(f, "{call} is not allowed {why}"),
            Self::UnknownPlayer(player) => {
                write!(f, "{player} is not known here; `players` lists those who are")
            }
            Self::QueueFull { message, player: Some(player) } => {
                write!(f, "{message} was not sent: the queue to {player} is full; send it later")
            }
            Self::QueueFull { message, player: None } => {
                write!(f, "{message} was not sent: the queue is full; send it later")
            }
            Self::MessageTooLarge { message, bytes, limit } => {
                write!(
                    f,
                    "{message} was not sent: it has {bytes} bytes, and the limit is {limit}; raise the message limit on both sides"
                )
            }
            Self::PredictedTooLarge { player, limit } => {
                write!(
                    f,
                    "what {player} owns and predicts does not fit one packet of {limit} bytes; have them own or predict less"
                )
            }
            Self::TwoClocks { seconds } => {
                write!(f, "update and the transport use clocks that are {seconds} s apart; give both the same one")
            }
            Self::WrittenTwice { kind, field } => {
                write!(f, "{kind}.{field} was changed both through the loop's reference and by its handle; use one way")
            }
            Self::Refused(reason) => write!(f, "could not join: {reason}"),
            #[cfg(feature = "secure")]
            Self::Session(end) => f.write_str(match end {
                SessionEnd::Denied => "could not join: the server is full",
                SessionEnd::NoAnswer => concat!(
                    "could not join: the server did not answer. Is it running at that address, and not insecure? ",
                    "If you gave a token, it may be expired, used before, or made for another key or address"
                ),
                SessionEnd::TokenExpired => "could not join: the connect token expired",
                SessionEnd::TimedOut => "the secure session timed out; joining again takes a new token",
                SessionEnd::Closed => "the secure session was closed; joining again takes a new token",
            }),
            #[cfg(feature = "record")]
            Self::Recording(cause) => cause.fmt(f),
            #[cfg(feature = "record")]
            Self::Save(cause) => cause.fmt(f),
            Self::Game(why) => f.write_str(why),
        }
    }
}

impl fmt::Display for Disconnect {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Left => f.write_str("the client left"),
            Self::TimedOut => f.write_str("the connection timed out"),
            Self::Kicked => f.write_str("the server removed the player"),
            Self::ServerClosed => f.write_str("the server closed"),
            Self::Forgotten => f.write_str("the server no longer knows this connection"),
            Self::Replaced => f.write_str("the same peer joined again"),
            Self::Backlog => f.write_str("the player fell too far behind with messages"),
            Self::TooFar => f.write_str("the round trip is too long for this tick rate"),
            Self::ServerFull => {
                f.write_str("the server is full; its setting `players` gives the seats")
            }
            Self::VersionMismatch { client, server } => {
                write!(
                    f,
                    "protocol version mismatch: the client speaks {client}, the server {server}"
                )
            }
            Self::SchemaMismatch { client, server } => {
                write!(
                    f,
                    "schema mismatch: the client has {client:016x}, the server {server:016x}"
                )?;
                f.write_str("; restart the side with the old rules. `foretick schema OLD.json NEW.json` says what differs")
            }
        }
    }
}

/// What is wrong with a recording.
#[cfg(feature = "record")]
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's text describes its fields")]
pub enum RecordingError {
    /// The file is not a recording.
    Foreign,
    /// Its format has a later `version` than this release reads.
    Newer { version: u8 },
    /// It ends before its first whole part.
    Empty,
    /// It, or the room to play it, is larger than 1 GiB.
    TooLarge,
    /// The part `at` that byte fails its checksum.
    Damaged { at: usize },
    /// The part `at` that byte does not follow the one before: a piece is missing, doubled or out
    /// of order.
    OutOfOrder { at: usize },
    /// It passes its checksums, but has something that no recorder writes.
    Malformed,
    /// It is a client's where a match's is needed, or the reverse.
    OtherSide { is_of_client: bool },
    /// It was made with a schema of another hash.
    OtherSchema { recorded: u64, given: u64 },
    /// Another build of the engine made it, so it can be played back and inspected, but not
    /// replayed.
    OtherRelease,
    /// More was recorded than could wait for the sink.
    Behind,
}

#[cfg(feature = "record")]
impl From<RecordingError> for Error {
    fn from(cause: RecordingError) -> Self {
        Self::Recording(cause)
    }
}

#[cfg(feature = "record")]
impl fmt::Display for RecordingError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Foreign => "this is not a foretick recording",
            Self::Newer { version } => {
                return write!(
                    f,
                    "the recording has format version {version}, which is newer than this release reads; update foretick"
                );
            }
            Self::Empty => "the recording is empty, or was cut short before its first whole part",
            Self::TooLarge => "the recording is larger than the limit of 1 GiB",
            Self::Damaged { at } => {
                return write!(
                    f,
                    "the recording is damaged at byte {at}; a copy of the bytes before that will open"
                );
            }
            Self::OutOfOrder { at } => {
                return write!(
                    f,
                    "a piece of the recording is missing, doubled or out of order at byte {at}; \
                     a copy of the bytes before that will open"
                );
            }
            Self::Malformed => "the recording is damaged: it has an entry that makes no sense",
            Self::OtherSide { is_of_client: true } => {
                "this is a client's recording; only a match's can be stepped again"
            }
            Self::OtherSide { .. } => {
                "this is a match's recording; only a client's can be replayed frame by frame"
            }
            Self::OtherSchema { recorded, given } => {
                return write!(
                    f,
                    "the recording's schema has the hash {recorded:016x}, and the one given {given:016x}"
                );
            }
            Self::OtherRelease => {
                "another build of foretick made this recording, and only that one can replay its frames; \
                 a Playback and `foretick inspect` still work"
            }
            Self::Behind => "the recording has ended, because it was not written out often enough",
        })
    }
}

/// What is wrong with a save.
#[cfg(feature = "record")]
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's text describes its fields")]
pub enum SaveError {
    /// The file is not a save.
    Foreign,
    /// Its format has a later `version` than this release reads.
    Newer { version: u8 },
    /// It ends too soon.
    Cut,
    /// It fails its checksum.
    Damaged,
    /// It passes that, but has something that no server writes.
    Malformed,
    /// Its schema has no record in common with the one given.
    OtherGame,
}

#[cfg(feature = "record")]
impl From<SaveError> for Error {
    fn from(cause: SaveError) -> Self {
        Self::Save(cause)
    }
}

#[cfg(feature = "record")]
impl fmt::Display for SaveError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Foreign => "this is not a foretick save",
            Self::Newer { version } => {
                return write!(f, "the save has format version {version}, which is newer than this release reads; update foretick");
            }
            Self::Cut => "the save was cut short",
            Self::Damaged => "the save is damaged: it fails its checksum",
            Self::Malformed => "the save is damaged: it has something that makes no sense",
            Self::OtherGame => "the save is of another game: the schema has none of its records",
        })
    }
}

// Saves hold these by their place in this list, so a new one goes last.
kept!(
    enum Disconnect {
        Left,
        TimedOut,
        Kicked,
        ServerClosed,
        Forgotten,
        Replaced,
        Backlog,
        ServerFull,
        TooFar,
        VersionMismatch { client: client, server: server },
        SchemaMismatch { client: client, server: server },
    }
);
