//! Keys and a picture through a serial terminal. Put your buttons and your display in its place.

use core::fmt::{self, Write};

use foretick::{Client, Error, Vec2};

use crate::board::Port;
use crate::pong::{Ball, COURT, Command, PADDLE_REACH, PADDLE_X, Paddle, side};

const COLUMNS: usize = 33;
const ROWS: usize = 9;

pub struct Terminal {
    /// The score and then the court. Each row ends a line.
    rows: [[u8; COLUMNS + 2]; ROWS + 1],
    sent: usize,
    command: Command,
}

impl Terminal {
    pub fn new() -> Self {
        Self {
            rows: [[0; COLUMNS + 2]; ROWS + 1],
            sent: usize::MAX,
            command: Command::default(),
        }
    }

    /// Sends some more of the picture. W and S steer, space serves, and any other key stops.
    pub fn poll(&mut self, port: &mut impl Port) {
        while self
            .rows
            .as_flattened()
            .get(self.sent)
            .is_some_and(|&byte| port.write(byte))
        {
            self.sent += 1;
        }
        match port.read() {
            Some(b' ') => self.command.serve = true,
            Some(key) => self.command.steer = i8::from(key == b'w') - i8::from(key == b's'),
            None => {}
        }
    }

    pub fn take_command(&mut self) -> Command {
        let command = self.command;
        self.command.serve = false;
        command
    }

    /// Begins a new picture, once the last has gone.
    pub fn draw(&mut self, client: &Client) {
        if self.sent < size_of_val(&self.rows) {
            return;
        }
        self.sent = 0;
        self.rows.fill(const { row_of(b'.') });
        self.rows[0] = const { row_of(b' ') };
        // The cursor goes home.
        self.rows[0][..3].copy_from_slice(b"\x1b[H");
        for (id, paddle) in client.view::<Paddle>() {
            for offset in [-PADDLE_REACH, 0.0, PADDLE_REACH] {
                self.put(
                    Vec2::new(side(client.owner(id)) * PADDLE_X, paddle.y + offset),
                    b'#',
                );
            }
        }
        for (_, ball) in client.view::<Ball>() {
            self.rows[0][18..21].copy_from_slice(&[
                b'0' + ball.score[0],
                b':',
                b'0' + ball.score[1],
            ]);
            self.put(ball.pos, b'O');
        }
    }

    fn put(&mut self, pos: Vec2, letter: u8) {
        let (column, row) = (
            (2.0 * (pos.x + COURT.x) + 0.5) as usize,
            (COURT.y - pos.y + 0.5) as usize,
        );
        self.rows[1 + row.min(ROWS - 1)][column.min(COLUMNS - 1)] = letter;
    }
}

const fn row_of(mark: u8) -> [u8; COLUMNS + 2] {
    let mut row = [mark; COLUMNS + 2];
    row[COLUMNS] = b'\r';
    row[COLUMNS + 1] = b'\n';
    row
}

/// Writes an error out, and waits until the port has taken all of it.
pub fn explain(port: &mut impl Port, error: &Error) {
    struct Waiting<'p, P>(&'p mut P);

    impl<P: Port> Write for Waiting<'_, P> {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            for byte in text.bytes() {
                while !self.0.write(byte) {}
            }
            Ok(())
        }
    }

    _ = write!(Waiting(port), "\r\n{error}\r\n");
}
