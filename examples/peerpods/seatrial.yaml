apiVersion: seatrial/v1
images:
  - name: example.com/peerpods-webhook
    go: ./cmd/webhook
components:
  - name: cert-manager
    builtin: cert-manager
  - name: webhook
    kustomize: config/webhook
    needs: [cert-manager]
tests:
  - chainsaw: tests
