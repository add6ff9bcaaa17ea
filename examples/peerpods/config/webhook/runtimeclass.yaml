# The API server refuses a pod whose runtime class does not exist.
# Leave this file out where Kata's operator creates the class.
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata:
  name: kata-remote
handler: kata-remote
