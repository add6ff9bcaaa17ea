apiVersion: v1
kind: Namespace
metadata:
  name: nsx-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
