import shlex
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from labjudge.fileio.values import (
    parse_number,
    parse_seconds,
    parse_size,
    split_words,
    whole_number,
)
from labjudge.model.limits import GIB, KIB, MIB


@pytest.mark.parametrize(
    ("parse", "spellings", "value"),
    [
        (parse_seconds, ["1", "1s", "1.0 S", "1 second", "1000ms", "1000 MS", "1\xa0sec"], 1),
        (parse_seconds, ["0.5", ".5", "500ms", "5e-1"], 0.5),
        (parse_seconds, ["300", "5min"], 300),
        (parse_seconds, ["1ms"], 0.001),
        (parse_size, ["256", "256MiB", "256 MB", "256m", "262144 KB", "0.25GiB"], 256 * MIB),
        (parse_size, ["1024 bytes", "1k"], KIB),
        (parse_size, ["64GiB"], 64 * GIB),
        (parse_number, ["1e-6", "1E-06", "0.000001"], Fraction(1, 10**6)),
        (parse_number, ["010", "+10", "10."], 10),
    ],
)
def test_every_spelling_gives_the_same_value(parse, spellings, value):
    assert [parse(spelling) for spelling in spellings] == [value] * len(spellings)


@pytest.mark.parametrize(
    ("parse", "text", "cause"),
    [
        (parse_seconds, "1,5", "decimals with a point"),
        (parse_seconds, "1:30", "a time such as"),
        (parse_seconds, "1m", "a time such as"),
        (parse_seconds, "2000", "a bare number is seconds"),
        (parse_seconds, "0.9ms", "from 1ms to 300s"),
        (parse_seconds, "300.001", "from 1ms to 300s"),
        (parse_size, "268435456", "a bare number is MiB"),
        (parse_size, "65537", "at most 64 GiB"),
        (parse_size, "0", "above 0"),
        (parse_size, "2s", "a size such as"),
        *[(parse_number, t, "a number") for t in ("-1", "inf", "nan", "1e999999", "1/0", "1_0")],
        (split_words, "a 'b", "No closing quotation"),
        (split_words, "a\0", "NUL"),
        (split_words, "-n\xa05", "no-break space"),
        (split_words, "\u201ctwo words\u201d", "left double quotation mark"),
        pytest.param(split_words, "a" * (32 * KIB + 1), "longer than 32,768", id="long"),
    ],
)
def test_a_bad_value_is_refused_with_its_cause(parse, text, cause):
    with pytest.raises(ValueError, match=cause):
        parse(text)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a 'b c' \"d e\" f\\ g ''", ["a", "b c", "d e", "f g", ""]),
        ("$HOME ~ * #x", ["$HOME", "~", "*", "#x"]),
        ("-a \\\n  -b\n", ["-a", "-b"]),
        ("'a\\\nb' c\\\\\nd", ["a\\\nb", "c\\", "d"]),
        ('"it\u2019s"', ["it\u2019s"]),
    ],
)
def test_words_are_split_as_by_a_shell_that_expands_nothing(text, words):
    assert split_words(text) == words


@given(st.lists(st.text("a '\"\\\n#$\xa0\u201c", max_size=6), max_size=5))
def test_quoted_words_are_read_back(words):
    assert split_words(shlex.join(words)) == words


@given(st.integers(1, 300_000))
def test_milliseconds_and_decimal_seconds_agree(ms):
    assert parse_seconds(f"{ms}ms") == parse_seconds(f"{ms // 1000}.{ms % 1000:03}") == ms / 1000


@given(st.text("0123456789.eE+-, msGiB\u0663", max_size=8))
def test_any_text_is_a_time_in_range_or_a_value_error(text):
    try:
        seconds = parse_seconds(text)
    except ValueError:
        return
    assert 0.001 <= seconds <= 300


def test_a_whole_number_may_have_bounds_too_wide_to_count_through():
    read = whole_number(1, 10**18).read
    assert read("1e18", print) == 10**18
    for text in ("0", "2.5", "1e19"):
        with pytest.raises(ValueError, match="a whole number from 1"):
            read(text, print)
