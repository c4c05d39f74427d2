//! Draws sprites with no frame buffer. Only tiles in which something changed are sent to the display.

use core::convert::Infallible;

use embedded_graphics::mono_font::ascii::{FONT_6X10, FONT_10X20};
use embedded_graphics::mono_font::{MonoFont, MonoTextStyle};
use embedded_graphics::pixelcolor::Rgb565;
use embedded_graphics::prelude::*;
use embedded_graphics::primitives::{Line, Rectangle};
use embedded_graphics::text::{Baseline, Text};
use heapless::{String, Vec};

pub const SIDE: i32 = 240;
const TILE: i32 = 8;
const TILES: usize = (SIDE / TILE) as usize;

pub type Sprites = Vec<Sprite, 72>;

#[derive(Clone, PartialEq)]
pub enum Shape {
    Block(Rectangle),
    Disc {
        centre: Point,
        diameter: u8,
    },
    Line(Point, Point),
    /// Centred, with its top at `y`.
    Text {
        y: i32,
        is_large: bool,
        line: String<40, u8>,
    },
}

#[derive(Clone, PartialEq)]
pub struct Sprite {
    /// Its left, top, right and bottom pixels.
    edges: [i32; 4],
    colour: Rgb565,
    shape: Shape,
}

fn font(is_large: bool) -> &'static MonoFont<'static> {
    if is_large { &FONT_10X20 } else { &FONT_6X10 }
}

impl Sprite {
    pub fn new(shape: Shape, colour: Rgb565) -> Self {
        let edges = match &shape {
            Shape::Block(Rectangle {
                top_left: Point { x, y },
                size,
            }) => [
                *x,
                *y,
                x + size.width as i32 - 1,
                y + size.height as i32 - 1,
            ],
            &Shape::Disc {
                centre: Point { x, y },
                diameter,
            } => {
                let radius = i32::from(diameter / 2);
                [x - radius, y - radius, x + radius, y + radius]
            }
            Shape::Line(a, b) => [a.x.min(b.x), a.y.min(b.y), a.x.max(b.x), a.y.max(b.y)],
            Shape::Text { y, is_large, line } => {
                let letter = font(*is_large).character_size;
                let half = (line.len() as u32 * letter.width / 2) as i32;
                [
                    SIDE / 2 - half,
                    *y,
                    SIDE / 2 + half,
                    y + letter.height as i32 - 1,
                ]
            }
        };
        Self {
            edges,
            colour,
            shape,
        }
    }

    /// Sets a bit for each tile that it may touch.
    fn mark(&self, rows: &mut [u32; TILES]) {
        let mut mark = |edges: [i32; 4]| {
            let [left, top, right, bottom] =
                edges.map(|edge| edge.clamp(0, SIDE - 1) as usize / TILE as usize);
            rows[top..=bottom]
                .iter_mut()
                .for_each(|row| *row |= (2 << right) - (1 << left));
        };
        match self.shape {
            // A beam's box could be half the screen.
            Shape::Line(a, b) if self.edges[3] - self.edges[1] > 2 * TILE => {
                Line::new(a, b)
                    .points()
                    .for_each(|Point { x, y }| mark([x, y, x, y]));
            }
            _ => mark(self.edges),
        }
    }

    fn draw(&self, strip: &mut Strip) {
        let ([left, top, ..], colour) = (self.edges, self.colour);
        match &self.shape {
            Shape::Block(_) => strip.fill(self.edges, colour),
            &Shape::Disc {
                centre: Point { x, y },
                diameter,
            } => {
                let (radius, limit) = (x - left, i32::from(diameter) * i32::from(diameter) / 4);
                for row in top.max(strip.edges[1])..=(y + radius).min(strip.edges[3]) {
                    let half = (0..=radius)
                        .rfind(|half| half * half + (row - y) * (row - y) <= limit)
                        .unwrap_or(0);
                    strip.fill([x - half, row, x + half, row], colour);
                }
            }
            &Shape::Line(a, b) => Line::new(a, b)
                .points()
                .for_each(|point| strip.put(point, colour)),
            Shape::Text { is_large, line, .. } => {
                let style = MonoTextStyle::new(font(*is_large), colour);
                let Ok(_) = Text::with_baseline(line, Point::new(left, top), style, Baseline::Top)
                    .draw(strip);
            }
        }
    }
}

/// Neighbouring tiles of one row.
struct Strip<'p> {
    edges: [i32; 4],
    pixels: &'p mut [Rgb565],
}

