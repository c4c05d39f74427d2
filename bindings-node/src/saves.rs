//! Saves. One comes in as a message's long bytes do, and goes out a page at a time.

use alloc::boxed::Box;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::mem::take;

use foretick::raw;

use crate::context::{Arguments, Context, Engine, Outcome};
use crate::long::page;
use crate::setup::{install, settings};

/// Makes the schema that was just declared the earlier one.
pub fn keep_schema(cx: &mut Context, _: Arguments) -> Outcome {
    *cx.earlier = Some(cx.engine.schema().clone());
    Ok(0.0)
}

/// Gives the changes since that one, each with a zero after it.
pub fn changes(cx: &mut Context, [offset, ..]: Arguments) -> Outcome {
    if let Some(earlier) = cx.earlier.take() {
        let later = cx.engine.schema();
        let changes = earlier.with(|earlier| later.with(|later| later.changes_since(earlier)))?;
        let lines = changes.iter().map(|change| change.to_string() + "\0");
        *cx.long = lines.collect::<String>().into();
    }
    page(cx, offset)
}

/// Checks one, and gives its document.
pub fn open_save(cx: &mut Context, [offset, ..]: Arguments) -> Outcome {
    if offset == 0.0 {
        *cx.long = foretick::saved_schema(&take(cx.long))?.into();
    }
    page(cx, offset)
}

/// Takes the schema's document, and gives the save. The low bit of `flags` asks for the sessions, and
/// the next says that the tables were written.
pub fn save(cx: &mut Context, [offset, flags, _]: Arguments) -> Outcome {
    if offset == 0.0 {
        crate::world::note_writes(cx, (flags as u8 >> 1).into());
        let document: Vec<u8> = cx.long.split_off(0);
        let save = raw::save(
            cx.engine.server(),
            &String::from_utf8_lossy(&document),
            flags as u8 & 1 != 0,
        )?;
        cx.long.extend(save);
    }
    page(cx, offset)
}

/// As `build`. After so many bytes of the save may come a document, to record the match with.
pub fn restore(cx: &mut Context, [is_fork, wanted_work, len]: Arguments) -> Outcome {
    let given = take(cx.long);
    let (save, document) = given.split_at(len as usize);
    let earlier = cx.earlier.take().expect("a save comes with its schema");
    install(cx, wanted_work, |schema, numbers| {
        let mut server = earlier.with(|earlier| {
            raw::restore([earlier, schema], save, settings(numbers), is_fork != 0.0)
        })?;
        if !document.is_empty() {
            raw::record_server(&mut server, &String::from_utf8_lossy(document))?;
        }
        Ok(Engine::Server(Box::new(server)))
    })
}
