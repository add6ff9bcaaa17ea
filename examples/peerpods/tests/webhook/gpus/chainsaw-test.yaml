apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: gpus
spec:
  description: GPUs move from the node to the VM.
  steps:
    - name: GPUs are summed
      try:
        - create:
            resource:
              apiVersion: v1
              kind: Pod
              metadata:
                name: gpus
              spec:
                runtimeClassName: kata-remote
                schedulingGates: [{name: example.com/test}]
                containers:
                  - name: app
                    image: example.com/app
                    resources:
                      requests: {nvidia.com/gpu: 1}
                      limits: {nvidia.com/gpu: 1}
                  - name: helper
                    image: example.com/app
                    resources:
                      requests: {nvidia.com/gpu: 2}
                      limits: {nvidia.com/gpu: 2}
        - assert:
            resource:
              apiVersion: v1
              kind: Pod
              metadata:
                name: gpus
                annotations:
                  io.katacontainers.config.hypervisor.default_gpus: "3"
                  (length(@)): 1
              spec:
                containers:
                  - name: app
                    resources:
                      requests: {kata.peerpods.io/vm: "1", (length(@)): 1}
                      limits: {kata.peerpods.io/vm: "1", (length(@)): 1}
                  - name: helper
                    (length(resources)): 0
