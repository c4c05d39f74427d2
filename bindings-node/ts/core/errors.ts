/** The base of every error that foretick throws. */
export class ForetickError extends Error {
  override name = "ForetickError";
}

/** The schema cannot work. */
export class SchemaError extends ForetickError {
  override name = "SchemaError";
}

/** A field, kind, message, effect or option of that name does not exist. */
export class UnknownNameError extends ForetickError {
  override name = "UnknownNameError";
}

/** A value is NaN, of the wrong type, too long, or out of range for a setting. */
export class InvalidValueError extends ForetickError {
  override name = "InvalidValueError";
}

/** The entity no longer exists. */
export class StaleEntityError extends ForetickError {
  override name = "StaleEntityError";
}

/** The entity is drawn or remote, and cannot be written here. */
export class ReadOnlyError extends ForetickError {
  override name = "ReadOnlyError";
}

/** There is no room for another entity of that kind. */
export class TableFullError extends ForetickError {
  override name = "TableFullError";
}

/** The message was not sent, because a queue is full. */
export class QueueFullError extends ForetickError {
  override name = "QueueFullError";
}

/** What a player owns and predicts does not fit one packet. */
export class PredictedTooLargeError extends ForetickError {
  override name = "PredictedTooLargeError";
}

/** The call is not allowed on this side, inside a step, or after `close()`. */
export class NotAllowedError extends ForetickError {
  override name = "NotAllowedError";
}

/** The server turned this client away. */
export class RefusedError extends ForetickError {
  override name = "RefusedError";
}

/** A recording cannot be read, played or written. */
export class RecordingError extends ForetickError {
  override name = "RecordingError";
}
