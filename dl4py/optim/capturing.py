"""A run of GPU kernels as one CUDA graph. Launching a small kernel takes longer than running it."""

import gc
from collections.abc import Callable
from functools import cache

import torch


def captured(run: Callable[[], None], device: torch.device) -> Callable[[], None] | None:
    """A stand-in for `run`, which must use the same tensors every time. None if CUDA refuses."""
    graph = torch.cuda.CUDAGraph()
    # Other threads, such as a DataLoader's, may go on using the GPU meanwhile.
    capture = torch.cuda.graph(graph, stream=_stream(device), capture_error_mode="thread_local")
    # An old graph that was freed in the middle of a capture would spoil it.
    gc.collect()
    try:
        with torch.cuda.device(device), capture:
            run()
    except RuntimeError:
        return None
    return graph.replay


@cache
def _stream(device: torch.device) -> torch.cuda.Stream:
    """One for all captures, since cuBLAS keeps a workspace for each stream that it has seen."""
    return torch.cuda.Stream(device)
