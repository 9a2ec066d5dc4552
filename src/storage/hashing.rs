//! Hashing bytes on their way to a writer.

use std::io::{self, Write};

use xxhash_rust::xxh3::Xxh3;

pub(crate) struct Hashing<W> {
    pub output: W,
    pub sum: Xxh3,
}

impl<W> Hashing<W> {
    pub fn new(output: W) -> Self {
        Self { output, sum: Xxh3::new() }
    }
}

impl<W: Write> Write for Hashing<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.output.write(bytes)?;
        self.sum.update(&bytes[..written]);
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.output.flush()
    }
}
