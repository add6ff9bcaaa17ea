apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: size
spec:
  description: The VM gets the larger of the summed requests and the summed limits.
  steps:
    - name: limits above requests
      try:
        - create:
            resource:
              apiVersion: v1
              kind: Pod
              metadata:
                name: limits-above
              spec:
                runtimeClassName: kata-remote
                schedulingGates: [{name: example.com/test}]
                containers:
                  - name: app
                    image: example.com/app
                    resources:
                      requests: {cpu: 1, memory: 1Gi}
                      limits: {cpu: 2, memory: 2Gi}
        - assert:
            resource:
              apiVersion: v1
              kind: Pod
              metadata:
                name: limits-above
                annotations:
                  io.katacontainers.config.hypervisor.default_vcpus: "2"
                  io.katacontainers.config.hypervisor.default_memory: "2048"
                  (length(@)): 2

    - name: requests above limits
      try:
        - create:
            resource:
              apiVersion: v1
              kind: Pod
              metadata:
                name: requests-above
              spec:
                runtimeClassName: kata-remote
                schedulingGates: [{name: example.com/test}]
                containers:
                  - name: app
                    image: example.com/app
                    resources:
                      requests: {cpu: 1}
                      limits: {cpu: 1}
                  - name: helper
                    image: example.com/app
                    resources:
                      requests: {cpu: 2}
        - assert:
            resource:
              apiVersion: v1
              kind: Pod
              metadata:
                name: requests-above
                annotations:
                  io.katacontainers.config.hypervisor.default_vcpus: "3"
                  (length(@)): 1

    - name: init containers add to the sum
      try:
        - create:
            resource:
              apiVersion: v1
              kind: Pod
              metadata:
                name: init
              spec:
                runtimeClassName: kata-remote
                schedulingGates: [{name: example.com/test}]
                initContainers:
                  - name: setup
                    image: example.com/app
                    resources:
                      requests: {cpu: 2}
                containers:
                  - name: app
                    image: example.com/app
                    resources:
                      requests: {cpu: 1}
        - assert:
            resource:
              apiVersion: v1
              kind: Pod
              metadata:
                name: init
                annotations:
                  io.katacontainers.config.hypervisor.default_vcpus: "3"
                  (length(@)): 1

    - name: limits alone count as requests
      try:
        - create:
            resource:
              apiVersion: v1
              kind: Pod
              metadata:
                name: limits-only
              spec:
                runtimeClassName: kata-remote
                schedulingGates: [{name: example.com/test}]
                containers:
                  - name: app
                    image: example.com/app
                    resources:
                      limits: {cpu: 2, memory: 2Gi}
        - assert:
            resource:
              apiVersion: v1
              kind: Pod
              metadata:
                name: limits-only
                annotations:
                  io.katacontainers.config.hypervisor.default_vcpus: "2"
                  io.katacontainers.config.hypervisor.default_memory: "2048"
                  (length(@)): 2
