//! Answering a batch as far as its first malformed line.

use crate::support::error::{Error, Result};

/// Takes the answer to the next line.
pub(crate) type Emit<'a, T> = &'a mut dyn FnMut(T) -> Result<()>;

/// Hands `each` the answers that `answer` emits, one for each line and in order.
///
/// `answer` may refuse many lines at once for a fault in one, with an input error whose line counts from 1 among those
/// that it was given. It is then asked again for the unanswered lines before that one, so that the output does not
/// depend on how the input was cut into batches. The error that is returned is that of the first malformed line.
pub(crate) fn answer_up_to_fault<Line, T>(
    lines: &[Line],
    mut answer: impl FnMut(&[Line], Emit<T>) -> Result<()>,
    mut each: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    let (mut done, mut end, mut fault) = (0, lines.len(), Ok(()));
    loop {
        let (start, mut has_each_failed) = (done, false);
        let outcome = answer(&lines[start..end], &mut |answered| {
            done += 1;
            each(answered).inspect_err(|_| has_each_failed = true)
        });
        let error = match outcome {
            Ok(()) => return fault,
            Err(error) if has_each_failed => return Err(error),
            Err(error) => error.lines_later(start),
        };
        let Error::Input { place, .. } = &error else { return Err(error) };
        match place.line.map(|line| line as usize) {
            Some(line) if (done + 2..=end).contains(&line) => (end, fault) = (line - 1, Err(error)),
            _ => return Err(error),
        }
    }
}

/// What `read` makes of each line. An input error is given the place of its line, from 1.
pub(crate) fn read_each<Line, T>(lines: &[Line], mut read: impl FnMut(&Line) -> Result<T>) -> Result<Vec<T>> {
    let numbered = |(number, line): (u64, &Line)| {
        read(line).map_err(|error| match error {
            Error::Input { place, cause } => Error::input(place.source, number, cause),
            other => other,
        })
    };
    (1..).zip(lines).map(numbered).collect()
}
