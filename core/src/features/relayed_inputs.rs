//! Other players' inputs, for a client that predicts their entities.
//! [`Predict::WithInputs`](crate::Predict::WithInputs) turns this on.
//!
//! An entity of such a kind carries its owner's input for the coming tick in cells of its own. So
//! the input reaches just the clients that predict the entity, and costs bytes only as it changes.

use crate::client::hooks::ClientHooks;
use crate::client::prediction::GivenInput;
use crate::client::{Client, ClientConfig};
use crate::ids::{Owner, TableSlot};
use crate::schema::{Kind, Layout, Sizes};
use crate::server::hooks::ServerHooks;
use crate::server::{Seat, Server};
use crate::storage::{Storage, stored};
use crate::world::{Guest, Role, Slot, World, WorldHooks};
use crate::{Entity, Error, Player};

stored! {
    /// On a client, an entity for each other player whose input it knows.
    pub(crate) struct Relays(sizes: &Sizes) {
        slices {
            pub slots: [TableSlot; sizes.relaying_slots],
        }
        values {
            pub len: usize = 0,
        }
    }
    sound if |it| it.len <= it.slots.len();
}

/// The cell that says whether the input is a guess. The input follows, up to the kind's last cell.
fn guess_cell(layout: &Layout, kind: &Kind) -> usize {
    kind.table.cells() - layout.declared_input().len() - 1
}

/// Changes the `nth` cell from the guess cell on, in the committed state.
fn set_relayed(World { layout, table, .. }: &mut World, at: TableSlot, nth: usize, count: i32) {
    let kind = &layout.kinds()[usize::from(table.slots()[at].kind)];
    let cell = guess_cell(layout, kind) + nth;
    table.set_count(
        &layout.cells(kind)[cell],
        kind.table.word(cell, kind.table.index(at)),
        count,
    );
}

pub(crate) struct OnServer;

impl ServerHooks for OnServer {
    fn before_snapshot(&self, server: &mut Server) {
        for number in 0..server.world.layout.kinds().len() {
            let kind = server.world.layout.kinds()[number];
            if kind.relays_input() {
                server
                    .world
                    .table
                    .used(&kind)
                    .for_each(|index| relay(server, kind.table.slot(index)));
            }
        }
    }
}

/// Gives an entity what is known of its owner's input for the coming tick.
fn relay(
    Server {
        world,
        seats,
        config,
        ..
    }: &mut Server,
    at: TableSlot,
) {
    let slot = world.table.slots()[at];
    let Some(owner) = slot.owner.player().filter(|_| slot.is_alive()) else {
        return;
    };
    let Seat {
        scratch: input,
        inputs,
        connection,
        ..
    } = &mut seats.all[owner.index()];
    let tick = world.tick + 1;

    if connection.is_playing() || connection.is_bot {
        inputs.peek(
            tick,
            &world.layout,
            config.patience(world.layout.tick_rate),
            input,
        );
    } else {
        inputs.let_go(&world.layout, input);
    }
    for at in world.layout.references(world.layout.input()) {
        input[at] = world
            .id_from(owner, Entity::from_word(input[at]))
            .unwrap_or_default()
            .to_word();
    }
    set_relayed(world, at, 0, (!inputs.has(tick)).into());
    for nth in 0..world.layout.declared_input().len() {
        set_relayed(world, at, nth + 1, input[nth]);
    }
}

pub(crate) struct OnClient;

impl OnClient {
    pub const fn words(sizes: &Sizes, _: &ClientConfig) -> u64 {
        Relays::size(sizes)
    }
}

