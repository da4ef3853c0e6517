"""Where items run: in processes on this machine, or on a Dask cluster. Either survives the death of a worker."""

import json
import os
import queue
import subprocess
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from typing import Any, Protocol

from daftgan_core.batch.jobs import Item, Result, Status
from daftgan_core.batch.work import process
from daftgan_core.batch.worker import DEPTH
from daftgan_core.errors import DaftganError
from daftgan_core.inference.control import cores
from daftgan_core.job import Settings
from daftgan_core.system import own_command

PATIENCE = 0.1
CRASHED = "it crashed the worker, or the worker ran out of memory"


class Pool(Protocol):
    def poll(self, take: Callable[[], Item | None]) -> list[Result]:
        """Start as many items from `take` as there is room for, wait a moment, and return those that ended."""

    def close(self) -> None:
        """Stop at once."""


class _Process:
    def __init__(self, setup: dict[str, Any], inbox: "queue.SimpleQueue[tuple[_Process, bytes]]") -> None:
        self.items: dict[str, Item] = {}
        self.ready = False
        # In its own session, so that Ctrl+C reaches only the parent, which then stops it.
        self.popen = subprocess.Popen(
            [*own_command(), "--batch-worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            env=os.environ | {"OPENCV_FOR_THREADS_NUM": str(setup["threads"]), "OPENBLAS_NUM_THREADS": "1"},
        )
        self.send(setup)
        threading.Thread(target=self._listen, args=(inbox,), daemon=True).start()

    def send(self, message: object) -> None:
        assert self.popen.stdin
        with suppress(OSError):  # if it has died, the listener says so
            self.popen.stdin.write(json.dumps(message).encode() + b"\n")
            self.popen.stdin.flush()

    def stop(self) -> None:
        self.popen.kill()
        self.popen.wait()
        with suppress(OSError):
            assert self.popen.stdin
            self.popen.stdin.close()

    def _listen(self, inbox: "queue.SimpleQueue[tuple[_Process, bytes]]") -> None:
        assert self.popen.stdout
        with self.popen.stdout as lines:
            for line in lines:
                if line.endswith(b"\n"):
                    inbox.put((self, line))
        inbox.put((self, b""))


class LocalPool:
    """The photos that a dead worker held are tried again one at a time, so that only the guilty one fails."""

    def __init__(self, settings: Settings, folder: str, workers: int) -> None:
        self._setup = {"settings": asdict(settings), "folder": folder, "threads": max(1, cores() // workers)}
        self._inbox: queue.SimpleQueue[tuple[_Process, bytes]] = queue.SimpleQueue()
        self._suspects = deque[Item]()
        self._retried = set[str]()
        self._false_starts = -workers
        self.processes = [_Process(self._setup, self._inbox) for _ in range(workers)]

    def poll(self, take: Callable[[], Item | None]) -> list[Result]:
        for depth in range(DEPTH):
            for worker in self.processes:
                if worker.ready and len(worker.items) == depth and not self._retried & worker.items.keys():
                    item = (None if depth else self._suspects.popleft()) if self._suspects else take()
                    if item:
                        worker.items[item.name] = item
                        worker.send(asdict(item))
        try:
            worker, line = self._inbox.get(timeout=PATIENCE)
        except queue.Empty:
            return []
        if not line:
            return self._replace(worker)
        message = json.loads(line)
        if "fatal" in message:
            raise DaftganError(message["fatal"])
        if "ready" in message:
            worker.ready, self._false_starts = True, -len(self.processes)
            return []
        del worker.items[message["item"]["name"]]
        return [Result(**message | {"item": Item(**message["item"]), "status": Status(message["status"])})]

    def close(self) -> None:
        for worker in self.processes:
            worker.stop()

    def _replace(self, dead: _Process) -> list[Result]:
        dead.stop()
        self._false_starts += not dead.ready
        if self._false_starts > 2:
            raise DaftganError(f"the worker processes keep stopping as they start (status {dead.popen.returncode})")
        self.processes[self.processes.index(dead)] = _Process(self._setup, self._inbox)
        guilty = [
            Result(item, Status.FAILED, error=CRASHED) for item in dead.items.values() if item.name in self._retried
        ]
        self._suspects.extend(item for item in dead.items.values() if item.name not in self._retried)
        self._retried.update(dead.items)
        return guilty


class DaskPool:
    """The scheduler moves a dead worker's photos to another. Every worker must see the same paths."""

    def __init__(self, settings: Settings, folder: str, address: str) -> None:
        try:
            from distributed import Client
        except ImportError as error:
            raise DaftganError("--scheduler needs the dask extra: pip install distributed") from error
        try:
            self._client = Client(address, timeout=15, set_as_default=False)
        except (OSError, ValueError) as error:
            raise DaftganError(f"no Dask scheduler answers at {address}") from error
        self._arguments = (settings, folder)
        self._running = dict[Any, Item]()
        self._ended: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def poll(self, take: Callable[[], Item | None]) -> list[Result]:
        if self._client.status != "running":
            raise DaftganError("the connection to the Dask scheduler was lost; run the same command again to resume")
        room = 2 * max(1, sum(self._client.nthreads().values()))
        while len(self._running) < room and (item := take()):
            future = self._client.submit(process, item, *self._arguments, pure=False)
            self._running[future] = item
            future.add_done_callback(self._ended.put)
        try:
            future = self._ended.get(timeout=PATIENCE)
        except queue.Empty:
            return []
        item = self._running.pop(future)
        try:
            return [future.result()]
        except Exception as error:
            return [
                Result(item, Status.FAILED, error=CRASHED if type(error).__name__ == "KilledWorker" else repr(error))
            ]

    def close(self) -> None:
        self._client.close()
