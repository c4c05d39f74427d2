//! A person plays in the terminal.

use std::io::stdout;
use std::time::Duration;

use anyhow::Result;
use arena_rules::{Ship, Shot};
use foretick::parts::Smoothing;
use foretick::{Client, Draw};
use ratatui::crossterm::event::{
    self, Event, KeyCode, KeyEventKind, KeyModifiers, KeyboardEnhancementFlags,
    PopKeyboardEnhancementFlags, PushKeyboardEnhancementFlags,
};
use ratatui::crossterm::execute;
use ratatui::crossterm::terminal::supports_keyboard_enhancement;

use crate::keys::Keys;
use crate::player::Pilot;
use crate::screen::{Screen, Switches};

pub fn play(pilot: &mut Pilot, link: &str) -> Result<()> {
    let mut terminal = ratatui::try_init()?;
    let sees_releases = supports_keyboard_enhancement().unwrap_or(false);
    if sees_releases {
        let flags = KeyboardEnhancementFlags::REPORT_EVENT_TYPES
            | KeyboardEnhancementFlags::DISAMBIGUATE_ESCAPE_CODES;
        execute!(stdout(), PushKeyboardEnhancementFlags(flags))?;
    }
    let result = run(&mut terminal, pilot, Keys::new(sees_releases), link);
    if sees_releases {
        execute!(stdout(), PopKeyboardEnhancementFlags).ok();
    }
    ratatui::restore();
    result
}

fn run(
    terminal: &mut ratatui::DefaultTerminal,
    pilot: &mut Pilot,
    mut keys: Keys,
    link: &str,
) -> Result<()> {
    let (mut screen, mut has_quit) = (Screen::new(link, keys.sees_releases), false);
    while !has_quit {
        let before = screen.switches;
        pilot.frame(|_, _| {
            while event::poll(Duration::ZERO)? {
                let Event::Key(key) = event::read()? else {
                    continue;
                };
                match (key.code, key.kind) {
                    (KeyCode::Char('q') | KeyCode::Esc, _) => has_quit = true,
                    (KeyCode::Char('c'), _) => {
                        has_quit |= key.modifiers.contains(KeyModifiers::CONTROL)
                    }
                    (KeyCode::Char('1'), KeyEventKind::Press) => screen.switches.prediction ^= true,
                    (KeyCode::Char('2'), KeyEventKind::Press) => screen.switches.smoothing ^= true,
                    (KeyCode::Char('3'), KeyEventKind::Press) => {
                        screen.switches.interpolation ^= true
                    }
                    _ => keys.take(key),
                }
            }
            Ok(keys.command())
        })?;
        if screen.switches != before {
            switch(&mut pilot.client, screen.switches)?;
        }
        screen.note(&pilot.client, pilot.now());
        terminal.draw(|frame| screen.draw(frame, &pilot.client))?;
    }
    Ok(())
}

fn switch(client: &mut Client, switches: Switches) -> Result<()> {
    client.set_prediction(switches.prediction);
    client.set_smoothing(if switches.smoothing {
        Smoothing::DEFAULT
    } else {
        Smoothing::OFF
    });
    let draw = if switches.interpolation {
        Draw::Interpolate
    } else {
        Draw::Snap
    };
    client.set_draw::<Ship>(draw)?;
    Ok(client.set_draw::<Shot>(draw)?)
}
