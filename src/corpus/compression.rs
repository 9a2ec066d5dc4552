//! Compressed files. A file's extension names its compression, for reading and writing alike.
//!
//! Checksums follow the data, so damage shows only when a reader reaches the end. Whoever stores something from a
//! compressed file must first read all of it, even if the format has an end marker or a row count.

use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::path::Path;

use bzip2::bufread::BzDecoder;
use bzip2::write::BzEncoder;
use flate2::bufread::GzDecoder;
use flate2::write::GzEncoder;
#[cfg(store)]
use liblzma::bufread::XzDecoder;
#[cfg(store)]
use liblzma::write::XzEncoder;
#[cfg(store)]
use zstd::zstd_safe::{self, DCtx, DParameter, InBuffer, OutBuffer};

use crate::support::budget::MIB;

/// A decoder may take this much under any budget. It covers `xz -6` and `zstd -19`, whose windows are 8 MiB.
const MIN_WINDOW_BYTES: usize = 9 * MIB;
/// The window of `zstd --long=31`, which is the largest that zstd writes.
const MAX_ZSTD_WINDOW_LOG: u32 = if usize::BITS == 64 { 31 } else { 30 };
/// This encoder takes 9 MiB. That of xz's default level takes 94 MiB, which a small budget cannot hold.
const XZ_LEVEL: u32 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Compression {
    Plain,
    Gzip,
    Zstd,
    Bzip2,
    Xz,
}

impl Compression {
    /// Each compression with its extension.
    pub const EXTENSIONS: [(&str, Self); 4] =
        [(".gz", Self::Gzip), (".zst", Self::Zstd), (".bz2", Self::Bzip2), (".xz", Self::Xz)];

    pub fn of(path: &Path) -> Self {
        let extension = path.extension().unwrap_or_default();
        let found = Self::EXTENSIONS.iter().find(|(known, _)| extension.eq_ignore_ascii_case(&known[1..]));
        found.map_or(Self::Plain, |&(_, compression)| compression)
    }

    /// A file name in lower case, without its compression's extension: `a.seq` for `a.seq.gz`.
    pub fn strip_extension(name: &str) -> &str {
        Self::EXTENSIONS.iter().find_map(|(extension, _)| name.strip_suffix(extension)).unwrap_or(name)
    }

    /// Whether the file decides how much memory its decoder takes, for the window of recent output that it refers to.
    pub fn has_window(self) -> bool {
        matches!(self, Self::Zstd | Self::Xz)
    }

    /// The decompressed bytes of `file`. Reading fails if the decoder's window needs more than `window_bytes`.
    pub fn reader(self, file: File, window_bytes: usize) -> io::Result<Box<dyn Read + Send>> {
        let window_bytes = window_bytes.max(MIN_WINDOW_BYTES);
        let buffered = |file| BufReader::with_capacity(64 << 10, file);
        let (decoder, command): (Box<dyn Read + Send>, _) = match self {
            Self::Plain => return Ok(Box::new(file)),
            Self::Gzip => (Box::new(Members(Some(GzDecoder::new(buffered(file))))), "gzip -dc"),
            Self::Bzip2 => (Box::new(Members(Some(BzDecoder::new(buffered(file))))), "bzip2 -dc"),
            #[cfg(store)]
            Self::Zstd => (Box::new(ZstdFrames::new(buffered(file), window_bytes)?), "zstd -dc --long=31"),
            #[cfg(store)]
            Self::Xz => {
                let stream =
                    liblzma::stream::Stream::new_stream_decoder(window_bytes as u64, liblzma::stream::CONCATENATED)?;
                (Box::new(XzDecoder::new_stream(buffered(file), stream)), "xz -dc")
            }
            #[cfg(not(store))]
            Self::Zstd | Self::Xz => return Err(needs_c_library()),
        };
        Ok(Box::new(Explained { decoder, command, window_bytes }))
    }

    /// A writer that compresses into `file`, with a checksum.
    pub fn writer(self, file: &File) -> io::Result<Box<dyn CompressedWriter>> {
        let file = file.try_clone()?;
        Ok(match self {
            Self::Plain => Box::new(file),
            Self::Gzip => Box::new(GzEncoder::new(file, flate2::Compression::default())),
            Self::Bzip2 => Box::new(BzEncoder::new(file, bzip2::Compression::best())),
            #[cfg(store)]
            Self::Xz => Box::new(XzEncoder::new(file, XZ_LEVEL)),
            #[cfg(store)]
            Self::Zstd => {
                let mut encoder = zstd::Encoder::new(file, zstd::DEFAULT_COMPRESSION_LEVEL)?;
                encoder.include_checksum(true)?;
                Box::new(encoder)
            }
            #[cfg(not(store))]
            Self::Zstd | Self::Xz => return Err(needs_c_library()),
        })
    }
}

#[cfg(not(store))]
fn needs_c_library() -> io::Error {
    io::Error::new(ErrorKind::Unsupported, "this build has no zstd or xz for files of text; decompress it into a pipe")
}

