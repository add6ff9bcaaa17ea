apiVersion: seatrial/v1
cluster:
  # The pods' requests need not fit the machine.
  capacity: {cpu: 8, memory: 16Gi}
prepare: [scripts/assemble-image.sh]
images:
  - name: quay.io/kuberay/operator
    go: github.com/ray-project/kuberay/ray-operator
    path: /manager
  - name: example.com/ray
    dir: .build/image
components:
  - name: kuberay
    kustomize: go:github.com/ray-project/kuberay/ray-operator/config/default
    overrides:
      patches: [{path: probe-at-once.yaml}]
users:
  - name: sdk-user
    groups: [tenant1]
    roles:
      - rules:
          - {apiGroups: [""], resources: [namespaces], verbs: [get, list, create, delete]}
          - {apiGroups: [ray.io], resources: [rayclusters, rayjobs], verbs: [get, list, watch, create, patch, delete]}
          - {apiGroups: [""], resources: [pods, pods/log, services], verbs: [get, list, watch]}
          - {apiGroups: [""], resources: [pods/portforward], verbs: [get, create]}
          - {apiGroups: [networking.k8s.io], resources: [ingresses], verbs: [get, list, create, delete]}
hosts:
  "*.ray.test": node
tests:
  - name: sdk
    as: sdk-user
    setup: scripts/install-client.sh
    run: .build/client/bin/python -m pytest
    env: {RAY_IMAGE: "${RAY_IMAGE:-example.com/ray}"}
    timeout: 15m
