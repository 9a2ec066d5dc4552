//! Which marks hold a word together (`1,000`, `re-elect`), and which words come apart (`do n't`, `5 km`).

use super::APOSTROPHES;

/// The length of the word that `text` starts with.
pub(super) fn length(text: &str) -> usize {
    let run = |text: &str| text.find(|letter| !is_letter(letter)).unwrap_or(text.len());
    let mut end = run(text);
    let mut last = &text[..end];
    while let Some(mark) = text[end..].chars().next() {
        let after = &text[end + mark.len_utf8()..];
        let next = &after[..run(after)];
        if next.is_empty() || !joins(&text[..end], last, mark, next, &after[next.len()..]) {
            break;
        }
        (end, last) = (end + mark.len_utf8() + next.len(), next);
    }
    end
}

/// Accents that are typed apart from their letter, and soft hyphens, count as letters.
fn is_letter(letter: char) -> bool {
    letter.is_alphanumeric() || matches!(letter, '\u{300}'..='\u{36f}' | '\u{ad}' | '\u{200c}' | '\u{200d}')
}

/// Whether `word`, whose last run of letters is `last`, goes on over `mark` to the run `next`.
fn joins(word: &str, last: &str, mark: char, next: &str, after: &str) -> bool {
    let digits = |text: &str| text.bytes().take_while(u8::is_ascii_digit).count();
    let is_number = |text: &str| digits(text) == text.len();
    let is_numeric = is_number(last) && digits(next) > 0;
    let is_short = |text: &str, letters| text.len() <= letters && digits(text) == 0;
    match mark {
        '\'' | '’' | '`' | '_' => true,
        ',' => is_numeric && last.len() <= 3 && digits(next) == 3,
        ':' => is_numeric,
        '/' => is_numeric || (is_short(last, 1) && is_short(next, 1)),
        '&' => is_short(last, 2) && is_short(next, 2),
        '.' => {
            is_numeric || (is_short(last, 2) && is_short(next, 1)) || is_domain(next) || next == "Sc" || {
                // The middle of a host's name, as in news.example.org.
                after
                    .strip_prefix('.')
                    .is_some_and(|rest| is_domain(rest.split(|c| !is_letter(c)).next().unwrap_or(rest)))
            }
        }
        '-' if is_numeric => {
            // Telephone numbers, postal codes and dates, but not a range such as 10-20 or 1914-1918.
            let goes_on = after.strip_prefix('-').is_some_and(|rest| digits(rest) > 0);
            goes_on || word.contains('-') || (matches!(last.len(), 3 | 5) && next.len() == 4)
        }
        '-' => word.len() == last.len() && is_prefix(word),
        _ => false,
    }
}

/// The ends of hosts' and files' names.
fn is_domain(ending: &str) -> bool {
    const ENDINGS: &str = "com org net edu gov mil int info io co uk ca de fr au doc docx xls xlsx ppt pdf txt htm html \
        jpg gif png zip exe csv";
    ending.len() <= 4 && ENDINGS.split(' ').any(|known| known.eq_ignore_ascii_case(ending))
}

fn is_prefix(word: &str) -> bool {
    const PREFIXES: &str = "anti arch bi co counter cross de e eco ex extra hyper inter intra macro mega micro mid mini \
        mis multi neo non over pan post pre pro proto pseudo psycho quasi re semi socio sub super trans tri ultra un \
        under vice";
    PREFIXES.split(' ').any(|known| known.eq_ignore_ascii_case(word))
}

/// What follows the apostrophe in `'s`, `'ll` and the like.
pub(super) fn is_clitic(ending: &str) -> bool {
    ["s", "m", "d", "re", "ve", "ll"].iter().any(|clitic| clitic.eq_ignore_ascii_case(ending))
}

/// The lengths of the words that were written as one.
pub(super) fn parts(word: &str) -> impl Iterator<Item = usize> {
    // *shouldn't've* has three.
    let last = last_part(word);
    let middle = last_part(&word[..word.len() - last]).min(last * word.len());
    [word.len() - last - middle, middle, last].into_iter().filter(|&length| length > 0)
}

/// The length of the word that is fused to the end of this one, or 0.
fn last_part(word: &str) -> usize {
    if let Some(at) = word.rfind(APOSTROPHES) {
        let (stem, ending) = (&word[..at], word[at..].trim_start_matches(APOSTROPHES));
        let is_decade = stem.ends_with('0') && stem.bytes().all(|byte| byte.is_ascii_digit());
        return match ending {
            "t" | "T" if stem.len() > 1 && stem.ends_with(['n', 'N']) => word.len() - at + 1,
            _ if is_clitic(ending) && !is_decade => word.len() - at,
            _ => 0,
        };
    }
    let unit = word.trim_start_matches(|digit: char| digit.is_ascii_digit() || matches!(digit, '.' | ',' | ':'));
    if unit.len() > 8 {
        return 0;
    }
    let is_measure = unit.len() < word.len();
    match unit.to_ascii_lowercase().as_str() {
        "am" | "pm" | "k" | "m" | "b" | "bn" | "x" | "mm" | "cm" | "km" | "ft" | "kg" | "lb" | "lbs" | "oz" | "mg"
        | "ml" | "mph" | "kb" | "mb" | "gb" | "min" | "hr" | "hrs"
            if is_measure =>
        {
            unit.len()
        }
        _ if is_measure => 0,
        "cannot" => 3,
        "gonna" | "wanna" | "gotta" | "outta" | "dont" | "doesnt" | "didnt" | "cant" | "isnt" | "arent" | "wasnt"
        | "werent" | "hasnt" | "havent" | "couldnt" | "wouldnt" | "shouldnt" | "aint" | "ive" | "youre" | "youve"
        | "youll" | "theyre" => 2,
        "im" | "thats" | "whats" | "theres" if word != "IM" => 1,
        _ => 0,
    }
}
