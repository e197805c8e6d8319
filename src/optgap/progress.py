"""Tell the user how long work is going, on standard error. Short work stays silent.

The work itself only notes its state. One thread draws it, so that it shows even while a solver
takes minutes over a step. Setting TQDM_DISABLE=1 turns it off.
"""

import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

QUIET_SECONDS = 3.0
REDRAW_SECONDS = 0.5
LOG_SECONDS = 30.0


@dataclass(eq=False)
class _Task:
    name: str
    began: float = field(default_factory=time.monotonic)
    steps: int = 0
    gap: float | None = None
    note: str = ""
    line: Any = None
    due: float = 0.0

    def draw(self) -> None:
        seconds = time.monotonic() - self.began
        if seconds < max(QUIET_SECONDS, self.due) or sys.stderr is None:
            return
        from tqdm import tqdm  # short work never pays for the import

        parts = [f"optgap: {self.name}", tqdm.format_interval(seconds)]
        parts += [f"iteration {self.steps}"] if self.steps else []
        parts += [] if self.gap is None else [f"gap {self.gap:.1e}"]
        text, on_terminal = ", ".join(filter(None, [*parts, self.note])), sys.stderr.isatty()
        if self.line is None:
            stream = sys.stderr if on_terminal else _Log()
            self.line = tqdm(desc=text, bar_format="{desc}", file=stream, leave=False, position=0)
        else:
            self.line.set_description_str(text)
        self.due = 0.0 if on_terminal else seconds + LOG_SECONDS


class _Log:
    """Turns the line that tqdm redraws into whole lines."""

    def write(self, text: str) -> None:
        if text := text.strip():
            print(text, file=sys.stderr, flush=True)


class _Display:
    """The open tasks, and a thread that lives while there are any."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.lock, self.is_drawing = threading.Lock(), False
        self.tasks: list[_Task] = []

    def add(self, task: _Task) -> None:
        with self.lock:
            self.tasks.append(task)
            if not self.is_drawing:
                self.is_drawing = True
                threading.Thread(target=self._draw, daemon=True).start()

    def remove(self, task: _Task) -> None:
        with self.lock:
            self.tasks = [other for other in self.tasks if other is not task]
            if task.line is not None:
                task.line.close()

    def _draw(self) -> None:
        while True:
            time.sleep(REDRAW_SECONDS)
            with self.lock:
                if not self.tasks:
                    self.is_drawing = False
                    return
                # Of nested tasks, the innermost that has lasted says the most.
                now = time.monotonic()
                if lasting := [task for task in self.tasks if now - task.began >= QUIET_SECONDS]:
                    lasting[-1].draw()


_display = _Display()
_current: ContextVar[_Task | None] = ContextVar("task", default=None)
if hasattr(os, "register_at_fork"):  # a child inherits the lock, but not the thread
    os.register_at_fork(after_in_child=_display.reset)


@contextmanager
def shown(name: str) -> Iterator[None]:
    """Show this work under `name`, once it has taken a few seconds."""
    task = _Task(name)
    token = _current.set(task)
    try:
        _display.add(task)
        yield
    finally:
        _current.reset(token)
        _display.remove(task)


def step(gap: float | None = None, note: str = "") -> None:
    """Count an iteration of the innermost work. `gap` is its relative distance from the end."""
    if (task := _current.get()) is not None:
        task.steps, task.gap, task.note = task.steps + 1, gap, note