/// Whether a decoder refused to take the memory that its file asks for.
fn is_over_limit(error: &io::Error) -> bool {
    #[cfg(store)]
    if error.get_ref().and_then(|cause| cause.downcast_ref()) == Some(&liblzma::stream::Error::MemLimit) {
        return true;
    }
    error.kind() == ErrorKind::OutOfMemory
}

/// Adds the way out to a decoder's errors.
struct Explained {
    decoder: Box<dyn Read + Send>,
    /// The command that decompresses the file to standard output.
    command: &'static str,
    window_bytes: usize,
}

impl Read for Explained {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if buffer.is_empty() {
            return Ok(0);
        }
        self.decoder.read(buffer).map_err(|error| {
            if error.raw_os_error().is_some() {
                return error;
            }
            let (command, allowed) = (self.command, self.window_bytes / MIB);
            let message = match error.kind() {
                ErrorKind::UnexpectedEof => "the compressed data is cut short; fetch the file again".into(),
                _ if is_over_limit(&error) => {
                    format!(
                        "decompressing it takes more than the {allowed} MiB that the budget allows for that; give a \
                         larger --memory, or decompress it first with `{command}`"
                    )
                }
                _ => format!(
                    "it is damaged, or not compressed as its extension says ({error}); fetch it again, or see what \
                     `{command}` makes of it"
                ),
            };
            io::Error::new(error.kind(), message)
        })
    }
}

/// A decoder of one member of a gzip or bzip2 file. Such files can be joined with `cat`, which gives several members.
trait Member: Read {
    fn start(input: BufReader<File>) -> Self;
    fn into_rest(self) -> BufReader<File>;
}

impl Member for GzDecoder<BufReader<File>> {
    fn start(input: BufReader<File>) -> Self {
        Self::new(input)
    }

    fn into_rest(self) -> BufReader<File> {
        self.into_inner()
    }
}

impl Member for BzDecoder<BufReader<File>> {
    fn start(input: BufReader<File>) -> Self {
        Self::new(input)
    }

    fn into_rest(self) -> BufReader<File> {
        self.into_inner()
    }
}

/// Reads every member. Unlike the crates' own readers of several members, it allows zeros at the end, as `gzip -d` does.
struct Members<M>(Option<M>);

impl<M: Member> Read for Members<M> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.0 {
            let read = member.read(buffer)?;
            if read > 0 {
                return Ok(read);
            }
            if let Some(mut rest) = self.0.take().map(M::into_rest) {
                if rest.fill_buf()?.first().is_some_and(|&byte| byte != 0) {
                    self.0 = Some(M::start(rest));
                } else if rest.bytes().find(|byte| !matches!(byte, Ok(0))).transpose()?.is_some() {
                    return Err(io::Error::new(ErrorKind::InvalidData, "zeros interrupt the data"));
                }
            }
        }
        Ok(0)
    }
}

/// Reads every frame of a zstd file.
///
/// `zstd --long` in a pipe declares its whole window, however little data follows. A window takes memory only as output
/// fills it, so a frame is refused when its output passes the limit, and not for what its header declares.
#[cfg(store)]
struct ZstdFrames {
    input: BufReader<File>,
    context: DCtx<'static>,
    window_bytes: usize,
    /// The output of the current frame so far, or `None` after a frame's end.
    frame_bytes: Option<usize>,
}

#[cfg(store)]
impl ZstdFrames {
    fn new(input: BufReader<File>, window_bytes: usize) -> io::Result<Self> {
        let mut context = DCtx::try_create().ok_or(ErrorKind::OutOfMemory)?;
        context.set_parameter(DParameter::WindowLogMax(MAX_ZSTD_WINDOW_LOG)).map_err(zstd_error)?;
        Ok(Self { input, context, window_bytes, frame_bytes: Some(0) })
    }
}

#[cfg(store)]
impl Read for ZstdFrames {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let compressed = self.input.fill_buf()?;
            let has_ended = compressed.is_empty();
            if has_ended && self.frame_bytes.is_none() {
                return Ok(0);
            }
            let (mut input, mut output) = (InBuffer::around(compressed), OutBuffer::around(&mut *buffer));
            let is_frame_over = self.context.decompress_stream(&mut output, &mut input).map_err(zstd_error)? == 0;
            let (consumed, written) = (input.pos(), output.pos());
            self.input.consume(consumed);
            let frame_bytes = self.frame_bytes.unwrap_or(0).saturating_add(written);
            // The context also holds a few hundred KiB of tables and block buffers.
            if frame_bytes > self.window_bytes && self.context.sizeof() > self.window_bytes.saturating_add(MIB) {
                return Err(ErrorKind::OutOfMemory.into());
            }
            self.frame_bytes = (!is_frame_over).then_some(frame_bytes);
            if written > 0 {
                return Ok(written);
            }
            if has_ended && !is_frame_over {
                return Err(ErrorKind::UnexpectedEof.into());
            }
        }
    }
}

