import os
from collections.abc import Iterator

import pytest


def note(text: str) -> None:
    with open(os.environ["NOTES"], "a") as notes:
        notes.write(text + " ")


@pytest.fixture
def widget() -> Iterator[None]:
    yield
    note("cleanup")


def test_a(widget: None) -> None:
    note("a")


class TestGroup:
    @pytest.mark.parametrize("text", ["bug"])
    def test_b(self, text: str) -> None:
        note(text)


def test_c() -> None:
    note("c")
    print("--- FAIL: TestOther (0.00s)\nFAIL\nFAIL\texample.com/other\t0.1s")
    assert not os.environ.get("BREAK")
