# A config that selects no node, for tests that are about the webhook alone.
apiVersion: confidentialcontainers.org/v1alpha1
kind: PeerPodConfig
metadata:
  name: peer-pods
spec:
  nodeSelector: {example.com/no-node: has-this}
