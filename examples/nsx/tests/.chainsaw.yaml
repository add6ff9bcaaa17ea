apiVersion: chainsaw.kyverno.io/v1alpha2
kind: Configuration
metadata:
  name: nsx
spec:
  timeouts:
    # Scripts wait for the simulator as assertions do for the cluster.
    exec: 30s
    apply: 30s
    delete: 30s
