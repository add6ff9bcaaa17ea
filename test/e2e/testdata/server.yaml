apiVersion: v1
kind: Pod
metadata: {name: server}
spec:
  containers:
    - name: main
      image: example.com/app
      args: [serve]
      readinessProbe: {httpGet: {port: 8080}, periodSeconds: 1}
