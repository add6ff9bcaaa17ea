apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: scales
spec:
  steps:
    - name: two replicas
      try:
        - apply:
            file: deployment.yaml
        - assert:
            resource:
              apiVersion: apps/v1
              kind: Deployment
              metadata: {name: web}
              status: {readyReplicas: 2}
    - name: it stays available
      try:
        - assert:
            resource:
              apiVersion: apps/v1
              kind: Deployment
              metadata:
                name: web
                annotations: {seatrial/hold-for: 500ms, seatrial/current-generation: "true"}
              status:
                (conditions[?type == 'Available']): [{status: "True"}]
