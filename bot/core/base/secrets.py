"""Mask what looks like a secret, and leave test names, hashes and code alone.

Every pattern takes linear time: it starts on a literal, and either fails within a fixed distance
or consumes what it has read.
"""

import re

MASK = "***"

_PRIVATE_KEY = re.compile(
    r"(-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----)(.*?)(?=-----END |\Z)", re.DOTALL
)

# Secrets that their issuers mark with a prefix.
_TOKEN = re.compile(
    r"""
      ghs_\d{1,20}_[\w-]{8,}(?:\.[\w-]+)*
    | gh[pousr]_[A-Za-z0-9]{20,}\w*
    | fft_[0-9a-f]{48}
    | bk[a-z]{2}_[\w.-]{40,}
    | github_pat_[A-Za-z0-9]{20,}\w*
    | (?<![A-Za-z0-9])eyJ[\w-]{14,}(?:\.[\w-]+)*
    | \b(?:
          gl(?:pat|rt|dt|cbt)-[\w-]{20,}
        | (?:AKIA|ASIA)[A-Z0-9]{16}\b
        | AIza[\w-]{35}
        | ya29\.[\w-]{20,}
        | xox[abeprs]-[\w-]{10,}
        | sk-(?:proj-|ant-|svcacct-)[\w-]{20,}
        | pypi-Ag[\w-]{30,}
        | (?:ATATT|dckr_pat_|AGE-SECRET-KEY-)[\w=-]{20,}
        | (?:sk-|hf_|npm_|[sr]k_(?:live|test)_)(?=[a-z]{0,20}[A-Z0-9])[A-Za-z0-9]{24,}
        | SG\.[\w-]{22}\.[\w-]{43}
      )
    """,
    re.VERBOSE | re.ASCII,
)

# Secrets known by what stands before them, which the group keeps.
_PLACED = re.compile(
    r"""
      (://[^\s/:@]{0,200}:)[^\s/]{1,2000}(?=@)
    | (://)[\w-]{20,2000}(?=@)
    | ((?:[?&]|&amp;)(?:sig|signature|x-(?:amz|goog)-(?:signature|credential|security-token)
        |(?:access_|private_|auth_)?token|jwt|(?:api_?)?key)=)[^\s&"'<>]+
    | (hooks\.slack\.com/(?:services|workflows)/|discord(?:app)?\.com/api/webhooks/)[\w/-]+
    | (authorization["']?[ ]?[:=][ ]?b?["']?(?:basic|bearer|token|digest)[ ])[\w.~+/=-]{4,}
    | (\bbearer[ ])(?=[a-z_.-]{0,40}\d)[\w.~+/=-]{16,}
    | (--(?:password|token|api-key|secret)[ ])(?=[a-z_]{0,40}\d)[^\s"'$]{6,}
    | (\bcurl[ ][^\n]{0,200}?(?:-u|--user)[ ]["']?[^\s:]{1,100}:)[^\s"'$]+
    """,
    re.VERBOSE | re.IGNORECASE,
)

_ASSIGNED = re.compile(
    r"""
    (?P<key>pass(?:word|wd|phrase)|secret|token|credentials?
        |(?:api|access|account|private|secret|signing)[_-]?key)
    (?P<sign>\\?["']?[ ]{0,3}(?:=>|:=|=|:)[ ]{0,3})
    (?:(?P<quote>b?\\?["'])(?P<literal>[^"'\n]+)|(?P<bare>[^\s"'=:,;&()\[\]{}<>][^\s"',;&)\]}]*))
    """,
    re.VERBOSE | re.IGNORECASE,
)
_PLACEHOLDER = re.compile(r"[$%{<*]|(?:none|null|nil|true|false|undefined|str)$", re.IGNORECASE)
_CODE = re.compile(r"[A-Za-z_][\w.]*[(\[]|[A-Za-z_]+(?:\.[A-Za-z_]\w*)+$")


def redact(text: str) -> str:
    """Return `text` with each secret replaced by `***`."""
    text = _PRIVATE_KEY.sub(rf"\1{MASK}", text)
    text = _TOKEN.sub(MASK, text)
    text = _PLACED.sub(lambda found: found[found.lastindex or 0] + MASK, text)
    return _ASSIGNED.sub(_mask_value, text)


def _mask_value(found: re.Match[str]) -> str:
    if not _is_secret(found):
        return found[0]
    return f"{found['key']}{found['sign']}{found['quote'] or ''}{MASK}"


def _is_secret(found: re.Match[str]) -> bool:
    """Tell `password=hunter2` from `password=password`, `token = next(it)` and `eos_token=2`."""
    key, value = found["key"], found["literal"] or found["bare"]
    if _PLACEHOLDER.match(value):
        return False
    if found["bare"] and (_CODE.match(value) or value.lower().endswith(key.lower())):
        return False
    if len(value) >= 8 and re.fullmatch(r"(?=\D*\d)(?!\d+$)[^ =]+=*", value):
        return True
    is_setting = found["sign"] == "=" or key.isupper()
    if key.lower().startswith("pass"):
        return is_setting or bool(found["literal"]) or not value.isidentifier()
    if key.lower() == "token" and not key.isupper():  # mostly a parser's or a language model's
        return len(value) >= 20 and value.isalnum()
    return (is_setting or bool(found["literal"])) and len(value) >= 6 and not value.isdigit()
