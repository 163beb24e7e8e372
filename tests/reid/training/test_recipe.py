import pytest

from reid import DmnrArchitecture, InputError, McfArchitecture, load_recipe
from reid.training.learner import learning_rate
from reid.training.recipe import RECIPE_FOLDERS, Augmentation
from reid.training.start import describe


@pytest.mark.parametrize("dataset", ["veri776", "vehicleid"])
@pytest.mark.parametrize(
    ("network", "architecture", "rates"),
    [
        ("mcf", McfArchitecture(), [2e-4, 2e-4, 2e-5, 2e-6, 2e-7]),
        ("dmnr", DmnrArchitecture(), [2e-3, 2e-3, 2e-4, 2e-5, 2e-5]),
    ],
)
def test_the_paper_recipes_are_the_papers(dataset, network, architecture, rates):
    recipe = load_recipe(f"{network}-{dataset}")
    assert (recipe.architecture, recipe.preprocessing.size) == (architecture, (256, 256))
    assert (recipe.batch.vehicles, recipe.batch.images, recipe.loss.margin, recipe.schedule.epochs) == (16, 4, 1.2, 450)
    assert recipe.augmentation == Augmentation(flip=0.5)
    assert [learning_rate(recipe.schedule, step, 2) for step in (0, 299, 300, 500, 600)] == pytest.approx(rates)


def test_every_named_recipe_describes_a_network():
    names = [path.stem for folder in RECIPE_FOLDERS for path in folder.glob("*.yaml")]
    assert {describe(load_recipe(name)).architecture.network for name in names} == {"mcf", "dmnr"}


def test_the_cosine_schedule_warms_up_and_dies_away(tiny):
    schedule = tiny("schedule={epochs: 100, rate: 1, decay: cosine, warm_up: 0.2}").schedule
    rates = [learning_rate(schedule, step, 10) for step in (0, 100, 200, 600, 999)]
    assert rates == pytest.approx([0, 0.5, 1, 0.5, 0], abs=0.01)


def test_a_bom_and_crlf_change_nothing(tiny, tiny_file, tmp_path):
    (tmp_path / "saved.YML").write_bytes(tiny_file.read_text().replace("\n", "\r\n").encode("utf-8-sig"))
    assert load_recipe(tmp_path / "saved.YML") == tiny()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("schedule.epoks=3", r"schedule\.epoks: unknown key. Did you mean 'epoch"),
        ("batch.images=1", r"batch\.images"),
        ("architecture.r=2", r"\.r: unknown key"),
        ("architecture.whitening=33", "only 32"),
        ("loss={cross_entropy: 0, triplet: 0}", "weight 0"),
        ("loss={margin: 1, margin: 2}", "margin: this key is also on line"),
        ("schedule.rate=nan", "finite"),
        ("schedule.rate", "cannot apply"),
        ("seed=[", "not valid YAML"),
        ("architecture=null", "give an architecture"),
    ],
)
def test_a_mistake_is_named(tiny, change, message):
    with pytest.raises(InputError, match=message):
        tiny(change)


def test_a_mistake_in_a_recipe_file_gets_its_line(tmp_path):
    (tmp_path / "mine.yaml").write_text("architecture: {network: mcf, stages: 3}\nbatch:\n  vehicles: 010\n")
    recipe = load_recipe(tmp_path / "mine.yaml")
    assert (recipe.architecture.stages, recipe.batch.vehicles) == (3, 10)
    (tmp_path / "mine.yaml").write_text("architecture: {network: mcf}\nbatch:\n  vehicels: 8\n")
    with pytest.raises(InputError, match=r"mine.yaml:3: batch.vehicels: unknown key. Did you mean 'vehicles'"):
        load_recipe(tmp_path / "mine.yaml")


def test_an_unknown_recipe_lists_the_known_ones():
    with pytest.raises(InputError, match="mcf-veri776"):
        load_recipe("mcf-veri")
