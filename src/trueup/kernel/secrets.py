"""Recognizing secrets in text.

A pattern is compiled and run only if the text holds one of its cues, so clean text costs a few
substring tests. Every repetition is bounded or ends its pattern, which keeps matching linear.
"""

import re
from collections.abc import Callable, Iterator

# Kind, cues, pattern. A token is known by its issuer's prefix, wherever it stands.
_TOKENS = (
    ("an AWS access key", "AKIA ASIA", r"A[KS]IA[A-Z0-9]{16}\b"),
    ("a GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_", r"gh[pousr]_[A-Za-z0-9]{20,}"),
    ("a GitHub token", "github_pat_", r"github_pat_\w{36,}"),
    ("a GitLab token", "glpat- glrt- gldt- glptt-", r"gl(?:pat|rt|dt|ptt)-[\w-]{20,}"),
    ("an Anthropic API key", "sk-ant-", r"sk-ant-[\w-]{20,}"),
    ("an OpenRouter API key", "sk-or-", r"sk-or-v\d-[A-Za-z0-9]{32,}"),
    ("an OpenAI API key", "sk-", r"sk-(?:(?:proj|svcacct|admin)-[\w-]{20,}|[A-Za-z0-9]{20,})"),
    ("a Google API key", "AIza", r"AIza[\w-]{30,}"),
    ("a Google OAuth secret", "GOCSPX- ya29.", r"(?:GOCSPX-|ya29\.)[\w.-]{24,}"),
    ("a Slack token", "xox xapp-", r"(?:xox[abeprs]|xapp)-\d[\w-]{10,}"),
    ("a Slack webhook", "hooks.slack", r"hooks\.slack\.com/services/(?:\w{1,20}/){2}\w{20,}"),
    ("a Discord webhook", "/webhooks/", r"discord(?:app)?\.com/api/webhooks/\d{1,20}/[\w-]{40,}"),
    ("a Stripe key", "k_live_ k_test_ whsec_", r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}"),
    ("a trueup token", "trueup_", r"trueup_[0-9a-f]{32,}"),
    ("an npm token", "npm_", r"npm_[A-Za-z0-9]{30,}"),
    ("a PyPI token", "pypi-Ag", r"pypi-Ag[\w-]{30,}"),
    ("a Hugging Face token", "hf_", r"hf_[A-Za-z0-9]{30,}"),
    ("a Groq API key", "gsk_", r"gsk_[A-Za-z0-9]{40,}"),
    ("an xAI API key", "xai-", r"xai-[A-Za-z0-9]{40,}"),
    ("a SendGrid key", "SG.", r"SG\.[\w-]{22}\.[\w-]{40,}"),
    ("a Shopify token", "shpat_ shpss_", r"shp(?:at|ss)_[a-f0-9]{32}"),
    ("a DigitalOcean token", "dop_v1_", r"dop_v1_[a-f0-9]{64}"),
    ("a Docker token", "dckr_pat_", r"dckr_pat_[\w-]{24,}"),
    ("a Vault token", "hvs.", r"hvs\.[\w-]{24,}"),
    ("a Telegram bot token", ":AA", r"(?:bot)?\d{8,10}:AA[\w-]{33}"),
    ("a JSON Web Token", ".eyJ", r"(?<![_-])eyJ[\w-]{8,4000}+\.eyJ[\w-]{4,8000}+\.[\w-]{8,}"),
    ("a private key", "AGE-SECRET-KEY-1", r"AGE-SECRET-KEY-1[A-Z0-9]{50,}"),
    ("a private key", "PuTTY-User", r"PuTTY-User-Key-File-\d: "),
    (
        "a private key",
        "PRIVATE",
        # The first line alone counts, unless it is only quoted or its body is left out.
        r"BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)? ?-{4,5}+"
        r"(?:(?:\\n|\W){0,20}[A-Za-z0-9+/]{20}|(?![`'\"]|(?:\\n|\s){0,4}(?:\.\.\.|[…<$])))",
    ),
)
_TOKEN_CUES = [(cue, kind, pattern) for kind, cues, pattern in _TOKENS for cue in cues.split()]

