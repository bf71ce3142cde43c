"""A coordinator's account of its jobs: what is left of each, and who has it.

The broker is trusted with nothing. A job is open until its results are in, and whatever was lost
with a worker or the broker is sent again as a new delivery. Celery's own redelivery is not used,
since it cannot tell a long job from a lost one, and it goes by the workers' clocks.
"""

from dataclasses import dataclass, field, replace

from labjudge.cache.files import FileStore
from labjudge.cluster.lanes import Lane, programs_of
from labjudge.cluster.post import Note
from labjudge.cluster.supply import Arrival
from labjudge.judging.score import stops
from labjudge.model.job import Built, CaseDone, Finished, Job, Program, Report
from labjudge.model.verdict import Verdict

MOST_DEATHS = 3
_KEPT_BUILDERS = 20_000


@dataclass(slots=True)
class Delivery:
    id: str
    number: int
    """Its place among all that any coordinator has sent."""
    lane: Lane
    sent_at: float
    builder: str | None
    """The worker whose own queue it is in."""
    heard_at: float = 0.0
    """While no worker has it: when it was last seen in the broker."""
    worker_id: str | None = None
    next_note: int = 0
    output: Arrival | None = None


@dataclass(eq=False, slots=True)
class Order:
    job: Job
    """With only the tasks that are left."""
    report: Report
    languages: frozenset[str]
    delivery: Delivery | None = None
    has_had_turn: bool = False


@dataclass(slots=True)
class _Record:
    """Of a program that has open jobs."""

    orders: int = 0
    deaths: set[str] = field(default_factory=set)
    """The workers that were lost with it since it last got anywhere."""


class Ledger:
    """For one thread."""

    def __init__(self, files: FileStore) -> None:
        self.orders: dict[str, Order] = {}
        self.unsent: dict[Order, None] = {}
        self.delivered: dict[str, Order] = {}
        self.unwanted: list[str] = []
        """Deliveries that the broker has yet to be told are over."""
        self.builders: dict[Program, str] = {}
        """The id of the worker that last built each of the latest programs."""
        self._files = files
        self._records: dict[Program, _Record] = {}

    def open(self, job: Job, report: Report) -> None:
        order = Order(job, report, frozenset(program.language for program in programs_of(job)))
        self.orders[job.id], self.unsent[order] = order, None
        self._records.setdefault(job.program, _Record()).orders += 1

    def sent(self, order: Order, delivery: Delivery) -> None:
        del self.unsent[order]
        order.delivery, self.delivered[delivery.id] = delivery, order

    def take_back(self, order: Order) -> None:
        """Whatever its last worker still says of it is ignored."""
        if delivery := order.delivery:
            del self.delivered[delivery.id]
            self.unwanted.append(delivery.id)
            if delivery.output:
                delivery.output.close()
        order.delivery, self.unsent[order] = None, None

    def close(self, order: Order) -> None:
        self.take_back(order)
        del self.unsent[order], self.orders[order.job.id]
        record = self._records[order.job.program]
        record.orders -= 1
        if not record.orders:
            del self._records[order.job.program]
        order.report(Finished(order.job.id))

    def fail(self, order: Order, message: str) -> None:
        order.report(Built(order.job.id, Verdict.JE, message, "", "", ""))
        self.close(order)

    def lose(self, order: Order) -> None:
        """Its worker has fallen silent."""
        assert order.delivery
        assert order.delivery.worker_id
        program = order.job.program
        deaths = self._records[program].deaths
        deaths.add(order.delivery.worker_id)
        self.builders.pop(program, None)
        self.take_back(order)
        if len(deaths) >= MOST_DEATHS:
            for other in [one for one in self.orders.values() if one.job.program == program]:
                self.fail(
                    other, f"{len(deaths)} workers in a row died or froze while they judged it"
                )

    def is_suspect(self, order: Order) -> bool:
        """One more death would condemn it."""
        return len(self._records[order.job.program].deaths) >= MOST_DEATHS - 1

    def hear(self, note: Note, now: float) -> None:
        if not (order := self.delivered.get(note.delivery)):
            return
        delivery = order.delivery
        assert delivery
        delivery.worker_id, delivery.heard_at = note.worker_id, now
        if note.number is None or note.number < delivery.next_note:
            return
        if note.number > delivery.next_note or note.gives_back:
            order.has_had_turn = True
            self.take_back(order)
            return
        delivery.next_note += 1
        if note.built:
            self._hear_of_build(order, note.built, note.worker_id)
        elif note.output_piece is not None:
            delivery.output = delivery.output or Arrival()
            delivery.output.add(note.output_piece)
        elif note.outcome:
            self._hear_of_case(order, delivery, CaseDone(order.job.id, note.outcome))

    def _hear_of_build(self, order: Order, built: Built, worker_id: str) -> None:
        self.builders[order.job.program] = worker_id
        if len(self.builders) > _KEPT_BUILDERS:
            del self.builders[next(iter(self.builders))]
        order.report(built)
        if built.failure or not order.job.tasks:
            self.close(order)

    def _hear_of_case(self, order: Order, delivery: Delivery, done: CaseDone) -> None:
        job, output = order.job, delivery.output
        if done.outcome.output:
            if not (output and output.keep_in(self._files, done.outcome.output)):
                self.fail(order, "an output was damaged on its way from the worker")
                return
            output.close()
            delivery.output = None
        self._records[job.program].deaths.clear()
        order.job = replace(job, tasks=job.tasks[1:])
        order.report(done)
        if not order.job.tasks or stops(done.outcome, job.stop_rule):
            self.close(order)
