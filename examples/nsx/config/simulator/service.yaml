apiVersion: v1
kind: Service
metadata:
  name: nsx-simulator
spec:
  ports:
    - {name: api, port: 443, targetPort: api}
    - {name: control, port: 8080, targetPort: control}
