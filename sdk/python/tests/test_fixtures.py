"""The fixtures on a real cluster. They need the plugin installed, and seatrial."""

from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pytest
from kubernetes import client, config
from pytest_seatrial import WaitTimeout, has_condition

SETTINGS = Path(__file__).parents[2] / "testproject" / "settings.yaml"
WEB = {"apiVersion": "v1", "kind": "Pod", "metadata": {"namespace": "default", "name": "web"}}


@pytest.mark.as_user("writer")
@pytest.mark.parametrize("waiter", ["writer", "reader"])
def test_waits_see_changes_with_and_without_the_right_to_watch(kube, kube_as, apply, namespace, waiter):
    [settings] = apply(SETTINGS)
    assert settings["metadata"]["namespace"] == namespace

    def is_fast(current):
        # Changed only once the wait has seen the old state.
        if current["data"]["mode"] == "slow":
            apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {mode: fast, on_time: 'yes'}}")
        return current["data"]["on_time"]

    assert kube_as(waiter).wait(settings, is_fast)["data"]["mode"] == "fast"
    kube.delete(settings)
    kube_as(waiter).wait_gone(settings)
    assert kube.get(settings) is None


def test_a_wait_that_times_out_shows_the_last_status(wait_for):
    assert wait_for(WEB, has_condition("Ready"))["status"]["phase"] == "Running"
    with pytest.raises(WaitTimeout, match=r'Pod web; its last status was .*"phase": "Running"'):
        wait_for(WEB, has_condition("Ready", "False"), timeout=0.1)


@pytest.mark.usefixtures("seatrial")
def test_code_under_test_finds_the_cluster():
    config.load_kube_config()
    assert [node.metadata.name for node in client.CoreV1Api().list_node().items] == ["node-1"]


@pytest.mark.as_user("reader")
def test_code_under_test_is_the_marked_user():
    config.load_kube_config()
    assert client.AuthenticationV1Api().create_self_subject_review({}).status.user_info.username == "reader"


def test_apply_takes_lists_and_refuses_a_misspelt_field(apply):
    item = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "one"}}
    assert [each["kind"] for each in apply({"apiVersion": "v1", "kind": "List", "items": [item]})] == ["ConfigMap"]
    with pytest.raises(client.ApiException, match="dataa"):
        apply({**item, "metadata": {"name": "two"}, "dataa": {}})


def test_names_and_forwards_reach_the_pod(forward):
    for host in ("web.example.test", "web.default.svc", forward("web"), forward("pod/default/web:8080")):
        with build_opener(ProxyHandler()).open(f"http://{host}") as response:
            assert response.read().startswith(b"hello from web")


@pytest.mark.usefixtures("seatrial")
def test_failures_name_the_missing_rule_and_the_known_users(pytester):
    pytester.makepyfile("""
        def test_forbidden(kube):
            kube.core.list_namespaced_secret("default")

        def test_unknown(kube_as):
            kube_as("alice")
    """)
    result = pytester.runpytest_subprocess("--seatrial-as=reader")
    result.assert_outcomes(failed=2)
    result.stdout.re_match_lines(
        [
            r"the user reader was forbidden to list secrets in default; its role needs .*\[secrets\], verbs: \[list\]",
            r'.*there is no user "alice"; the users are: reader, writer',
        ]
    )


def test_a_project_that_does_not_load_is_told_without_a_traceback(pytester):
    pytester.makefile(".yaml", seatrial="apiVersion: seatrial/v1\nuser: []")
    pytester.makepyfile("def test_any(kube): pass")
    result = pytester.runpytest_subprocess("--seatrial-dir=.")
    result.assert_outcomes(errors=1)
    result.stdout.re_match_lines([r"seatrial exited with status 2:", r'.*seatrial.yaml:2:1: .*did you mean "users"'])
    result.stdout.no_fnmatch_line("*environment.py*")
