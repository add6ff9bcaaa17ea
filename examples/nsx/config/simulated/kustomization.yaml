# The operator, pointed at the simulator, with waits that suit tests.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: nsx-system
resources:
  - ../operator
  - ../simulator
configMapGenerator:
  - name: nsx-settings
    literals:
      - CLUSTER=demo
      - NSX_MANAGERS=nsx-simulator.nsx-system.svc:443
secretGenerator:
  - name: nsx-login
    literals:
      - username=admin
      - password=only-for-the-simulator
patches:
  - target: {kind: Deployment, name: nsx-operator}
    patch: |
      - {op: test, path: /spec/template/spec/volumes/1/name, value: ca}
      - {op: replace, path: /spec/template/spec/volumes/1/secret/secretName, value: nsx-simulator-cert}
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --retry-delay=20ms}
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --max-retry-delay=500ms}
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --orphan-interval=1s}
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --leader-retry-period=250ms}
      # Tests hold a call until a later script lets it go, which a busy machine delays.
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --nsx-timeout=5m}
