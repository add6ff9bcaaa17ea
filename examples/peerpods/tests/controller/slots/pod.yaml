apiVersion: v1
kind: Pod
metadata:
  name: ($name)
  labels: {app: peer}
spec:
  runtimeClassName: kata-remote
  terminationGracePeriodSeconds: 1
  containers:
    - name: app
      image: example.com/peerpods-placeholder:dev
      # No node has this much, so the pod runs only if it was mutated.
      resources:
        requests: {cpu: 4096}
