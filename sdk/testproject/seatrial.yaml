# The project that both libraries' tests run on.
apiVersion: seatrial/v1
images:
  - {name: example.com/app, go: ../../test/e2e/testdata/app}
components:
  - {name: web, manifests: [web.yaml]}
users:
  - name: writer
    roles:
      - rules:
          - {apiGroups: [""], resources: [namespaces, configmaps], verbs: [get, list, watch, create, patch, delete]}
  - name: reader
    roles:
      - rules: [{apiGroups: [""], resources: [configmaps], verbs: [get]}]
hosts:
  web.example.test: default/web
forward:
  web: default/web:80
