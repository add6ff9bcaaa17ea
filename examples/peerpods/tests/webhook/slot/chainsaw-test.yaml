apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: slot
spec:
  description: A peer pod takes one VM slot on its node, and nothing else.
  steps:
    - name: only the first container keeps a resource
      try:
        - create:
            resource:
              apiVersion: v1
              kind: Pod
              metadata:
                name: slot
              spec:
                runtimeClassName: kata-remote
                schedulingGates: [{name: example.com/test}]
                initContainers:
                  - name: setup
                    image: example.com/app
                    resources:
                      requests: {cpu: 1, memory: 1Gi}
                      limits: {cpu: 1, memory: 1Gi}
                containers:
                  - name: app
                    image: example.com/app
                    resources:
                      requests: {cpu: 1, memory: 1Gi}
                      limits: {cpu: 1, memory: 1Gi}
                  - name: helper
                    image: example.com/app
                    resources:
                      requests: {cpu: 1, memory: 1Gi}
                      limits: {cpu: 1, memory: 1Gi}
        - assert:
            resource:
              apiVersion: v1
              kind: Pod
              metadata:
                name: slot
                annotations:
                  io.katacontainers.config.hypervisor.default_vcpus: "3"
                  io.katacontainers.config.hypervisor.default_memory: "3072"
                  (length(@)): 2
              spec:
                initContainers:
                  - name: setup
                    (length(resources)): 0
                containers:
                  - name: app
                    resources:
                      requests: {kata.peerpods.io/vm: "1", (length(@)): 1}
                      limits: {kata.peerpods.io/vm: "1", (length(@)): 1}
                  - name: helper
                    (length(resources)): 0
