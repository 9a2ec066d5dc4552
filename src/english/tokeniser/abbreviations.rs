//! English abbreviations, whose period does not by itself end a sentence.

/// How likely an abbreviation is to end its sentence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Abbreviation {
    /// Something follows it: *Mr. Oak*, *e.g. Paris*, *No. 5*.
    Leading,
    /// It often stands before a capital: *J. Smith*, *U.S. Army*.
    Initials,
    /// It closes a phrase, and often the sentence: *etc.*, *Acme Inc.*
    Trailing,
}

/// What `word` is when a period and then `after` follow it.
pub(super) fn classify(word: &str, after: &str) -> Option<Abbreviation> {
    use Abbreviation::*;
    if word.len() > 12 {
        return None;
    }
    let is_capitalised = word.starts_with(char::is_uppercase);
    let next = after.trim_start().chars().next();
    let (number_follows, lower_follows) = (next.is_some_and(char::is_numeric), next.is_some_and(char::is_lowercase));
    let is_initial = |part: &str| part.chars().count() == 1 && part.starts_with(char::is_alphabetic);
    match word.to_ascii_lowercase().as_str() {
        "mr" | "mrs" | "messrs" | "mme" | "mlle" | "dr" | "drs" | "vs" | "e.g" | "i.e" | "eg" | "viz" | "cf"
        | "approx" | "esp" | "attn" | "a.k.a" => Some(Leading),
        "ms" | "prof" | "rev" | "revd" | "fr" | "hon" | "gen" | "col" | "capt" | "lt" | "lieut" | "maj" | "sgt"
        | "cpl" | "pvt" | "adm" | "cmdr" | "brig" | "gov" | "sen" | "sens" | "rep" | "reps" | "pres" | "supt"
        | "insp" | "det" | "msgr" | "mt" | "ft" | "wm" | "thos" | "chas"
            if is_capitalised =>
        {
            Some(Leading)
        }
        "st" | "ste" if is_capitalised => Some(Initials),
        "etc" | "inc" | "ltd" | "corp" | "co" | "bros" | "jr" | "sr" | "esq" | "ave" | "blvd" | "dept" | "univ"
        | "assn" | "ph.d" | "b.sc" | "m.sc" | "a.m" | "p.m" | "ibid" | "al" | "lbs" | "oz" | "yrs" | "hrs"
            if word != "Al" =>
        {
            Some(Trailing)
        }
        "no" | "nos" | "vol" | "vols" | "fig" | "figs" | "p" | "pp" | "ch" | "chap" | "sec" | "art" | "para" | "op"
        | "ext" | "tel" | "c" | "ca" | "b" | "d" | "r" | "jan" | "feb" | "mar" | "apr" | "jun" | "jul" | "aug"
        | "sep" | "sept" | "oct" | "nov" | "dec"
            if number_follows =>
        {
            Some(Leading)
        }
        "jan" | "feb" | "aug" | "sept" | "oct" | "nov" | "dec" | "mon" | "tue" | "tues" | "wed" | "thu" | "thur"
        | "thurs" | "fri" | "sat" | "rd" | "ala" | "ariz" | "calif" | "colo" | "conn" | "fla" | "ga" | "ill"
        | "ind" | "kan" | "ky" | "la" | "mass" | "md" | "mich" | "minn" | "miss" | "mo" | "neb" | "nev" | "okla"
        | "ore" | "pa" | "tenn" | "tex" | "va" | "vt" | "wash" | "wis"
            if is_capitalised && (number_follows || lower_follows || after.starts_with([',', ')', ';'])) =>
        {
            Some(Trailing)
        }
        "v" if !is_capitalised => Some(Leading),
        _ if word.contains('.') && word.split('.').all(is_initial) => Some(Initials),
        _ if is_capitalised && is_initial(word) && word != "I" && next.is_some() => Some(Initials),
        _ => None,
    }
}