impl Strip<'_> {
    fn overlaps(&self, [left, top, right, bottom]: [i32; 4]) -> bool {
        top <= self.edges[3]
            && bottom >= self.edges[1]
            && left <= self.edges[2]
            && right >= self.edges[0]
    }

    fn fill(&mut self, edges: [i32; 4], colour: Rgb565) {
        let [left, top, right, bottom] = self.edges;
        if self.overlaps(edges) {
            let (from, to) = (edges[0].max(left) - left, edges[2].min(right) - left);
            for row in edges[1].max(top) - top..=edges[3].min(bottom) - top {
                let start = row * (right - left + 1);
                self.pixels[(start + from) as usize..=(start + to) as usize].fill(colour);
            }
        }
    }

    fn put(&mut self, Point { x, y }: Point, colour: Rgb565) {
        let [left, top, right, _] = self.edges;
        if self.overlaps([x, y, x, y]) {
            self.pixels[((y - top) * (right - left + 1) + x - left) as usize] = colour;
        }
    }
}

impl Dimensions for Strip<'_> {
    fn bounding_box(&self) -> Rectangle {
        Rectangle::with_corners(
            Point::new(self.edges[0], self.edges[1]),
            Point::new(self.edges[2], self.edges[3]),
        )
    }
}

impl DrawTarget for Strip<'_> {
    type Color = Rgb565;
    type Error = Infallible;

    fn draw_iter<I: IntoIterator<Item = Pixel<Rgb565>>>(
        &mut self,
        pixels: I,
    ) -> Result<(), Infallible> {
        pixels
            .into_iter()
            .for_each(|Pixel(point, colour)| self.put(point, colour));
        Ok(())
    }
}

/// What drawing needs, which is too much for the stack.
pub struct Canvas {
    next: Sprites,
    shown: Sprites,
    pixels: [Rgb565; (SIDE * TILE) as usize],
}

impl Canvas {
    pub const EMPTY: Self = Self {
        next: Sprites::new(),
        shown: Sprites::new(),
        pixels: [Rgb565::BLACK; _],
    };
}

pub struct Screen<D> {
    display: D,
    canvas: &'static mut Canvas,
    /// A bit for each tile that the display has wrong.
    stale: [u32; TILES],
    /// The row of tiles with which the next redraw begins.
    first_row: usize,
}

impl<D: DrawTarget<Color = Rgb565>> Screen<D> {
    pub fn new(display: D, canvas: &'static mut Canvas) -> Self {
        Self {
            display,
            canvas,
            stale: [(1 << TILES) - 1; _],
            first_row: 0,
        }
    }

    /// The next frame's sprites, to fill.
    pub fn begin(&mut self) -> &mut Sprites {
        self.canvas.next.clear();
        &mut self.canvas.next
    }

    /// Shows those. `between` runs after each row of tiles, for what cannot wait a whole redraw.
    /// If it returns false, the other rows are left for the next call.
    pub fn show(&mut self, mut between: impl FnMut() -> bool) {
        let Canvas {
            next,
            shown,
            pixels,
        } = &mut *self.canvas;
        for (these, those) in [(&*next, &*shown), (&*shown, &*next)] {
            let is_kept =
                |(at, it): &(usize, &Sprite)| those.get(*at) == Some(it) || those.contains(it);
            these
                .iter()
                .enumerate()
                .filter(|it| !is_kept(it))
                .for_each(|(_, it)| it.mark(&mut self.stale));
        }
        shown.clear();
        shown.extend(next.iter().cloned());
        let first_row = core::mem::take(&mut self.first_row);
        for number in (first_row..TILES).chain(0..first_row) {
            let top = number as i32 * TILE;
            let row = &mut self.stale[number];
            if *row == 0 {
                continue;
            }
            while *row != 0 {
                let (first, count) = (
                    row.trailing_zeros(),
                    (*row >> row.trailing_zeros()).trailing_ones(),
                );
                *row &= u32::MAX << (first + count);
                let (left, width) = (first as i32 * TILE, count as i32 * TILE);
                let edges = [left, top, left + width - 1, top + TILE - 1];
                let mut strip = Strip {
                    edges,
                    pixels: &mut pixels[..(width * TILE) as usize],
                };
                strip.pixels.fill(Rgb565::BLACK);
                for sprite in &*shown {
                    if strip.overlaps(sprite.edges) {
                        sprite.draw(&mut strip);
                    }
                }
                if self
                    .display
                    .fill_contiguous(&strip.bounding_box(), strip.pixels.iter().copied())
                    .is_err()
                {
                    defmt::error!("the display failed");
                }
            }
            if !between() {
                self.first_row = number + 1;
                return;
            }
        }
    }
}
