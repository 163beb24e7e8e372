import re
from pathlib import Path

import sqlalchemy as sa

from pipeline.store import schema as s
from tests.pipeline.traffic import Traffic

PAGE = (Path(__file__).parents[3] / "docs" / "database.md").read_text()


def as_shown(value):
    return "NULL" if value is None else value if isinstance(value, str) else f"{value:g}"


def test_each_sql_example_returns_the_rows_shown(store):
    traffic = Traffic(store)
    traffic.drive(("west", 0, 4), ("mid", 18, 26), ("east", 50, 54))
    traffic.drive(("west", 100, 104), ("mid", 124, 127), kind="bus")
    traffic.match(5, traffic.see("mid", 129, 132, kind="bus"), 0.6)
    traffic.see("mid", 200, 2000, direction=None)
    examples = re.findall(r"```sql\n(.*?);\n(.*?)```", PAGE, re.DOTALL)
    assert len(examples) == PAGE.count("```sql") > 0
    with store.reading() as connection:
        for query, shown in examples:
            rows = [[cell.strip() for cell in line.removeprefix("--").split("|")] for line in shown.splitlines()]
            assert [list(map(as_shown, row)) for row in connection.execute(sa.text(query))] == rows, query


def test_the_page_names_the_columns_that_each_table_has():
    for table in (*s.metadata.tables.values(), s.trajectories):
        section = re.search(rf"^### `{table.name}`\n(.*?)^#", PAGE, re.DOTALL | re.MULTILINE)
        cells = re.findall(r"^\| (.*?) \|", section[1], re.MULTILINE) if section else []
        cells = cells or re.findall(
            rf"^\| `{table.name}` \| (`.*?) \|", PAGE.partition("### The rest")[2], re.MULTILINE
        )
        assert set(re.findall(r"`(\w+)`", " ".join(cells))) == set(table.c.keys()), table.name
