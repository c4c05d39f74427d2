//! The template's guest as one Embassy task. The line to the host is on GP0 and GP1. Keys on GP2
//! and GP18 steer, and one on GP15 serves. The LED is lit while the ball is in this player's half.

#![no_std]
#![no_main]

#[allow(dead_code, reason = "a guest needs none of the server's settings")]
#[path = "../../template/src/pong.rs"]
mod pong;

use core::convert::Infallible;

use embassy_executor::Spawner;
use embassy_futures::select::{Either, select};
use embassy_rp::gpio::{Input, Level, Output, Pull};
use embassy_rp::peripherals::UART0;
use embassy_rp::uart::{self, BufferedInterruptHandler, BufferedUart};
use embassy_rp::{Peripherals, bind_interrupts};
use embassy_time::{Duration, Instant, Ticker};
use embedded_io_async::{Read, Write};
use foretick::serial::{Deframer, frame, frame_bytes};
use foretick::{Client, ClientConfig, Error, Micros, Plan, Status, plan};
use panic_halt as _;
use static_cell::{ConstStaticCell, StaticCell};

use pong::{Ball, CLIENT, Command, PACKET, Pong, SCHEMA};

const PLAN: Plan<ClientConfig> = plan!(Client, SCHEMA, CLIENT);
const FRAME: usize = frame_bytes(PACKET);

// As statics, these are no part of the task's future.
static PLACE: StaticCell<Client> = StaticCell::new();
static BLOCK: ConstStaticCell<[u64; PLAN.words()]> = ConstStaticCell::new([0; _]);

bind_interrupts!(struct Interrupts {
    UART0_IRQ => BufferedInterruptHandler<UART0>;
});

#[embassy_executor::main]
async fn main(_spawner: Spawner) {
    let Err(error) = play(embassy_rp::init(Default::default())).await;
    panic!("{error}")
}

async fn play(chip: Peripherals) -> Result<Infallible, Error> {
    let up = Input::new(chip.PIN_2, Pull::Up);
    let down = Input::new(chip.PIN_18, Pull::Up);
    let serve = Input::new(chip.PIN_15, Pull::Up);
    let mut led = Output::new(chip.PIN_25, Level::Low);
    let mut format = uart::Config::default();
    format.baudrate = 9600;
    let [outgoing, incoming] = &mut [[0; 2 * FRAME]; 2];
    let mut line = BufferedUart::new(
        chip.UART0, chip.PIN_0, chip.PIN_1, Interrupts, outgoing, incoming, format,
    );

    let client = Client::planned_in(&PLAN, PLACE.uninit(), BLOCK.take())?;
    let mut deframer = Deframer::<FRAME>::new();
    let mut frames = Ticker::every(Duration::from_hz(60));
    let mut bytes = [0; FRAME];
    // The engine never waits, so one task owns it, and wakes for bytes or for the next frame.
    loop {
        let woken = select(line.read(&mut bytes), frames.next()).await;
        let now = Instant::now().as_micros() as Micros;
        if let Either::First(len) = woken {
            // An error on the line costs only the packet that it is in.
            for &byte in &bytes[..len.unwrap_or(0)] {
                if let Some(packet) = deframer.push(byte) {
                    client.receive(now, packet)?;
                }
            }
            continue;
        }
        if let Status::Disconnected(_) = client.status() {
            client.reconnect()?;
        }
        client.set_input(&Command {
            steer: i8::from(up.is_low()) - i8::from(down.is_low()),
            serve: serve.is_low(),
        })?;
        client.update(now, &mut Pong)?;
        while let Some(packet) = client.poll_packet(&mut [0; PACKET])? {
            _ = line.write_all(frame(packet, &mut bytes)?).await;
        }
        let is_coming = client.view::<Ball>().any(|(_, ball)| ball.pos.x > 0.0);
        led.set_level(is_coming.into());
    }
}
