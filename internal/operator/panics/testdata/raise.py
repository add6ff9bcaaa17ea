# Raises an exception in the way that the argument names.
# ruff: noqa: ANN001, ANN201, F821, RUF006
import asyncio
import json
import logging
import sys
import threading
import traceback


def reconcile(spec):
    return spec["size"]


def connect():
    try:
        reconcile({})
    except KeyError as error:
        raise RuntimeError("no size\nin the spec") from error


def refuse():
    raise ConnectionRefusedError("the database is down")


def caught(work, level):
    try:
        work()
    except Exception:
        logging.log(level, "cannot reconcile", exc_info=True)


async def task():
    connect()


async def forget():
    asyncio.ensure_future(task())
    await asyncio.sleep(0)


class JSONFormatter(logging.Formatter):
    def format(self, record):
        entry = {"message": record.getMessage(), "levelname": record.levelname}
        if record.exc_info:
            entry["exc_info"] = self.formatException(record.exc_info)
        return json.dumps(entry)


way = sys.argv[1]
logging.basicConfig(level=logging.DEBUG)
if sys.argv[2:] == ["json"]:
    logging.root.handlers[0].setFormatter(JSONFormatter())

if way == "main":
    connect()
elif way == "threads":
    for _ in range(2):
        logging.info("starting a thread")
        thread = threading.Thread(target=connect)
        thread.start()
        thread.join()
elif way == "task":
    asyncio.run(forget())
elif way == "bug":
    caught(lambda: reconcile({}), logging.ERROR)
elif way == "handled":
    caught(refuse, logging.ERROR)
    for low in logging.DEBUG, logging.INFO, logging.WARNING:
        caught(lambda: reconcile({}), low)
        caught(connect, low)
elif way == "stack":
    traceback.print_stack()
elif way == "group":
    raise ExceptionGroup("two tasks failed", [KeyError("a"), ValueError("b")])
