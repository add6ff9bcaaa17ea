apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: forbidden
spec:
  steps:
    - name: create a Secret
      cluster: clerk
      try:
        - script:
            content: kubectl create secret generic login --namespace shop
