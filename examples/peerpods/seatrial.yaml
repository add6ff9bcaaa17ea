apiVersion: seatrial/v1
cluster:
  nodes: 2
images:
  - name: example.com/peerpods-manager
    go: ./cmd/manager
  - name: example.com/peerpods-webhook
    go: ./cmd/webhook
  - name: example.com/peerpods-placeholder
    go: ./cmd/placeholder
components:
  - name: cert-manager
    builtin: cert-manager
  - name: webhook
    kustomize: config/webhook
    needs: [cert-manager]
  - name: operator
    kustomize: config/operator
    needs: [cert-manager]
profiles:
  # Without the stand-alone webhook, only the operator's can have mutated a pod.
  operator-only:
    components: [{name: webhook, disabled: true}]
failOnRestart: true
tests:
  - name: controller
    chainsaw: tests/controller
    profile: operator-only
  - name: webhook
    chainsaw: tests/webhook
  - name: together
    chainsaw: tests/together
