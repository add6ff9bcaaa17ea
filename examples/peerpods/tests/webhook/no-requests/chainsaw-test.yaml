apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: no-requests
spec:
  description: What nothing requests is left to Kata's default, and the pod still takes a slot.
  steps:
    - name: no resources
      try:
        - create:
            resource:
              apiVersion: v1
              kind: Pod
              metadata:
                name: no-resources
              spec:
                runtimeClassName: kata-remote
                schedulingGates: [{name: example.com/test}]
                containers:
                  - name: app
                    image: example.com/app
        - assert:
            resource:
              apiVersion: v1
              kind: Pod
              metadata:
                name: no-resources
                (annotations == null): true
              spec:
                containers:
                  - name: app
                    resources:
                      requests: {kata.peerpods.io/vm: "1", (length(@)): 1}
                      limits: {kata.peerpods.io/vm: "1", (length(@)): 1}

    - name: a limit with a request of zero
      try:
        - create:
            resource:
              apiVersion: v1
              kind: Pod
              metadata:
                name: zero
              spec:
                runtimeClassName: kata-remote
                schedulingGates: [{name: example.com/test}]
                containers:
                  - name: app
                    image: example.com/app
                    resources:
                      requests: {cpu: 0}
                      limits: {cpu: 2}
        - assert:
            resource:
              apiVersion: v1
              kind: Pod
              metadata:
                name: zero
                (annotations == null): true
              spec:
                containers:
                  - name: app
                    resources:
                      requests: {kata.peerpods.io/vm: "1", (length(@)): 1}
                      limits: {kata.peerpods.io/vm: "1", (length(@)): 1}
