apiVersion: chainsaw.kyverno.io/v1alpha2
kind: Configuration
metadata:
  name: peerpods
spec:
  timeouts:
    apply: 30s
    exec: 30s
    assert: 1m
  namespace:
    # The daemon is privileged.
    template:
      metadata:
        labels: {pod-security.kubernetes.io/enforce: privileged}
