//! The parts and the simulated link, each behind a handle.

use alloc::boxed::Box;
use alloc::vec;
use alloc::vec::Vec;

use foretick::parts::*;
use foretick::raw::{self, AnyValue, Confirmed, TickWindow, Turn};
use foretick::sim::{Capacity, Link, LinkProfile, Trace};
use foretick::{Error, Tick};

use crate::io::Numbers;
use crate::io::{Io, NONE, micros, millis};
use crate::methods::{Kind, Method, lacking};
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

pub fn part_names(_: &mut Parts, io: &mut Io, _: Arguments) -> Outcome {
    Ok(io.text(&[Kind::NAMES, Method::NAMES].join(",")))
}

/// Makes a part of that kind from the numbers in `io`, and returns its handle.
pub fn make(all: &mut Parts, io: &mut Io, [kind, ..]: Arguments) -> Outcome {
    let n = &mut Numbers(io.numbers.iter());
    let part = match Kind::numbered(kind) {
        Kind::SendTimes => Part::SendTimes(Box::default()),
        Kind::Rtt => {
            let rtt = n
                .given()
                .map_or(Ok(Rtt::new()), |gain| Rtt::new().gain(gain as f32))?;
            Part::Rtt(if n.next() != 0.0 {
                rtt.start_at_zero()
            } else {
                rtt
            })
        }
        Kind::FixedStep => {
            let clock = FixedStep::new(n.next() as u32)?;
            Part::FixedStep(
                n.given()
                    .map_or(clock.clone(), |most| clock.max_ticks(most as u32)),
                Default::default(),
            )
        }
        Kind::Window => Part::Window(TickWindow::new(n.next() as usize)),
        Kind::Offset => Part::Offset(CorrectionOffset::new(n.smoothing().unwrap_or_default())),
        Kind::Targets => {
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
        Kind::Snapshots => {
            let buffer = SnapshotBuffer::new(micros(n.next()))
                .max_extrapolation(n.given().map_or(Playout::MAX_EXTRAPOLATION, micros));
            Part::Snapshots(Box::new(if n.next() != 0.0 {
                buffer.hermite()
            } else {
                buffer
            }))
        }
        Kind::Playout => Part::Playout(Box::new(
            Playout::new(micros(n.next()))
                .max_extrapolation(n.given().map_or(Playout::MAX_EXTRAPOLATION, micros)),
        )),
        Kind::Link => Part::Link(
            Box::new(Link::new(LinkProfile::PERFECT, n.next() as u64)?),
            Vec::new(),
        ),
        Kind::Peers => Part::Secure(Secure::peers(io)?),
        Kind::SecureClient => Part::Secure(Secure::client(io)?),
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
    let method = Method::numbered(method);
    let n = &mut Numbers(io.numbers.iter());
    match (
        all.parts[handle as usize]
            .as_mut()
            .expect("a part is freed only once nothing refers to it"),
        method,
    ) {
        (Part::SendTimes(it), Method::Send) => it.sent(a as i64 as u16, micros(n.next())),
        (Part::SendTimes(it), Method::Acknowledge) => {
            return Ok(millis(it.acknowledge(a as i64 as u16, micros(n.next()))));
        }
        (Part::Rtt(it), Method::Sample) => it.sample(micros(a), micros(n.next()), micros(n.next())),
        (Part::Rtt(it), Method::Smoothed) => return Ok(millis(it.smoothed())),
        (Part::Rtt(it), Method::Deviation) => return Ok(millis(it.deviation())),
        (Part::Rtt(it), Method::Minimum) => return Ok(millis(it.minimum())),
        (Part::FixedStep(it, remainder), Method::Advance) => {
            return Ok(it.advance(remainder.whole(a * 1e3)).into());
        }
        (Part::FixedStep(it, _), Method::Fraction) => return Ok(it.fraction().into()),
        (Part::FixedStep(it, _), Method::UntilNext) => return Ok(millis(it.until_next())),
        (Part::FixedStep(it, _), Method::Dropped) => return Ok(it.dropped() as f64),
        (Part::Window(it), Method::Push) => return Ok(it.push(a as Tick) as f64),
        (Part::Window(it), Method::Confirm) => {
            return Ok(match it.confirm(a as Tick) {
                Confirmed::Held(position) => position as f64,
                Confirmed::Missing => -1.0,
                Confirmed::Stale => NONE,
            });
        }
        (Part::Window(it), Method::Held) => {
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
        (Part::Offset(it), Method::Correct) => it.correct(read_value(n), read_value(n)),
        (Part::Offset(it), Method::Advance) => it.advance(a as f32 / 1e3),
        (Part::Offset(it), Method::Apply) => {
            let drawn = it.apply(read_value(n));
            io.give(&drawn.parts().map(f64::from));
        }
        (Part::Offset(it), Method::Clear) => it.clear(),
        (Part::Targets(all), Method::SetTarget) => {
            all[a as usize].set_target(read_value(n), read_delta(n))
        }
        (Part::Targets(all), Method::SetEnabled) => {
            all.iter_mut().for_each(|one| one.set_enabled(a != 0.0))
        }
        (Part::Targets(all), Method::Advance) => {
            TargetInterpolator::advance_all(all, a as f32 / 1e3, &mut [])
        }
        (Part::Targets(all), Method::Values) => {
            io.numbers
                .chunks_exact_mut(4)
                .zip(&all[a as usize..])
                .for_each(|(place, one)| {
                    place.copy_from_slice(&one.value().parts().map(f64::from))
                });
        }
        (Part::Snapshots(it), Method::Push) => it.push(micros(a), micros(n.next()), read_value(n)),
        (Part::Snapshots(it), Method::Sample) => return Ok(give(io, it.sample(micros(a)))),
        (Part::Snapshots(it), Method::Draw) => return Ok(give(io, it.draw(micros(a)))),
        (Part::Snapshots(it), Method::DrawnTime) => return Ok(millis(it.drawn_time())),
        (Part::Snapshots(it), Method::Clear) => it.clear(),
        (Part::Playout(it), Method::Observe) => it.observe(micros(a), micros(n.next())),
        (Part::Playout(it), Method::Advance) => return Ok(millis(it.advance(micros(a)))),
        (Part::Link(link, samples), _) => return invoke_link(link, samples, io, method, a),
        (Part::Secure(it), _) => return it.invoke(io, method, a),
        _ => lacking(),
    }
    Ok(0.0)
}

fn invoke_link(
    link: &mut Link,
    samples: &mut Vec<(i64, Option<i64>)>,
    io: &mut Io,
    method: Method,
    a: f64,
) -> Outcome {
    let n = &mut Numbers(io.numbers.iter());
    match method {
        Method::Send => link.send(micros(a), &io.bytes[..n.next() as usize]),
        Method::Receive => {
            let Some((arrival, packet)) = link.receive(micros(a)) else {
                return Ok(NONE);
            };
            io.numbers[0] = millis(arrival);
            io.bytes[..packet.len()].copy_from_slice(packet);
            return Ok(packet.len() as f64);
        }
        Method::NextArrival => return Ok(millis(link.next_arrival())),
        Method::LoseNext => link.lose_next(a as u32),
        // A trace and a capacity come a page at a time, and then the profile that uses them.
        Method::AddSamples => {
            samples.extend((0..a as usize).map(|_| (micros(n.next()), n.given().map(micros))))
        }
        Method::SetProfile => {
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
            profile.fading |= n.given().is_some();
            let mut samples = core::mem::take(samples).into_iter();
            if let Some(count) = n.given() {
                profile.trace = Some(Trace::new(samples.by_ref().take(count as usize))?);
            }
            if n.given().is_some() {
                profile.capacity = Some(Capacity::new(samples.map(|(time, _)| time))?);
            }
            link.set_profile(profile)?;
        }
        Method::Stats => return Ok(io.listed(&link.stats())),
        Method::QueueDelay => return Ok(millis(link.queue_delay())),
        _ => lacking(),
    }
    Ok(0.0)
}

/// `interp_to`, `chase` or `lead`.
pub fn blend(_: &mut Parts, io: &mut Io, [method, dt, speed]: Arguments) -> Outcome {
    let n = &mut Numbers(io.numbers.iter());
    let current = read_value(n);
    let target = read_value(n);
    let dt = dt as f32 / 1e3;
    let speed = speed as f32;
    let value = match Method::numbered(method) {
        Method::InterpTo => interp_to(current, target, dt, speed),
        Method::Chase => chase(current, target, dt, speed),
        Method::Lead => lead(
            current,
            target,
            read_delta(n),
            n.given().map(micros),
            dt,
            speed,
        ),
        _ => lacking(),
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
