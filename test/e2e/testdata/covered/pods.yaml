apiVersion: batch/v1
kind: Job
metadata: {name: job}
spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{name: main, image: example.com/covered, args: [job]}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: server}
spec:
  strategy: {type: Recreate}
  selector: {matchLabels: {app: server}}
  template:
    metadata: {labels: {app: server}}
    spec:
      containers:
        - name: main
          image: example.com/covered
          args: [serve]
          readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 1}
          securityContext: {readOnlyRootFilesystem: true}
