//! A message's long text and bytes. They may be more than `io` holds, so they go a page at a time.

use foretick::{Event, raw};

use crate::context::{Arguments, Context, Outcome};

/// Begins those of a message to send, which will be so many `bytes`.
pub fn begin_long(cx: &mut Context, [record, bytes, _]: Arguments) -> Outcome {
    let world = cx.engine.world();
    cx.long.clear();
    if bytes > raw::message_limit(world) as f64 {
        return Err(raw::too_large(world, record as usize, bytes as usize));
    }
    Ok(0.0)
}

pub fn give_long(cx: &mut Context, [len, ..]: Arguments) -> Outcome {
    cx.long.extend_from_slice(&cx.io.bytes[..len as usize]);
    Ok(0.0)
}

/// Gives a page of what a call has left in their place. After the last, they are empty again.
#[cfg(feature = "full")]
pub fn page(cx: &mut Context, offset: f64) -> Outcome {
    let rest = &cx.long[offset as usize..];
    let len = rest.len().min(cx.io.bytes.len());
    cx.io.bytes[..len].copy_from_slice(&rest[..len]);
    if len < cx.io.bytes.len() {
        cx.long.clear();
    }
    Ok(len as f64)
}

/// Gives a page of those from `start` to `end`, and returns its length. They are of a client's
/// event with that index, or of the message that a server is hearing.
pub fn take_long(cx: &mut Context, [event, start, end]: Arguments) -> Outcome {
    let message = match &mut *cx.engine {
        #[cfg(feature = "full")]
        crate::context::Engine::Server(server) => server.message(),
        other => match raw::event(other.client(), event as usize) {
            Some(Event::Message { message, .. }) => Some(message),
            _ => None,
        },
    };
    let wanted = &message.as_ref().map_or(&[][..], raw::long)[start as usize..end as usize];
    let len = wanted.len().min(cx.io.bytes.len());
    cx.io.bytes[..len].copy_from_slice(&wanted[..len]);
    Ok(len as f64)
}
