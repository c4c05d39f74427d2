//! The parts and the simulated link, each behind a handle. `ts/parts.ts` numbers their methods
//! alike.

use alloc::boxed::Box;
use alloc::vec;
use alloc::vec::Vec;

use foretick::parts::*;
use foretick::raw::{self, AnyValue, Confirmed, TickWindow, Turn};
use foretick::sim::{Link, LinkProfile, Trace};
use foretick::{Error, Tick};

use crate::io::Numbers;
use crate::io::{Io, NONE, micros, millis};
use crate::secure::Secure;

type Arguments = [f64; 3];
type Outcome = Result<f64, Error>;

enum Part {
    SendTimes(Box<SendTimes<1024>>),
    Rtt(Rtt),
    FixedStep(FixedStep, foretick::raw::Remainder),
    Window(TickWindow),
    Offset(CorrectionOffset<AnyValue>),
    Targets(Vec<TargetInterpolator<AnyValue>>),
    Snapshots(Box<SnapshotBuffer<AnyValue, 64>>),
    Playout(Box<Playout>),
    Link(Box<Link>, Vec<(i64, Option<i64>)>),
    Secure(Secure),
}

#[derive(Default)]
pub struct Parts {
    parts: Vec<Option<Part>>,
    free: Vec<usize>,
}

/// Makes the part of that number from the numbers in `io`, and returns its handle.
pub fn make(all: &mut Parts, io: &mut Io, [which, ..]: Arguments) -> Outcome {
    let n = &mut Numbers(io.numbers.iter());
    let part = match which as u8 {
        0 => Part::SendTimes(Box::default()),
        1 => {
            let rtt = n
                .given()
                .map_or(Ok(Rtt::new()), |gain| Rtt::new().gain(gain as f32))?;
            Part::Rtt(if n.next() != 0.0 {
                rtt.start_at_zero()
            } else {
                rtt
            })
        }
        2 => {
            let clock = FixedStep::new(n.next() as u32)?;
            Part::FixedStep(
                n.given()
                    .map_or(clock.clone(), |most| clock.max_ticks(most as u32)),
                Default::default(),
            )
        }
        3 => Part::Window(TickWindow::new(n.next() as usize)),
        4 => Part::Offset(CorrectionOffset::new(n.smoothing().unwrap_or_default())),
        5 => {
            let count = n.next() as usize;
            let mode = [
                TargetMode::Snap,
                TargetMode::Linear,
                TargetMode::Extrapolate,
            ][n.next() as usize];
            let one = TargetInterpolator::new(read_value(n), mode);
            Part::Targets(vec![
                n.given().map_or(one, |window| one
                    .window(window as f32 / 1e3));
                count
            ])
        }
        6 => {
            let buffer = SnapshotBuffer::new(micros(n.next()))
                .max_extrapolation(n.given().map_or(Playout::MAX_EXTRAPOLATION, micros));
            Part::Snapshots(Box::new(if n.next() != 0.0 {
                buffer.hermite()
            } else {
                buffer
            }))
        }
        7 => Part::Playout(Box::new(
            Playout::new(micros(n.next()))
                .max_extrapolation(n.given().map_or(Playout::MAX_EXTRAPOLATION, micros)),
        )),
        8 => Part::Link(
            Box::new(Link::new(LinkProfile::PERFECT, n.next() as u64)?),
            Vec::new(),
        ),
        9 => Part::Secure(Secure::peers(io)?),
        _ => Part::Secure(Secure::client(io)?),
    };
    let Parts { parts, free } = all;
    let handle = free.pop().unwrap_or(parts.len());
    parts.resize_with(parts.len().max(handle + 1), || None);
    parts[handle] = Some(part);
    Ok(handle as f64)
}

pub fn free(all: &mut Parts, _: &mut Io, [handle, ..]: Arguments) -> Outcome {
    if all
        .parts
        .get_mut(handle as usize)
        .and_then(Option::take)
        .is_some()
    {
        all.free.push(handle as usize);
    }
    Ok(0.0)
}

/// Its sort, and four numbers.
fn read_value(numbers: &mut Numbers) -> AnyValue {
    AnyValue::new(numbers.next() as u8, [0; 4].map(|_| numbers.next() as f32))
}

fn read_delta(numbers: &mut Numbers) -> foretick::Vec3 {
    [0; 3].map(|_| numbers.next() as f32).into()
}

fn give(io: &mut Io, value: Option<AnyValue>) -> f64 {
    value.map_or(NONE, |value| {
        io.give(&value.parts().map(f64::from));
        0.0
    })
}

