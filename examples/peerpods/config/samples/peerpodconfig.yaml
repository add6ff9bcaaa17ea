apiVersion: confidentialcontainers.org/v1alpha1
kind: PeerPodConfig
metadata:
  name: peer-pods
  namespace: confidential-containers-system
spec:
  limit: "10"
  nodeSelector:
    kubernetes.io/os: linux
