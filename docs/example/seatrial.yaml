# yaml-language-server: $schema=seatrial.schema.json
apiVersion: seatrial/v1
images:
  - name: example.com/web
    go: ./cmd/web
    files: {/srv: site}
    containerEnv: {SITE: /srv}
  - {name: postgres, stub: true}
components:
  - {name: cert-manager, builtin: cert-manager}
  - name: certificates
    manifests: [config/certificate.yaml]
    namespace: shop
    wait:
      - {kind: Secret, namespace: shop, name: web-tls}
  - name: database
    helm:
      chart: charts/database
      namespace: shop
      set: {image.tag: "17"}
  - name: web
    kustomize: config/web
    needs: [database]
    overrides:
      configMapGenerator:
        - {name: settings, literals: {REGION: "${REGION:-eu}"}}
  - name: node-port
    patch:
      apiVersion: v1
      kind: Service
      metadata: {name: web, namespace: shop}
      spec: {type: NodePort}
  - name: zone-label
    run: kubectl label nodes --all --overwrite example.com/zone=a
    undo: kubectl label nodes --all example.com/zone-
users:
  - name: clerk
    groups: [staff]
    roles:
      - clusterRole: view
      - namespace: shop
        rules: [{apiGroups: [""], resources: [configmaps], verbs: [create]}]
hosts:
  "*.apps.test": node          # the first node, which serves Ingresses
  web.example.test: shop/web   # a Service, as NAMESPACE/NAME
forward:
  web: shop/web:80             # its address is in $SEATRIAL_FORWARD_WEB
tests:
  - chainsaw: tests
  - name: go
    run: go test -json -count=1 ./e2e
    timeout: 10m
  - name: envtest
    run: make test
    envtest: true
  - name: kind
    run: make test-e2e
    shims: [kind, docker]
