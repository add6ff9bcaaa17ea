"""Jobs that Ray's own client submits to a RayCluster, through the dashboard's Ingress."""

import json
import re
import time
from pathlib import Path

import pytest
from manifests import cluster_spec, dashboard_ingress, ray_object
from pytest_seatrial import has_condition
from ray.job_submission import JobStatus, JobSubmissionClient


@pytest.fixture(scope="module")
def jobs(request, kube_as):
    """The client of a cluster with a head and a worker, which this file's tests share."""
    user = kube_as("sdk-user")
    namespace = user.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"generateName": "ray-"}})
    name = namespace["metadata"]["name"]
    host = f"dashboard-{name}.ray.test"
    try:
        objects = [ray_object("RayCluster", "training", cluster_spec(workers=1)), dashboard_ingress("training", host)]
        cluster, _ = (user.create({**each, "metadata": {**each["metadata"], "namespace": name}}) for each in objects)
        ready = user.wait(cluster, has_condition("RayClusterProvisioned"), timeout=300)
        assert ready["status"]["readyWorkerReplicas"] == 1
        yield JobSubmissionClient(f"http://{host}")
        if request.session.testsfailed:
            for pod in user.core.list_namespaced_pod(name).items:
                print(pod.metadata.name, user.core.read_namespaced_pod_log(pod.metadata.name, name, tail_lines=40))
    finally:
        user.delete(namespace)


def status_after(jobs, job, *passing):
    """Return the job's first status that is not one of those. Ray's API has no watch."""
    deadline = time.monotonic() + 180
    while (status := jobs.get_job_status(job)) in passing:
        assert time.monotonic() < deadline, f"the job is still {status}:\n{jobs.get_job_logs(job)}"
        time.sleep(0.2)
    return status


def test_training_job_runs_and_succeeds(jobs):
    # It waits at a pipe until a second job opens that, so RUNNING cannot be missed.
    make_gate = "mkfifo /tmp/gate 2>/dev/null"
    job = jobs.submit_job(
        entrypoint=f"{make_gate}; cat /tmp/gate && python train.py",
        runtime_env={"working_dir": str(Path(__file__).with_name("job"))},
    )
    assert status_after(jobs, job, JobStatus.PENDING) == JobStatus.RUNNING, jobs.get_job_logs(job)

    jobs.submit_job(entrypoint=f"{make_gate}; echo go >/tmp/gate")
    assert status_after(jobs, job, JobStatus.RUNNING) == JobStatus.SUCCEEDED, jobs.get_job_logs(job)

    result = json.loads(re.search(r"^result (.*)$", jobs.get_job_logs(job), re.MULTILINE)[1])
    assert result["before"] < 0.6
    assert result["after"] > 0.97
    assert [host.startswith("training-workers-worker-") for host in result["hosts"]] == [True]


def test_failing_job_is_reported_as_failed(jobs):
    job = jobs.submit_job(entrypoint="python -c 'print(6 * 7 / 0)'")
    assert status_after(jobs, job, JobStatus.PENDING, JobStatus.RUNNING) == JobStatus.FAILED
    assert "ZeroDivisionError" in jobs.get_job_logs(job)
    assert jobs.get_job_info(job).driver_exit_code == 1
