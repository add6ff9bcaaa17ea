"""A pytest plugin that tells seatrial when each test begins and ends, and waits for its answer."""

from __future__ import annotations

import json
import os
import socket
from collections.abc import Iterator

import pytest

_ADDRESS = os.environ.get("SEATRIAL_AGENT", "")
_TOKEN = os.environ.get("SEATRIAL_AGENT_TOKEN", "")
_PID = os.getpid()
# A pytest that a test starts is not the command's own, and neither is a worker of pytest-xdist.
_OWNER = bool(_ADDRESS) and not os.environ.get("SEATRIAL_AGENT_PID")
# Plugins such as pytest-socket replace this later.
_Socket = socket.socket
_running = []


def _send(event: str, **fields: object) -> None:
    if not _OWNER:
        return
    host, port = _ADDRESS.rsplit(":", 1)
    try:
        with _Socket() as connection:
            connection.settimeout(None)
            connection.connect((host, int(port)))
            connection.sendall(json.dumps(dict(fields, Token=_TOKEN, Event=event, PID=_PID)).encode())
            connection.recv(1)
    except OSError:
        pass


if _OWNER:
    os.environ["SEATRIAL_AGENT_PID"] = str(_PID)
    _send("hello")


# As the outermost wrapper, this waits outside the test's fixtures and the timer of pytest-timeout.
@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_protocol(item: pytest.Item) -> Iterator[None]:
    # These are the names that the test has in pytest's JUnit report.
    address, bracket, parameters = item.nodeid.partition("[")
    path, *names = address.split("::")
    parts = [os.path.splitext(path)[0].replace("/", "."), *names]
    test = {"Class": ".".join(parts[:-1]), "Name": parts[-1] + bracket + parameters}
    _send("begin", **test)
    _running.append(test)
    yield
    _running.remove(test)
    _send("end", **test)


def pytest_runtest_logreport(report: pytest.TestReport) -> None:
    if report.failed:
        for test in _running:
            test["Failed"] = True
