apiVersion: v1
kind: Namespace
metadata:
  name: confidential-containers-system
  labels:
    # A config here runs its daemon here, on the host's network.
    pod-security.kubernetes.io/enforce: privileged
