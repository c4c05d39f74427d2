//! The arena on a PC: a server, bots and a terminal client, on real sockets behind a bad link.

mod access;
mod bridge;
mod keys;
mod player;
mod recorder;
mod report;
mod screen;
mod server;
mod terminal;
mod trace;

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::{Args, Parser, Subcommand};
use foretick::sim::LinkProfile;
use foretick::{Micros, SECOND};

use access::{ClientAccess, MakeToken, ServerAccess};
use player::Pilot;
use recorder::Recorder;
use server::{LocalMatch, Plan};

const DEFAULT_ADDRESS: &str = "127.0.0.1:7777";
const DEFAULT_SECONDS: f64 = 10.0;

/// Play foretick's arena over a bad link. With no command, it starts a server and bots too.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    play: Play,
    /// How many bots join.
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u8).range(0..=7))]
    bots: u8,
}

#[derive(Subcommand)]
enum Command {
    /// Run the server alone.
    Server {
        /// Where to listen.
        #[arg(long, default_value = DEFAULT_ADDRESS)]
        bind: String,
        /// How many bots join.
        #[arg(long, default_value_t = 0, value_parser = clap::value_parser!(u8).range(0..=8))]
        bots: u8,
        /// Stop after this long.
        #[arg(long, value_parser = seconds)]
        seconds: Option<f64>,
        /// Record the match in this file.
        #[arg(long, value_name = "FILE")]
        record: Option<PathBuf>,
        #[command(flatten)]
        access: ServerAccess,
    },
    /// Join a server.
    Client {
        /// The server's address.
        #[arg(default_value = DEFAULT_ADDRESS)]
        server: String,
        #[command(flatten)]
        play: Play,
        /// After the report, stay in the match, and print the confirmed world as JSON every second.
        #[arg(long, requires = "seconds")]
        stay: bool,
        #[command(flatten)]
        access: ClientAccess,
    },
    /// Join a handheld on a serial port to a server.
    Bridge {
        /// The server's address.
        #[arg(default_value = DEFAULT_ADDRESS)]
        server: String,
        /// The serial port. The default is the first handheld that is plugged in.
        #[arg(long)]
        port: Option<String>,
        /// A link to simulate on the way: perfect, clean, lossy, bursty, awful, narrow, cellular, or a trace file.
        #[arg(long, default_value = "perfect")]
        link: String,
        #[command(flatten)]
        path: PathLimits,
        #[command(flatten)]
        access: ClientAccess,
    },
    /// Print the hash of a scripted match, which the handheld's self-test must also show.
    SelfTest,
    /// Make a server's key.
    Key {
        /// Where to write it.
        out: PathBuf,
    },
    /// Make a connect token, which lets one player join once.
    Token(MakeToken),
    /// Print a trace's sample count, median, 99th percentile and loss.
    Trace(trace::Show),
}

