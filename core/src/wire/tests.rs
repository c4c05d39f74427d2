//! Whatever a codec writes, it reads back, and to the very bit.

extern crate std;

use std::vec::Vec;

use super::column::{read_column, write_column};
use super::*;
use crate::time::{SendInterval, SnapshotNumber, TickNumber};
use crate::{Disconnect, Player, Random};

/// Any size of number is as likely as any other.
fn any(random: &mut Random) -> u32 {
    (random.next_u64() as u32)
        .checked_shr(random.below(33))
        .unwrap_or(0)
}

fn written(write: impl FnOnce(&mut Writer)) -> Vec<u8> {
    let mut buffer = [0; 1200];
    let mut out = Writer::new(&mut buffer);
    write(&mut out);
    let len = out.finish();
    buffer[..len].to_vec()
}

fn for_seeds(check: impl Fn(&mut Random)) {
    (0..5000).for_each(|seed| check(&mut Random::new(seed)));
}

#[test]
fn numbers() {
    for_seeds(|random| {
        let value = any(random);
        let wide = random.next_u64();
        let bits = random.below(65);
        let near = random.next_u64() as i64 >> 8;
        let packet = written(|out| {
            out.wide(wide, bits);
            out.small(value);
            out.about(value, bits % 9);
            out.signed(value as i32);
            out.sized(value);
            out.low(near as u32, 12);
        });
        let mut from = Reader::new(&packet);
        assert_eq!(u128::from(from.wide(bits)), u128::from(wide) % (1 << bits));
        assert_eq!(
            (from.small(), from.about(bits % 9), from.signed()),
            (Some(value), Some(value), Some(value as i32))
        );
        assert_eq!(
            (
                from.sized(),
                from.near(near + i64::from(random.below(4095)) - 2047, 12)
            ),
            (value, near)
        );
        assert_eq!(from.finish(), Some(()));
    });
}

#[test]
fn columns() {
    for_seeds(|random| {
        let share = random.fraction();
        let shift = random.below(32);
        let errors: Vec<_> = (0..=random.below(BLOCK as u32))
            .map(|_| u32::from(random.fraction() < share) * (any(random) >> shift))
            .collect();
        let packet = written(|out| write_column(out, &errors));
        let mut read = std::vec![1; errors.len()];
        let mut from = Reader::new(&packet);
        assert_eq!(
            (read_column(&mut from, &mut read), from.finish(), read),
            (Some(()), Some(()), errors)
        );
    });
}