#[cfg(store)]
fn zstd_error(code: zstd_safe::ErrorCode) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, zstd_safe::get_error_name(code))
}

/// A writer whose output is complete only after [`end`](Self::end).
pub(crate) trait CompressedWriter: Write + Send {
    fn end(&mut self) -> io::Result<()>;
}

impl CompressedWriter for File {
    fn end(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl CompressedWriter for GzEncoder<File> {
    fn end(&mut self) -> io::Result<()> {
        self.try_finish()
    }
}

impl CompressedWriter for BzEncoder<File> {
    fn end(&mut self) -> io::Result<()> {
        self.try_finish()
    }
}

#[cfg(store)]
impl CompressedWriter for XzEncoder<File> {
    fn end(&mut self) -> io::Result<()> {
        self.try_finish()
    }
}

#[cfg(store)]
impl CompressedWriter for zstd::Encoder<'static, File> {
    fn end(&mut self) -> io::Result<()> {
        self.do_finish()
    }
}

#[cfg(test)]
mod tests {
    use std::io::Seek;

    use super::*;

    const TEXT: &[u8] = b"the cat sat on the mat\nand the dog sat on the cat\n";

    fn compress(compression: Compression, content: &[u8]) -> Vec<u8> {
        let (mut file, mut bytes) = (tempfile::tempfile().unwrap(), Vec::new());
        let mut writer = compression.writer(&file).unwrap();
        writer.write_all(content).and_then(|()| writer.end()).unwrap();
        file.rewind().and_then(|()| file.read_to_end(&mut bytes)).unwrap();
        bytes
    }

    fn decompress(compression: Compression, bytes: &[u8], window_bytes: usize) -> Result<Vec<u8>, String> {
        let (mut file, mut content) = (tempfile::tempfile().unwrap(), Vec::new());
        file.write_all(bytes).and_then(|()| file.rewind()).unwrap();
        compression.reader(file, window_bytes).unwrap().read_to_end(&mut content).map_err(|error| error.to_string())?;
        Ok(content)
    }

    #[test]
    fn joined_files_are_read_to_the_end() {
        for (_, compression) in Compression::EXTENSIONS {
            let joined = [TEXT, b"", b"last\n"].map(|part| compress(compression, part)).concat();
            assert_eq!(decompress(compression, &joined, 0), Ok([TEXT, b"last\n"].concat()), "{compression:?}");
        }
    }

    #[test]
    fn padding_is_passed_over_but_nothing_behind_it_is_lost() {
        for compression in [Compression::Gzip, Compression::Bzip2, Compression::Xz] {
            let padded = [compress(compression, TEXT), vec![0; 512]].concat();
            assert_eq!(decompress(compression, &padded, 0).unwrap(), TEXT);
            assert!(decompress(compression, &[&padded[..], b"more text follows"].concat(), 0).is_err());
        }
        let skippable = b"\x50\x2a\x4d\x18\x03\0\0\0abc";
        let framed = [skippable, &compress(Compression::Zstd, TEXT)[..], skippable].concat();
        assert_eq!(decompress(Compression::Zstd, &framed, 0).unwrap(), TEXT);
    }

    #[test]
    fn no_cut_and_no_changed_byte_gives_other_content() {
        for (_, compression) in Compression::EXTENSIONS {
            let whole = compress(compression, TEXT);
            for at in 0..whole.len() {
                assert!(
                    decompress(compression, &whole[..at], 0).unwrap_err().contains("again"),
                    "{compression:?} {at}"
                );
                let mut changed = whole.clone();
                changed[at] ^= 4;
                assert!(
                    decompress(compression, &changed, 0).ok().is_none_or(|read| read == TEXT),
                    "{compression:?} {at}"
                );
            }
        }
    }

    #[test]
    fn a_long_window_is_refused_only_when_it_would_pass_the_budget() {
        let long = |content: &[u8]| {
            let mut encoder = zstd::Encoder::new(Vec::new(), 1).unwrap();
            encoder.window_log(MAX_ZSTD_WINDOW_LOG).and_then(|()| encoder.write_all(content)).unwrap();
            encoder.finish().unwrap()
        };
        assert_eq!(decompress(Compression::Zstd, &long(TEXT), 0).unwrap(), TEXT);
        let large = vec![b'a'; MIN_WINDOW_BYTES + MIB];
        assert!(decompress(Compression::Zstd, &long(&large), 0).unwrap_err().contains("zstd -dc --long=31"));
        assert!(decompress(Compression::Zstd, &long(&large), 16 * MIB).unwrap() == large);
        assert!(decompress(Compression::Zstd, &compress(Compression::Zstd, &large), 0).unwrap() == large);

        let xz = liblzma::encode_all(TEXT, 7).unwrap();
        assert!(decompress(Compression::Xz, &xz, 0).unwrap_err().contains("a larger --memory"));
        assert_eq!(decompress(Compression::Xz, &xz, 32 * MIB).unwrap(), TEXT);
    }
}
