apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: every-verb}
spec:
  bindings: [{name: colour, value: red}]
  steps:
    - try:
        - apply:
            resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: a, labels: {set: one}}, data: {colour: ($colour), size: small}}
            outputs: [{name: uid, value: (metadata.uid)}]
        - apply:
            resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {size: large}}
        - patch:
            resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {shape: round}}
        - assert:
            resource:
              apiVersion: v1
              kind: ConfigMap
              metadata: {labels: {set: one}, namespace: ($namespace), uid: ($uid)}
              data: {colour: red, size: large, shape: round}
        - update:
            resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {only: this}}
        - assert:
            resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, (length(data)): 1}
        - create:
            dryRun: true
            resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: dry}}
        - error:
            resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: dry}}
        - delete:
            ref: {apiVersion: v1, kind: ConfigMap, name: a}
        - error:
            resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}
---
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: expected-refusal}
spec:
  steps:
    - try:
        - create:
            resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: Not_Valid}}
            expect:
              - match: {kind: Secret}
                check: {($error): null}
              - check: {"(contains($error, 'RFC 1123'))": true}
---
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: scripts}
spec:
  timeouts: {exec: 1m}
  steps:
    - try:
        - script:
            env: [{name: TEST, value: ($test.metadata.name)}]
            content: printf %s "$TEST"; exit 3
            check: {($error): exit status 3}
            outputs: [{name: said, value: ($stdout)}]
        - assert:
            resource: {($said): scripts, ($step.id): 1}
        - command:
            entrypoint: kubectl
            args: [create, configmap, made, -n, $NAMESPACE]
        - assert:
            resource:
              (x_k8s_exists($client, 'v1', 'ConfigMap', $namespace, 'made')): true
---
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: later-change}
spec:
  steps:
    - try:
        - create:
            resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}
        - script:
            content: kubectl -n "$NAMESPACE" patch configmap a -p '{"data":{"k":"v"}}' >/dev/null 2>&1 &
        - assert:
            resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, (length(data)): 1}
