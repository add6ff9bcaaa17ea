apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: unchanged
spec:
  description: Ordinary pods, and peer pods that are already mutated, pass as they are.
  steps:
    - name: no runtime class
      try:
        - create:
            resource:
              apiVersion: v1
              kind: Pod
              metadata:
                name: no-class
              spec:
                schedulingGates: [{name: example.com/test}]
                containers:
                  - name: app
                    image: example.com/app
                    resources:
                      requests: {cpu: 1, memory: 1Gi}
        - assert:
            resource:
              apiVersion: v1
              kind: Pod
              metadata:
                name: no-class
                (annotations == null): true
              spec:
                containers:
                  - name: app
                    resources:
                      requests: {cpu: "1", memory: 1Gi, (length(@)): 2}
                      (limits == null): true

    - name: another runtime class
      try:
        - create:
            resource:
              apiVersion: node.k8s.io/v1
              kind: RuntimeClass
              metadata:
                name: ($namespace)
              handler: runc
        - create:
            resource:
              apiVersion: v1
              kind: Pod
              metadata:
                name: other-class
              spec:
                runtimeClassName: ($namespace)
                schedulingGates: [{name: example.com/test}]
                containers:
                  - name: app
                    image: example.com/app
                    resources:
                      requests: {cpu: 1, memory: 1Gi}
        - assert:
            resource:
              apiVersion: v1
              kind: Pod
              metadata:
                name: other-class
                (annotations == null): true
              spec:
                containers:
                  - name: app
                    resources:
                      requests: {cpu: "1", memory: 1Gi, (length(@)): 2}
                      (limits == null): true

    - name: already mutated
      try:
        - create:
            resource:
              apiVersion: v1
              kind: Pod
              metadata:
                name: mutated
                annotations:
                  io.katacontainers.config.hypervisor.default_vcpus: "2"
                  io.katacontainers.config.hypervisor.default_memory: "2048"
              spec:
                runtimeClassName: kata-remote
                schedulingGates: [{name: example.com/test}]
                containers:
                  - name: app
                    image: example.com/app
                    resources:
                      requests: {kata.peerpods.io/vm: 1}
                      limits: {kata.peerpods.io/vm: 1}
        - assert:
            resource:
              apiVersion: v1
              kind: Pod
              metadata:
                name: mutated
                annotations:
                  io.katacontainers.config.hypervisor.default_vcpus: "2"
                  io.katacontainers.config.hypervisor.default_memory: "2048"
                  (length(@)): 2
              spec:
                containers:
                  - name: app
                    resources:
                      requests: {kata.peerpods.io/vm: "1", (length(@)): 1}
                      limits: {kata.peerpods.io/vm: "1", (length(@)): 1}
