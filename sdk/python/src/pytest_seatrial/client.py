"""One user's view of the cluster, with objects as plain dictionaries."""

import copy
import json
from collections.abc import Callable, Mapping
from http import HTTPStatus
from pathlib import Path
from typing import Any

import yaml
from kubernetes.client import ApiClient, ApiException, CoreV1Api, CustomObjectsApi
from kubernetes.config import new_client_from_config
from kubernetes.dynamic import DynamicClient
from pytest_seatrial.waiting import Object, follow

__all__ = ["Client", "Object"]


class Client:
    """Acts as one user. Failed requests raise kubernetes.client.ApiException."""

    def __init__(self, kubeconfig: Path, scratch: Path) -> None:
        #: For any of the official client's classes, such as AppsV1Api(client.api).
        self.api: ApiClient = new_client_from_config(str(kubeconfig), persist_config=False)
        self.core = CoreV1Api(self.api)
        self.custom = CustomObjectsApi(self.api)
        self.dynamic = DynamicClient(self.api, cache_file=str(scratch / "discovery.json"))

    def get(self, named: Mapping[str, Any]) -> Object | None:
        """Return the stored object with the apiVersion, kind, namespace and name of another, if it exists."""
        try:
            return self._request(self.dynamic.get, named)
        except ApiException as error:
            if error.status != HTTPStatus.NOT_FOUND:
                raise
            return None

    def create(self, new: Mapping[str, Any]) -> Object:
        """Create an object, and return it as stored."""
        return _decode(
            self.dynamic.create(self._resource(new), body=dict(new), serialize=False, query_params=_strict())
        )

    def apply(self, wanted: Mapping[str, Any]) -> Object:
        """Send an object by server-side apply, and return it as stored."""
        options = {"field_manager": "pytest", "force_conflicts": True, "query_params": _strict()}
        return self._request(self.dynamic.server_side_apply, wanted, body=dict(wanted), **options)

    def delete(self, named: Mapping[str, Any]) -> None:
        """Ask for an object's deletion, unless it is gone."""
        try:
            self._request(self.dynamic.delete, named, propagation_policy="Background")
        except ApiException as error:
            if error.status != HTTPStatus.NOT_FOUND:
                raise

    def wait(self, named: Mapping[str, Any], until: Callable[[Object], object] = bool, timeout: float = 60) -> Object:
        """Watch an object, which need not exist yet, and return its first state for which until is true.

        A KeyError or IndexError in until counts as false, so it may read fields that are not there yet.
        """

        def holds(current: Object | None) -> bool:
            try:
                return current is not None and bool(until(current))
            except LookupError:
                return False

        return self._follow(named, holds, timeout) or {}

    def wait_gone(self, named: Mapping[str, Any], timeout: float = 60) -> None:
        """Return once the object does not exist."""
        self._follow(named, lambda current: current is None, timeout)

    def load(self, source: Mapping[str, Any] | Path | str, namespace: Callable[[], str]) -> list[Object]:
        """Read a dictionary, a YAML file or YAML text, and give a namespace to the objects that need one."""
        if isinstance(source, Mapping):
            objects = [copy.deepcopy(dict(source))]
        else:
            is_file = isinstance(source, Path) or (source.endswith((".yaml", ".yml", ".json")) and "\n" not in source)
            text = Path(source).read_bytes() if is_file else str(source)
            objects = [document for document in yaml.safe_load_all(text) if document is not None]
        objects = [item for each in objects for item in _items_of(each)]
        if not objects or not all(
            isinstance(o, dict) and {"apiVersion", "kind", "metadata"} <= set(o) for o in objects
        ):
            raise ValueError("each document needs apiVersion, kind and metadata, and there must be at least one")
        for each in objects:
            if self._resource(each).namespaced and not each["metadata"].get("namespace"):
                each["metadata"]["namespace"] = namespace()
        return objects

    def _follow(self, named: Mapping[str, Any], done: Callable[[Object | None], bool], timeout: float) -> Object | None:
        metadata = named["metadata"]

        def watch(version: str | None, seconds: int) -> Any:
            return self.dynamic.get(
                self._resource(named),
                namespace=metadata.get("namespace"),
                field_selector="metadata.name=" + metadata["name"],
                resource_version=version,
                timeout_seconds=seconds,
                watch=True,
                serialize=False,
            )

        return follow(f"{named['kind']} {metadata['name']}", lambda: self.get(named), watch, done, timeout)

    def _resource(self, named: Mapping[str, Any]) -> Any:
        return self.dynamic.resources.get(api_version=named["apiVersion"], kind=named["kind"])

    def _request(self, send: Callable[..., Any], named: Mapping[str, Any], **options: Any) -> Object:
        metadata = named["metadata"]
        place = {"name": metadata["name"], "namespace": metadata.get("namespace")}
        return _decode(send(self._resource(named), **place, serialize=False, **options))


def _strict() -> list[tuple[str, str]]:
    """Have a misspelt field refused, not dropped. The client appends to this list."""
    return [("fieldValidation", "Strict")]


def _items_of(document: Any) -> list[Any]:
    is_list = isinstance(document, dict) and str(document.get("kind")).endswith("List") and "items" in document
    return list(document["items"] or []) if is_list else [document]


def _decode(response: Any) -> Object:
    decoded: Object = json.loads(response.data)
    return decoded
