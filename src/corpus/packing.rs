//! Compression, which a file's name implies for reading and writing alike.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use flate2::read::MultiGzDecoder;
use flate2::write::GzEncoder;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Packing {
    Plain,
    Gzip,
    Zstd,
}

impl Packing {
    pub fn of(path: &Path) -> Self {
        match path.extension().unwrap_or_default().to_ascii_lowercase().as_encoded_bytes() {
            b"gz" => Self::Gzip,
            b"zst" => Self::Zstd,
            _ => Self::Plain,
        }
    }

    pub fn reader(self, file: File) -> io::Result<Box<dyn Read + Send>> {
        Ok(match self {
            Self::Plain => Box::new(file),
            Self::Gzip => Box::new(MultiGzDecoder::new(file)),
            Self::Zstd => Box::new(zstd::Decoder::new(file)?),
        })
    }

    pub fn writer(self, file: &File) -> io::Result<Box<dyn PackedWriter>> {
        let file = file.try_clone()?;
        Ok(match self {
            Self::Plain => Box::new(file),
            Self::Gzip => Box::new(GzEncoder::new(file, flate2::Compression::default())),
            Self::Zstd => Box::new(zstd::Encoder::new(file, zstd::DEFAULT_COMPRESSION_LEVEL)?),
        })
    }
}

/// A stream that is whole only once it has been ended.
pub(crate) trait PackedWriter: Write + Send {
    fn end(&mut self) -> io::Result<()>;
}

impl PackedWriter for File {
    fn end(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl PackedWriter for GzEncoder<File> {
    fn end(&mut self) -> io::Result<()> {
        self.try_finish()
    }
}

impl PackedWriter for zstd::Encoder<'static, File> {
    fn end(&mut self) -> io::Result<()> {
        self.do_finish()
    }
}
