"""A data file as bytes or as text: exactly the named local file, unzipped if need be."""

import codecs
import gzip
import io
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import filterfalse
from typing import BinaryIO, Literal, TextIO, cast

from nnctl.errors import UserError, quoted
from nnctl.tables.formats.interrupts import interruptible
from nnctl.tables.limits import MAX_BYTES, MAX_LINE
from nnctl.tables.table import Hints
from nnctl.wording import deferred, phrase

STDIN = "-"
Format = Literal["text", "sheet", "parquet", "npy", "idx"]
_SIGNATURES: dict[bytes, Format] = {
    b"PK\x03\x04": "sheet",
    b"\xd0\xcf\x11\xe0": "sheet",
    b"PAR1\x15": "parquet",
    b"\x93NUMPY": "npy",
    b"\0\0": "idx",
}
# A few words cannot tell many encodings apart, so a guess is Chinese, Western, Japanese or Korean.
_ENCODINGS = [
    "ascii",
    "utf-8",
    "utf-8-sig",
    "utf-16",
    "utf-16-le",
    "utf-16-be",
    "utf-32",
    "gb18030",
    "cp1252",
    "cp932",
    "cp949",
]
_DETECTED_BYTES = 200_000
# Text in UTF-16 or UTF-32 has such bytes, and so has what is no text.
_CONTROL_BYTE = re.compile(rb"[\0-\x08\x0e-\x19]")
_WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
# In none of the encodings is one of these a part of a character.
_BREAKS_AS_SPACES = bytes.maketrans(b',;"', b"   ")
# Without these, 1号 and 2号 are one word, and so are A类 and B类.
_SERIAL_MARKS = bytes(byte for byte in range(128) if not chr(byte).islower())
_ACCENT_AMONG_LETTERS = re.compile(rb"[A-Za-z][^\0-\x7f]{1,2}[A-Za-z]")
_FEW_CHARACTERS = 4
_LAST_OF_TWO_BYTES = "\u07ff"  # in UTF-8
# Neither Western, nor the Greek of formulas.
_UNUSUAL_LETTER = re.compile(r"[\u0100-\u0390\u03ca-\u07ff]")
_LETTER_IN_A_LATIN_WORD = re.compile(r"[A-Za-z][^\0-\x7f]|[^\0-\x7f][A-Za-z]")
_JSON_ARRAY = re.compile(r'\s*\[\s*\{\s*"')
_BLOCK = 1_000_000
_CURE = deferred(
    "Save it as UTF-8, or name its encoding in data.charset, such as gbk, big5 or cp1251."
)


def shown_name(path: str) -> str:
    return phrase("standard input") if path == STDIN else path


def _peek(stream: BinaryIO, size: int = 8) -> bytes:
    start = stream.read(size)
    stream.seek(0)
    return start


@contextmanager
def open_data(path: str) -> Iterator[tuple[BinaryIO, Format]]:
    """The content decides the format, since downloads are often misnamed."""
    with open(sys.stdin.fileno() if path == STDIN else path, "rb", closefd=path != STDIN) as file:
        stream: BinaryIO = file if path != STDIN and file.seekable() else io.BytesIO(file.read())
        try:
            if _peek(stream).startswith(b"\x1f\x8b"):
                stream = cast(BinaryIO, gzip.GzipFile(fileobj=stream))
            start = _peek(stream)
            kinds = (kind for mark, kind in _SIGNATURES.items() if start.startswith(mark))
            with interruptible():
                yield stream, next(kinds, "text")
        except (EOFError, gzip.BadGzipFile, zlib.error):
            raise UserError(
                phrase("the gzip file is cut short or damaged"),
                phrase("Get it again."),
                shown_name(path),
            ) from None


def open_text(stream: BinaryIO, place: str, hints: Hints, notes: list[str]) -> TextIO:
    charset = hints.charset or _find_charset(stream, place, notes)
    is_utf8 = codecs.lookup(charset).name in ("ascii", "utf-8")
    return io.TextIOWrapper(stream, "utf-8-sig" if is_utf8 else charset)


