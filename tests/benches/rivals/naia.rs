//! naia, in the loop that its docs give, with a property for each axis. Its limit on bandwidth is lifted, since by
//! default it would let 1,000 movers fall behind.

use std::time::Duration;

use foretick::Vec3;
use naia_client::transport::local::{LocalAddrCell, LocalClientSocket};
use naia_server::transport::local::{LocalServerSocket, LocalTransportHub};
use naia_server::{AuthEvent, ConnectEvent, RoomKey};
use naia_shared::{Instant, Message, Property, Protocol, Replicate, SignedInteger, TestClock};

use crate::Pair;
use crate::naia_world::{Entity, World};

#[derive(Message)]
pub struct Login;

/// In centimetres.
#[derive(Replicate)]
pub struct Mover {
    x: Property<SignedInteger<15>>,
    y: Property<SignedInteger<15>>,
    z: Property<SignedInteger<8>>,
}

pub struct Naia {
    server: naia_server::Server<Entity>,
    client: naia_client::Client<Entity>,
    worlds: [World; 2],
    hub: LocalTransportHub,
    room: RoomKey,
}

impl Naia {
    pub fn new(movers: usize) -> Self {
        TestClock::init(0);
        let protocol = || {
            let mut protocol = Protocol::builder();
            protocol
                .tick_interval(Duration::from_millis(33))
                .add_default_channels();
            protocol
                .add_message::<Login>()
                .add_component::<Mover>()
                .build()
        };
        let mut config = naia_server::ServerConfig::default();
        config.connection.bandwidth.target_bytes_per_sec = 1 << 26;
        let (mut server, mut client) = (
            naia_server::Server::new(config, protocol()),
            naia_client::Client::new(Default::default(), protocol()),
        );

        let hub = LocalTransportHub::new("127.0.0.1:1".parse().unwrap());
        hub.enable_packet_recording();
        server.listen(naia_server::transport::local::Socket::new(
            LocalServerSocket::new(hub.clone()),
            None,
        ));
        let (address, ask, answer, up, down) = hub.register_client();
        let cell = LocalAddrCell::new();
        cell.set_sync(hub.server_addr());
        let socket = LocalClientSocket::new_with_tokens(
            address,
            hub.server_addr(),
            ask,
            answer,
            up,
            down,
            cell,
            Default::default(),
            Default::default(),
        );
        client.auth(Login);
        client.connect(naia_client::transport::local::Socket::new(socket, None));

        let (mut worlds, room) = (<[World; 2]>::default(), server.create_room().key());
        for _ in 0..movers {
            let mover = Mover::new_complete(
                SignedInteger::new(0),
                SignedInteger::new(0),
                SignedInteger::new(0),
            );
            server
                .spawn_entity(&mut worlds[0])
                .insert_component(mover)
                .enter_room(&room);
        }
        Self {
            server,
            client,
            worlds,
            hub,
            room,
        }
    }
}

impl Pair for Naia {
    fn serve(&mut self, places: &[Vec3]) {
        TestClock::advance(33);
        let (server, world, now) = (&mut self.server, &mut self.worlds[0], Instant::now());
        server.receive_all_packets();
        server.process_all_packets(&mut *world, &now);
        let mut events = server.take_world_events();
        events
            .read::<AuthEvent<Login>>()
            .for_each(|(user, _)| server.accept_connection(&user));
        events
            .read::<ConnectEvent>()
            .for_each(|user| _ = server.room_mut(&self.room).add_user(&user));
        server.take_tick_events(&now);
        for (_, user, entity) in server.scope_checks_pending() {
            server.user_scope_mut(&user).include(&entity);
        }
        server.mark_scope_checks_pending_handled();
        for (mover, pos) in world.all_mut::<Mover>().zip(places) {
            *mover.x = SignedInteger::new((100.0 * pos.x) as i32);
            *mover.y = SignedInteger::new((100.0 * pos.y) as i32);
            *mover.z = SignedInteger::new((100.0 * pos.z) as i32);
        }
        server.send_all_packets(&mut *world);
    }

    fn take_bytes(&mut self) -> usize {
        let packets = self.hub.take_recorded_packets().into_iter();
        packets
            .filter(|(is_from_server, _)| *is_from_server)
            .map(|(_, packet)| packet.len())
            .sum()
    }

    fn watch(&mut self, places: &mut Vec<Vec3>) {
        let (client, world, now) = (&mut self.client, &mut self.worlds[1], Instant::now());
        client.receive_all_packets();
        client.process_all_packets(&mut *world, &now);
        client.take_world_events();
        client.take_tick_events(&now);
        client.send_all_packets(&mut *world);
        places.extend(
            world.all_mut::<Mover>().map(|it| {
                Vec3::new(it.x.get() as f32, it.y.get() as f32, it.z.get() as f32) * 0.01
            }),
        );
    }
}
