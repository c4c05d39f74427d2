//! A server's or a client's settings, by name, so that a later release finds those that it still
//! has.

use crate::bits::{Reader, Writer};
use crate::checkpoint::Plain;
use crate::parts::{Decay, Smoothing};
use crate::reflect::{Listed, Settings, Value};

pub(super) fn write_settings(out: &mut Writer, config: &impl Listed) {
    config.list(&mut |item| {
        out.counted_bytes(item.name[0].as_bytes());
        let (sort, bits) = match item.value {
            Value::Flag(on) => (0, on.into()),
            Value::Count(count) => (1, count as u64),
            Value::Duration(time) => (2, time as u64),
            Value::Number(number) => (3, number.to_bits()),
            Value::Smoothing(smoothing) => {
                out.put(4, 8);
                return write_smoothing(out, smoothing);
            }
            _ => unreachable!("no setting is of that sort"),
        };
        out.put(sort, 8);
        out.wide(bits, 64);
    });
}

/// Shows `visit` each setting's name and value.
pub(super) fn list_settings(
    body: &[u8],
    mut visit: impl FnMut(&str, Value<'static>),
) -> Option<()> {
    let from = &mut Reader::new(body);
    while !from.rest().is_empty() {
        let name = core::str::from_utf8(from.counted_bytes()?).ok()?;
        let value = match from.take(8) {
            0 => Value::Flag(from.wide(64) != 0),
            1 => Value::Count(i64::read(from)?),
            2 => Value::Duration(i64::read(from)?),
            3 => Value::Number(f64::read(from)?),
            4 => Value::Smoothing(read_smoothing(from)?),
            _ => return None,
        };
        visit(name, value);
    }
    Some(())
}

pub(crate) fn read_settings<T: Settings>(body: &[u8]) -> Option<T> {
    let mut config = T::default();
    list_settings(body, |name, value| _ = config.set(name, value)).map(|()| config)
}

pub(crate) fn write_smoothing(out: &mut Writer, smoothing: Smoothing) {
    let (sort, time) = match smoothing.decay {
        Decay::Off => (0, 0.0),
        Decay::Exponential(time) => (1, time),
        Decay::Linear(time) => (2, time),
    };
    out.put(sort, 8);
    [time, smoothing.clamp_distance, smoothing.snap_distance].write(out);
}

pub(crate) fn read_smoothing(from: &mut Reader) -> Option<Smoothing> {
    let sort = from.take(8) as usize;
    let [time, clamp_distance, snap_distance] = Plain::read(from)?;
    let decay = *[Decay::Off, Decay::Exponential(time), Decay::Linear(time)].get(sort)?;
    Some(Smoothing {
        decay,
        clamp_distance,
        snap_distance,
    })
}
