apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: warning
spec:
  description: Whoever creates a peer pod is told which of its resources are dropped.
  steps:
    - name: hugepages, ephemeral storage and devices are named
      try:
        - script:
            content: kubectl create --namespace "$NAMESPACE" --validate=false --filename pod.yaml
            check:
              ($error == null): true
              (contains($stderr, 'container "setup"')): true
              (contains($stderr, 'dropped ephemeral-storage, which')): true
              (contains($stderr, 'container "app"')): true
              (contains($stderr, 'dropped example.com/fpga, hugepages-2Mi, which')): true
              # The VM provides all that this container asks for.
              (contains($stderr, 'container "helper"')): false
        - assert:
            resource:
              apiVersion: v1
              kind: Pod
              metadata:
                name: devices
                annotations:
                  io.katacontainers.config.hypervisor.default_vcpus: "1"
                  io.katacontainers.config.hypervisor.default_memory: "2048"
                  io.katacontainers.config.hypervisor.default_gpus: "1"
                  (length(@)): 3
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
