"""The inflected forms of known verbs, so that a form which training never met still gets its lemma."""

import re
from collections.abc import Iterable, Iterator

# Past forms that are common in fiction and rare or absent in the treebanks. The table is model-written.
IRREGULAR = """abide abode, arise arose arisen, awake awoke awoken, bear bore borne, befall befell befallen,
beget begot begotten, behold beheld, beseech besought, bespeak bespoke, bethink bethought, bid bade bidden,
bite bit bitten, bleed bled, burn burnt, cleave clove cloven, cling clung, creep crept, dream dreamt,
drink drank drunk, dwell dwelt, fling flung, forbear forbore forborne, forbid forbade forbidden,
foresee foresaw foreseen, foretell foretold, forsake forsook forsaken, freeze froze frozen, hew hewn, kneel knelt,
lean leant, leap leapt, learn learnt, lie lain, outshine outshone, overhang overhung, overhear overheard,
partake partook partaken, ride rode ridden, ring rang rung, shake shook shaken, shine shone, shoe shod,
shrink shrank shrunk, slay slew slain, sling slung, slink slunk, smell smelt, smite smote smitten, speed sped,
spell spelt, spill spilt, spit spat, spoil spoilt, spring sprang sprung, sting stung, stink stank stunk,
strew strewn, stride strode stridden, strike stricken, strive strove striven, swear swore sworn, swell swollen,
swim swam swum, swing swung, tear tore torn, tread trod trodden, unwind unwound, weave wove woven, weep wept,
wring wrung, work wrought"""
# A verb of one syllable that ends so doubles its last letter before -ed and -ing. A longer one may.
SHORT_ENDING = re.compile("(qu|[^aeiou])[aeiou][^aeiouwxy]$")


def _stems(verb: str) -> list[str]:
    """What stands before -ed and -ing."""
    if verb.endswith("e"):
        return [verb[:-1]]
    if not SHORT_ENDING.search(verb):
        return [verb]
    return [verb + verb[-1]] if len(re.findall("[aeiouy]+", verb)) == 1 else [verb, verb + verb[-1]]


def forms(verbs: Iterable[str]) -> Iterator[tuple[str, str, str]]:
    """Each form with its Penn tag and lemma."""
    for verb in verbs:
        soft = verb[:-1] + "i" if re.search("[^aeiou]y$", verb) else None
        yield (soft + "es" if soft else verb + "es" if re.search("(s|x|z|ch|sh)$", verb) else verb + "s"), "VBZ", verb
        for stem in _stems(verb):
            yield from (((soft or stem) + "ed", tag, verb) for tag in ("VBD", "VBN"))
            yield (
                (verb[:-2] + "y" if verb.endswith("ie") else verb if verb.endswith("ee") else stem) + "ing",
                "VBG",
                verb,
            )
    for verb, *past in map(str.split, IRREGULAR.split(",")):
        yield from ((form, tag, verb) for form in past for tag in ("VBD", "VBN"))
