# Upstream first asks after 10 s.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: kuberay-operator
  namespace: system # as it is before kustomize moves it
spec:
  template:
    spec:
      containers:
        - name: kuberay-operator
          readinessProbe: {initialDelaySeconds: 0, periodSeconds: 1}
