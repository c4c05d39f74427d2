//! Builds an engine from a schema and settings that `ts/setup.ts` wrote to `io`.

use alloc::boxed::Box;
use alloc::vec::Vec;

use foretick::parts::{Decay, Smoothing};
use foretick::{Audience, Blend, Client, ClientConfig, Error, Field, Predict, Schema, Shape, field, raw};

#[cfg(feature = "full")]
use foretick::{Seat, Server, ServerConfig};

use crate::calls::{Arguments, Outcome};
use crate::io::{Io, micros};
use crate::{Engine, Unit};

/// Seats on the heap that a server borrows for good, and that are freed after it.
#[cfg(feature = "full")]
#[derive(Default)]
pub struct Seats(Option<core::ptr::NonNull<[Seat<'static>]>>);

#[cfg(feature = "full")]
impl Drop for Seats {
    fn drop(&mut self) {
        if let Some(seats) = self.0 {
            // SAFETY: it came from `Box::leak`, and the unit drops its server first.
            drop(unsafe { Box::from_raw(seats.as_ptr()) });
        }
    }
}

/// The numbers in turn. NaN stands for an option that was left out.
pub struct Numbers<'n>(pub core::slice::Iter<'n, f64>);

impl Numbers<'_> {
    pub fn next(&mut self) -> f64 {
        self.0.next().copied().unwrap_or(f64::NAN)
    }

    pub fn given(&mut self) -> Option<f64> {
        Some(self.next()).filter(|number| !number.is_nan())
    }

    pub fn smoothing(&mut self) -> Option<Smoothing> {
        let (code, [time, clamp, snap]) = (self.given(), [0; 3].map(|_| self.next() as f32));
        let decay = [Decay::Off, Decay::Exponential(time / 1e3), Decay::Linear(time / 1e3)];
        Some(Smoothing::new(*decay.get(code? as usize)?).limits(clamp, snap))
    }
}

