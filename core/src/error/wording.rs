//! What each error says. It does without `core::fmt`, which a browser or a firmware would pay for in size.

use core::fmt;

use super::{Disconnect, Error};

type Out<'o> = &'o mut dyn FnMut(&[u8]);

#[derive(Clone, Copy)]
enum Piece<'p> {
    Text(&'p [u8]),
    Number(u64),
    Hash(u64),
}

/// Puts the pieces in place of the template's `%` signs.
fn say(out: Out, template: &str, pieces: &[Piece]) {
    let mut pieces = pieces.iter();
    for text in template.as_bytes().split(|&byte| byte == b'%') {
        out(text);
        let (mut number, base, least) = match pieces.next() {
            Some(&Piece::Number(number)) => (number, 10, 1),
            Some(&Piece::Hash(hash)) => (hash, 16, 16),
            Some(Piece::Text(text)) => {
                out(text);
                continue;
            }
            None => continue,
        };
        let (mut digits, mut start) = ([0; 20], 20);
        while number > 0 || digits.len() - start < least {
            start -= 1;
            digits[start] = b"0123456789abcdef"[(number % base) as usize];
            number /= base;
        }
        out(&digits[start..]);
    }
}

impl Error {
    /// Gives the message in pieces of UTF-8.
    pub(crate) fn describe(&self, out: Out) {
        use Piece::{Number, Text};
        let (text, count) =
            (|text: &'static str| Text(text.as_bytes()), |count: &usize| Number(*count as u64));
        let id = |entity: &crate::Entity| Number(entity.to_bits().into());
        let (template, pieces): (_, &[Piece]) = match self {
            Self::Schema { record, field, problem } => {
                let dot = if field.bytes().is_empty() { "" } else { "." };
                ("schema: %%% %", &[Text(record.bytes()), text(dot), Text(field.bytes()), text(problem)])
            }
            Self::TooLargeForPacket { record, bytes, room } => (
                "schema: % can take % bytes, but a packet has room for %",
                &[Text(record.bytes()), count(bytes), count(room)],
            ),
            Self::Setting { name, expected } => ("% must be %", &[text(name), text(expected)]),
            Self::StorageTooSmall { needed, given } => {
                ("the storage has % words, but % are needed", &[count(given), count(needed)])
            }
            Self::BufferTooSmall { needed, given } => {
                ("the packet buffer has % bytes, but the packet limit is %", &[count(given), count(needed)])
            }
            Self::NotFinite { record, field } => {
                ("%.% was set to NaN or infinity", &[Text(record.bytes()), Text(field.bytes())])
            }
            Self::TooLong { bytes, capacity } => {
                ("% bytes do not fit a field of %", &[count(bytes), count(capacity)])
            }
            Self::TableFull { kind, capacity } => (
                "cannot spawn another %: all % places in its table are taken",
                &[Text(kind.bytes()), count(capacity)],
            ),
            Self::NotInSchema { record, role } => {
                ("the schema does not list % as %", &[Text(record.bytes()), text(role)])
            }
            Self::WrongKind { entity, expected, actual } => {
                ("entity % is of kind %, not %", &[id(entity), Text(actual.bytes()), Text(expected.bytes())])
            }
            Self::StaleEntity(entity) => ("entity % no longer exists", &[id(entity)]),
            Self::ReadOnly { entity, kind } => (
                "entity % (%) is read-only here, because this client does not predict it",
                &[id(entity), Text(kind.bytes())],
            ),
            Self::NotPredicted { kind } => (
                "a client's step can spawn only what it owns and predicts; spawn this % on the server alone",
                &[Text(kind.bytes())],
            ),
            Self::NotAllowed { call, why } => ("% is not allowed %", &[text(call), text(why)]),
            Self::UnknownPlayer(player) => ("player % is not known here", &[Number(player.0.into())]),
            Self::QueueFull { message, player: Some(player) } => (
                "% was not sent: the queue to player % is full",
                &[Text(message.bytes()), Number(player.0.into())],
            ),
            Self::QueueFull { message, player: None } => {
                ("% was not sent: the queue is full", &[Text(message.bytes())])
            }
            Self::PredictedTooLarge { player, limit } => (
                "what player % owns and predicts does not fit one packet of % bytes",
                &[Number(player.0.into()), count(limit)],
            ),
            Self::Refused(reason) => {
                out(b"could not join: ");
                return reason.describe(out);
            }
            #[cfg(feature = "secure")]
            Self::Session(end) => (end.text(), &[]),
            Self::Game(why) => ("%", &[text(why)]),
        };
        say(out, template, pieces);
    }
}

impl Disconnect {
    fn describe(&self, out: Out) {
        let (template, pieces): (_, &[Piece]) = match *self {
            Self::Left => ("the client left", &[]),
            Self::TimedOut => ("the connection timed out", &[]),
            Self::Kicked => ("the server removed the player", &[]),
            Self::ServerClosed => ("the server closed", &[]),
            Self::Forgotten => ("the server no longer knows this connection", &[]),
            Self::Replaced => ("the same peer joined again", &[]),
            Self::Backlog => ("the player stopped acknowledging messages", &[]),
            Self::ServerFull => ("the server is full", &[]),
            Self::VersionMismatch { client, server } => (
                "protocol version mismatch: the client speaks %, the server %",
                &[Piece::Number(client.into()), Piece::Number(server.into())],
            ),
            Self::SchemaMismatch { client, server } => (
                "schema mismatch: the client has %, the server %",
                &[Piece::Hash(client), Piece::Hash(server)],
            ),
        };
        say(out, template, pieces);
    }
}

#[cfg(feature = "secure")]
impl super::SessionEnd {
    fn text(self) -> &'static str {
        match self {
            Self::Denied => "could not join: the server is full",
            Self::NoAnswer => concat!(
                "could not join: the server did not answer. It is not running there or is insecure, ",
                "or the token is expired, used before, or made for another key or address"
            ),
            Self::TokenExpired => "could not join: the connect token expired",
            Self::TimedOut => "the secure session timed out; joining again takes a new token",
            Self::Closed => "the secure session was closed; joining again takes a new token",
        }
    }
}

fn display(f: &mut fmt::Formatter, describe: impl FnOnce(Out)) -> fmt::Result {
    let mut result = Ok(());
    // A name that was too long may have been cut within a character.
    describe(&mut |piece| {
        result = result.and_then(|()| piece.utf8_chunks().try_for_each(|chunk| f.write_str(chunk.valid())))
    });
    result
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        display(f, |out| self.describe(out))
    }
}

impl fmt::Display for Disconnect {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        display(f, |out| self.describe(out))
    }
}
