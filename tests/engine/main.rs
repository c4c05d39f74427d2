//! The engine through its public API, on simulated time.

mod arena;
mod cheats;
mod checker;
mod connections;
mod drawing;
mod effects;
mod errors;
mod field_cases;
mod game;
mod lag_compensation;
mod large_worlds;
mod manual;
mod messages;
mod parts;
mod prediction;
mod robustness;
mod roles;
mod schema;
mod secure;
mod serial;
mod sockets;
mod soft_floats;
mod spawns;
mod tight_packets;
mod traces;
mod wire_vectors;
