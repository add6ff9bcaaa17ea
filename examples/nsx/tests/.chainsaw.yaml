apiVersion: chainsaw.kyverno.io/v1alpha2
kind: Configuration
metadata:
  name: nsx
spec:
  timeouts:
    # Scripts wait for the simulator, and on a busy machine also for the CPU, since all the tests start kubectl at once.
    exec: 3m
    apply: 30s
    delete: 30s
