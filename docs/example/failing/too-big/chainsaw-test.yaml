apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: too-big
spec:
  steps:
    - name: the pod runs
      try:
        - apply:
            resource:
              apiVersion: v1
              kind: Pod
              metadata: {name: web}
              spec:
                containers: [{name: web, image: example.com/web, resources: {requests: {cpu: 10000}}}]
        - assert:
            timeout: 1s
            resource:
              apiVersion: v1
              kind: Pod
              metadata: {name: web}
              status: {phase: Running}
