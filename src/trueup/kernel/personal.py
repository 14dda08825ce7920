"""Recognizing personal data. A hit costs a person a review, so doubtful cases pass."""

import re
from collections.abc import Callable
from string import ascii_uppercase, digits

_ROLES = """
    abuse accounts admin administrator alerts api app billing bot bots bounce bugs build builds
    careers ci compliance conduct contact daemon demo deploy dev developers devops docs email
    engineering example feedback finance foo git github hello help helpdesk hg hostmaster hr info
    invoices jobs legal list mail maintainers marketing me name news newsletter nobody
    notifications office onboarding oncall ops orders postgres postmaster press privacy release
    releases root sales security service someone sre support system team test ubuntu user username
    webmaster you your
"""
_NOT_MAIL_DOMAINS = """
    avif css gif ico internal jpeg jpg js json local localhost patch png service socket svg target
    tgz timer ts txt webp yaml yml
"""
_MACHINE_MAIL = r"no[-_.]?reply|do[-_.]?not[-_.]?reply|gserviceaccount\.com$|@openssh\.com$"
_REMOTE_COMMAND = r"\b(?:ssh|sftp|mosh|ssh-copy-id)(?: -\w(?: \S+)?)* $|://[^\s/]*$"
_PHONE_LABEL = (
    r"(?i:\b(?:(?:tele|cell)?phone|tel|mobile|cell|fax|whatsapp|call \w{1,20} (?:at|on))"
    r"(?:[ _]?(?:number|no))?(?: is)?|电话|電話|手机|手機|携帯|전화)(?:号码?|番号|번호)?"
)
_IBAN_LENGTHS = """
    AD24 AE23 AL28 AT20 BA20 BE16 BG22 BH22 BR29 CH21 CY28 CZ24 DE22 DK18 EE20 EG29 ES24 FI18 FR27
    GB22 GE22 GI23 GR27 HR21 HU28 IE22 IL23 IS26 IT27 JO30 KW30 KZ20 LI21 LT20 LU20 LV21 MC27 MD24
    ME22 MK19 MT31 NL18 NO15 PK24 PL28 PT25 QA29 RO24 RS22 SA24 SE24 SI19 SK24 SM27 TR26 UA29
"""
_CARD_ISSUERS = r"(?:4\d|5[1-5]|2[2-7]|35|6[025])\d{14}|3[47]\d{13}|3[068]\d{12}|62\d{17}"

# A number stands alone: it is no part of a word, path, version, decimal or longer id.
_START = r"(?<![\w/@#+=-])(?<!\d[.,])"
_END = r"(?![\w/]|[-.,]\d|-\w)"

_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {0xA0: 32, 0x3000: 32}
_SHAPES = bytes.maketrans((digits + ascii_uppercase).encode(), b"0" * 10 + b"A" * 26)


def find_personal_data(text: str) -> str | None:
    """The kind of personal data in the text, such as "a phone number"; never the data itself."""
    if not text.isascii():
        text = text.translate(_FULL_WIDTH)
    # Most text has nothing of the right shape, and then no pattern is compiled or run.
    shape = text.encode("ascii", "replace").translate(_SHAPES, delete=b" -.()")
    for kind, needed_shape, pattern, confirm in _RULES:
        if needed_shape in shape and any(map(confirm, re.finditer(pattern, text, re.ASCII))):
            return kind
    return None


def _before(match: re.Match[str], length: int) -> str:
    return match.string[max(0, match.start() - length) : match.start()].lower()


def _digits(match: re.Match[str]) -> str:
    return "".join(filter(str.isdigit, match[0]))


def _is_personal_mailbox(match: re.Match[str]) -> bool:
    address = match[0].lower()
    mailbox = address.partition("@")[0].partition("+")[0].rstrip(digits)
    return not (
        set(re.split(r"[-_.]", mailbox)) <= set(_ROLES.split())
        or mailbox.endswith(("-bot", "-team", "-dev", "-list", "-users", "-announce"))
        or address.rpartition(".")[2] in _NOT_MAIL_DOMAINS.split()
        or re.search(_MACHINE_MAIL, address)
        or re.search(_REMOTE_COMMAND, _before(match, 60))
    )


def _is_phone_length(match: re.Match[str]) -> bool:
    return 9 <= len(_digits(match)) <= 15


def _is_international_phone(match: re.Match[str]) -> bool:
    number = _digits(match)
    if re.fullmatch(r"\+\d+\.\d+|\+\d{1,3}(?:[ .]\d{3})*[ .]?000", match[0]):  # an amount
        return False
    if number[0] in "17":  # fixed length, which also rules out timestamps
        return len(number) == 11
    return 10 <= len(number) <= 14 and (len(number) > 10 or " " in match[0])


