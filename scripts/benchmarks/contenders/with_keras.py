"""Keras's `fit` on JAX, compiled, with many steps to each call and no progress bar."""

from functools import partial

import keras

from benchmarks.task import Answer, Clock, Task, UnsupportedError

STEPS_PER_EXECUTION = 50

LOSSES = {
    "MCXENT": keras.losses.SparseCategoricalCrossentropy(from_logits=True),
    "MSE": keras.losses.MeanSquaredError(),
    "XENT": lambda y, z: keras.ops.binary_crossentropy(y, z, from_logits=True).sum(1),
}


def train(task: Task, clock: Clock) -> Answer:
    task.require_dense()
    if task.is_rbm:
        raise UnsupportedError("has no RBM")
    keras.utils.set_random_seed(0)
    *activations, last = (_activation(layer.activation) for layer in task.layers)
    dense = partial(
        keras.layers.Dense,
        kernel_initializer="glorot_normal",
        kernel_regularizer=keras.regularizers.L2(task.updater.l2 / 2) if task.updater.l2 else None,
    )
    layers = map(dense, (layer.n_out for layer in task.layers), [*activations, None])
    model = keras.Sequential([keras.Input(task.shape), *layers])
    model.compile(
        _optimizer(task),
        LOSSES[task.loss],
        jit_compile=True,
        steps_per_execution=STEPS_PER_EXECUTION,
    )
    laps = keras.callbacks.LambdaCallback(
        on_epoch_begin=lambda *_: clock.lap(), on_train_end=lambda *_: clock.lap()
    )
    x, y = task.load("x"), task.labels()
    model.fit(x, x if y is None else y, task.batch, task.laps, verbose=0, callbacks=[laps])
    return lambda rows: last(model(rows))


def _activation(name: str) -> Answer:
    if name == "LEAKYRELU":
        return partial(keras.activations.leaky_relu, negative_slope=0.01)
    return keras.activations.get("linear" if name == "IDENTITY" else name.lower())


def _optimizer(task: Task) -> keras.Optimizer:
    updater, kinds = task.updater, keras.optimizers
    make = {
        # Keras adds epsilon under the root.
        "AdaGrad": partial(kinds.Adagrad, initial_accumulator_value=0, epsilon=updater.epsilon**2),
        "Adam": partial(kinds.Adam, epsilon=updater.epsilon),
        "Nesterovs": partial(kinds.SGD, momentum=updater.momentum, nesterov=True),
        "RmsProp": partial(kinds.RMSprop, rho=updater.momentum, epsilon=updater.epsilon),
        "Sgd": kinds.SGD,
    }[updater.type]
    optimizer = make(updater.rate, weight_decay=updater.weight_decay or None)
    optimizer.exclude_from_weight_decay(var_names=["bias"])
    return optimizer
