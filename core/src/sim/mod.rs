//! A bad network and a whole match on simulated time, to test a game without sockets or waiting.
//!
//! ```
//! use foretick::sim::{LinkProfile, Match};
//! use foretick::{Client, ClientConfig, Error, Game, Player, SECOND, Schema, Server, ServerConfig, World, record};
//!
//! record! {
//!     struct Command { speed: f32 = real() }
//!     struct Car { x: f32 = real() }
//! }
//! const SCHEMA: Schema = Schema::new(30, Command::SHAPE).entities(&[Car::SHAPE]);
//!
//! struct Race;
//! impl Game for Race {
//!     fn on_join(&mut self, world: &mut World, player: Player) -> Result<(), Error> {
//!         world.spawn_for(player, &Car::default()).map(drop)
//!     }
//!     fn step(&mut self, world: &mut World) -> Result<(), Error> {
//!         world.controlled(|world, _, car: &mut Car, command: &Command| Ok(car.x += command.speed * world.dt()))
//!     }
//! }
//!
//! let mut sim = Match::new(Server::new(&SCHEMA, ServerConfig::new())?, Race, 1);
//! let me = sim.join(Client::new(&SCHEMA, ClientConfig::new())?, Race, LinkProfile::LOSSY)?;
//! sim.client_mut(me).set_input(&Command { speed: 2.0 })?;
//! sim.run(5 * SECOND)?;
//! let (_, car) = sim.client(me).mine::<Car>().next().unwrap();
//! assert!(car.x > 8.0);
//! # Ok::<(), Error>(())
//! ```

mod capacity;
mod link;
mod play;
mod profile;
pub(crate) mod schedule;
mod trace;

#[cfg(feature = "std")]
pub use crate::host::traces::{FileError, MAX_FILE_BYTES, Motion, TraceFormat};
pub use capacity::Capacity;
pub use link::{Link, LinkStats};
pub use play::{Match, Seated};
pub use profile::LinkProfile;
pub use trace::Trace;
