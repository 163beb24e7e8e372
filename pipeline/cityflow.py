"""`python -m pipeline.cityflow`: a cameras file for a CityFlow scenario."""

from pathlib import Path
from typing import Annotated

import typer

from pipeline.values.wording import count
from reid.console import main, new_app, stderr

app = new_app()


@app.command()
def cityflow(
    scenario: Annotated[Path, typer.Argument(help="A folder such as AIC22/validation/S02.")],
    out: Annotated[Path, typer.Option(help="The cameras file to write.")] = Path("cams.yaml"),
) -> None:
    """Write the cameras file for a scenario of your copy of CityFlow."""
    from pipeline.evaluate.cityflow import write_cityflow_site

    stderr.print(f"Wrote {count(write_cityflow_site(scenario, out), 'camera')} to {out}.")


if __name__ == "__main__":
    main(app)
