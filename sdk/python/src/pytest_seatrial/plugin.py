"""The options and fixtures. Nothing starts until a test asks for one of them."""

import functools
import os
import shlex
import warnings
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from http import HTTPStatus
from pathlib import Path
from typing import Any

import pytest
from kubernetes import config as kubernetes_config
from kubernetes.client import ApiException
from pytest_seatrial import environment, refusals
from pytest_seatrial.client import Client, Object
from pytest_seatrial.environment import Environment, SeatrialError

_SETTINGS = {
    "dir": "the folder of seatrial.yaml; by default the nearest from the first test's folder up",
    "as": "the user that the tests are by default, in place of the administrator",
    "args": "flags for seatrial, such as '--provider kind'",
}


def pytest_addoption(parser: pytest.Parser) -> None:
    for name, meaning in _SETTINGS.items():
        parser.getgroup("seatrial").addoption(f"--seatrial-{name}", help=meaning)
        parser.addini(f"seatrial_{name}", meaning)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "as_user(name): the test acts as this user of seatrial.yaml")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport() -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if report.failed and (lines := refusals.explain(report.longreprtext)):
        add = getattr(report.longrepr, "addsection", None) or (lambda *section: report.sections.append(section))
        add("forbidden", "\n".join(lines))
    return report


@pytest.fixture(scope="session")
def seatrial(request: pytest.FixtureRequest, pytestconfig: pytest.Config) -> Iterator[Environment]:
    """The environment. While it lasts, os.environ leads the code under test to it."""
    user, args = (
        pytestconfig.getoption(name) or pytestconfig.getini(name) for name in ("seatrial_as", "seatrial_args")
    )
    folder = _named_folder(pytestconfig)
    with ExitStack() as stack:
        patch = stack.enter_context(pytest.MonkeyPatch.context())
        with _as_failure():
            if environment.inherited(folder):
                joined = Environment(os.environ, user)
            else:
                flags = shlex.split(args) + ([f"--as={user}"] if user else [])
                held = environment.hold(
                    folder or environment.nearest_project(request.session.items[0].path.parent, pytestconfig.rootpath),
                    flags,
                )
                joined = Environment(stack.enter_context(held))
        for name, value in joined.variables.items():
            patch.setenv(name, value)
        _use_kubeconfig(patch, joined.kubeconfig())
        yield joined


def _use_kubeconfig(patch: pytest.MonkeyPatch, path: Path) -> None:
    patch.setenv("KUBECONFIG", str(path))
    # The client read the variable when it was imported, and would use the machine's own cluster.
    for module in (kubernetes_config, kubernetes_config.kube_config):
        patch.setattr(module, "KUBE_CONFIG_DEFAULT_LOCATION", str(path), raising=False)


@pytest.fixture(autouse=True)
def _marked_user(request: pytest.FixtureRequest) -> Iterator[str | None]:
    """Make the code under test, too, the user of an as_user marker."""
    marker = request.node.get_closest_marker("as_user")
    if not marker:
        yield None
        return
    name = marker.args[0] if marker.args else marker.kwargs.get("name")
    with pytest.MonkeyPatch.context() as patch:
        with _as_failure():
            if not name:
                raise SeatrialError('name a user of seatrial.yaml, as in as_user("sdk-user")')
            _use_kubeconfig(patch, request.getfixturevalue("seatrial").kubeconfig(name))
        yield name


def _named_folder(config: pytest.Config) -> Path | None:
    if flag := config.getoption("seatrial_dir"):
        return Path(config.invocation_params.dir, flag)
    if setting := config.getini("seatrial_dir"):
        return Path(config.inipath.parent if config.inipath else config.rootpath, setting)
    return None


@contextmanager
def _as_failure() -> Iterator[None]:
    """Show the message alone: a traceback would list the variables, and the proxy's credential with them."""
    try:
        yield
    except SeatrialError as error:
        raise pytest.fail.Exception(str(error), pytrace=False) from None


@pytest.fixture(scope="session")
def kube_as(seatrial: Environment, tmp_path_factory: pytest.TempPathFactory) -> Callable[[str | None], Client]:
    """kube_as(name) is a user's client, and kube_as(None) the default user's."""

    @functools.cache
    def client(user: str | None) -> Client:
        with _as_failure():
            return Client(seatrial.kubeconfig(user), tmp_path_factory.mktemp("seatrial"))

    return client


@pytest.fixture
def kube(_marked_user: str | None, kube_as: Callable[[str | None], Client]) -> Client:
    """The client of the test's as_user marker, or else the default user's."""
    return kube_as(_marked_user)


@pytest.fixture
def namespace(kube_as: Callable[[str | None], Client]) -> Iterator[str]:
    """A fresh namespace that takes pods. The default user makes it, and deletes it after the test."""
    client = kube_as(None)
    made = client.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"generateName": "test-"}})
    name = made["metadata"]["name"]
    try:
        with _unless_forbidden():
            client.wait(
                {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"namespace": name, "name": "default"}}
            )
        yield name
    finally:
        _clean_up(client, made)


@contextmanager
def _unless_forbidden() -> Iterator[None]:
    try:
        yield
    except ApiException as error:
        if error.status != HTTPStatus.FORBIDDEN:
            raise


def _clean_up(client: Client, made: Object) -> None:
    with _unless_forbidden():
        client.delete(made)
        return
    warnings.warn(f"{made['kind']} {made['metadata']['name']} stays, since the user may not delete it", stacklevel=1)


@pytest.fixture
def apply(
    request: pytest.FixtureRequest, kube: Client
) -> Iterator[Callable[[Mapping[str, Any] | Path | str], list[Object]]]:
    """apply(source) sends a dictionary, a YAML file or YAML text, and returns the objects as stored.

    Those that name no namespace go in the test's. Those that are new are deleted after the test.
    """
    with ExitStack() as stack:

        def send(source: Mapping[str, Any] | Path | str) -> list[Object]:
            stored = []
            for wanted in kube.load(source, lambda: request.getfixturevalue("namespace")):
                # Creating asks for fewer rights than applying.
                try:
                    stored.append(kube.create(wanted))
                    stack.callback(_clean_up, kube, stored[-1])
                except ApiException as error:
                    if error.status != HTTPStatus.CONFLICT:
                        raise
                    stored.append(kube.apply(wanted))
            return stored

        yield send


@pytest.fixture
def wait_for(kube: Client) -> Callable[..., Object]:
    """wait_for(object, until, timeout=60) is Client.wait, as the test's user."""
    return kube.wait


@pytest.fixture
def forward(seatrial: Environment) -> Iterator[Callable[[str], str]]:
    """forward(target) is Environment.forward, until the test ends."""
    with ExitStack() as stack:
        yield lambda target: stack.enter_context(seatrial.forward(target))
