//! Which rows of a page are in the window, and which of them the cursor is on.

use std::ops::Range;

#[derive(Debug, Default)]
pub struct Viewport {
    top: usize,
    cursor: usize,
    height: usize,
    total: usize,
}

impl Viewport {
    pub fn cursor(&self) -> usize {
        self.cursor
    }

    pub fn height(&self) -> usize {
        self.height
    }

    pub fn rows(&self) -> Range<usize> {
        self.top..(self.top + self.height).min(self.total)
    }

    pub fn shows_the_end(&self) -> bool {
        self.rows().end == self.total
    }

    /// Takes new sizes, and keeps `cursor` as high in the window as the cursor was.
    pub fn resize(&mut self, height: usize, total: usize, cursor: usize) {
        self.top = cursor.saturating_sub(self.cursor - self.top);
        (self.height, self.total) = (height.max(1), total);
        self.move_to(cursor);
    }

    /// Scrolls no further than it must.
    pub fn move_to(&mut self, row: usize) {
        self.cursor = row.min(self.total.saturating_sub(1));
        let lowest = self.cursor.min(self.total.saturating_sub(self.height));
        self.top = self.top.min(lowest).max((self.cursor + 1).saturating_sub(self.height));
    }

    /// Puts the row near the top, with `above` rows over it.
    pub fn jump_to(&mut self, row: usize, above: usize) {
        self.top = row.saturating_sub(above);
        self.move_to(row);
    }

    /// Moves the window and the cursor together.
    pub fn scroll(&mut self, rows: isize) {
        self.top = self.top.saturating_add_signed(rows);
        self.move_to(self.cursor.saturating_add_signed(rows));
    }
}
