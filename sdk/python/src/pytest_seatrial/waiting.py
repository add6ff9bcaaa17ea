"""Waits that are driven by a watch."""

import json
import math
import time
from collections.abc import Callable, Iterator
from typing import Any

from kubernetes.client import ApiException
from kubernetes.watch.watch import iter_resp_lines

Object = dict[str, Any]

# Between reads, for a user who may not watch.
_PAUSE = 0.1


class WaitTimeout(AssertionError):
    """An object did not reach a state in time."""


def has_condition(kind: str, status: str = "True") -> Callable[[Object], bool]:
    """Return a test, for a wait, of one of an object's conditions."""
    return lambda current: any(c["type"] == kind and c["status"] == status for c in current["status"]["conditions"])


def follow(
    subject: str,
    get: Callable[[], Object | None],
    watch: Callable[[str | None, int], Any],
    done: Callable[[Object | None], bool],
    timeout: float,
) -> Object | None:
    """Return the first state of an object that is done. None stands for its absence."""
    __tracebackhide__ = True
    deadline = time.monotonic() + timeout
    while True:
        current = get()
        if done(current):
            return current
        if (left := deadline - time.monotonic()) <= 0:
            last = f"its last status was {json.dumps(current.get('status'))}" if current else "it does not exist"
            raise WaitTimeout(f"waited {timeout:g} s for {subject}; {last}")
        for changed in _changes(watch, current["metadata"]["resourceVersion"] if current else None, math.ceil(left)):
            if done(changed):
                return changed
        time.sleep(_PAUSE)


def _changes(watch: Callable[[str | None, int], Any], version: str | None, seconds: int) -> Iterator[Object | None]:
    try:
        response = watch(version, seconds)
    except ApiException:
        return  # Reading again will do.
    try:
        for change in map(json.loads, filter(None, iter_resp_lines(response))):
            if change["type"] == "ERROR":
                return
            yield None if change["type"] == "DELETED" else change["object"]
    finally:
        response.close()
        response.release_conn()
