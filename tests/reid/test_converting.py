import numpy as np
import pytest
import torch

from reid.runtime import Network, converting, open_runner


def test_a_converted_model_is_reused_until_the_code_that_it_came_from_changes(tmp_path, monkeypatch):
    assert all(any(folder.glob("*.py")) for folder in converting.TRACED_CODE)
    monkeypatch.setattr(converting, "TRACED_CODE", [tmp_path])

    def output(limit):
        network = Network("clipped", lambda: torch.nn.Hardtanh(0, limit), full_precision=True)
        return open_runner(network, "cpu").run([np.full((4, 4, 3), 255, np.uint8)]).max()

    (tmp_path / "model.py").write_text("LIMIT = 0.5")
    assert output(0.5) == output(0.25) == pytest.approx(0.5)
    (tmp_path / "model.py").write_text("LIMIT = 0.25")
    assert output(0.25) == pytest.approx(0.25)
