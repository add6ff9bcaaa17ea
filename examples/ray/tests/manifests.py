"""The objects that an SDK would send for its user."""

import os

IMAGE = os.environ.get("RAY_IMAGE") or "example.com/ray"


def pod_template(name, memory):
    container = {
        "name": name,
        "image": IMAGE,
        "imagePullPolicy": "IfNotPresent",
        "resources": {"requests": {"cpu": "250m", "memory": "512Mi"}, "limits": {"memory": memory}},
    }
    return {"spec": {"containers": [container], "terminationGracePeriodSeconds": 1}}


def cluster_spec(workers):
    """A head, which does the work itself only if there is no worker."""
    small = {"object-store-memory": str(100 * 2**20)}
    group = {
        "groupName": "workers",
        "replicas": workers,
        "maxReplicas": workers,
        "rayStartParams": {"num-cpus": "1", **small},
        "template": pod_template("worker", "2Gi"),
    }
    return {
        "headGroupSpec": {
            "rayStartParams": {"num-cpus": "0" if workers else "1", "disable-usage-stats": "true", **small},
            "template": pod_template("head", "4Gi"),
        },
        "workerGroupSpecs": [group] if workers else [],
    }


def ray_object(kind, name, spec):
    return {"apiVersion": "ray.io/v1", "kind": kind, "metadata": {"name": name}, "spec": spec}


def dashboard_ingress(cluster, host):
    backend = {"service": {"name": f"{cluster}-head-svc", "port": {"name": "dashboard"}}}
    return {
        "apiVersion": "networking.k8s.io/v1",
        "kind": "Ingress",
        "metadata": {"name": f"{cluster}-dashboard"},
        "spec": {
            "rules": [{"host": host, "http": {"paths": [{"path": "/", "pathType": "Prefix", "backend": backend}]}}]
        },
    }