fn read_field<'n>(numbers: &mut Numbers, names: &mut &'n [&'n str]) -> Field<'n> {
    let name = names.split_off_first().copied().unwrap_or_default();
    let [code, a, b, count, audience, flags] = [0; 6].map(|_| numbers.next());
    let mut field = match code as u8 {
        0 => field::boolean(),
        1 => field::button(),
        2 => field::integer(a as i32, b as i32),
        3 => field::choice(names.split_off(..a as usize).unwrap_or_default()),
        4 => field::real(),
        5 => field::vec2(),
        6 => field::vec3(),
        7 => field::angle(),
        8 => field::quat(),
        9 => field::entity(),
        10 => field::text(a as usize),
        11 => field::bytes(a as usize),
        _ => field::root_motion(),
    };
    field = field
        .named(name)
        .array(count as usize)
        .audience([Audience::All, Audience::Owner, Audience::Server][audience as usize]);
    for (bit, option) in [Field::latched, Field::watched, Field::position].into_iter().enumerate() {
        field = if flags as u32 >> bit & 1 != 0 { option(field) } else { field };
    }
    for option in [Field::precision, Field::watch_precision, Field::tolerance] {
        field = numbers.given().map_or(field, |value| option(field, value as f32));
    }
    field =
        numbers.given().zip(numbers.given()).map_or(field, |(min, max)| field.range(min as f32, max as f32));
    let blends = [Blend::Linear, Blend::Hermite, Blend::Angle, Blend::Slerp, Blend::Step];
    numbers.given().map_or(field, |blend| field.blend(blends[blend as usize]))
}

fn with_schema(io: &Io, text_len: f64, then: impl FnOnce(&Schema, &mut Numbers) -> Outcome) -> Outcome {
    let (mut names, mut fields, mut shapes) = (Vec::new(), Vec::new(), Vec::new());
    for name in io.bytes[..text_len as usize].split(|&byte| byte == 0) {
        // SAFETY: a TextEncoder wrote these, and it writes only whole characters.
        names.push(unsafe { str::from_utf8_unchecked(name) });
    }
    let (mut numbers, mut names) = (Numbers(io.numbers.iter()), &names[..]);
    let [rate, entities, singletons, messages, effects, all_fields] = [0; 6].map(|_| numbers.next() as usize);
    for _ in 0..all_fields {
        fields.push(read_field(&mut numbers, &mut names));
    }
    let mut fields = &fields[..];
    for name in names {
        let mut shape = Shape::new(name, fields.split_off(..numbers.next() as usize).unwrap_or_default());
        shape = numbers.given().map_or(shape, |capacity| shape.capacity(capacity as usize));
        let predictors = [Predict::Owner, Predict::Everyone, Predict::Nobody];
        shapes.push(numbers.given().map_or(shape, |who| shape.predict(predictors[who as usize])));
    }
    let mut rest = &shapes[..];
    let [entities, singletons, messages, effects] =
        [entities, singletons, messages, effects].map(|len| rest.split_off(..len).unwrap_or_default());
    let schema = Schema::new(rate as u32, rest[0])
        .entities(entities)
        .singletons(singletons)
        .messages(messages)
        .effects(effects);
    then(&schema, &mut numbers)
}

macro_rules! read_settings {
    ($config:ident, $numbers:ident, counts: [$($count:ident)*], times: [$($time:ident)*]) => {
        $($config.$count = $numbers.given().map_or($config.$count, |value| value as _);)*
        $($config.$time = $numbers.given().map_or($config.$time, micros);)*
        $config.check_determinism = $numbers.given() == Some(1.0);
    };
}

#[cfg(feature = "full")]
fn server_config(numbers: &mut Numbers) -> ServerConfig {
    let mut config = ServerConfig::new();
    read_settings!(config, numbers,
        counts: [players send_interval history view radius packet_limit budget message_queue messages_per_tick effect_queue seed start_tick],
        times: [max_rewind timeout]);
    config
}

fn client_config(numbers: &mut Numbers) -> ClientConfig {
    let mut config = ClientConfig::new();
    read_settings!(config, numbers,
        counts: [history view prediction predicted_values spawns packet_limit message_queue effect_queue],
        times: [max_extrapolation timeout]);
    config.smoothing = numbers.smoothing().unwrap_or(config.smoothing);
    config.remote_smoothing = numbers.smoothing().unwrap_or(config.remote_smoothing);
    config
}

/// Builds the engine in the unit's block. If that is too small, returns the words that it needs.
fn engine(unit: &mut Unit, is_server: bool, text_len: f64) -> Outcome {
    with_schema(&unit.io, text_len, |schema, numbers| {
        let block = core::mem::take(&mut unit.block);
        let built = match is_server {
            #[cfg(feature = "full")]
            true => {
                let config = server_config(numbers);
                let seats = (0..config.players.min(1 << 14)).map(|_| Seat::default()).collect();
                let seats = unit.seats.0.insert(Box::leak(seats).into());
                // SAFETY: nothing else uses the seats until they are dropped, after the server.
                Server::new_in(schema, config, block, unsafe { seats.as_mut() })
                    .map(|it| Engine::Server(Box::new(it)))
            }
            _ => Client::new_in(schema, client_config(numbers), block).map(|it| Engine::Client(Box::new(it))),
        };
        match built {
            Err(Error::StorageTooSmall { needed, .. }) => Ok(needed as f64),
            built => built.map(|engine| unit.engine = engine).map(|()| 0.0),
        }
    })
}

/// Returns the words of storage that are needed, or else zero. It then gives where the world's words
/// and slots are, and for a client the picture's words and handles. A unit is built only once.
pub fn build(unit: &mut Unit, [is_server, text_len, wanted_work]: Arguments) -> Outcome {
    unit.wanted_work = wanted_work as u32;
    let needed = engine(unit, is_server != 0.0, text_len)?;
    if needed > 0.0 {
        return Ok(needed);
    }
    let (words, slots) = raw::tables(unit.engine.world());
    let world = [words.len() as f64, (slots.len() / 4) as f64, unit.io.offset(words), unit.io.offset(slots)];
    unit.io.give(&world);
    if let Engine::Client(client) = &unit.engine {
        let (words, ids) = raw::picture(client);
        (unit.io.numbers[4], unit.io.numbers[5]) = (unit.io.offset(words), unit.io.offset(ids));
    }
    Ok(0.0)
}

pub fn describe(unit: &mut Unit, [record, ..]: Arguments) -> Outcome {
    let columns = raw::describe(unit.engine.world(), record as usize, unit.io.row)?;
    unit.io.give(&[columns.first_slot, columns.slots, columns.first_word].map(|number| number as f64));
    Ok(0.0)
}
