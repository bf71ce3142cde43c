"""Questions, answers and announcements."""

from collections.abc import Iterable
from dataclasses import dataclass

from labjudge.contest.clock import MINUTE_MS, Phase
from labjudge.contest.records import Contest, Message
from labjudge.contest.refusal import Refusal, TooFast
from labjudge.contest.store import Change, Store

MAX_CHARACTERS = 4000
_QUESTIONS_PER_MINUTE = 5


@dataclass(frozen=True, slots=True)
class Thread:
    first: Message
    """A question or an announcement."""
    answers: tuple[Message, ...] = ()

    @property
    def is_waiting(self) -> bool:
        return self.first.from_team is not None and not self.answers


def ask(store: Store, team_id: str, problem_id: str | None, text: str) -> None:
    with store.change() as change:
        if problem_id and change.contest.clock.phase(change.at_ms) is Phase.BEFORE:
            raise Refusal("The contest has not started.")
        since_ms = change.at_ms - MINUTE_MS
        recent = [
            m for m in change.contest.messages if m.from_team == team_id and m.at_ms > since_ms
        ]
        if len(recent) >= _QUESTIONS_PER_MINUTE:
            raise TooFast(f"You can ask {_QUESTIONS_PER_MINUTE} questions a minute. Wait a little.")
        _add(change, text, from_team=team_id, problem_id=problem_id)


def answer(store: Store, question: Message, text: str, is_for_all: bool) -> None:
    """Everyone gets only the jury's words: the question may hold its team's code or ideas."""
    with store.change() as change:
        to_team = None if is_for_all else question.from_team
        _add(change, text, to_team=to_team, reply_to=question.id, problem_id=question.problem_id)


def announce(store: Store, problem_id: str | None, text: str) -> None:
    with store.change() as change:
        _add(change, text, problem_id=problem_id)


def _add(change: Change, text: str, **columns: object) -> None:
    text = "\n".join(text.splitlines()).strip()
    if not text:
        raise Refusal("There is no text to send.")
    if len(text) > MAX_CHARACTERS:
        raise Refusal(f"A message can have {MAX_CHARACTERS:,} characters at most.")
    change.insert("messages", at_ms=change.at_ms, text=text, **columns)


def messages_for(contest: Contest, team_id: str | None, at_ms: int) -> list[Message]:
    """What a team, or with None a visitor, may read. Those on a problem wait for the start."""
    has_started = contest.clock.phase(at_ms) is not Phase.BEFORE
    return [
        message
        for message in contest.messages
        if (message.from_team or message.to_team) in (None, team_id)
        and (has_started or not message.problem_id)
    ]


def threads_of(messages: Iterable[Message]) -> list[Thread]:
    """The latest first. An answer whose question is not among them stands alone."""
    threads: dict[int, Thread] = {}
    for message in messages:
        if message.reply_to is not None and (thread := threads.pop(message.reply_to, None)):
            threads[message.reply_to] = Thread(thread.first, (*thread.answers, message))
        else:
            threads[message.id] = Thread(message)
    return list(reversed(threads.values()))
