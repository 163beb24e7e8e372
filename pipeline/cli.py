"""The `crosscam` console script: every `python -m` command, as a sub-command."""

from pipeline import check, cityflow, correct, lines, links, prune, rematch, run, serve
from pipeline.demo import __main__ as demo
from pipeline.evaluate import __main__ as evaluate
from pipeline.export import __main__ as export
from pipeline.query import __main__ as query
from reid import benchmark, draw, embed, to_onnx, train
from reid.console import main, new_app

app = new_app("Point it at traffic cameras, and it tells you where each vehicle went.")

for module in (demo, check, run, query, serve, export, lines, links, correct, rematch, prune, evaluate, cityflow):
    app.add_typer(module.app, name="query" if module is query else None)
for module in (train, benchmark, embed, draw, to_onnx):
    app.add_typer(module.app, name="draw" if module is draw else None)


def crosscam() -> None:
    main(app)
