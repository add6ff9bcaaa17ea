apiVersion: seatrial/v1
images:
  - {name: example.com/broker-operator, go: .}
  - {name: example.com/broker, stub: true}
components:
  - name: operator
    kustomize: config
    overrides:
      configMapGenerator:
        - {name: broker-operator, literals: {DEFECT: "${DEFECT:-none}"}}
failOnRestart: true
explore:
  patience: ${PATIENCE:-12s}
tests:
  - chainsaw: tests
