//! The command line, as a user runs it. These use real sockets on loopback, and so real time.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

fn arena(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_arena"));
    command.args(arguments);
    command
}

fn report(arguments: &[&str]) -> Value {
    let output = arena(arguments).output().unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
fn a_match_over_a_trace_ends_in_agreement() {
    let trace = format!("{}/trace.csv", env!("CARGO_TARGET_TMPDIR"));
    std::fs::write(&trace, "time_ms,rtt_ms\n0,80\n400,\n500,120\n900,60\n").unwrap();
    let summary = json!({"samples": 4, "median_ms": 80.0, "p99_ms": 120.0, "loss_percent": 25.0, "seconds": 0.9});
    assert_eq!(report(&["trace", &trace, "--json"]), summary);

    let report = report(&["--link", &trace, "--seconds", "2", "--json"]);
    assert!(
        report["presses_sent"].as_u64() > Some(0)
            && report["bytes_down_per_tick"].as_f64() > Some(0.0)
    );
    assert_eq!(
        (&report["presses_applied"], &report["rest_error"]),
        (&report["presses_sent"], &json!(0.0)),
        "{report}"
    );
}

#[test]
fn a_client_joins_a_server_in_another_process() {
    let mut server = arena(&["server", "--bind", "127.0.0.1:0", "--seconds", "60"])
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let line = BufReader::new(server.stdout.take().unwrap())
        .lines()
        .next()
        .unwrap()
        .unwrap();
    let report = report(&[
        "client",
        line.trim_start_matches("listening on "),
        "--seconds",
        "1",
        "--json",
    ]);
    server.kill().and_then(|()| server.wait()).unwrap();
    assert_eq!(report["rest_error"], json!(0.0));
}

#[test]
fn an_unknown_link_lists_the_known_ones() {
    let output = arena(&["--link", "lousy"]).output().unwrap();
    assert!(!output.status.success());
    assert!(
        String::from_utf8_lossy(&output.stderr)
            .contains("neither a file nor one of perfect, clean")
    );
}

#[test]
fn a_token_made_with_the_servers_key_joins_it_and_no_secret_is_overwritten() {
    let [key, token] =
        ["key", "token"].map(|name| format!("{}/{name}", env!("CARGO_TARGET_TMPDIR")));
    for file in [&key, &token] {
        std::fs::remove_file(file).ok();
    }
    assert!(arena(&["key", &key]).status().unwrap().success());
    let first = std::fs::read(&key).unwrap();
    assert!(!arena(&["key", &key]).output().unwrap().status.success());
    assert_eq!(std::fs::read(&key).unwrap(), first);

    let mut server = arena(&[
        "server",
        "--bind",
        "127.0.0.1:0",
        "--key",
        &key,
        "--seconds",
        "60",
    ])
    .stdout(Stdio::piped())
    .spawn()
    .unwrap();
    let line = BufReader::new(server.stdout.take().unwrap())
        .lines()
        .next()
        .unwrap()
        .unwrap();
    let address = line.trim_start_matches("listening on ");
    assert!(
        arena(&["token", &token, "--key", &key, "--server", address])
            .status()
            .unwrap()
            .success()
    );
    let report = report(&["client", "--token", &token, "--seconds", "1", "--json"]);
    server.kill().and_then(|()| server.wait()).unwrap();
    assert_eq!(report["rest_error"], json!(0.0));
}

#[test]
fn a_recorded_match_steps_again_to_the_same() {
    let file = format!("{}/match.rec", env!("CARGO_TARGET_TMPDIR"));
    report(&["--seconds", "1", "--json", "--record", &file]);
    let recording = foretick::Recording::read(&file).unwrap();
    assert!(recording.duration() > foretick::SECOND && !recording.is_cut());
    assert_eq!(
        foretick::rerun(&arena_rules::SCHEMA, recording, &mut arena_rules::Arena),
        Ok(None)
    );
}
