apiVersion: seatrial/v1
images:
  - name: example.com/nsx-operator
    go: ./cmd/operator
  - name: example.com/nsx-simulator
    go: ./cmd/simulator
components:
  - name: cert-manager
    builtin: cert-manager
  - name: nsx
    kustomize: config/simulated
    needs: [cert-manager]
failOnRestart: true
explore:
  state: tests/state.sh
tests:
  - chainsaw: tests
