"""A contender's process, as the parent sees it."""

import json
import os
import pty
import re
import signal
import subprocess
import termios
import threading
from collections import deque
from contextlib import suppress
from typing import Any

from benchmarks import machine
from benchmarks.task import UnsupportedError

_ESCAPES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


class ContenderError(Exception):
    """A contender crashed, or gave wrong answers."""


class Process:
    """It prints to a terminal of its own, so progress bars draw as they do for a user."""

    def __init__(self, command: list[str], folder: str | None = None) -> None:
        screen, terminal = pty.openpty()
        termios.tcsetwinsize(terminal, (40, 120))
        self._process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=terminal,
            cwd=folder,
            env=machine.environment(),
            text=True,
            # Should the parent be killed, the kernel hangs up on a stopped group.
            process_group=0,
        )
        os.close(terminal)
        self._printed: deque[bytes] = deque(maxlen=200)
        self._watcher = threading.Thread(target=self._watch, args=[screen], daemon=True)
        self._watcher.start()

    def _watch(self, screen: int) -> None:
        with open(screen, "rb", buffering=0) as file, suppress(OSError):
            while printed := file.read(65536):
                self._printed.append(printed)

    def ask(self, line: str | None = "") -> dict[str, Any]:
        """Let it run until its next reply. Between turns it is stopped, spinning threads too."""
        process = self._process
        assert process.stdin and process.stdout
        process.send_signal(signal.SIGCONT)
        if line is not None:
            with suppress(BrokenPipeError):
                print(line, file=process.stdin, flush=True)
        text = next((text for text in process.stdout if text.startswith("{")), None)
        if text is None:
            raise self._crash()
        process.send_signal(signal.SIGSTOP)
        reply = json.loads(text)
        if "skipped" in reply:
            raise UnsupportedError(reply["skipped"])
        return reply

    def finish(self, given: str = "") -> str:
        """Let it run to its end, and return its standard output."""
        output, _ = self._process.communicate(given)
        if self._process.returncode:
            raise self._crash()
        return output

    def peak_megabytes(self) -> float:
        return int(machine.proc_field(f"{self._process.pid}/status", "VmHWM").split()[0]) / 1024

    def close(self) -> None:
        self._process.kill()
        self._process.communicate()

    def _crash(self) -> ContenderError:
        status = self._process.wait()
        self._watcher.join(1)
        printed = _ESCAPES.sub("", b"".join(self._printed).decode(errors="replace"))
        return ContenderError(f"exited with status {status}:\n{printed[-2000:]}")
