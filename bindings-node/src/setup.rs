//! Builds an engine from the schema and the settings that `ts/engine/engine.ts` gives.

use alloc::string::String;

use foretick::raw::{
    self, FIELD_OPTIONS, Form, Group, KindOptions, LAYERS, OwnedField, OwnedSchema, Settings, Value,
};
use foretick::{Client, ClientConfig, Schema};
#[cfg(feature = "full")]
use foretick::{Server, ServerConfig};

use crate::context::{Arguments, Context, Engine, Outcome};
use crate::io::{Io, Numbers, micros};

/// JavaScript's encoder writes only valid UTF-8.
fn text_of(bytes: &[u8]) -> &str {
    bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid())
}

pub fn begin_schema(cx: &mut Context, [tick_rate, ..]: Arguments) -> Outcome {
    *cx.engine = Engine::Planned(OwnedSchema::new(tick_rate as u32));
    Ok(0.0)
}

/// The text is its name. The numbers are its options, in the core's order.
pub fn add_record(cx: &mut Context, [group, text_len, _]: Arguments) -> Outcome {
    let name = text_of(&cx.io.bytes[..text_len as usize]);
    let mut numbers = Numbers(cx.io.numbers.iter());
    let [capacity, predict] = [0; 2].map(|_| numbers.given().map(|number| number as usize));
    let predict_within = numbers.given().map(|radius| radius as f32);
    let [attachable, outlives_owner, unreliable] = [0; 3].map(|_| numbers.next() == 1.0);
    let options = KindOptions {
        capacity,
        predict,
        predict_within,
        attachable,
        outlives_owner,
        unreliable,
    };
    cx.engine
        .schema()
        .add_record(Group::ALL[group as usize], name, options);
    Ok(0.0)
}

/// The text is its name and then its choices, with zeros between. The numbers are its type's two
/// arguments, three for each of the options, and two for each layer around it, from the innermost.
fn given_field(io: &Io, of: f64, text_len: f64) -> OwnedField {
    let mut names = io.bytes[..text_len as usize]
        .split(|&byte| byte == 0)
        .map(text_of);
    let mut numbers = Numbers(io.numbers.iter());
    let arguments = [0; 2].map(|_| numbers.next() as i64);
    let mut owned = OwnedField::new(names.next().unwrap_or_default(), of as usize, arguments);
    owned.choices = names.map(String::from).collect();
    let field = &mut owned.field;
    for (_, form) in FIELD_OPTIONS {
        let (Some(first), second, third) = (numbers.given(), numbers.next(), numbers.next()) else {
            continue;
        };
        *field = match form {
            Form::Flag(set) => set(*field),
            Form::Number(set) => set(*field, first as f32),
            Form::Axes(set) => set(*field, [first as f32, second as f32, third as f32]),
            Form::Range(set) => set(*field, first as f32, second as f32),
            Form::OneOf(_, set) => set(*field, first as usize),
        };
    }
    while let Some(layer) = numbers.given() {
        *field = LAYERS[layer as usize].2(*field, numbers.next() as usize);
    }
    owned
}

/// The last so many fields that were added become its `members`.
pub fn add_field(cx: &mut Context, [of, text_len, members]: Arguments) -> Outcome {
    let mut field = given_field(&cx.io, of, text_len);
    let fields = cx.engine.schema().fields_mut();
    field.members = fields.split_off(fields.len() - members as usize);
    fields.push(field);
    Ok(0.0)
}

/// Gives the initial words of a field's element, and returns how many they are.
pub fn blank(cx: &mut Context, [of, text_len, _]: Arguments) -> Outcome {
    let field = given_field(&cx.io, of, text_len).field;
    Ok(cx
        .io
        .row
        .iter_mut()
        .zip(raw::blank(&field))
        .map(|(place, word)| *place = word)
        .count() as f64)
}

/// Gives its high half and its low half.
pub fn schema_hash(cx: &mut Context, _: Arguments) -> Outcome {
    let hash = cx.engine.schema().hash()?;
    cx.io
        .give(&[(hash >> 32) as u32, hash as u32].map(f64::from));
    Ok(0.0)
}

/// The numbers have a value for each setting, in the core's order.
pub fn settings<T: Settings>(mut numbers: Numbers) -> T {
    let mut settings = T::default();
    T::default().list(&mut |item| {
        let given = match item.value {
            Value::Smoothing(_) => numbers.smoothing().map(Value::Smoothing),
            Value::Flag(_) => numbers.given().map(|on| Value::Flag(on != 0.0)),
            Value::Count(_) => numbers.given().map(|count| Value::Count(count as i64)),
            Value::Duration(_) => numbers
                .given()
                .map(|millis| Value::Duration(micros(millis))),
            _ => numbers.given().map(Value::Number),
        };
        given.map(|value| settings.set(item.name[0], value));
    });
    settings
}

pub fn build(cx: &mut Context, [is_server, wanted_work, _]: Arguments) -> Outcome {
    install(cx, wanted_work, |schema, numbers| match is_server != 0.0 {
        #[cfg(feature = "full")]
        true => Ok(Engine::Server(
            Server::new(schema, settings::<ServerConfig>(numbers))?.into(),
        )),
        _ => Ok(Engine::Client(
            Client::new(schema, settings::<ClientConfig>(numbers))?.into(),
        )),
    })
}

/// Gives how many words and slots the tables have, and returns the bytes of the engine's storage.
pub fn install(
    cx: &mut Context,
    wanted_work: f64,
    make: impl FnOnce(&Schema, Numbers) -> Result<Engine, foretick::Error>,
) -> Outcome {
    *cx.wanted_work = wanted_work as u32;
    let words;
    (*cx.engine, words) = cx.engine.schema().with(|schema| {
        let mut engine = make(schema, Numbers(cx.io.numbers.iter()))?;
        let words = match &mut engine {
            #[cfg(feature = "full")]
            Engine::Server(server) => Server::words(schema, server.config()),
            other => Client::words(schema, other.client().config()),
        };
        Ok::<_, foretick::Error>((engine, words))
    })?;
    let world = cx.engine.world();
    cx.long.reserve_exact(raw::message_limit(world));
    cx.io.give(&[
        raw::words(world).len() as f64,
        (raw::slots(world).len() / raw::SLOT_WORDS) as f64,
    ]);
    Ok(8.0 * words as f64)
}

/// Gives a record's initial words, and its place in the tables.
pub fn describe(cx: &mut Context, [record, ..]: Arguments) -> Outcome {
    let world = cx.engine.world();
    let record = record as usize;
    raw::initial(world, record, cx.io.row)?;
    let columns = raw::columns(world, record)?;
    cx.io.give(
        &[
            columns.first_slot,
            columns.slots,
            columns.first_word,
            columns.cells,
        ]
        .map(|it| it as f64),
    );
    Ok(0.0)
}