impl ClientHooks for OnClient {
    fn build<'a>(&self, client: &mut Client<'a>, sizes: &Sizes, storage: &mut Storage<'a>) {
        client.world.features.relayed_inputs = Some(Relays::new(sizes, storage));
        client.world.add_hooks(const { &(&InWorld as _) });
    }

    fn after_news(&self, client: &mut Client) {
        list_relays(&mut client.world);
    }

    fn before_step(&self, client: &mut Client, _: GivenInput) {
        list_relays(&mut client.world);
    }

    /// Turns other players' inputs into guesses for the next step: held, with no press or motion.
    fn after_step(&self, Client { world, .. }: &mut Client) {
        for nth in 0.. {
            let Some(at) = world.table.nth_stepped(nth) else {
                break;
            };
            if !world.kind_at(at).relays_input() {
                continue;
            }
            set_relayed(world, at, 0, 1);
            for cell in 0..world.layout.declared_input().len() {
                if world.layout.declared_input()[cell].is_counted() {
                    set_relayed(world, at, cell + 1, 0);
                }
            }
        }
    }
}

fn list_relays(
    World {
        features,
        layout,
        table,
        me,
        ..
    }: &mut World,
) {
    let Some(relays) = &mut features.relayed_inputs else {
        return;
    };
    relays.len = 0;
    for at in table.stepped() {
        let slot = table.slots()[at];
        let carries_input = slot.is_alive()
            && slot.role() == Role::Predicted
            && layout.kinds()[usize::from(slot.kind)].relays_input();
        let is_known = |&other: &TableSlot| table.slots()[other].owner == slot.owner;
        if carries_input
            && ![Owner::NOBODY, *me].contains(&slot.owner)
            && !relays.slots[..relays.len].iter().any(is_known)
        {
            let known = &relays.slots[..relays.len];
            let place = known.partition_point(|&other| table.slots()[other].owner.0 < slot.owner.0);
            relays.slots.copy_within(place..relays.len, place + 1);
            relays.slots[place] = at;
            relays.len += 1;
        }
    }
}

struct InWorld;

impl WorldHooks for InWorld {
    fn guest(&self, world: &World, nth: usize) -> Option<Guest> {
        let relays = world.features.relayed_inputs.as_ref()?;
        let at = *relays.slots[..relays.len].get(nth)?;
        let kind = world.kind_at(at);
        let cell = guess_cell(&world.layout, kind);
        Some(Guest {
            player: world.table.slots()[at].owner.player()?,
            is_guess: world.table.count_rows(kind).get(cell, kind.table.index(at)) != 0,
            input: (at, cell + 1),
        })
    }

    /// Another player's spawn appears when the server tells of it. Meanwhile the step gets a
    /// stand-in to work on.
    fn spawn(
        &self,
        world: &mut World,
        kind: &Kind,
        owner: Player,
    ) -> Option<Result<(usize, Slot), Error>> {
        world.guest(owner).filter(|_| !world.work.is_idle())?;
        Some(
            world
                .local_slot(kind, Owner::of(owner))
                .map(|(index, mut slot)| {
                    slot.set(Slot::FLEETING, true);
                    (index, slot)
                }),
        )
    }

    /// Removes the stand-ins.
    fn end_work(&self, World { layout, table, .. }: &mut World, _: bool) {
        for kind in layout.kinds() {
            for index in kind.scope.len()..table.used(kind).end {
                if table.slots()[kind.table.slot(index)].has(Slot::FLEETING) {
                    table.remove(kind, index, false);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn a_client_knows_the_input_of_a_player_whose_entity_it_predicts() {
        let mut pair = Pair::new(&BARE.entities(&[Body::SHAPE.predict(Predict::WithInputs)]));
        let bot = pair.server.add_bot().unwrap();
        let command = Command {
            push: 0.5,
            fire: false,
        };
        pair.server.set_bot_input(bot, &command).unwrap();
        pair.run(5, &mut idle);
        assert!(pair.client.world().input::<Command>(bot).is_err());
        pair.world().spawn_for(bot, &body(0.0)).unwrap();
        pair.run(10, &mut idle);
        assert_eq!(pair.client.world().input(bot), Ok(command));
        assert_eq!(pair.client.world().players().collect::<Vec<_>>(), [ME, bot]);
    }
}