_VALUE = (
    r"(?:(?P<quote>\\?[\"'`“‘])(?P<quoted>[^\s,;)\"'`][^\n]{0,200}?)(?:(?P=quote)|[”’])(?!\w)"
    r"|(?P<bare>(?:(?![\"'`,;]|&\w{1,30}=)[!-~]){1,200}))"
)
# The end of a name, an optional type, then `=`, `:` or the like; Markdown may come between.
_ASSIGNED = (
    r"(?:_?\d|_(?:prod|production|staging|dev|base))?\\?[\"'`*\]]{0,3}"
    r"(?P<link>(?:: ?[\w\[\]| ]{1,30}? = )|[ \t]{0,20}(?::=|=>|=(?!=)|[:：是](?:\*\*(?= ))?)"
    r"[ \t]{0,20}|(?: (?:for|of|to)(?: [\w@.-]{1,30}){1,3})? (?:is|was)(?: now| set to)?:? )"
)
_PASSWORD = r"(?:pass(?:word|wd|phrase)|pwd|(?<=\w_)pass|(?<=\w_)pw|密码|密碼|パスワード)"
_KEY = r"(?:(?:api|access|secret|private|account|encryption|signing|master|license)[ _-]?key|token)"

# Words that mark a value as standing in for a secret, or as a sentence about one.
_STAND_INS = """
    changeme change dummy enter example fake here insert must placeholder redacted replace sample
    should the todo your invalid required incorrect
"""
# Words of which types, settings and descriptions are made.
_VOCABULARY = """
    a access aes any api argon arg args ascii auth base bcrypt bit bits blank bool boolean
    byte bytes char character characters chars confirm current data db default digit digits ed
    empty env false field forgot hash hex hidden hs id input int jwt key login mandatory md my name
    new nil no none not null number oauth of old optional pass passphrase passwd password pbkdf
    plain plaintext prompt pw pwd reset rs rsa same scrypt set sha some str string text token true
    type undefined unknown unset user utf uuid v value varchar vault yes
"""


def find_secret(text: str) -> str | None:
    """The kind of secret in the text, such as "a GitHub token"; never the secret itself."""
    for cue, kind, pattern in _TOKEN_CUES:
        if cue in text:
            tokens = _matches(rf"(?:(?<![A-Za-z0-9])|(?<=\\n)){pattern}", text)
            if not all(_is_token_placeholder(token[0]) for token in tokens):
                return kind
    lowered = text.lower()
    for kind, cues, pattern, confirm in _SETTINGS:
        for cue in cues:
            if cue in lowered:
                if any(map(confirm, _matches(f"(?i){pattern}", text))):
                    return kind
                break
    return None


def _matches(pattern: str, text: str) -> Iterator[re.Match[str]]:
    return re.finditer(pattern, text, re.ASCII)


def _is_token_placeholder(token: str) -> bool:
    is_words = re.fullmatch(r"[a-z]{1,14}\d{0,2}(?:[-_][a-z]{1,14}\d{0,2}){3,}", token)
    return bool(is_words) or any(mark in token.lower() for mark in ("x" * 8, "your_", "your-"))


def _value(match: re.Match[str]) -> str:
    return match["quoted"] or match["bare"].rstrip(".:?)]}*\\")


