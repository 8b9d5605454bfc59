"""A hand-written eager loop over tensors in memory, and plain modules for prediction."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn

from benchmarks.contenders import torch_models as models
from benchmarks.task import NEIGHBORS, Answer, Array, Clock, Task

LINE_SEARCH_TRIALS = 5

# Before the first product, so that the thread pool inherits it. Penalized weights go denormal.
torch.set_flush_denormal(True)


def train(task: Task, clock: Clock) -> Answer:
    torch.manual_seed(0)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    data = [part.to(device) for part in models.tensors(task)]
    model = (models.RBM(task) if task.is_rbm else models.sequential(task)).to(device)
    step = model.update if isinstance(model, models.RBM) else _step(task, model, clock)
    for _ in clock.laps():
        for rows in torch.randperm(len(data[0]), device=device).split(task.batch):
            step(*(part.index_select(0, rows) for part in data))
        torch.get_device_module(device).synchronize()
    return models.answer(model)


def _step(task: Task, model: nn.Sequential, clock: Clock) -> Callable[..., None]:
    logits, loss = models.logits(task, model), models.LOSSES[task.loss]
    optimizer = models.optimizer(task, model, fused=True)

    def step(*batch: Tensor) -> None:
        optimizer.zero_grad()
        score = loss(logits(batch[0]), batch[-1])
        score.backward()
        optimizer.step()
        if task.updater.searches_line:
            _backtrack(model, task.updater.rate, score, lambda: loss(logits(batch[0]), batch[-1]))

    if task.updater.searches_line:
        clock.notes.append("halves a step that does not lower the loss, and fits no parabola")
    return step


@torch.no_grad()
def _backtrack(model: nn.Module, rate: float, before: Tensor, score: Callable[[], Tensor]) -> None:
    for _ in range(LINE_SEARCH_TRIALS):
        if score() < before:
            return
        rate /= 2
        for parameter in model.parameters():
            parameter.add_(parameter.grad, alpha=rate)


def _loaded(task: Task) -> nn.Sequential:
    model = models.sequential(task)
    weights = torch.from_numpy(task.load("weights")).split([p.numel() for p in model.parameters()])
    for parameter, values in zip(model.parameters(), weights, strict=True):
        parameter.data.copy_(values.view_as(parameter))
    return model.eval()


def predict(task: Task, clock: Clock) -> Answer:
    model, x = _loaded(task), torch.from_numpy(task.load("x"))
    with torch.inference_mode():
        clock.time_calls(model, x)
    return models.answer(model)


def search(task: Task, clock: Clock) -> Answer:
    clock.notes.append("`cdist` and `topk` in float32, where dl4py uses float64")
    find = partial(_nearest, models.answer(_loaded(task)), task.load("x"))
    clock.time_calls(find, task.load("test"))
    return find


def _nearest(encode: Answer, collection: Array, queries: Array) -> Tensor:
    return torch.cdist(encode(queries), encode(collection)).topk(NEIGHBORS, largest=False).values
