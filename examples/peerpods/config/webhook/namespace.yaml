apiVersion: v1
kind: Namespace
metadata:
  name: peer-pods-webhook-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
