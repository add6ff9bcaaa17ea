apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: read-only
spec:
  steps:
    - name: the clerk may not delete the Service
      cluster: clerk
      try:
        - script:
            content: kubectl delete service web --namespace shop
            check:
              (contains($stderr, 'Forbidden')): true
