"""What the user was not granted is refused."""

import pytest
from kubernetes.client import ApiException, AuthenticationV1Api
from manifests import pod_template


def test_the_tests_run_as_the_limited_user(kube):
    assert AuthenticationV1Api(kube.api).create_self_subject_review({}).status.user_info.username.endswith("sdk-user")


def test_secrets_may_not_be_read(kube, namespace):
    assert kube.core.list_namespaced_pod(namespace).items == []
    with pytest.raises(ApiException, match=r"cannot list resource .+secrets") as refusal:
        kube.core.list_namespaced_secret(namespace)
    assert refusal.value.status == 403


def test_pods_may_not_be_created(kube, namespace):
    with pytest.raises(ApiException, match=r"cannot create resource .+pods") as refusal:
        kube.core.create_namespaced_pod(namespace, {"metadata": {"name": "own"}, **pod_template("main", "1Gi")})
    assert refusal.value.status == 403