#[derive(Args)]
struct Play {
    /// The link to simulate: perfect, clean, lossy, bursty, awful, narrow, cellular, or a trace file.
    #[arg(long, default_value = "bursty")]
    link: String,
    #[command(flatten)]
    path: PathLimits,
    /// Let a bot play for this long, and print a report. Without a terminal the default is 10.
    #[arg(long, value_parser = seconds)]
    seconds: Option<f64>,
    /// Let a bot play, and print the report as one JSON object.
    #[arg(long)]
    json: bool,
    /// Record in this file: the match, or as a client what this player gets and draws.
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// Seeds the link and the bots.
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

/// What to change about the simulated link.
#[derive(Args)]
struct PathLimits {
    /// The bits a second that each direction carries.
    #[arg(long, value_parser = clap::value_parser!(u64).range(1..=1 << 40))]
    bandwidth: Option<u64>,
    /// The bytes that can wait for that bandwidth.
    #[arg(long)]
    queue: Option<usize>,
    /// The largest packet that passes, in bytes.
    #[arg(long)]
    mtu: Option<std::num::NonZeroUsize>,
    /// Behave like TCP: a loss is sent again, and holds up all behind it.
    #[arg(long)]
    tcp: bool,
}

fn seconds(text: &str) -> Result<f64, String> {
    text.parse()
        .ok()
        .filter(|seconds| (0.0..1e9).contains(seconds))
        .ok_or_else(|| "expected zero or more seconds".into())
}

fn micros(seconds: f64) -> Micros {
    (seconds * SECOND as f64) as Micros
}

fn profile(link: &str, limits: &PathLimits) -> Result<LinkProfile> {
    let mut profile = match LinkProfile::named(link) {
        Some(profile) => profile,
        None if Path::new(link).exists() => {
            LinkProfile::from_trace(trace::read(link.as_ref(), &Default::default())?)
        }
        None => bail!(
            "--link {link} is neither a file nor one of {}",
            LinkProfile::NAMES.join(", ")
        ),
    };
    profile.bandwidth = limits.bandwidth.or(profile.bandwidth);
    profile.queue = limits.queue.unwrap_or(profile.queue);
    profile.mtu = limits.mtu.map(Into::into);
    Ok(profile.tcp(limits.tcp))
}

impl Play {
    fn run(
        &self,
        server: &str,
        access: &ClientAccess,
        profile: LinkProfile,
        local: Option<LocalMatch>,
        stays: bool,
    ) -> Result<()> {
        let recorder = Recorder::create(self.record.as_deref().filter(|_| local.is_none()))?;
        let mut pilot = Pilot::connect(server, access, profile, self.seed, recorder)?;
        let has_terminal = std::io::stdin().is_terminal() && std::io::stdout().is_terminal();
        if has_terminal && self.seconds.is_none() && !self.json {
            terminal::play(&mut pilot, &self.link)?;
            local.map(LocalMatch::stop).transpose()?;
        } else {
            let figures = report::play(
                &mut pilot,
                micros(self.seconds.unwrap_or(DEFAULT_SECONDS)),
                self.seed,
                local,
            )?;
            report::print(&figures, self.json);
            if stays {
                return report::watch(&mut pilot);
            }
        }
        pilot.leave()
    }
}

fn run(cli: Cli) -> Result<()> {
    match cli.command {
        None => {
            let profile = profile(&cli.play.link, &cli.play.path)?;
            let plan = Plan {
                bots: cli.bots,
                link: &profile,
                seed: cli.play.seed,
                duration: None,
                record: cli.play.record.as_deref(),
            };
            let local = LocalMatch::start("127.0.0.1:0", &ServerAccess::default(), plan)?;
            cli.play.run(
                &local.address.to_string(),
                &ClientAccess::default(),
                profile,
                Some(local),
                false,
            )
        }
        Some(Command::Client {
            server,
            play,
            stay,
            access,
        }) => play.run(
            &server,
            &access,
            profile(&play.link, &play.path)?,
            None,
            stay,
        ),
        Some(Command::Bridge {
            server,
            port,
            link,
            path,
            access,
        }) => bridge::run(&server, &access, profile(&link, &path)?, port),
        Some(Command::SelfTest) => {
            let mut memory = Box::new((arena_rules::LocalMemory::EMPTY, [0; _]));
            println!(
                "{:08x}",
                arena_rules::self_test(&mut memory.0, &mut memory.1, || {})?
            );
            Ok(())
        }
        Some(Command::Key { out }) => access::make_key(&out),
        Some(Command::Token(token)) => token.run(),
        Some(Command::Server {
            bind,
            bots,
            seconds,
            record,
            access,
        }) => {
            let plan = Plan {
                bots,
                link: &LinkProfile::PERFECT,
                seed: 1,
                duration: seconds.map(micros),
                record: record.as_deref(),
            };
            let local = LocalMatch::start(&bind, &access, plan)?;
            println!("listening on {}", local.address);
            local.wait().map(drop)
        }
        Some(Command::Trace(show)) => show.run(),
    }
}

fn main() -> ExitCode {
    run(Cli::parse()).map_or_else(
        |error| {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