def _find_charset(stream: BinaryIO, place: str, notes: list[str]) -> str:
    sample = _peek(stream, _DETECTED_BYTES)
    if not (sample.startswith(_WIDE_MARKS) or _CONTROL_BYTE.search(sample)):
        sample = _words_beyond_ascii(stream)
    if not sample:
        return "utf-8"
    import chardet

    found = chardet.detect(
        sample, max_bytes=len(sample), include_encodings=_ENCODINGS, compat_names=False
    )
    charset = found["encoding"]
    if charset is None:
        raise UserError(
            phrase("this is not a table, or not text in a known encoding"), phrase(_CURE), place
        )
    text = sample.decode(charset, "ignore")
    if re.match("utf|ascii", charset) and not (charset == "utf-8" and _may_be_gbk(text)):
        return charset
    word = re.findall(r"\w{0,8}[^\0-\x7f]+\w{0,8}|$", text)[0]
    notes.append(
        phrase(
            "{place}: read as {charset}, a guess. If {word} looks wrong, set data.charset.",
            place=place,
            charset=charset,
            word=quoted(word),
        )
    )
    return charset


def _may_be_gbk(words: str) -> bool:
    """A few Chinese characters can be valid UTF-8 by chance: 学校 in GBK reads as ѧУ."""
    characters = set(re.sub(r"[\0-\x7f]", "", words))
    if not 0 < len(characters) <= _FEW_CHARACTERS or _LETTER_IN_A_LATIN_WORD.search(words):
        return False
    return max(characters) <= _LAST_OF_TWO_BYTES and bool(_UNUSUAL_LETTER.search(words))


def _words_beyond_ascii(stream: BinaryIO) -> bytes:
    """From anywhere in the file, since chardet scores only the start of what it is given."""
    words: list[bytes] = []
    size = 0
    while size < _DETECTED_BYTES and stream.tell() < MAX_BYTES and (block := stream.read(_BLOCK)):
        if not block.isascii():
            block += stream.readline(MAX_LINE)
            found = list(filterfalse(bytes.isascii, block.translate(_BREAKS_AS_SPACES).split()))
            words += found
            size += sum(map(len, found))
    stream.seek(0)
    # chardet rules out Chinese if a long sample has few different characters, as 男 女 男 … has.
    # That is right for a word such as SITUAÇÃO, so its repeats are kept.
    different = {
        place if _ACCENT_AMONG_LETTERS.search(word) else word.translate(None, _SERIAL_MARKS): word
        for place, word in enumerate(words)
    }
    # Spaces between the words would make Chinese look like Korean.
    sample = b"".join(word + b"\n" for word in different.values())
    return sample[: sample.find(b"\n", _DETECTED_BYTES) + 1 or None]


def blocks_of_lines(text: TextIO, place: str) -> Iterator[str]:
    """Each block ends with a line, except in a JSON array, which may be one long line."""
    size = 0
    has_lines = True
    try:
        while block := text.read(_BLOCK):
            if not size and _JSON_ARRAY.match(block):
                has_lines = False
            rest = text.readline(MAX_LINE + 1) if has_lines else ""
            size += len(block) + len(rest)
            last_line = len(block.rpartition("\n")[2]) + len(rest.removesuffix("\n"))
            if last_line > MAX_LINE or size > MAX_BYTES:
                cause = phrase(
                    "the file is past the limits of {most_line:,} characters a line and "
                    "{most_bytes:,} in all",
                    most_line=MAX_LINE,
                    most_bytes=MAX_BYTES,
                )
                raise UserError(
                    cause, phrase("Check that it is a table, with one row on each line."), place
                )
            yield block + rest
    except UnicodeError:
        encoding = text.encoding.removesuffix("-sig")
        raise UserError(
            phrase("the file is not {encoding} text throughout", encoding=encoding),
            phrase(_CURE),
            place,
        ) from None
