"""Leave out of a message what varies between runs and machines."""

import re

_TEMPORARY_FOLDER = re.compile(
    r"(?<![\w.])(?:(?:/private)?(?:/var)?/(?:tmp|folders)|/dev/shm"
    r"|(?:[A-Za-z]:)?(?:[/\\]{1,2}[\w.~-]+){0,8}?[/\\]{1,2}(?:Temp|_temp))"
    r"(?:[/\\]{1,2}[\w.@+~-]+)*[/\\]{1,2}(?=[\w.])"
)
# The last folder stays: `torch/__init__.py` is not `numpy/__init__.py`.
_LEADING_FOLDERS = re.compile(
    r"(?<![\w:/.\\~>-])(?:[A-Za-z]:|\.{1,2}|~)?(?:[/\\]{1,2}[\w.@+~-]+)*[/\\]{1,2}"
    r"(?=[\w.@+~-]+[/\\]{1,2}[\w.])"
)
_VARYING = re.compile(
    r"""
      \b\d{4}[-/]\d\d[-/]\d\d(?:[T ][\d:.,]+Z?)? | \b\d\d?:\d\d:\d\d[\d.,]*       # times
    | \b0x(?!(?i:c00|80\d|887)[0-9a-fA-F]{5}\b)[0-9a-fA-F]{6,}    # but not Windows' status codes
    | \b\d{1,3}(?:\.\d{1,3}){3}(?::\d+|',[ ]\d+)?                                 # addresses
    | \b(?=[0-9a-f]*[a-f])(?=[a-f]*\d)[0-9a-f]{7,}(?:-[0-9a-f]{4,})*\b            # hashes
    | \b\d{8}(?:-[0-9a-f]{4,}){4}\b | \b\d{10,}\b                                 # ids
    | (?<![\w.])(?P<amount>\d+(?:\.\d+)?)[ ]?
      (?P<unit>[mµun]?s|secs?|(?:milli)?seconds|[KMG]i?B|bytes)\b
    | (?<![\w.])-?(?P<float>\d+\.(?:\d{4,}(?:e[-+]?\d+)?|\d+e-\d+))(?!\w|\.\d)    # computed floats
    | (?<=[A-Za-z]):\d+(?::\d+)?\b | (?<=\w)\(\d+(?:,[ ]?\d+)?\)(?=[ ]?:)         # lines, devices
    | \b(?i:line|pid|port|process|thread|rank|worker|gpu|seed)[ =:]{1,2}\d+ | \bgw\d+\b
    | \btmp\w{6,}
    """,
    re.VERBOSE,
)
_SCALES = {"n": 1e-9, "u": 1e-6, "µ": 1e-6, "m": 1e-3, "K": 1e3, "M": 1e6, "G": 1e9}


def steady(line: str) -> str:
    """Return a line with `#` for its addresses, times, sizes and ids, and with its paths short."""
    line = _LEADING_FOLDERS.sub("", _TEMPORARY_FOLDER.sub("<tmp>", line[:1200]))
    return " ".join(_VARYING.sub("#", re.sub(r"\\+", "/", line)).split())


def figures(line: str) -> tuple[float, ...]:
    """Return the durations, sizes and floats that `steady` leaves out, in seconds and bytes.

    Only the first sentence with any counts: after a failed allocation, the next give the free
    memory. Nor does "after 3 ms", which only says when it happened.
    """
    for sentence in line[:1200].split(". "):
        found = [
            float(each["float"] or each["amount"]) * _SCALES.get((each["unit"] or " ")[0], 1)
            for each in _VARYING.finditer(sentence)
            if (each["float"] or each["amount"])
            and not sentence.endswith("after ", 0, each.start())
        ]
        if found:
            return tuple(found)
    return ()
