//! Carries packets between a handheld on a serial port and a server.

use std::io::{self, ErrorKind, Read, Write};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use arena_rules::SMALL_PACKET;
use foretick::serial::{Deframer, frame, frame_bytes};
use foretick::sim::LinkProfile;
use foretick::udp::UdpError;
use foretick::{Error, MILLISECOND, Micros};
use serialport::{SerialPort, SerialPortType};

use crate::access::ClientAccess;

/// An empty packet this often tells the handheld that a bridge is there.
const HELLO_EVERY: Micros = 200 * MILLISECOND;
const RETRY: Duration = Duration::from_millis(300);
const QUEUE: usize = 32;

pub fn run(
    server: &str,
    access: &ClientAccess,
    link: LinkProfile,
    port: Option<String>,
) -> Result<()> {
    let (socket, server) = access.connect(server)?;
    let mut socket = socket.behind(link, 1)?;
    let ((to_server, from_port), (to_port, from_server)) =
        (mpsc::sync_channel(QUEUE), mpsc::sync_channel(QUEUE));
    thread::spawn(move || keep_open(port.as_deref(), &to_server, from_server));
    let mut next_hello = 0;
    loop {
        // A full queue loses a packet, as a network would.
        socket.carry(socket.now() + MILLISECOND, |_, packet| {
            to_port.try_send(packet.to_vec()).ok();
            Ok(())
        })?;
        if socket.now() >= next_hello {
            next_hello = socket.now() + HELLO_EVERY;
            to_port.try_send(Vec::new()).ok();
        }
        for packet in from_port.try_iter() {
            match socket.send(&packet) {
                Err(error @ UdpError::Engine(Error::Session(_))) if access.can_join_again() => {
                    eprintln!("{server}: {error}");
                }
                sent => sent.with_context(|| format!("no connection to {server}"))?,
            }
        }
    }
}

/// Opens the port, and opens it again whenever it is unplugged.
fn keep_open(
    name: Option<&str>,
    to_server: &SyncSender<Vec<u8>>,
    mut from_server: Receiver<Vec<u8>>,
) {
    let mut last_said = String::new();
    loop {
        let problem = match open(name) {
            Ok((reader, writer)) => {
                last_said.clear();
                println!("the handheld is on {}", reader.name().unwrap_or_default());
                let waiting = &mut from_server;
                thread::scope(|scope| {
                    let reading = scope.spawn(|| read(reader, to_server));
                    write(writer, waiting, || reading.is_finished());
                });
                "it was unplugged".into()
            }
            Err(error) => format!("{error:#}"),
        };
        if problem != last_said {
            println!("waiting for the handheld: {problem}");
            last_said = problem;
        }
        thread::sleep(RETRY);
    }
}

fn open(name: Option<&str>) -> Result<(Box<dyn SerialPort>, Box<dyn SerialPort>)> {
    let name = name.map_or_else(find, |name| Ok(name.into()))?;
    // USB serial has no baud rate of its own.
    let port = serialport::new(&name, 115_200)
        .timeout(RETRY)
        .open()
        .with_context(|| format!("cannot open {name}"))?;
    let writer = port.try_clone()?;
    Ok((port, writer))
}

fn find() -> Result<String> {
    let is_handheld = |kind: &SerialPortType| matches!(kind, SerialPortType::UsbPort(usb) if (usb.vid, usb.pid) == arena_rules::USB_ID);
    let found = serialport::available_ports()?
        .into_iter()
        .find(|port| is_handheld(&port.port_type));
    Ok(found
        .context("none is plugged in; if it is, name its port with --port")?
        .port_name)
}

fn read(mut port: Box<dyn SerialPort>, to_server: &SyncSender<Vec<u8>>) {
    let (mut deframer, mut bytes) = (Deframer::<{ frame_bytes(SMALL_PACKET) }>::new(), [0; 1024]);
    // On Windows a write waits behind a read that is pending, so it reads only what has come.
    while let Ok(waiting) = port.bytes_to_read() {
        if waiting == 0 {
            thread::sleep(Duration::from_millis(1));
            continue;
        }
        match port.read(&mut bytes) {
            Ok(len @ 1..) => bytes[..len].iter().for_each(|&byte| {
                deframer
                    .push(byte)
                    .and_then(|packet| to_server.try_send(packet.to_vec()).ok());
            }),
            Err(error) if is_passing(&error) => {}
            _ => return,
        }
    }
}

/// A frame that fails is lost. The reader is the one to notice that the port is gone.
fn write(mut port: Box<dyn SerialPort>, packets: &Receiver<Vec<u8>>, is_gone: impl Fn() -> bool) {
    // What piled up while it was unplugged is stale.
    packets.try_iter().for_each(drop);
    let mut buffer = [0; frame_bytes(SMALL_PACKET)];
    for packet in packets.iter().take_while(|_| !is_gone()) {
        frame(&packet, &mut buffer)
            .ok()
            .and_then(|frame| port.write_all(frame).ok());
    }
}

fn is_passing(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        ErrorKind::TimedOut | ErrorKind::Interrupted | ErrorKind::WouldBlock
    )
}
