# After a renewal the webhook serves its old certificate for a minute or more, until the kubelet
# refreshes the volume. A self-signed certificate is its own CA, so the API server could stop
# trusting it meanwhile. Here one lasting CA signs both the old and the new.
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: peer-pods-webhook-selfsigned
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: peer-pods-webhook-ca
spec:
  secretName: peer-pods-webhook-ca
  commonName: peer-pods-webhook-ca
  isCA: true
  duration: 87600h0m0s
  privateKey:
    algorithm: ECDSA
    # With the same key, the renewed CA still vouches for what it signed before.
    rotationPolicy: Never
  issuerRef:
    kind: Issuer
    name: peer-pods-webhook-selfsigned
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: peer-pods-webhook-ca
spec:
  ca:
    secretName: peer-pods-webhook-ca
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
    rotationPolicy: Always
  issuerRef:
    kind: Issuer
    name: peer-pods-webhook-ca
