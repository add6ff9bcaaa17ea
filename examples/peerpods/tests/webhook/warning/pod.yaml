apiVersion: v1
kind: Pod
metadata:
  name: devices
spec:
  runtimeClassName: kata-remote
  schedulingGates: [{name: example.com/test}]
  initContainers:
    - name: setup
      image: example.com/app
      resources:
        requests: {ephemeral-storage: 1Gi}
  containers:
    - name: app
      image: example.com/app
      resources:
        limits: {memory: 1Gi, hugepages-2Mi: 64Mi, example.com/fpga: 1}
    - name: helper
      image: example.com/app
      resources:
        limits: {cpu: 1, memory: 1Gi, nvidia.com/gpu: 1}
