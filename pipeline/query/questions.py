"""The questions that are answered with rows. Each entry here is a command and an HTTP route for one Python function."""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any

from pipeline.query import options as o
from pipeline.query.options import Option
from reid.errors import InputError

if TYPE_CHECKING:
    from pipeline.store.engine import Store


@dataclass(frozen=True)
class Question:
    """Its function and row type are given by name, so that a command imports only what it uses."""

    name: str
    summary: str
    module: str
    function: str
    row: str
    options: tuple[Option, ...]
    """Beside the filters."""
    if_empty: str = "There is no footage in that period."
    by_interval: "Question | None" = None
    """The question that it turns into when it is given an interval."""

    @property
    def all_options(self) -> tuple[Option, ...]:
        return tuple(dict.fromkeys((*self.options, *(self.by_interval or self).options)))

    @property
    def kind(self) -> type:
        row: type = getattr(import_module(f"pipeline.query.{self.module}"), self.row)
        return row

    def meant_by(self, given: dict[str, Any]) -> "Question":
        """This question or its form by interval, whichever the options that were given ask for."""
        meant = self.by_interval if self.by_interval and given["interval"] else self
        for option in self.all_options:
            if given[option.keyword] and option not in meant.options:
                raise InputError(f"{option.name} {'needs an' if meant is self else 'cannot go with an'} interval")
        return meant

    def ask(self, store: "Store", given: dict[str, Any]) -> list[Any]:
        function = getattr(import_module(f"pipeline.query.{self.module}"), self.function)
        keywords = {option.keyword: given[option.keyword] for option in (*self.options, *o.FILTERS)}
        rows: list[Any] = function(store, **keywords)
        return rows


_OCCUPANCY = Question(
    "occupancy",
    "Count the vehicles inside, between an entry and an exit, over time.",
    "survey.occupancy",
    "measure_occupancy",
    "Occupancy",
    (*o.GATES, o.INTERVAL, o.BY_CLASS),
)

QUESTIONS = (
    Question(
        "counts",
        "Count the vehicles that passed each camera, by direction.",
        "counts",
        "count_vehicles",
        "Count",
        (o.INTERVAL, o.BY_CLASS),
    ),
    Question(
        "flows",
        "Count trips between cameras, with their travel times.",
        "flows",
        "measure_flows",
        "Flow",
        (o.INTERVAL, o.BY_CLASS, o.HOPS),
    ),
    Question(
        "trips",
        "List the trips behind one row of the flows, latest first.",
        "trips",
        "find_trips",
        "Trip",
        (*o.TRIPS, o.HOPS),
        if_empty="No trips match.",
    ),
    Question(
        "crossings",
        "Count the vehicles over each line, each way.",
        "survey.crossings",
        "count_crossings",
        "LineCount",
        (o.INTERVAL, o.BY_CLASS, o.LINES),
    ),
    Question(
        "movements",
        "Count the vehicles from each line to the next: turning counts.",
        "survey.movements",
        "count_movements",
        "Movement",
        (o.INTERVAL, o.BY_CLASS, o.LINES),
    ),
    Question(
        "stays",
        "List each stay between an entry and an exit. With an interval, give the occupancy.",
        "survey.stays",
        "find_stays",
        "Stay",
        (*o.GATES, o.OPEN_ONLY),
        if_empty="No stays match.",
        by_interval=_OCCUPANCY,
    ),
    _OCCUPANCY,
)