/// Calls a part's method with one argument, and any more in `io`.
pub fn invoke(all: &mut Parts, io: &mut Io, [handle, method, a]: Arguments) -> Outcome {
    let method = method as u8;
    let n = &mut Numbers(io.numbers.iter());
    match (
        all.parts[handle as usize]
            .as_mut()
            .expect("a part is freed only once nothing refers to it"),
        method,
    ) {
        (Part::SendTimes(it), 0) => it.sent(a as i64 as u16, micros(n.next())),
        (Part::SendTimes(it), _) => {
            return Ok(millis(it.acknowledge(a as i64 as u16, micros(n.next()))));
        }
        (Part::Rtt(it), 0) => it.sample(micros(a), micros(n.next()), micros(n.next())),
        (Part::Rtt(it), _) => {
            return Ok(millis(
                [it.smoothed(), Some(it.deviation()), it.minimum()][a as usize],
            ));
        }
        (Part::FixedStep(it, remainder), 0) => {
            return Ok(it.advance(remainder.whole(a * 1e3)).into());
        }
        (Part::FixedStep(it, _), _) => {
            return Ok([
                it.fraction().into(),
                millis(it.until_next()),
                it.dropped() as f64,
            ][a as usize]);
        }
        (Part::Window(it), 0) => return Ok(it.push(a as Tick) as f64),
        (Part::Window(it), 1) => {
            return Ok(match it.confirm(a as Tick) {
                Confirmed::Held(position) => position as f64,
                Confirmed::Missing => -1.0,
                Confirmed::Stale => NONE,
            });
        }
        (Part::Window(it), _) => {
            let ticks = it.ticks();
            io.give(
                &[
                    ticks.start,
                    ticks.end,
                    it.position(ticks.start) as i64,
                    it.overwritten() as i64,
                ]
                .map(|number| number as f64),
            );
        }
        (Part::Offset(it), 0) => it.correct(read_value(n), read_value(n)),
        (Part::Offset(it), 1) => it.advance(a as f32 / 1e3),
        (Part::Offset(it), 2) => {
            let drawn = it.apply(read_value(n));
            io.give(&drawn.parts().map(f64::from));
        }
        (Part::Offset(it), _) => it.clear(),
        (Part::Targets(all), 0) => all[a as usize].set_target(read_value(n), read_delta(n)),
        (Part::Targets(all), 1) => all.iter_mut().for_each(|one| one.set_enabled(a != 0.0)),
        (Part::Targets(all), 2) => TargetInterpolator::advance_all(all, a as f32 / 1e3, &mut []),
        (Part::Targets(all), _) => {
            io.numbers
                .chunks_exact_mut(4)
                .zip(&all[a as usize..])
                .for_each(|(place, one)| {
                    place.copy_from_slice(&one.value().parts().map(f64::from))
                });
        }
        (Part::Snapshots(it), 0) => it.push(micros(a), micros(n.next()), read_value(n)),
        (Part::Snapshots(it), 1) => return Ok(give(io, it.sample(micros(a)))),
        (Part::Snapshots(it), 2) => return Ok(give(io, it.draw(micros(a)))),
        (Part::Snapshots(it), 3) => return Ok(millis(it.drawn_time())),
        (Part::Snapshots(it), _) => it.clear(),
        (Part::Playout(it), 0) => it.observe(micros(a), micros(n.next())),
        (Part::Playout(it), _) => return Ok(millis(it.advance(micros(a)))),
        (Part::Link(link, samples), _) => return invoke_link(link, samples, io, method, a),
        (Part::Secure(it), _) => return it.invoke(io, method, a),
    }
    Ok(0.0)
}

fn invoke_link(
    link: &mut Link,
    samples: &mut Vec<(i64, Option<i64>)>,
    io: &mut Io,
    method: u8,
    a: f64,
) -> Outcome {
    let n = &mut Numbers(io.numbers.iter());
    match method {
        0 => link.send(micros(a), &io.bytes[..n.next() as usize]),
        1 => {
            let Some((arrival, packet)) = link.receive(micros(a)) else {
                return Ok(NONE);
            };
            io.numbers[0] = millis(arrival);
            io.bytes[..packet.len()].copy_from_slice(packet);
            return Ok(packet.len() as f64);
        }
        2 => return Ok(millis(link.next_arrival())),
        3 => link.lose_next(a as u32),
        // A trace comes a page at a time, and then the profile that uses it.
        4 => samples.extend((0..a as usize).map(|_| (micros(n.next()), n.given().map(micros)))),
        5 => {
            let mut profile = LinkProfile::NAMES
                .get(a as usize)
                .and_then(|name| LinkProfile::named(name))
                .unwrap_or(LinkProfile::PERFECT);
            [&mut profile.rtt, &mut profile.jitter]
                .into_iter()
                .for_each(|time| *time = n.given().map_or(*time, micros));
            for share in [
                &mut profile.loss,
                &mut profile.burst,
                &mut profile.duplicates,
                &mut profile.reordering,
            ] {
                *share = n.given().map_or(*share, |given| given as f32);
            }
            profile.bandwidth = n.given().map(|bits| bits as u64).or(profile.bandwidth);
            profile.queue = n.given().map_or(profile.queue, |bytes| bytes as usize);
            profile.mtu = n.given().map(|bytes| bytes as usize);
            profile.tcp = n.given().is_some();
            profile.trace = n
                .given()
                .map(|_| Trace::new(core::mem::take(samples)))
                .transpose()?;
            link.set_profile(profile)?;
        }
        6 => return Ok(io.listed(&link.stats())),
        _ => return Ok(millis(link.queue_delay())),
    }
    Ok(0.0)
}

/// `interp_to`, `chase` or `lead`.
pub fn blend(_: &mut Parts, io: &mut Io, [which, dt, speed]: Arguments) -> Outcome {
    let n = &mut Numbers(io.numbers.iter());
    let current = read_value(n);
    let target = read_value(n);
    let dt = dt as f32 / 1e3;
    let speed = speed as f32;
    let value = match which as u8 {
        0 => interp_to(current, target, dt, speed),
        1 => chase(current, target, dt, speed),
        _ => lead(
            current,
            target,
            read_delta(n),
            n.given().map(micros),
            dt,
            speed,
        ),
    };
    Ok(give(io, Some(value)))
}

/// For a simulated match: the numbers are when the server's tick is due, and each client's frame.
/// Gives the new time, and returns the client whose turn it is, -1 for the server's, or none.
pub fn next_turn(_: &mut Parts, io: &mut Io, [mut now, end, clients]: Arguments) -> Outcome {
    let n = &mut Numbers(io.numbers.iter());
    let turn = raw::next_turn(
        &mut now,
        end,
        n.given(),
        [],
        (0..clients as usize).map(|_| n.given()),
    );
    io.give(&[now]);
    Ok(turn.map_or(NONE, |turn| {
        if let Turn::Frame(client) = turn {
            client as f64
        } else {
            -1.0
        }
    }))
}
