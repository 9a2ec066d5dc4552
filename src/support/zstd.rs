//! The zstd that stored data is compressed with: the C library, or a pure Rust one in the build without a store.

use std::io::{self, BufRead, Read};

#[cfg(store)]
pub(crate) fn compress(bytes: &[u8], level: i32) -> io::Result<Vec<u8>> {
    zstd::bulk::compress(bytes, level)
}

#[cfg(not(store))]
pub(crate) fn compress(bytes: &[u8], _level: i32) -> io::Result<Vec<u8>> {
    Ok(ruzstd::encoding::compress_to_vec(bytes, ruzstd::encoding::CompressionLevel::Fastest))
}

#[cfg(store)]
pub(crate) fn compress_with_checksum(bytes: &[u8], level: i32) -> io::Result<Vec<u8>> {
    let mut compressor = zstd::bulk::Compressor::new(level)?;
    compressor.include_checksum(true)?;
    compressor.compress(bytes)
}

/// The pure Rust encoder always adds one.
#[cfg(not(store))]
pub(crate) use compress as compress_with_checksum;

/// Unpacks what is known to take `bytes`.
#[cfg(store)]
pub(crate) fn decompress(packed: &[u8], bytes: usize) -> io::Result<Vec<u8>> {
    zstd::bulk::decompress(packed, bytes)
}

#[cfg(not(store))]
pub(crate) fn decompress(packed: &[u8], bytes: usize) -> io::Result<Vec<u8>> {
    let mut plain = Vec::with_capacity(bytes);
    frames(packed)?.take(bytes as u64).read_to_end(&mut plain).map(|_| plain)
}

pub(crate) fn decompress_all(packed: &[u8]) -> io::Result<Vec<u8>> {
    let mut plain = Vec::new();
    frames(packed)?.read_to_end(&mut plain).map(|_| plain)
}

/// Reads one frame after another.
#[cfg(store)]
pub(crate) fn frames(input: impl BufRead) -> io::Result<impl Read> {
    zstd::Decoder::with_buffer(input)
}

#[cfg(not(store))]
pub(crate) fn frames(input: impl BufRead) -> io::Result<impl Read> {
    use ruzstd::decoding::{FrameDecoder, StreamingDecoder};

    struct Frames<R: Read>(StreamingDecoder<R, FrameDecoder>);

    impl<R: BufRead> Read for Frames<R> {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            loop {
                let read = self.0.read(buffer)?;
                if read > 0 || buffer.is_empty() || self.0.get_mut().fill_buf()?.is_empty() {
                    return Ok(read);
                }
                let mut next = FrameDecoder::new();
                next.init(self.0.get_mut()).map_err(io::Error::other)?;
                self.0.decoder = next;
            }
        }
    }

    StreamingDecoder::new(input).map(Frames).map_err(io::Error::other)
}
