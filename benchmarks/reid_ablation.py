"""The papers' ablations on the light networks, from short and equal runs on the photographs alone.

python -m benchmarks.reid_ablation DATA/crops runs/ablation
"""

import argparse
from pathlib import Path

from benchmarks.reid_accuracy import clean_scores, print_table
from reid import Embedder, load_recipe, load_task, run_training

RECIPE = Path(__file__).with_suffix(".yaml")
VARIANTS = {
    "MCF baseline": {"branches": "[global]"},
    "baseline + S-MCF": {"branches": "[spatial]", "stripes": "1"},
    "baseline + C-MCF": {"branches": "[channel]", "stripes": "1"},
    "MCF-Net": {},
    "DMNR baseline": {"network": "dmnr", "branches": "[global-1]"},
    "baseline + S-NRCM": {"network": "dmnr", "branches": "[global-2]", "attention": "[spatial]"},
    "baseline + C-NRCM": {"network": "dmnr", "branches": "[global-2]", "attention": "[channel]"},
    "baseline + DDS-2": {"network": "dmnr", "branches": "[local-1]"},
    "DMNR-Net": {"network": "dmnr"},
}


def measure(name: str, crops: Path, out: Path) -> dict[str, float]:
    folder = out / name.lower().replace(" + ", "-").replace(" ", "-")
    if not (model := folder / "model.safetensors").exists():
        changes = [f"architecture.{key}={value}" for key, value in VARIANTS[name].items()]
        run_training(load_recipe(RECIPE, changes), [crops / "train"], folder)
    task = load_task(crops / "val")
    return clean_scores(task, Embedder.load(model, "torch-cpu").embed_files(task.paths))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("crops", type=Path, help="holds train and val")
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    print_table((name, measure(name, arguments.crops, arguments.out)) for name in VARIANTS)


if __name__ == "__main__":
    main()
