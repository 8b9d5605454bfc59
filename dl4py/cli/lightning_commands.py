"""`dl4py fit`, `validate`, `test` and `predict`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dl4py.cli.run_request import RunRequest, gather, run_parser
from dl4py.formats.files import refuse_to_overwrite, write_text

if TYPE_CHECKING:
    from dl4py.cli.lightning_cli import CLI


def run(command: str, arguments: list[str]) -> None:
    out_help = (
        "the CSV file to write, in place of standard output" if command == "predict" else None
    )
    request = gather(command, *run_parser(command, out_help).parse_known_args(arguments))

    data = request.blocks["data"]
    ends = [block for key in ("inputs", "outputs") for block in (data.get(key) or {}).values()]
    blocks = [request.blocks["model"], data, *(each for each in ends if isinstance(each, dict))]
    inputs = [value for block in blocks for value in block.values()]
    refuse_to_overwrite(request.out, inputs)

    from dl4py.cli.lightning_cli import CLI, lightning_at_work

    with lightning_at_work():
        cli = CLI(request, command, **({} if command == "fit" else {"logger": False}))
        {"fit": _fit, "predict": _predict}.get(command, _evaluate)(command, cli, request)


def _fit(command: str, cli: "CLI", request: RunRequest) -> None:
    from dl4py.training.safety import SaveOnSignal

    trainer = cli.trainer
    trainer.callbacks.insert(0, SaveOnSignal())
    trainer.fit(cli.model, datamodule=cli.datamodule, ckpt_path=request.ckpt_path)
    if path := getattr(trainer.checkpoint_callback, "best_model_path", None):
        if cli.model.best:
            path = Path(path).with_name("early-stopping.ckpt")
            trainer.save_checkpoint(path, weights_only=False)
        cli.say(f"Checkpoint: {path}")


def _evaluate(command: str, cli: "CLI", request: RunRequest) -> None:
    cli.say(cli.evaluate("validation" if command == "validate" else "test").stats())


def _predict(command: str, cli: "CLI", request: RunRequest) -> None:
    from dl4py.data.prediction_table import prediction_table

    data = cli.datamodule
    batches: Any = cli.trainer.predict(cli.model, datamodule=data, return_predictions=True)
    pieces = ((each if isinstance(each, tuple) else [each], None) for each in batches)
    table = "".join(prediction_table(cli.model.net, pieces, data.predicted_rows))
    if not cli.trainer.is_global_zero:
        return
    if request.out and str(request.out) != "-":
        write_text(request.out, table)
    else:
        sys.stdout.write(table)
