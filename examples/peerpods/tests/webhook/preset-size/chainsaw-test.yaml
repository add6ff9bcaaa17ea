apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: preset-size
spec:
  description: A size that the author wrote holds only where the pod requests nothing.
  steps:
    - name: kept without CPU requests
      try:
        - create:
            resource:
              apiVersion: v1
              kind: Pod
              metadata:
                name: kept
                annotations:
                  io.katacontainers.config.hypervisor.default_vcpus: "8"
              spec:
                runtimeClassName: kata-remote
                schedulingGates: [{name: example.com/test}]
                containers:
                  - name: app
                    image: example.com/app
                    resources:
                      requests: {memory: 1Gi}
        - assert:
            resource:
              apiVersion: v1
              kind: Pod
              metadata:
                name: kept
                annotations:
                  io.katacontainers.config.hypervisor.default_vcpus: "8"
                  io.katacontainers.config.hypervisor.default_memory: "1024"
                  (length(@)): 2

    - name: overwritten by CPU requests
      try:
        - create:
            resource:
              apiVersion: v1
              kind: Pod
              metadata:
                name: overwritten
                annotations:
                  io.katacontainers.config.hypervisor.default_vcpus: "8"
                  example.com/owner: "team-a"
              spec:
                runtimeClassName: kata-remote
                schedulingGates: [{name: example.com/test}]
                containers:
                  - name: app
                    image: example.com/app
                    resources:
                      requests: {cpu: 2}
        - assert:
            resource:
              apiVersion: v1
              kind: Pod
              metadata:
                name: overwritten
                annotations:
                  io.katacontainers.config.hypervisor.default_vcpus: "2"
                  example.com/owner: "team-a"
                  (length(@)): 2
