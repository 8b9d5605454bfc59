"""Hand-written JAX: a whole epoch, with its shuffling, is one jitted scan."""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from benchmarks.task import Answer, Clock, Task, Updater

ACTIVATIONS = {
    "ELU": jax.nn.elu,
    "IDENTITY": lambda z: z,
    "LEAKYRELU": jax.nn.leaky_relu,
    "RELU": jax.nn.relu,
    "SIGMOID": jax.nn.sigmoid,
    "SOFTMAX": jax.nn.softmax,
    "SOFTPLUS": jax.nn.softplus,
    "TANH": jnp.tanh,
}

LOSSES = {
    "MCXENT": lambda z, y: -jnp.take_along_axis(jax.nn.log_softmax(z), y[:, None], 1).mean(),
    "MSE": lambda z, y: jnp.square(z - y).mean(),
    "XENT": lambda z, y: (jax.nn.softplus(z) - y * z).sum(1).mean(),
}

Arrays = list[Array]


def train(task: Task, clock: Clock) -> Answer:
    task.require_dense()
    data = [jnp.asarray(part) for part in (task.load("x"), task.labels()) if part is not None]
    step, parameters = partial(_contrast if task.is_rbm else _descend, task), _initial(task)
    slots = [(jnp.zeros_like(each), jnp.zeros_like(each)) for each in parameters]
    state = (parameters, slots, jnp.zeros(()))

    @partial(jax.jit, donate_argnums=0)
    def epoch(state: Any, data: Arrays, order: Array, key: Array) -> Any:
        def body(state: Any, turn: Any) -> Any:
            rows, key = turn
            return step(state, [part[rows] for part in data], key), None

        return jax.lax.scan(body, state, (order, jax.random.split(key, len(order))))[0]

    # NumPy shuffles far faster than JAX, which sorts.
    random = np.random.default_rng(0)
    for number in clock.laps():
        order = random.permutation(len(data[0])).reshape(-1, task.batch)
        state = jax.block_until_ready(epoch(state, data, order, jax.random.key(number)))
    if task.is_rbm:
        return lambda rows: _down(state[0], _up(state[0], rows))
    return lambda rows: ACTIVATIONS[task.layers[-1].activation](_logits(task, state[0], rows))


def _initial(task: Task) -> Arrays:
    random, arrays = np.random.default_rng(0), []
    for layer in task.layers:
        spread = (2 / (layer.n_in + layer.n_out)) ** 0.5
        arrays += [random.normal(0, spread, (layer.n_in, layer.n_out)), np.zeros(layer.n_out)]
        arrays += [np.zeros(layer.n_in)] if task.is_rbm else []
    return [jnp.asarray(array, jnp.float32) for array in arrays]


def _logits(task: Task, parameters: Arrays, x: Array) -> Array:
    for index, layer in enumerate(task.layers):
        z = x @ parameters[2 * index] + parameters[2 * index + 1]
        x = ACTIVATIONS[layer.activation](z)
    return z


def _descend(task: Task, state: Any, batch: Arrays, key: Array) -> Any:
    parameters, slots, count = state
    loss = LOSSES[task.loss]
    gradients = jax.grad(lambda at: loss(_logits(task, at, batch[0]), batch[-1]))(parameters)
    updated = list(map(partial(_update, task.updater, count + 1), parameters, gradients, slots))
    return [each for each, _ in updated], [each for _, each in updated], count + 1


def _update(updater: Updater, count: Array, value: Array, gradient: Array, slots: Any) -> Any:
    (mean, squares), momentum = slots, updater.momentum
    if updater.l2 and value.ndim > 1:
        gradient += updater.l2 * value
    step = gradient
    match updater.type:
        case "Nesterovs":
            mean = momentum * mean + gradient
            step = gradient + momentum * mean
        case "AdaGrad":
            squares += gradient**2
            step = gradient / (jnp.sqrt(squares) + updater.epsilon)
        case "RmsProp":
            squares = momentum * squares + (1 - momentum) * gradient**2
            step = gradient * jax.lax.rsqrt(squares + updater.epsilon)
        case "Adam":
            mean, squares = 0.9 * mean + 0.1 * gradient, 0.999 * squares + 0.001 * gradient**2
            correction = jnp.sqrt(1 - 0.999**count) / (1 - 0.9**count)
            step = correction * mean / (jnp.sqrt(squares) + updater.epsilon)
    if updater.weight_decay and value.ndim > 1:
        step += updater.weight_decay * value
    return value - updater.rate * step, (mean, squares)


def _up(parameters: Arrays, visible: Array) -> Array:
    return jax.nn.sigmoid(visible @ parameters[0] + parameters[1])


def _down(parameters: Arrays, hidden: Array) -> Array:
    return jax.nn.sigmoid(hidden @ parameters[0].T + parameters[2])


def _contrast(task: Task, state: Any, batch: Arrays, key: Array) -> Any:
    (parameters, *rest), (data,) = state, batch
    hidden = _up(parameters, data)
    model = _down(parameters, jax.random.bernoulli(key, hidden).astype(data.dtype))
    model_hidden, rate = _up(parameters, model), task.updater.rate / len(data)
    outer = jnp.concatenate([data, model]).T @ jnp.concatenate([hidden, -model_hidden])
    steps = [outer, (hidden - model_hidden).sum(0), (data - model).sum(0)]
    return [value + rate * step for value, step in zip(parameters, steps, strict=True)], *rest
