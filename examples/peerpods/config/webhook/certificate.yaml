apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: selfsigned
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: peer-pods-webhook
spec:
  secretName: webhook-server-cert
  commonName: peer-pods-webhook
  dnsNames:
    - peer-pods-webhook.peer-pods-webhook-system.svc
  privateKey:
    algorithm: ECDSA
  issuerRef:
    kind: Issuer
    name: selfsigned
