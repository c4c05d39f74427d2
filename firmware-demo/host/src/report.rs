//! A bot plays, the arena comes to rest, and what happened is measured.

use anyhow::{Context, Result};
use arena_rules::{Ball, Bot, Command, Ship, Shot};
use foretick::{Micros, SECOND};
use serde_json::{Value, json};

use crate::player::Pilot;
use crate::server::LocalMatch;

/// The ships are at rest once their picture has not changed over this many snapshots.
const STILL_SNAPSHOTS: u64 = 30;
/// Other people's ships may never stop.
const LONGEST_REST: Micros = 20 * SECOND;

pub fn play(
    pilot: &mut Pilot,
    duration: Micros,
    seed: u64,
    local: Option<LocalMatch>,
) -> Result<Value> {
    while pilot.client.mine::<Ship>().next().is_none() {
        pilot.frame(|_, _| Ok(Command::default()))?;
    }
    let (mut bot, began, first_tick) = (Bot::new(seed), pilot.now(), pilot.client.world().tick());
    let (before, mut frames, mut sums) = (pilot.client.stats(), 0.0, [0.0; 4]);
    while frames == 0.0 || pilot.now() - began < duration {
        pilot.frame(|client, now| Ok(bot.command(client, now)))?;
        let now = pilot.client.stats();
        let figures = [
            millis(now.rtt.unwrap_or(0)),
            millis(now.jitter),
            millis(now.drawn_delay),
            100.0 * f64::from(now.loss),
        ];
        sums.iter_mut()
            .zip(figures)
            .for_each(|(sum, figure)| *sum += figure);
        frames += 1.0;
    }
    let (played, ticks) = (
        pilot.client.stats(),
        (pilot.client.world().tick() - first_tick).max(1) as f64,
    );

    local.iter().for_each(LocalMatch::rest);
    let has_rested = rest(pilot, local.is_some())?;
    let (client, stats) = (&pilot.client, pilot.client.stats());
    let (id, drawn) = client
        .mine::<Ship>()
        .next()
        .context("the own ship is gone")?;
    // Another process's server can be known only by what it sends.
    let (truth, applied) = match local.map(LocalMatch::stop).transpose()? {
        Some(server) => (
            server.world().get::<Ship>(id).ok(),
            client
                .player()
                .and_then(|me| server.player_stats(me))
                .map(|it| it.presses),
        ),
        None => (client.confirmed::<Ship>(id), None),
    };
    let [rtt, jitter, delay, loss] = sums.map(|sum| rounded(sum / frames));
    Ok(json!({
        "rtt_ms": rtt,
        "jitter_ms": jitter,
        "loss_percent": loss,
        "drawn_delay_ms": delay,
        "corrections": stats.corrections,
        "replayed_ticks": stats.replayed_ticks,
        "resyncs": stats.resyncs,
        "presses_sent": stats.presses,
        "presses_applied": applied,
        "came_to_rest": has_rested,
        "rest_error": truth.map(|truth| truth.pos.distance(drawn.pos)),
        "bytes_down_per_tick": rounded((played.received.bytes - before.received.bytes) as f64 / ticks),
        "bytes_up_per_tick": rounded((played.sent.bytes - before.sent.bytes) as f64 / ticks),
    }))
}

/// Lets go of the controls until all ships are still, or if others play on, until the own one is.
fn rest(pilot: &mut Pilot, waits_for_all: bool) -> Result<bool> {
    let (deadline, mut picture, mut still_since) = (pilot.now() + LONGEST_REST, Vec::new(), 0);
    while pilot.now() < deadline {
        pilot.frame(|_, _| Ok(Command::default()))?;
        let (client, snapshots) = (&pilot.client, pilot.client.stats().snapshots);
        let ships: Vec<_> = if waits_for_all {
            client.view::<Ship>().collect()
        } else {
            client.mine::<Ship>().collect()
        };
        if ships != picture || (waits_for_all && client.view::<Shot>().next().is_some()) {
            (picture, still_since) = (ships, snapshots);
        } else if snapshots - still_since >= STILL_SNAPSHOTS {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Prints the confirmed world every second, for as long as the match lasts.
pub fn watch(pilot: &mut Pilot) -> Result<()> {
    loop {
        let (next, client) = (pilot.now() + SECOND, &pilot.client);
        let ships = client.view::<Ship>().filter_map(|(id, _)| {
            client
                .confirmed::<Ship>(id)
                .map(|it| json!({"id": id.to_bits(), "x": it.pos.x, "y": it.pos.y, "hp": it.hp}))
        });
        let balls = client.view::<Ball>().filter_map(|(id, _)| {
            client
                .confirmed::<Ball>(id)
                .map(|it| json!({"id": id.to_bits(), "x": it.pos.x, "y": it.pos.y}))
        });
        println!(
            "{}",
            json!({"ships": ships.collect::<Value>(), "balls": balls.collect::<Value>()})
        );
        while pilot.now() < next {
            pilot.frame(|_, _| Ok(Command::default()))?;
        }
    }
}

pub fn print(figures: &Value, as_json: bool) {
    match figures.as_object().filter(|_| !as_json) {
        Some(figures) => figures
            .iter()
            .filter(|(_, value)| !value.is_null())
            .for_each(|(name, value)| println!("{name:<21}{value}")),
        None => println!("{figures}"),
    }
}

pub fn millis(time: Micros) -> f64 {
    time as f64 / 1e3
}

pub fn rounded(figure: f64) -> f64 {
    (figure * 100.0).round() / 100.0
}
