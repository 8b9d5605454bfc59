"""Every case that DL4J recorded, replayed on the GPU."""

import pytest
import torch

from tests.conformance import checker
from tests.reference import recordings

if not torch.cuda.is_available():
    pytest.skip("needs a CUDA GPU", allow_module_level=True)


@pytest.fixture(autouse=True)
def checker_on_gpu(monkeypatch):
    network_of, tensors_of, refilled = checker.network_of, checker.tensors_of, checker._refilled

    def on_gpu(make, *given):
        with torch.device("cuda"):
            return make(*given)

    monkeypatch.setattr(checker, "network_of", lambda *given: network_of(*given).cuda())
    monkeypatch.setattr(checker, "tensors_of", lambda *given: on_gpu(tensors_of, *given))
    monkeypatch.setattr(checker, "_refilled", lambda *given: on_gpu(list, refilled(*given)))


@pytest.mark.parametrize("dtype", checker.TOLERANCES, ids=["float64", "float32"])
@pytest.mark.parametrize("case", recordings.cases(), ids=checker.id_of)
def test_a_case_agrees_with_dl4j(case, dtype):
    assert checker.disagreements(case, dtype) == {}
