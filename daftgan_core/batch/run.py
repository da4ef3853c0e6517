"""Running a plan. Workers only stage files; giving one its name happens here, after it is on record."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from filelock import FileLock, Timeout

from daftgan_core.batch import review_masks
from daftgan_core.batch.jobs import Item, Result, Status
from daftgan_core.batch.plan import Plan
from daftgan_core.batch.pools import DaskPool, LocalPool, Pool
from daftgan_core.batch.work import STAGED_SUFFIX
from daftgan_core.errors import DaftganError
from daftgan_core.formats.atomic import put_in_place
from daftgan_core.formats.stamps import stamp
from daftgan_core.inference.control import cores
from daftgan_core.selection.things.words import read_words


def default_workers(plan: Plan) -> int:
    """One a core keeps them all busy; more than four would take much memory. A large network is loaded only once."""
    settings = plan.request.settings
    finds_things = any(settings.finder.needs_torch(read_words(words)) for words in plan.request.words)
    return 1 if finds_things or plan.slow_engine else min(cores(), 4)


def run_plan(
    plan: Plan,
    report: Callable[[Result], None] = lambda result: None,
    *,
    items: Sequence[Item] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    paused: Callable[[], bool] = lambda: False,
    cancelled: Callable[[], bool] = lambda: False,
) -> None:
    """Do the waiting items, or only `items`, and put each result in the plan. Pausing lets started photos finish."""
    todo = list(plan.waiting if items is None else items)[::-1]
    folder = plan.ledger.folder
    settings = plan.request.settings
    if not todo and not os.path.isdir(folder):
        return
    places = {result.item.name: n for n, result in enumerate(plan.results)}
    started = dict[str, tuple[str, str]]()

    def take() -> Item | None:
        if not todo or paused():
            return None
        item = todo.pop()
        # Noted before the files are read, so that a later change is seen.
        started[item.name] = stamp(item.photo) or "", plan.ledger.recipes.of(item)
        return item

    with _owning(folder):
        review_masks.move_out_of(plan.ledger)
        if not todo:
            return
        count = min(workers or default_workers(plan), len(todo))
        pool: Pool = DaskPool(settings, folder, scheduler) if scheduler else LocalPool(settings, folder, count)
        with closing(pool):
            while (todo or started) and not cancelled():
                for result in pool.poll(take):
                    plan.results[places[result.item.name]] = final = _publish(
                        plan, result, *started.pop(result.item.name)
                    )
                    report(final)


def _publish(plan: Plan, result: Result, photo: str, recipe: str) -> Result:
    item = result.item
    if not result.staged:
        return result
    try:
        if refusal := plan.refusal(item):  # the file may have appeared or changed since the plan was made
            os.unlink(result.staged)
            return refusal
        if stamp(item.photo) != photo and item.in_place:
            raise DaftganError(f"{item.photo}: not overwritten, because another program changed it during the fill")
        os.makedirs(os.path.dirname(item.output), exist_ok=True)
        entry = plan.ledger.add(item, result, photo, recipe)
        review_masks.store(entry.digest, result.masks)
        put_in_place(Path(result.staged), Path(item.output))
    except (OSError, DaftganError) as error:
        with suppress(OSError):
            os.unlink(result.staged)
        text = f"{item.output}: cannot be written: {error.strerror}" if isinstance(error, OSError) else str(error)
        return replace(result, status=Status.FAILED, error=text, staged="", masks={})
    return replace(result, item=plan.ledger.with_result(item, entry), staged="", masks={})


@contextmanager
def _owning(folder: str) -> Iterator[None]:
    """Keep other batches out of `folder`, and clear away the lock and whatever this one or a killed one staged."""

    def sweep() -> None:
        for path in Path(folder).glob(f".*{STAGED_SUFFIX}"):
            path.unlink(missing_ok=True)

    lock = FileLock(os.path.join(folder, ".daftgan-batch.lock"))
    try:
        os.makedirs(folder, exist_ok=True)
        lock.acquire(timeout=0)
    except Timeout as error:
        raise DaftganError(f"{folder}: another batch is writing to this folder") from error
    except OSError as error:
        raise DaftganError(f"{folder}: cannot be written: {error.strerror}") from error
    try:
        sweep()
        yield
    finally:
        sweep()
        # It goes while it is held, so that no other batch can have taken it. Windows deletes it on release.
        with suppress(OSError):
            os.unlink(lock.lock_file)
        lock.release()