def _is_stand_in(value: str) -> bool:
    """Whether the value is a placeholder, a reference to a secret or a description of one."""
    if re.search(
        r"^(?:[<{\[(]|\$[{(]|\$[A-Z_][A-Z\d_]*$|\$[a-z_.:]+$|%[\w(]|[~.]{0,2}/[\w.-]+(?:/|$)|-)"
        r"|[$#]?\{[\w. ]+\}|\.\.\.|…|\*\*\*|(?i:xxx)|://|^\W*$|^[A-Z]+(?:_[A-Z]+\d?)+$"
        r"|\.(?:txt|md|json|ya?ml|env|pem|key|py|[jt]s)(?::\d+)?$|^\d+[-–]\d{1,3}$|^[\^~]?\d+\.\d"
        r"|^(?i:your[a-z]*(?:password|secret|token|key))$",
        value,
    ):
        return True
    words = {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", value)}
    if re.search(r"(?i:pass(?:word)?|pwd)[\d!@#]", value) or not words:
        return False
    # A short word can turn up by chance in a random value, so digits void the markers.
    is_marked = not words.isdisjoint(_STAND_INS.split()) and not re.search(r"\d[A-Za-z]", value)
    return is_marked or words <= set(_VOCABULARY.split())


def _is_code(value: str) -> bool:
    return bool(
        re.match(
            r"[A-Za-z_][\w.:?]*[(\[<]|[A-Za-z_]\w*(?:(?:[?!]?\.|::|->)[A-Za-z_]+)+\d?!?$", value
        )
    )


def _is_literal(match: re.Match[str]) -> bool:
    value = _value(match)
    return len(value) >= 3 and not _is_stand_in(value)


def _is_password(match: re.Match[str]) -> bool:
    value, link = _value(match), match["link"]
    before = match.string[max(0, match.start() - 40) : match.start()]
    if len(value) < 4 or _is_stand_in(value):
        return False
    if match["quoted"] and match["quote"] != "`":
        # In `ok ? "password" : "other"` the colon assigns nothing.
        return not (link.startswith(" :") and "?" in before)
    if _is_code(value) or re.fullmatch(r"[A-Za-z_.]*(?i:password|passwd|secret)\d", value):
        return False
    if re.search(r"[\d!@#$%^&+]", value):
        return True
    # A plain word could be a variable or prose: only its setting tells.
    after = match.string[match.end() : match.end() + 1]
    if link == "=":
        return match[0][0].isupper() or not (after == "," or match[0].endswith(")") or "_" in value)
    if match["quoted"]:
        return value.isalpha() and value.islower()
    is_yaml = link == ": " and re.search(r"(?:^|\n)[ \t-]*[\w.]*$", before) and after in "\r\n"
    is_word = match["bare"].isalpha() and value.islower() and not value.endswith(("ed", "ing"))
    return bool(is_yaml and is_word)


def _is_secret(match: re.Match[str]) -> bool:
    # "Secret" is an everyday word too, so a plain value counts only under an assigned name.
    previous = match.string[max(0, match.start() - 1) : match.start()]
    is_named = previous.isalpha() or previous == "_" or "=" in match["link"]
    return _is_key(match) or (is_named and _is_password(match))


def _is_key(match: re.Match[str]) -> bool:
    """Whether the value looks generated: parsers and pagers have tokens too."""
    value = _value(match)
    if len(value) < 12 or not re.fullmatch(r"[\w+/=.~:|-]+", value, re.ASCII):
        return False
    is_mixed = re.search(r"\d[A-Za-z].*\d|[A-Za-z]\d{6}|\d{3}[A-Za-z]", value)
    is_scrambled = len(re.findall(r"[a-z][A-Z]", value)) > len(value) / 5
    return bool(is_mixed or is_scrambled) and not _is_stand_in(value) and not _is_code(value)


def _is_argument(match: re.Match[str]) -> bool:
    # "Pass --password when asked" is prose, so a plain word must end the command or its option.
    ends_option = re.match(r" -|[`\r\n]|$", match.string[match.end() : match.end() + 2])
    is_prose = _value(match) in ("flag", "option", "argument", "instead")
    is_value = match["quoted"] or not _value(match).isalpha() or (ends_option and not is_prose)
    return bool(is_value) and _is_literal(match)


def _is_url_password(match: re.Match[str]) -> bool:
    return not _is_stand_in(match[1])


# Kind, lower-case cues, pattern, confirmation. These secrets are known by what surrounds them.
_SETTINGS: tuple[tuple[str, tuple[str, ...], str, Callable[[re.Match[str]], bool]], ...] = (
    (
        "a password in a URL",
        ("@",),
        r"://[^\s:/\"'`]{0,100}+:(?!\d{1,5}[/?,])([^\s/\"`]{1,200})@[\w\[$<{]",
        _is_url_password,
    ),
    (
        "an authorization header",
        ("bearer ", "authorization"),
        rf"(?:\bbearer|authorization[\"']?[:=] ?[\"']?(?:basic|token)) {_VALUE}",
        _is_key,
    ),
    (
        "a password",
        ("pass", "pwd", "_pw", "密", "パスワード"),
        _PASSWORD + _ASSIGNED + _VALUE,
        _is_password,
    ),
    ("a secret value", ("secret",), rf"secret(?:[_-]?key)?{_ASSIGNED}{_VALUE}", _is_secret),
    ("an API key or token", ("key", "token"), rf"{_KEY}(?:{_ASSIGNED}| ){_VALUE}", _is_key),
    (
        "a password",
        ("--pass", "-password ", "sshpass", "mysql", "redis-cli"),
        r"(?:--(?:\w{1,20}-)?pass(?:word|wd|phrase)? |sshpass -p ?"
        r"|(?:mysql(?:dump)? (?:\S{1,60} ){0,8}?(?-i:-p)|redis-cli (?:\S{1,60} ){0,8}?-a ))"
        + _VALUE,
        _is_argument,
    ),
    (
        "a password",
        ("curl ", "identified by", "password '", "</password>"),
        r"(?:curl (?:\S{1,200} ){0,8}?(?:-u|--user) [\"']?[^\s:]{1,60}:"
        r"|(?:identified by|(?-i:PASSWORD)|with password) (?=')"
        r"|<password>(?=[^<]{1,200}</))" + _VALUE.replace("[!-~]", "[!-;=-~]"),
        _is_literal,
    ),
)
