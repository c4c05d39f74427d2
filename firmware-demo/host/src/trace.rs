//! `arena trace`: what was read of a trace file.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use foretick::sim::{Trace, TraceFormat};
use serde_json::json;

use crate::report;

#[derive(Args)]
pub struct Show {
    /// A CSV file with time_ms and rtt_ms, or the output of ping or fping.
    file: PathBuf,
    /// Print one JSON object.
    #[arg(long)]
    json: bool,
    /// The heading of the times, or in a table with no header their column's number.
    #[arg(long, value_name = "COLUMN")]
    time: Option<String>,
    /// Their unit: s, ms, us or ns.
    #[arg(long, value_name = "UNIT")]
    time_unit: Option<String>,
    /// The same for the round trips.
    #[arg(long, value_name = "COLUMN")]
    rtt: Option<String>,
    /// Their unit.
    #[arg(long, value_name = "UNIT")]
    rtt_unit: Option<String>,
    /// The column that marks losses.
    #[arg(long, value_name = "COLUMN")]
    lost: Option<String>,
    /// For ping, the seconds between probes.
    #[arg(long, value_name = "SECONDS", value_parser = crate::seconds)]
    interval: Option<f64>,
    /// Also write it as a plain table, for --link.
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

pub fn read(path: &Path, format: &TraceFormat) -> Result<Trace> {
    let trace = Trace::read_as(path, format)
        .with_context(|| format!("cannot read the trace {}", path.display()))?;
    if trace.assumed_interval().is_some() {
        eprintln!(
            "note: the trace has no times, so its probes are taken to be a second apart; `trace --interval` says otherwise"
        );
    }
    Ok(trace)
}

impl Show {
    pub fn run(&self) -> Result<()> {
        let mut format = TraceFormat::default();
        format.time = self.time.as_deref();
        format.time_unit = self.time_unit.as_deref();
        format.rtt = self.rtt.as_deref();
        format.rtt_unit = self.rtt_unit.as_deref();
        format.lost = self.lost.as_deref();
        format.interval = self.interval.map(crate::micros);
        let trace = read(&self.file, &format)?;
        if let Some(out) = &self.out {
            let mut table = String::from("time_us,rtt_us,lost\n");
            for (time, rtt) in trace.samples() {
                writeln!(
                    table,
                    "{time},{},{}",
                    rtt.unwrap_or(0),
                    u8::from(rtt.is_none())
                )?;
            }
            let file = std::fs::File::create_new(out)
                .and_then(|mut file| std::io::Write::write_all(&mut file, table.as_bytes()));
            file.with_context(|| format!("cannot write {}", out.display()))?;
        }
        let figures = json!({
            "samples": trace.samples().len(),
            "median_ms": report::millis(trace.quantile(0.5)),
            "p99_ms": report::millis(trace.quantile(0.99)),
            "loss_percent": report::rounded(100.0 * trace.loss()),
            "seconds": trace.samples().last().map(|(time, _)| report::rounded(*time as f64 / 1e6)),
        });
        report::print(&figures, self.json);
        Ok(())
    }
}
