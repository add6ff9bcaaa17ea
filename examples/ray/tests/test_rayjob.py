"""A RayJob, for which the operator makes the cluster and submits the job."""

from manifests import cluster_spec, ray_object

SUM_OF_SQUARES = "import ray; assert sum(ray.get([ray.remote(lambda n: n * n).remote(n) for n in range(4)])) == 14"


def test_rayjob_completes(apply, wait_for):
    spec = {"entrypoint": f"python -c '{SUM_OF_SQUARES}'", "rayClusterSpec": cluster_spec(workers=0)}
    [job] = apply(ray_object("RayJob", "squares", spec))

    ended = wait_for(job, lambda job: job["status"]["jobDeploymentStatus"] in ("Complete", "Failed"), timeout=300)

    assert (ended["status"]["jobDeploymentStatus"], ended["status"]["jobStatus"]) == ("Complete", "SUCCEEDED")
