//! The calls behind `_udp.py`.

use std::net::{SocketAddr, UdpSocket};

use foretick::secure::{Key, SecureConfig, Token, TokenConfig, entropy, unix_time};
use foretick::udp::{ClientSocket, ServerSocket, UdpError};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::convert::{listed, micros, typed};
use crate::engine::{Engine, Locked, Side, either};
use crate::errors::{Result, invalid};
use crate::sim::LinkProfile;
use crate::world::seat;

fn addresses_of(given: &Bound<PyAny>) -> PyResult<Vec<SocketAddr>> {
    let parse = |text: &String| {
        text.parse()
            .map_err(|_| invalid("an address", "like 203.0.113.5:7777", text))
    };
    typed::<Vec<String>>("the addresses", "a list of strings", given)?
        .iter()
        .map(parse)
        .collect()
}

fn place(given: &Bound<PyAny>) -> PyResult<(String, u16)> {
    typed(
        "the host and the port",
        "a string and a number from 0 to 65,535",
        given,
    )
}

#[cfg(unix)]
fn fileno(socket: &UdpSocket) -> u64 {
    std::os::fd::AsRawFd::as_raw_fd(socket) as u64
}

#[cfg(windows)]
fn fileno(socket: &UdpSocket) -> u64 {
    std::os::windows::io::AsRawSocket::as_raw_socket(socket)
}

#[pyfunction]
pub fn create_token(
    key: &str,
    servers: &Bound<PyAny>,
    client_id: &Bound<PyAny>,
    lives: &Bound<PyAny>,
    user_data: &[u8],
    protocol_id: Option<u64>,
) -> Result<Vec<u8>> {
    let servers = addresses_of(servers)?;
    let (valid, timeout): (Option<u32>, Option<u32>) =
        typed("valid_seconds and timeout_seconds", "whole numbers", lives)?;
    let mut config = TokenConfig::new(
        typed("client_id", "a whole number that fits 64 bits", client_id)?,
        &servers,
    );
    config.user_data = user_data;
    config.protocol_id = protocol_id.unwrap_or(config.protocol_id);
    config.valid_seconds = valid.unwrap_or(config.valid_seconds);
    config.timeout_seconds = timeout.unwrap_or(config.timeout_seconds);
    let entropy = entropy().map_err(UdpError::from)?;
    Ok(
        Token::new(&Key::parse(key)?, &config, unix_time(), entropy)?
            .as_bytes()
            .to_vec(),
    )
}

/// The address, the client id and the user data.
type Identity = (String, Option<u64>, Option<Vec<u8>>);

#[pymethods]
impl Engine {
    /// Returns the port.
    fn listen(
        &mut self,
        at: &Bound<PyAny>,
        key: Option<&str>,
        addresses: &Bound<PyAny>,
        protocol_id: Option<u64>,
        is_insecure: bool,
    ) -> Result<u16> {
        let at = place(at)?;
        let addresses = addresses_of(addresses)?;
        let mut config = SecureConfig::new(key.map_or(Ok(Key::LOOPBACK), Key::parse)?, &addresses);
        config.sessions = 2 * self.server()?.config().players;
        config.protocol_id = protocol_id.unwrap_or(config.protocol_id);
        let bound = if is_insecure {
            ServerSocket::bind_insecure(at)
        } else {
            ServerSocket::bind_secure(at, &config)
        }?;
        let port = bound.local_addr().map_err(UdpError::from)?.port();
        if let Side::Server(_, socket) = &mut self.side {
            *socket = Some(Locked::new(bound));
        }
        Ok(port)
    }

    fn connect(
        &mut self,
        to: &Bound<PyAny>,
        token: Option<&[u8]>,
        key: Option<&str>,
        is_insecure: bool,
        link: &LinkProfile,
    ) -> Result<()> {
        let opened = match (token, key) {
            (Some(token), _) => ClientSocket::connect_secure(&Token::from_bytes(token)?),
            (_, Some(key)) => ClientSocket::connect_with_key(place(to)?, Key::parse(key)?),
            _ if is_insecure => ClientSocket::connect_insecure(place(to)?),
            _ => ClientSocket::connect(place(to)?),
        };
        if let Side::Client(_, socket) = &mut self.side {
            *socket = Some(Locked::new(opened?.behind(link.0.clone(), 1)?));
        }
        Ok(())
    }

    fn close_socket(&mut self) {
        either!(&mut self.side, _it, socket => *socket = None);
    }

    fn fileno(&mut self) -> Option<u64> {
        either!(&mut self.side, _it, socket => Some(fileno(socket.as_mut()?.get().socket())))
    }

    /// Takes packets until `deadline`, and lets other threads run meanwhile.
    fn wait(&mut self, py: Python, deadline: f64) -> Result<()> {
        let deadline = micros("the deadline", deadline)?;
        Ok(py.detach(|| {
            either!(&mut self.side, it, socket => match socket {
                Some(socket) => socket.get().wait(it, deadline),
                None => Ok(()),
            })
        })?)
    }

    fn identity(&mut self, player: &Bound<PyAny>) -> PyResult<Option<Identity>> {
        let Side::Server(server, Some(socket)) = &mut self.side else {
            return Ok(None);
        };
        let peer = server.peer(seat(player)?);
        let socket = socket.get();
        let address = peer.and_then(|it| socket.address(it));
        let who = peer.and_then(|it| socket.identity(it));
        let (client_id, user_data) = who
            .map(|who| (who.client_id, who.user_data.to_vec()))
            .unzip();
        Ok(address.map(|address| (address.to_string(), client_id, user_data)))
    }

    fn receive_buffer(&mut self) -> PyResult<usize> {
        let Side::Server(_, Some(socket)) = &mut self.side else {
            return Ok(0);
        };
        Ok(socket.get().receive_buffer()?)
    }

    fn secure_drops<'py>(&mut self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let it = either!(&mut self.side, _it, socket => socket.as_mut().map(|it| it.get().drops()));
        listed(py, &it.unwrap_or_default())
    }
}
