//! The names of the engine's enums. Each match here is exhaustive, so a new variant does not
//! compile without one.

use crate::named::named;
use crate::parts::{Decay, TargetMode};
use crate::{Despawn, Disconnect, Draw, Error, Finding, Role, Status, Work};

named! {
    Disconnect {
        Left = "left", TimedOut = "timed_out", Kicked = "kicked", ServerClosed = "server_closed",
        Forgotten = "forgotten", Replaced = "replaced", Backlog = "backlog", ServerFull = "server_full",
        VersionMismatch = "version_mismatch", SchemaMismatch = "schema_mismatch", TooFar = "too_far",
    }
    Status { Connecting = "connecting", Connected = "connected", Disconnected = "disconnected" }
    Role { Authority = "authority", Predicted = "predicted", Remote = "remote", Local = "local" }
    Despawn { Died = "died", LeftView = "left_view", Refused = "refused" }
    Finding { Diverged = "diverged", Swallowed = "swallowed" }
    Work {
        Step = "step", Join = "on_join", Leave = "on_leave", Message = "on_message", Relevance = "relevance",
        BeforeRollback = "before_rollback", AfterReset = "after_reset",
    }
    Decay { Exponential = "exponential", Linear = "linear", Off = "off" }
    Draw { Interpolate = "interpolate", Snap = "snap", Target = "target", Lead = "lead" }
    TargetMode { Snap = "snap", Linear = "linear", Extrapolate = "extrapolate" }
    ErrorClass {
        Schema = "SchemaError", InvalidValue = "InvalidValueError", StaleEntity = "StaleEntityError",
        ReadOnly = "ReadOnlyError", TableFull = "TableFullError", QueueFull = "QueueFullError",
        PredictedTooLarge = "PredictedTooLargeError", NotAllowed = "NotAllowedError", Refused = "RefusedError",
        Recording = "RecordingError",
    }
}

/// The class of exception that an error is in the other languages. Its name is the class's own.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[allow(missing_docs, reason = "each is documented where it is a class")]
pub enum ErrorClass {
    Schema,
    InvalidValue,
    StaleEntity,
    ReadOnly,
    TableFull,
    QueueFull,
    PredictedTooLarge,
    NotAllowed,
    Refused,
    Recording,
}

impl From<&Error> for ErrorClass {
    fn from(error: &Error) -> Self {
        match error {
            Error::Schema { .. } | Error::TooLargeForPacket { .. } | Error::NotInSchema { .. } => {
                Self::Schema
            }
            Error::Setting { .. }
            | Error::NotFinite { .. }
            | Error::TooLong { .. }
            | Error::MessageTooLarge { .. }
            | Error::WrongKind { .. }
            | Error::TwoClocks { .. }
            | Error::UnknownPlayer(_) => Self::InvalidValue,
            Error::StaleEntity(_) => Self::StaleEntity,
            Error::ReadOnly { .. } => Self::ReadOnly,
            Error::TableFull { .. } => Self::TableFull,
            Error::QueueFull { .. } => Self::QueueFull,
            Error::PredictedTooLarge { .. } => Self::PredictedTooLarge,
            Error::Refused(_) => Self::Refused,
            #[cfg(feature = "secure")]
            Error::Session(_) => Self::Refused,
            #[cfg(feature = "record")]
            Error::Recording(_) => Self::Recording,
            #[cfg(feature = "record")]
            Error::Save(_) => Self::InvalidValue,
            Error::StorageTooSmall { .. }
            | Error::BufferTooSmall { .. }
            | Error::NotPredicted { .. }
            | Error::WrittenTwice { .. }
            | Error::NotAllowed { .. }
            | Error::Game(_) => Self::NotAllowed,
        }
    }
}
