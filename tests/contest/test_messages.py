import pytest

from labjudge.contest import messages
from labjudge.contest.clock import now_ms
from labjudge.contest.refusal import Refusal, TooFast


def texts_for(club, team, at_ms=None):
    return [one.text for one in messages.messages_for(club.contest, team, at_ms or now_ms())]


def test_only_the_jurys_words_for_all_reach_others(club):
    messages.ask(club.store, "owl", "double", "Is n\r\nsmall? ")
    (question,) = club.contest.messages
    messages.answer(club.store, question, "For you", is_for_all=False)
    messages.answer(club.store, question, "For all", is_for_all=True)
    messages.announce(club.store, None, "Lunch")
    assert texts_for(club, "owl") == ["Is n\nsmall?", "For you", "For all", "Lunch"]
    assert texts_for(club, "elk") == texts_for(club, None) == ["For all", "Lunch"]
    assert texts_for(club, "elk", club.contest.clock.start_ms - 1) == ["Lunch"]
    threads = messages.threads_of(club.contest.messages)
    assert [(t.first.id, len(t.answers)) for t in threads] == [(4, 0), (1, 2)]


def test_questions_are_bounded(club):
    for text in (" \n", "x" * (messages.MAX_CHARACTERS + 1)):
        with pytest.raises(Refusal):
            messages.ask(club.store, "owl", None, text)
    for _ in range(5):
        messages.ask(club.store, "owl", None, "Why?")
    with pytest.raises(TooFast):
        messages.ask(club.store, "owl", None, "Why?")
    messages.ask(club.store, "elk", None, "Why?")
    assert len(club.contest.messages) == 6
