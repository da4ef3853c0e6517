"""A worker process. It reads one line of settings and then one job a line, as JSON, and answers each with a line."""

import json
import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict

from daftgan_core.batch.jobs import Job, Settings
from daftgan_core.batch.work import inpainter_for, process
from daftgan_core.errors import DaftganError

DEPTH = 3
"""Photos in hand at once: one being read, one filled and one written."""


def serve() -> int:
    answers, writing = os.fdopen(os.dup(1), "w", encoding="ascii"), threading.Lock()
    os.dup2(2, 1)  # whatever a library prints must not land among the answers

    def answer(message: object) -> None:
        with writing:
            print(json.dumps(message), file=answers, flush=True)

    setup = json.loads(sys.stdin.readline())
    settings = Settings(**setup["settings"])
    try:
        inpainter_for(settings)
    except DaftganError as error:
        answer({"fatal": str(error)})
        return 1
    answer({"ready": True})
    pool = ThreadPoolExecutor(DEPTH)
    for line in sys.stdin:
        job = Job(**json.loads(line))
        pool.submit(lambda job: answer(asdict(process(job, settings, setup["folder"], setup["threads"]))), job)
    os._exit(0)  # the parent is done or dead: stop now, and leave nothing new behind
