//! The client's work, in functions that the emulator finds by name to count their cycles.

use arena_rules::{Arena, SMALL_PACKET};
use foretick::{Client, Error, Game, Micros, World};

#[inline(never)]
#[unsafe(no_mangle)]
pub fn engine_receive(client: &mut Client, arrival: Micros, packet: &[u8]) -> Result<(), Error> {
    client.receive(arrival, packet)
}

#[inline(never)]
#[unsafe(no_mangle)]
pub fn engine_update(client: &mut Client, now: Micros) -> Result<(), Error> {
    client.update(now, &mut game_step)?;
    arena_rules::answer_level(client)
}

#[inline(never)]
#[unsafe(no_mangle)]
pub fn engine_poll<'b>(
    client: &mut Client,
    buffer: &'b mut [u8; SMALL_PACKET],
) -> Result<Option<&'b [u8]>, Error> {
    client.poll_packet(buffer)
}

#[inline(never)]
#[unsafe(no_mangle)]
fn game_step(world: &mut World) -> Result<(), Error> {
    Arena.step(world)
}
