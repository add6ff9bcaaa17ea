apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: rounding
spec:
  description: Sizes are rounded up to whole cores and MiB, after summing.
  steps:
    - name: a tenth of a core
      try:
        - create:
            resource:
              apiVersion: v1
              kind: Pod
              metadata:
                name: tenth
              spec:
                runtimeClassName: kata-remote
                schedulingGates: [{name: example.com/test}]
                containers:
                  - name: app
                    image: example.com/app
                    resources:
                      requests: {cpu: 100m}
        - assert:
            resource:
              apiVersion: v1
              kind: Pod
              metadata:
                name: tenth
                annotations:
                  io.katacontainers.config.hypervisor.default_vcpus: "1"
                  (length(@)): 1

    - name: two parts of one core
      try:
        - create:
            resource:
              apiVersion: v1
              kind: Pod
              metadata:
                name: parts
              spec:
                runtimeClassName: kata-remote
                schedulingGates: [{name: example.com/test}]
                containers:
                  - name: app
                    image: example.com/app
                    resources:
                      requests: {cpu: 400m}
                  - name: helper
                    image: example.com/app
                    resources:
                      requests: {cpu: 400m}
        - assert:
            resource:
              apiVersion: v1
              kind: Pod
              metadata:
                name: parts
                annotations:
                  io.katacontainers.config.hypervisor.default_vcpus: "1"
                  (length(@)): 1

    - name: a core and a half, and a decimal gigabyte
      try:
        - create:
            resource:
              apiVersion: v1
              kind: Pod
              metadata:
                name: decimal
              spec:
                runtimeClassName: kata-remote
                schedulingGates: [{name: example.com/test}]
                containers:
                  - name: app
                    image: example.com/app
                    resources:
                      requests: {cpu: 1500m, memory: 1G}
        - assert:
            resource:
              apiVersion: v1
              kind: Pod
              metadata:
                name: decimal
                annotations:
                  io.katacontainers.config.hypervisor.default_vcpus: "2"
                  io.katacontainers.config.hypervisor.default_memory: "954"
                  (length(@)): 2
