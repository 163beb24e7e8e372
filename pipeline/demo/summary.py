"""What the demo prints: journeys, the score, turning counts, and what to try next."""

import shlex
import sys
from collections import Counter
from datetime import tzinfo
from pathlib import Path

from pipeline.demo.recording import CAMERAS
from pipeline.demo.running import Demo
from pipeline.demo.scene import true_movements
from pipeline.query.survey.movements import count_movements
from pipeline.query.tables import format_table
from pipeline.query.trajectory import get_trajectory
from pipeline.query.vehicles import find_vehicles
from pipeline.store.engine import Store
from pipeline.store.periods import site_zone
from pipeline.values.wording import count


def summarise(store: Store, demo: Demo) -> str:
    """Every command in it can be pasted as it stands."""
    with store.reading() as connection:
        zone = site_zone(connection)
    vehicles, report = find_vehicles(store)[::-1], demo.report
    parts, tips = [], {}
    if vehicles:
        longest = max(vehicles, key=lambda vehicle: len(set(vehicle.route)))
        parts += [format_table(vehicles, zone), format_table(get_trajectory(store, longest.id), zone)]
        tips["query vehicles --route market,station"] = "who went from the market to the station"
        tips[f"query trajectory {longest.id} --format json"] = "a journey, with the evidence for each hop"
    parts.append(
        f"Followed {count(report.vehicles, 'vehicle')} in {report.video_seconds:.0f} s of video "
        f"with {report.models['detector']}, which took {report.processing_seconds:.1f} s.\n"
        f"IDF1 against the scene's truth: {demo.scores.across_cameras.idf1:.1f} across cameras, "
        f"{demo.scores.within_cameras.idf1:.1f} within them."
    )
    parts.append(_turning_counts(store, zone))
    tips["query movements --by-class"] = "those counts by class"
    tips[f"export --format report --out {shlex.quote(str(demo.folder / 'survey.xlsx'))}"] = "the survey as a workbook"
    tips[f"export --format video --out {shlex.quote(str(demo.folder / 'tracked.mp4'))}"] = "watch them being followed"
    tips["serve"] = "browse it all in a web page"
    lines = ["Next, try:"]
    for command, purpose in tips.items():
        lines += [f"  # {purpose}", f"  {_python()} -m pipeline.{command} --db {shlex.quote(str(demo.db))}"]
    lines += [
        f"  # your own cameras, starting from a copy of {demo.folder / CAMERAS}",
        f"  {_python()} -m pipeline.run --cameras cams.yaml",
    ]
    return "\n\n".join([*parts, "\n".join(lines)])


def _turning_counts(store: Store, zone: tzinfo) -> str:
    movements, true = count_movements(store), true_movements()
    found = Counter({(row.origin, row.destination): row.vehicles or 0 for row in movements if row.destination})
    wrong = (found - true).total() + (true - found).total()
    return (
        f"Turning counts, from each line to the next. They are out by {wrong} of the scene's {true.total()}.\n\n"
        + format_table(movements, zone)
    )


def _python() -> str:
    """After `make demo` no environment is active, so a plain `python` would be the wrong one."""
    python = Path(sys.executable)
    return shlex.quote(str(python.relative_to(Path.cwd()) if python.is_relative_to(Path.cwd()) else python))
