"""Joins a project's environment, or starts one."""

import base64
import json
import os
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from http import HTTPStatus
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import quote, urlsplit

_FILE_NAMES = ("seatrial.yaml", "seatrial.yml", "seatrial.json")
_FORWARD = "SEATRIAL_FORWARD_"


class SeatrialError(Exception):
    """The environment is not as the tests need it."""


class Environment:
    """A running cluster, with the project's components and users."""

    def __init__(self, variables: Mapping[str, str], user: str | None = None) -> None:
        #: What a program needs to reach it: KUBECONFIG, the proxy, and a PATH with kubectl.
        self.variables = dict(variables)
        if user:
            self.variables["KUBECONFIG"] = str(self.kubeconfig(user))

    @property
    def users(self) -> list[str]:
        """The names of the users that the tests may be."""
        folder = self.variables.get("SEATRIAL_USERS")
        return sorted(os.listdir(folder)) if folder else []

    def kubeconfig(self, user: str | None = None) -> Path:
        """Return a user's kubeconfig, or the default user's."""
        if not user:
            return Path(self.variables["KUBECONFIG"])
        if user in self.users:
            return Path(self.variables["SEATRIAL_USERS"], user)
        if acting := self.variables.get("SEATRIAL_USER"):
            raise SeatrialError(f'the tests run as "{acting}", and so cannot be "{user}"')
        raise SeatrialError(f'there is no user "{user}"; the users are: {", ".join(self.users) or "none"}')

    @contextmanager
    def forward(self, target: str) -> Iterator[str]:
        """Yield a HOST:PORT on loopback that outlasts pods' restarts.

        The target is a name under `forward` in seatrial.yaml, a Service as
        NAMESPACE/NAME:PORT, or the same after deployment/ or pod/.
        """
        if address := self.variables.get(_FORWARD + target.upper().replace("-", "_")):
            yield address
            return
        if "/" not in target:
            known = [name.removeprefix(_FORWARD) for name in self.variables if name.startswith(_FORWARD)]
            names = ", ".join(sorted(known)).lower().replace("_", "-") or "none"
            raise SeatrialError(f'there is no forward "{target}"; name one of {names}, or NAMESPACE/NAME:PORT')
        proxy = urlsplit(self.variables["SEATRIAL_PROXY"])
        credential = base64.b64encode(f"{proxy.username}:{proxy.password}".encode()).decode()
        with closing(HTTPConnection(proxy.hostname or "", proxy.port, timeout=30)) as connection:
            url = "http://forward.seatrial.invalid/" + quote(target)
            connection.request("POST", url, headers={"Proxy-Authorization": "Basic " + credential})
            with connection.getresponse() as response:
                line = response.readline().decode().strip()
                if response.status != HTTPStatus.OK:
                    raise SeatrialError(line)
                yield line


def nearest_project(start: Path, fallback: Path) -> Path:
    """Return the nearest folder with a seatrial.yaml, or else the fallback, which gets a bare cluster."""
    found = (folder for folder in (start, *start.parents) if any((folder / name).exists() for name in _FILE_NAMES))
    return next(found, fallback)


def inherited(folder: Path | None) -> bool:
    """Report whether this process runs under a seatrial command for the folder, or with None for any."""
    project = os.environ.get("SEATRIAL_PROJECT")
    return bool(project and (folder is None or folder.resolve() == Path(project).resolve()))


@contextmanager
def hold(folder: Path, flags: Sequence[str]) -> Iterator[dict[str, str]]:
    """Yield the variables of the folder's environment. One that was not up ends with this process."""
    command = [os.environ.get("SEATRIAL") or "seatrial", "hold", *flags, "--", str(folder)]
    with tempfile.TemporaryFile("w+", errors="replace") as progress:
        try:
            # In a session of its own it does not hear Ctrl-C, so fixtures can still clean up.
            process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=progress, start_new_session=True
            )
        except OSError as error:
            raise SeatrialError(f"cannot run seatrial; put it on the PATH, or name it in $SEATRIAL: {error}") from None
        try:
            if line := process.stdout and process.stdout.readline():
                yield json.loads(line)
        except KeyboardInterrupt:
            process.terminate()  # It may be minutes from reading its input.
            raise
        finally:
            process.communicate()
        if process.returncode or not line:
            progress.seek(0)
            raise SeatrialError(f"seatrial exited with status {process.returncode}:\n{progress.read().strip()}")