#[test]
fn headers() {
    for_seeds(|random| {
        let tick = TickNumber(any(random).into());
        let interval = SendInterval(1 + random.below(60) as u8);
        let epoch = random.below(4) as u8;
        let older = random.below(29) as u16;
        let backs = (0..4).chain((1..=older).map(|nth| 3 + nth * nth));
        let acks = Acks {
            newest: interval.last_snapshot(tick) - i64::from(any(random) as u16),
            list: backs
                .map(|back| Acked {
                    back,
                    parts: any(random) as u16,
                })
                .collect(),
            timing: Timing::new(tick.0, tick.0 + 4000 * i64::from(older)),
        };
        let packet = written(|out| {
            UpHeader {
                era: epoch == 1,
                epoch,
                tick,
                acks: acks.clone(),
            }
            .write(out, interval, 9000)
        });
        let read = UpHeader::read(&mut Reader::new(&packet), tick - MAX_LEAD, interval).unwrap();
        assert_eq!(
            (read.epoch, read.tick, read.acks.newest, read.acks.timing),
            (epoch, tick, acks.newest, acks.timing)
        );
        assert!(read.acks.list == acks.list);

        let late = 500 * i64::from(any(random) as u16);
        let held = 500 * i64::from(any(random) as u16);
        let lead = any(random) as i16;
        let snapshot = SnapshotNumber(tick.0);
        let echo = Some(Echo {
            epoch,
            tick: interval.tick_of(snapshot) + i64::from(lead),
            held,
            count: epoch,
        });
        let backlog = (older > 9).then(|| Backlog {
            behind: older,
            next_press: random.below(4096) as u16,
        });
        let roster = (older % 2 == 1).then_some(lead as u16);
        let era = (epoch == 2).then_some(older > 5);
        let speed = FULL_SPEED - older;
        let lag = (epoch == 3).then_some(Lag {
            player: Player(older),
            subticks: lead as u16,
            is_of_press: older < 5,
        });
        let cut = older.is_multiple_of(3).then_some(Cut {
            age: older as u8,
            survivors: lead as u16,
        });
        // With an era, the whole number travels.
        let newest = snapshot + if era.is_some() { 1 << 20 } else { FAR_BEHIND };
        let status = Some(Status {
            plan: None,
            late,
            had_input: epoch < 2,
            skipped: older,
            echo,
            backlog,
            roster,
            era,
            speed,
            lag,
        });
        let packet = written(|out| {
            _ = DownHeader {
                snapshot,
                part: 0,
                completes: epoch.is_multiple_of(2),
                status,
                cut,
            }
            .write(out, interval)
        });
        let read = DownHeader::read(&mut Reader::new(&packet), newest, interval).unwrap();
        let status = read.status.unwrap();
        let echo = read.status.unwrap().echo.unwrap();
        assert_eq!(
            (
                read.snapshot,
                status.late,
                status.had_input,
                read.completes,
                status.skipped
            ),
            (snapshot, late, epoch < 2, epoch.is_multiple_of(2), older)
        );
        assert_eq!(
            (status.backlog, status.roster, read.cut),
            (backlog, roster, cut)
        );
        assert_eq!((status.era, status.speed, status.lag), (era, speed, lag));
        assert_eq!(
            (
                echo.epoch,
                echo.tick - interval.tick_of(snapshot),
                echo.held,
                echo.count
            ),
            (epoch, lead.into(), held, epoch)
        );
    });
}

#[test]
fn joining_and_leaving() {
    for_seeds(|random| {
        let tag = Tag::choose(random.next_u64(), [Tag::NONE; 3]);
        let nonce = any(random);
        let repeat = any(random) as u8;
        let schema = random.next_u64();
        let packet_limit = 32
            + random.below(if random.clone().below(2) == 0 {
                100
            } else {
                16_000
            }) as u16;
        let history = 4 + random.below(16_000) as u16;
        let message_limit = MessageLimit(any(random) as u16);
        let limits = Limits {
            history,
            view: any(random) as u16,
            packet_limit,
            message_limit,
            is_observed: repeat > 99,
        };
        let player = Player(random.below(65_535) as u16);
        let arrived = schema as i64 & ((1 << 52) - 1);
        let held = i64::from(nonce >> 8);
        let reasons = [
            Disconnect::Kicked,
            Disconnect::ServerFull,
            Disconnect::SchemaMismatch {
                client: 0,
                server: schema,
            },
        ];
        let reason = reasons[random.below(3) as usize];
        for control in [
            Control::Hello(Hello {
                nonce,
                repeat,
                schema,
                old_tag: tag,
                limits,
            }),
            Control::Welcome(Welcome {
                nonce,
                repeat,
                tag,
                player,
                arrived,
                held,
                seed: !nonce,
                send_interval: SendInterval(repeat | 1),
                packet_limit,
                hold_seconds: nonce as u16,
                press_timeout: PressTimeout(!repeat),
                message_limit,
            }),
            Control::Refusal { nonce, reason },
            Control::Goodbye {
                tag,
                reason,
                after: (repeat > 0).then_some(Ends([Some(nonce), None, Some(!nonce)])),
            },
        ] {
            let mut packet = [0; 64];
            let len = match control {
                Control::Hello(_) | Control::OtherVersion { .. } => {
                    control.write::<false>(&mut packet)
                }
                _ => control.write::<true>(&mut packet),
            };
            let mut from = Reader::new(&packet[..len]);
            assert!(Tag::read(&mut from) == Tag::NONE);
            assert!(
                Control::read::<true>(&mut from.clone()).or(Control::read::<false>(&mut from))
                    == Some(control)
            );
        }
    });
}
