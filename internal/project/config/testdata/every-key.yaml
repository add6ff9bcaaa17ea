# Together these use every key. Each loads, also with its profiles.
apiVersion: seatrial/v1
cluster:
  provider: embedded
  version: 1.37
  nodes:
    - labels: {a: b}
      taints: [a=b:NoSchedule, {key: c, value: d, effect: NoExecute}]
      capacity: {cpu: 1}
  capacity: [memory=1Gi]
  featureGates: {A: true}
  egress: off
  shortenWaits: false
  enforce: {cpuLimits: false, networkPolicies: false}
  apiServerFlags: {v: 2}
  mirrors: {a.example: b.example, c.example: [d.example]}
prepare: [make, {run: make generate, inputs: [api, "!**/*_test.go"]}]
failOnRestart: true
resync: {deployments: a/b, quiet: 1.5s, patience: 30s}
varFiles: []
---
apiVersion: seatrial/v1
cluster: {provider: kind, nodes: 2, image: a, config: b}
hosts: [a.test]
---
apiVersion: seatrial/v1
cluster: {provider: existing, kubeconfig: a, context: b, registry: c.example/d, architecture: arm64}
hosts: {a.test: node}
forward: {a: "b/c:80", d: {to: "b/c:80", local: 8080}}
---
apiVersion: seatrial/v1
cluster:
  provider: command
  create: a
  delete: b
  ssh: {hosts: [a], user: b, port: 22, identity: c, knownHosts: d, ctr: e}
hosts: false
---
apiVersion: seatrial/v1
images:
  - {name: a, go: ., path: /a, base: b, ldflags: -s, tags: [c], env: {D: 1}}
  - {name: b, dir: .}
  - {name: c, archive: c.tar}
  - {name: d, dockerfile: Dockerfile, context: ., args: [A=b], target: final, builder: seatrial}
  - name: e
    base: a
    files: {/a: b, /c/: [d, e]}
    links: {/f: a}
    command: [sleep, 1]
    cmd: [2]
    user: 65532
    workingDir: /a
    containerEnv: {A: 1}
  - {name: "*", stub: true}
---
apiVersion: seatrial/v1
components:
  - {name: a, builtin: cert-manager, version: v1.19.1}
  - name: b
    manifests: [a.yaml, {url: "https://a.example/b", sha256: 9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08}]
    needs: [a]
    namespace: b
    timeout: 1m30s
    wait: [{apiVersion: v1, kind: Pod, namespace: a, name: b, condition: Ready}]
  - {name: c, run: a, undo: b, wait: {kind: Pod, selector: a=b}, disabled: false}
  - {name: d, helm: {chart: a, repo: "https://a.example", version: 1.2, release: b, namespace: c, values: [d.yaml, {e: 1}], set: {f: 1}}}
  - {name: e, patch: [a.yaml]}
  - {name: f, host: go run .}
  - {name: g, manifests: a.yaml, host: {run: go run ., insteadOf: a/b}}
---
apiVersion: seatrial/v1
components:
  - name: a
    kustomize: .
    loadRestrictor: none
    ready: false
    overrides:
      images: [{name: a, newName: b, newTag: c, tagSuffix: d, digest: e}]
      configMapGenerator: [{name: a, literals: {b: 1}, files: c}]
      secretGenerator: [{name: a, literals: [b=c], files: [d=e]}]
      patches:
        - path: a
          patch: b
          target: {group: a, version: b, kind: c, name: d, namespace: e, annotationSelector: f, labelSelector: g}
          options: {allowNameChange: true, allowKindChange: true}
---
apiVersion: seatrial/v1
users:
  - name: a
    groups: [b]
    credential: token
    roles:
      - {namespace: a, role: b}
      - {clusterRole: view}
      - rules:
          - {apiGroups: [""], resources: [pods], resourceNames: [a], verbs: [get]}
          - {nonResourceURLs: [/metrics], verbs: [get]}
tests:
  - {name: a, chainsaw: ., config: a, values: [b], selector: a=b, as: a, env: {A: b}, setup: c}
  - {run: b, shims: [kind, docker], timeout: 0, junit: b.xml, shell: bash -c, envtest: true}
  - {findings: kept}
explore:
  deployments: a/b
  samples: [a, b]
  state: a
  patience: 1m
  accept: [{id: a, reason: b}]
---
# Variables stand for values of every type, and a profile holds parts and removals.
apiVersion: seatrial/v1
cluster:
  provider: ${NOT_SET:-embedded}
  nodes: ${NOT_SET:-2}
  egress: ${NOT_SET:-false}
prepare: make
components:
  - name: a
    helm: {chart: a}
    timeout: ${NOT_SET:-5}m
  - {name: b, builtin: "${NOT_SET:-cert-manager}"}
tests: [{run: a, profile: other}]
profiles:
  empty:
  other:
    prepare: null
    cluster: {shortenWaits: false}
    components:
      - {name: a, helm: {version: 1.4.0}}
      - {name: b, disabled: true}
