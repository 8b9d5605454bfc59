"""A run of GPU kernels as one CUDA graph. Launching a small kernel takes longer than running it."""

from collections.abc import Callable
from functools import cache

import torch


def captured(run: Callable[[], None], device: torch.device) -> Callable[[], None]:
    """A stand-in for `run`, which must use the same tensors every time and never read a value."""
    graph = torch.cuda.CUDAGraph()
    # Other threads, such as a DataLoader's, may go on using the GPU meanwhile.
    capture = torch.cuda.graph(graph, stream=_stream(device), capture_error_mode="thread_local")
    with torch.cuda.device(device), capture:
        run()
    return graph.replay


@cache
def _stream(device: torch.device) -> torch.cuda.Stream:
    """One for all captures, since cuBLAS keeps a workspace for each stream that it has seen."""
    return torch.cuda.Stream(device)
