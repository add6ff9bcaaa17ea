apiVersion: v1
kind: Namespace
metadata:
  name: broker-system
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: broker-operator
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: broker-operator}
  template:
    metadata:
      labels: {app.kubernetes.io/name: broker-operator}
    spec:
      serviceAccountName: broker-operator
      terminationGracePeriodSeconds: 10
      securityContext: {runAsNonRoot: true, runAsUser: 65532}
      containers:
        - name: manager
          image: example.com/broker-operator
          envFrom:
            - configMapRef: {name: broker-operator}
          ports:
            - {name: metrics, containerPort: 8080}
            - {name: probes, containerPort: 8081}
          readinessProbe:
            httpGet: {port: probes, path: /readyz}
            periodSeconds: 1
          resources:
            requests: {cpu: 10m, memory: 64Mi}
