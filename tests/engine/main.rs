//! The engine through its public API, on simulated time.

#![allow(
    clippy::unit_arg,
    reason = "`Ok(it.x += 1)` keeps a rule of one statement to one line"
)]

mod arena;
mod attachment;
mod big_messages;
mod bots;
mod cheats;
mod checker;
mod clocks;
mod closing;
mod congestion;
mod connections;
mod contests;
mod crossed;
mod documents;
mod drawing;
mod edges;
mod effects;
mod envelope;
mod errors;
mod fairness;
mod far_players;
mod field_cases;
mod focus;
mod forged;
mod game;
mod guesses;
mod handles;
mod handovers;
mod happenings;
mod hidden;
mod instant;
mod lag_compensation;
mod large_worlds;
mod levels;
mod logs;
mod manual;
mod messages;
mod migration;
mod own_errors;
mod own_types;
mod parts;
mod paths;
mod picture;
mod pinned;
mod prediction;
mod recordings;
mod robustness;
mod roles;
mod saves;
mod schema;
mod secure;
mod seeds;
mod serial;
mod shared_coding;
mod sockets;
mod soft_floats;
mod spawns;
mod stalls;
mod stored;
mod stragglers;
mod structures;
mod teams;
mod tight_packets;
mod time_scale;
mod tiny_packets;
mod together;
mod traces;
mod transfers;
#[path = "../envelope/trial.rs"]
mod trial;
mod unbounded;
mod unreliable;
mod visits;
mod wire_vectors;
