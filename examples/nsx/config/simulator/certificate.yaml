apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: nsx-simulator
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: nsx-simulator
spec:
  secretName: nsx-simulator-cert
  commonName: nsx-simulator
  dnsNames: [nsx-simulator.nsx-system.svc]
  # Ten years, since it is its own CA and both sides read it only when they start.
  duration: 87600h
  privateKey:
    algorithm: ECDSA
  issuerRef:
    kind: Issuer
    name: nsx-simulator