def _is_card(match: re.Match[str]) -> bool:
    number = _digits(match)
    luhn = sum(sum(divmod(int(d) * (1 + i % 2), 10)) for i, d in enumerate(reversed(number)))
    if luhn % 10 or not re.fullmatch(_CARD_ISSUERS, number):
        return False
    # One id in ten passes the checksum, so an ungrouped number must not be named as one.
    label = r"(?:id|\b(?:run|job|seq|seed|build|trace|order|ts|time\w*))(?: is)?\W*$"
    return number != match[0] or not re.search(label, _before(match, 20))


def _is_iban(match: re.Match[str]) -> bool:
    iban = match[0].replace(" ", "")
    length = next((int(row[2:]) for row in _IBAN_LENGTHS.split() if row[:2] == iban[:2]), None)
    if length is None or len(iban) < length:
        return False
    return int("".join(str(int(char, 36)) for char in iban[4:length] + iban[:4])) % 97 == 1


def _is_chinese_id(match: re.Match[str]) -> bool:
    values = (10 if char in "Xx" else int(char) for char in reversed(match[0]))
    return sum(value * 2**place for place, value in enumerate(values)) % 11 == 1


def _is_cpf(match: re.Match[str]) -> bool:
    number = [int(digit) for digit in _digits(match)]
    return len(set(number)) > 1 and all(
        sum(digit * (n + 1 - i) for i, digit in enumerate(number[:n])) * 10 % 11 % 10 == number[n]
        for n in (9, 10)
    )


# Kind, the shape that the text must have (0 a digit, A a capital), pattern, confirmation.
_RULES: tuple[tuple[str, bytes, str, Callable[[re.Match[str]], bool]], ...] = (
    (
        "an e-mail address",
        b"@",
        # What is followed by a path is a remote, as in `name@host.org:repo`.
        r"(?<![\w.+-])[\w.+-]{1,64}+@(?!v?\d+\.\d)(?:[a-zA-Z\d-]{1,63}\.){1,6}[a-zA-Z]{2,24}"
        r"(?![\w(/-]|\.\w|:[\w/~])",
        _is_personal_mailbox,
    ),
    ("an IBAN", b"AA00", r"\b[A-Z]{2}\d\d(?: ?[A-Z\d]){11,30}", _is_iban),
    (
        "a national id number",
        b"0" * 17,
        rf"{_START}[1-8]\d{{5}}(?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d{{4}}[\dXx]{_END}",
        _is_chinese_id,
    ),
    (
        "a payment card number",
        b"0" * 14,
        r"(?:(?<=card=)|(?<=number=)|" + _START + r")(?:\d{14,19}"
        r"|\d{4}([ -])(?:\d{4}\1\d{4}\1\d{4}|\d{6}\1\d{4,5}))" + _END,
        _is_card,
    ),
    ("a national id number", b"0" * 11, rf"{_START}\d{{3}}\.\d{{3}}\.\d{{3}}-\d\d{_END}", _is_cpf),
    (
        "a social security number",
        b"0" * 9,
        rf"(?:{_START}(?=\d{{3}}-\d\d-)|(?i:\bssn)\W{{1,4}})"
        rf"(?!000|666|9)\d{{3}}[ -]?(?!00)\d\d[ -]?(?!0000)\d{{4}}{_END}",
        bool,
    ),
    (
        "a national insurance number",
        b"AA000000A",
        rf"{_START}[A-CEGHJ-PR-TW-Z][A-CEGHJ-NPR-TW-Z](?: ?\d\d){{3}} ?[A-D]{_END}",
        bool,
    ),
    (
        "a phone number",
        b"+" + b"0" * 10,
        rf"(?<![\w+.)\]-])\+[1-9](?:[ .()-]{{0,2}}\d){{9,16}}+{_END}",
        _is_international_phone,
    ),
    (
        "a phone number",
        b"0" * 10,
        # North American, then East Asian mobile numbers, as they are grouped in writing.
        rf"{_START}(?:(?:1[ -])?(?:\([2-9]\d\d\) ?[2-9]\d\d[ -]|[2-9]\d\d([.-])[2-9]\d\d\1)"
        rf"|(?:1[3-9]\d|0[1789]0)-\d{{4}}-)\d{{4}}{_END}",
        bool,
    ),
    (
        "a phone number",
        b"0" * 9,
        rf"{_PHONE_LABEL}[\s:=\"'*.(+是]{{0,6}}(?!\d{{4}}-\d\d-\d\d|(?:\d{{1,3}}\.){{3}}\d+{_END})"
        rf"\d(?:[ .()-]{{0,2}}\d){{8,14}}{_END}",
        _is_phone_length,
    ),
)
