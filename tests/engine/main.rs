//! The engine through its public API, on simulated time.

mod arena;
mod cheats;
mod checker;
mod congestion;
mod connections;
mod drawing;
mod effects;
mod envelope;
mod errors;
mod far_players;
mod field_cases;
mod game;
mod lag_compensation;
mod large_worlds;
mod logs;
mod manual;
mod messages;
mod parts;
mod pinned;
mod prediction;
mod robustness;
mod roles;
mod schema;
mod secure;
mod serial;
mod sockets;
mod soft_floats;
mod spawns;
mod stalls;
mod tight_packets;
mod traces;
mod transfers;
#[path = "../envelope/trial.rs"]
mod trial;
mod wire_vectors;
