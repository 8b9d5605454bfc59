import pytest
import torch


@pytest.fixture(autouse=True)
def exact_gpu(monkeypatch):
    """By default cuDNN rounds to TF32, and sums in an order that varies."""
    if not torch.cuda.is_available():
        pytest.skip("needs a CUDA GPU")
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)
    monkeypatch.setattr(torch.backends.cudnn, "deterministic", True)
