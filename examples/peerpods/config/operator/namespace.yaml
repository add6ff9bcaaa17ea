apiVersion: v1
kind: Namespace
metadata:
  name: confidential-containers-system
  labels:
    # A config here runs its daemon here, which is privileged.
    pod-security.kubernetes.io/enforce: privileged
