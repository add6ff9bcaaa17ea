apiVersion: v1
kind: Service
metadata:
  name: peer-pods-webhook
spec:
  selector:
    app.kubernetes.io/name: peer-pods-webhook
  ports:
    - name: https
      port: 443
      targetPort: 9443
