//! Who may join: the options for keys and tokens, and the commands that make them.

use std::fs::{File, OpenOptions};
use std::io::{Read, Write};
use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use foretick::secure::{Key, SecureConfig, Token, TokenConfig, entropy, unix_time};
use foretick::udp::{ClientSocket, ServerSocket};

#[derive(Args, Default)]
pub struct ServerAccess {
    /// Take only holders of tokens made with the key in this file. Loopback needs none.
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,
    /// The address that tokens name, if it is not the one that is bound.
    #[arg(long, value_name = "ADDRESS", requires = "key")]
    public: Vec<SocketAddr>,
    /// Take anybody, with no encryption.
    #[arg(long, conflicts_with = "key")]
    insecure: bool,
}

#[derive(Args, Clone, Default)]
#[group(multiple = false)]
pub struct ClientAccess {
    /// Join the server that the token in this file names. A token serves once.
    #[arg(long, value_name = "FILE")]
    token: Option<PathBuf>,
    /// Make tokens with the server's key, which is in this file.
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,
    /// Join a server that runs with --insecure.
    #[arg(long)]
    insecure: bool,
}

impl ServerAccess {
    pub fn bind(&self, address: &str) -> Result<ServerSocket> {
        let bound = match &self.key {
            Some(file) => ServerSocket::bind_secure(
                address,
                &SecureConfig::new(read_key(file)?, &self.public),
            ),
            None if self.insecure => ServerSocket::bind_insecure(address),
            None => ServerSocket::bind(address),
        };
        bound.with_context(|| format!("cannot listen on {address}"))
    }

    pub fn for_bots(&self) -> ClientAccess {
        ClientAccess {
            token: None,
            key: self.key.clone(),
            insecure: self.insecure,
        }
    }
}

impl ClientAccess {
    pub fn can_join_again(&self) -> bool {
        self.token.is_none()
    }

    /// The socket, and the name of the server that it tries first.
    pub fn connect(&self, server: &str) -> Result<(ClientSocket, String)> {
        if let Some(file) = &self.token {
            let token = read(file, Token::from_bytes)?;
            let name = token
                .servers()
                .next()
                .context("the token names no server")?
                .to_string();
            return Ok((ClientSocket::connect_secure(&token)?, name));
        }
        let socket = match &self.key {
            Some(file) => ClientSocket::connect_with_key(server, read_key(file)?),
            None if self.insecure => ClientSocket::connect_insecure(server),
            None => ClientSocket::connect(server),
        };
        Ok((
            socket.with_context(|| format!("cannot reach {server}"))?,
            server.into(),
        ))
    }
}

#[derive(Args)]
pub struct MakeToken {
    /// Where to write it.
    out: PathBuf,
    /// The file with the server's key.
    #[arg(long, value_name = "FILE")]
    key: PathBuf,
    /// The server's address, as the player reaches it. Give several to have them tried in turn.
    #[arg(long, value_name = "ADDRESS", required = true)]
    server: Vec<SocketAddr>,
    /// Who the player is. The default is random.
    #[arg(long)]
    client_id: Option<u64>,
    /// For how long it can be used to join.
    #[arg(long, default_value_t = 600)]
    valid_seconds: u32,
}

impl MakeToken {
    pub fn run(&self) -> Result<()> {
        let random = u64::from_le_bytes(entropy()?.as_chunks().0[0]);
        let config = TokenConfig::new(self.client_id.unwrap_or(random), &self.server)
            .valid_seconds(self.valid_seconds);
        write_secret(
            &self.out,
            Token::new(&read_key(&self.key)?, &config, unix_time(), entropy()?)?.as_bytes(),
        )
    }
}

pub fn make_key(out: &Path) -> Result<()> {
    write_secret(
        out,
        format!("{}\n", Key::new(entropy()?).to_hex()).as_bytes(),
    )
}

fn read_key(file: &Path) -> Result<Key> {
    read(file, |text| Key::parse(text))
}

fn read<T>(file: &Path, parse: impl Fn(&[u8]) -> Result<T, foretick::Error>) -> Result<T> {
    let load = || {
        let mut bytes = Vec::new();
        File::open(file)?
            .take(2 * Token::BYTES as u64)
            .read_to_end(&mut bytes)?;
        anyhow::Ok(parse(&bytes)?)
    };
    load().with_context(|| format!("cannot read {}", file.display()))
}

/// Never over another file, which may be the only copy of a key.
fn write_secret(file: &Path, bytes: &[u8]) -> Result<()> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let written = options
        .write(true)
        .create_new(true)
        .open(file)
        .and_then(|mut out| out.write_all(bytes));
    written.with_context(|| format!("cannot write {}", file.display()))
}
