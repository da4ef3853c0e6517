"""A worker process. It reads one line of settings and then one item a line, as JSON, and answers each with a line."""

import json
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict

from daftgan_core.batch.jobs import Item
from daftgan_core.batch.work import engine_for, process
from daftgan_core.errors import DaftganError
from daftgan_core.job import Settings
from daftgan_core.system import take_standard_streams

DEPTH = 3
"""Photos in hand at once: one being read, one filled and one written."""


def serve() -> int:
    requests, answers = take_standard_streams()
    writing = threading.Lock()

    def answer(message: object) -> None:
        with writing:
            answers.write(json.dumps(message).encode() + b"\n")
            answers.flush()

    setup = json.loads(requests.readline())
    settings = Settings(**setup["settings"])
    try:
        engine_for(settings)
    except DaftganError as error:
        answer({"fatal": str(error)})
        return 1
    answer({"ready": True})
    pool = ThreadPoolExecutor(DEPTH)
    for line in requests:
        item = Item(**json.loads(line))
        pool.submit(lambda item: answer(asdict(process(item, settings, setup["folder"], setup["threads"]))), item)
    os._exit(0)  # the parent is done or dead: stop now, and leave nothing new behind
