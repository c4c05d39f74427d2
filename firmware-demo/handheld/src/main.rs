//! The arena on a microcontroller with no heap: the same client and the same rules as on a PC.

#![no_std]
#![no_main]

mod board;
mod controls;
mod engine;
mod floats;
mod link;
mod pairing;
mod ports;
mod scene;
mod screen;
mod session;

use arena_rules::{CLIENT_PLAN, ClientBlock, LocalEngines, LocalMatch, LocalMemory};
use embedded_graphics::pixelcolor::Rgb565;
use embedded_graphics::prelude::{DrawTarget, RgbColor};
use foretick::{Client, Micros, SECOND};
use static_cell::{ConstStaticCell, StaticCell};
use {defmt_rtt as _, panic_probe as _};

use board::Board;
use controls::{Controls, Key};
use scene::Scene;
use screen::{Canvas, Screen};
use session::{Session, report};

const FRAME: Micros = SECOND / 40;
/// No packet is sent during a redraw. If a slow one went on, the other board would take the link
/// for lost, redraw its own screen to say so, and fall silent in its turn.
const LONGEST_REDRAW: Micros = SECOND / 8;

static CLIENT: ConstStaticCell<ClientBlock> = ConstStaticCell::new([0; _]);
static LOCAL: ConstStaticCell<LocalMemory> = ConstStaticCell::new(LocalMemory::EMPTY);
static CANVAS: ConstStaticCell<Canvas> = ConstStaticCell::new(Canvas::EMPTY);

// The HAL's entry also frees the spinlocks, which a restart by a probe or the watchdog leaves as they were.
#[rp2040_hal::entry]
fn main() -> ! {
    let (mut board, display) = board::start();
    let (mut screen, block, memory) = (
        Screen::new(display, CANVAS.take()),
        CLIENT.take(),
        LOCAL.take(),
    );
    defmt::info!(
        "memory client={}",
        size_of::<ClientBlock>() + size_of::<Client>()
    );
    if board.keys().has(Key::Y) {
        self_test(&mut board, &mut screen, memory, block);
    }
    let mut session = Session::new(make_client(block), make_local_match(memory), board.seed);
    play(&mut board, &mut screen, &mut session)
}

fn make_client(block: &'static mut ClientBlock) -> &'static mut Client<'static> {
    static PLACE: StaticCell<Client> = StaticCell::new();
    defmt::unwrap!(Client::planned_in(&CLIENT_PLAN, PLACE.uninit(), block))
}

// The seats pass through the stack on their way to a static. Inlined, their room there would never be given back.
#[inline(never)]
fn make_local_match(memory: &'static mut LocalMemory) -> &'static mut LocalMatch<'static> {
    static ENGINES: StaticCell<LocalEngines> = StaticCell::new();
    static MATCH: StaticCell<LocalMatch> = StaticCell::new();
    let engines = ENGINES.init_with(LocalEngines::default);
    MATCH.init(defmt::unwrap!(LocalMatch::new(memory, engines)))
}

#[inline(never)]
fn play(
    board: &mut Board,
    screen: &mut Screen<impl DrawTarget<Color = Rgb565>>,
    session: &mut Session,
) -> ! {
    let (mut controls, mut scene, mut next_frame) = (Controls::default(), Scene::new(), 0);
    let mut attend = |board: &mut Board, session: &mut Session, scene: &mut Scene| {
        let now = board.now();
        session.poll(now);
        let Some(pressed) = controls.sample(now, board.keys()) else {
            return;
        };
        report(session.client.set_input(&controls.command()));
        if pressed.has(Key::Y) {
            scene.is_predicting ^= true;
            session.client.set_prediction(scene.is_predicting);
        }
        if pressed.has(Key::Stick) {
            session.log();
        }
    };
    loop {
        attend(board, session, &mut scene);
        let now = board.now();
        if now < next_frame {
            board.sleep();
            continue;
        }
        next_frame = (next_frame + FRAME).max(now);
        session.frame(now);
        scene.compose(
            now,
            session.client,
            session.place,
            session.state,
            screen.begin(),
        );
        let began = board.now();
        screen.show(|| {
            attend(board, session, &mut scene);
            board.now() - began < LONGEST_REDRAW
        });
        board.feed_watchdog();
    }
}

/// Shows the hash of a scripted match until A is pressed.
#[inline(never)]
fn self_test(
    board: &mut Board,
    screen: &mut Screen<impl DrawTarget<Color = Rgb565>>,
    memory: &mut LocalMemory,
    block: &mut ClientBlock,
) {
    let mut say = |words: core::fmt::Arguments| {
        screen
            .begin()
            .extend([scene::text(110, true, Rgb565::WHITE, words)]);
        screen.show(|| true);
    };
    say(format_args!("self-test"));
    let hash = defmt::unwrap!(arena_rules::self_test(memory, block, || board.feed_watchdog()));
    defmt::info!("self-test hash={=u32:08x}", hash);
    say(format_args!("{hash:08x}  A goes on"));
    while !board.keys().has(Key::A) {
        board.feed_watchdog();
        board.sleep();
    }
}
