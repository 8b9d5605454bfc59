"""A task's network, loss and optimizer in plain torch, for the torch loop and for Lightning."""

from collections.abc import Callable, Iterator
from functools import partial

import torch
from torch import Tensor, nn, optim
from torch.nn import functional as F

from benchmarks.task import Answer, Layer, Task

ACTIVATIONS: dict[str, Callable[[], nn.Module]] = {
    "ELU": nn.ELU,
    "LEAKYRELU": nn.LeakyReLU,
    "RELU": nn.ReLU,
    "SIGMOID": nn.Sigmoid,
    "SOFTMAX": partial(nn.Softmax, 1),
    "SOFTPLUS": nn.Softplus,
    "TANH": nn.Tanh,
}

# Each takes the last layer's output before its activation.
LOSSES: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "MCXENT": F.cross_entropy,
    "MSE": F.mse_loss,
    "XENT": lambda z, y: F.binary_cross_entropy_with_logits(z, y, reduction="sum") / len(z),
}


class LastStep(nn.Module):
    def __init__(self, n_in: int, n_out: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(n_in, n_out)

    def forward(self, x: Tensor) -> Tensor:
        _, (hidden, _) = self.lstm(x.permute(2, 0, 1))
        return hidden[0]


class RBM(nn.Module):
    def __init__(self, task: Task) -> None:
        super().__init__()
        (layer,), self.rate = task.layers, task.updater.rate
        self.weight = nn.Buffer(nn.init.xavier_normal_(torch.empty(layer.n_in, layer.n_out)))
        self.hidden_bias = nn.Buffer(torch.zeros(layer.n_out))
        self.visible_bias = nn.Buffer(torch.zeros(layer.n_in))

    def up(self, visible: Tensor) -> Tensor:
        return torch.addmm(self.hidden_bias, visible, self.weight).sigmoid_()

    def down(self, hidden: Tensor) -> Tensor:
        return torch.addmm(self.visible_bias, hidden, self.weight.T).sigmoid_()

    def forward(self, x: Tensor) -> Tensor:
        return self.down(self.up(x))

    def update(self, data: Tensor) -> Tensor:
        """One step of CD-1, straight into the weights. Returns the reconstruction."""
        hidden = self.up(data)
        # Several times as fast as torch.bernoulli.
        model = self.down(torch.rand_like(hidden).lt_(hidden))
        model_hidden, rate = self.up(model), self.rate / len(data)
        self.weight.addmm_(data.T, hidden, alpha=rate).addmm_(model.T, model_hidden, alpha=-rate)
        self.hidden_bias.add_((hidden - model_hidden).sum(0), alpha=rate)
        self.visible_bias.add_((data - model).sum(0), alpha=rate)
        return model


def _modules(layer: Layer, is_flat: bool) -> Iterator[nn.Module]:
    if layer.keep < 1:
        yield nn.Dropout(1 - layer.keep)
    if layer.type == "LSTM":
        yield LastStep(layer.n_in, layer.n_out)
        return
    if layer.type == "Convolution":
        yield nn.Conv2d(layer.n_in, layer.n_out, layer.kernel, layer.stride)
    elif layer.type == "MaxPooling":
        yield nn.MaxPool2d(layer.kernel, layer.stride)
    else:
        yield from () if is_flat else [nn.Flatten()]
        yield nn.Linear(layer.n_in, layer.n_out)
    if layer.activation != "IDENTITY":
        yield ACTIVATIONS[layer.activation]()


def sequential(task: Task) -> nn.Sequential:
    has_images = task.layers[0].type == "Convolution"
    model, is_flat = nn.Sequential(), not has_images
    if has_images:
        model.append(nn.Unflatten(1, tuple(task.shape)))
    for layer in task.layers:
        model.extend(_modules(layer, is_flat))
        is_flat |= layer.type == "Dense"
    for parameter in model.parameters():
        (nn.init.xavier_normal_ if parameter.ndim > 1 else nn.init.zeros_)(parameter)
    return model.to(memory_format=torch.channels_last) if has_images else model


def logits(task: Task, model: nn.Sequential) -> nn.Sequential:
    return model if task.layers[-1].activation == "IDENTITY" else model[:-1]


def optimizer(task: Task, model: nn.Module, fused: bool | None) -> optim.Optimizer:
    updater = task.updater
    weights = [parameter for parameter in model.parameters() if parameter.ndim > 1]
    biases = [parameter for parameter in model.parameters() if parameter.ndim == 1]
    decay = updater.l2 or updater.weight_decay
    groups = [{"params": weights, "weight_decay": decay}, {"params": biases, "weight_decay": 0}]
    adam = optim.AdamW if updater.weight_decay else optim.Adam
    make = {
        "AdaGrad": partial(optim.Adagrad, eps=updater.epsilon, fused=fused),
        "Adam": partial(adam, eps=updater.epsilon, fused=fused),
        "Nesterovs": partial(optim.SGD, momentum=updater.momentum, nesterov=True, fused=fused),
        "RmsProp": partial(optim.RMSprop, alpha=updater.momentum, eps=updater.epsilon),
        "Sgd": partial(optim.SGD, fused=fused),
    }[updater.type]
    return make(groups if decay else model.parameters(), lr=updater.rate)


def tensors(task: Task) -> tuple[Tensor, ...]:
    """The rows, and their labels unless they are their own."""
    arrays = (task.load("x"), task.labels())
    return tuple(torch.from_numpy(array) for array in arrays if array is not None)


def answer(model: nn.Module) -> Answer:
    model.cpu().eval()
    return torch.inference_mode()(lambda rows: model(torch.from_numpy(rows)))
