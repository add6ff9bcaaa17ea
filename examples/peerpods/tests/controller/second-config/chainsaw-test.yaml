apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: second-config
spec:
  description: Of several configs the oldest is in force, and the next takes over when it goes.
  concurrent: false
  steps:
    - name: the first is in force
      try:
        - create:
            resource:
              <<: &first {apiVersion: confidentialcontainers.org/v1alpha1, kind: PeerPodConfig, metadata: {name: z-first}}
              spec: {limit: "5", nodeSelector: {}}
        - assert:
            resource: {<<: *first, status: {selectedNodes: 2}}

    - name: a second, whose name sorts ahead, says why it is not
      try:
        - create:
            resource:
              <<: &second {apiVersion: confidentialcontainers.org/v1alpha1, kind: PeerPodConfig, metadata: {name: a-second}}
        - assert:
            resource:
              <<: *second
              spec:
                limit: "1"
                nodeSelector: {node.kubernetes.io/worker: ""}
                cloudSecretName: peer-pods-secret
                configMapName: peer-pods-cm
              status:
                setupCompleted: false
                (conditions[?type == 'Ready']):
                  - {status: "False", reason: OlderConfigInForce, "(contains(message, '/z-first'))": true}
        - assert:
            resource: {apiVersion: v1, kind: Event, type: Warning, reason: OlderConfigInForce, involvedObject: {name: a-second}}

    - name: its spec has no effect
      try:
        - patch:
            resource: {<<: *second, spec: {limit: "7", nodeSelector: {node.kubernetes.io/worker: null, kubernetes.io/os: linux}}}
        - assert:
            resource: {<<: *second, status: {observedGeneration: 2}}
        - error:
            resource:
              apiVersion: v1
              kind: Node
              metadata:
                annotations: {seatrial/hold-for: 300ms}
              (status.capacity."kata.peerpods.io/vm" != '5'): true

    - name: until the first goes
      try:
        - delete:
            ref: {apiVersion: confidentialcontainers.org/v1alpha1, kind: PeerPodConfig, name: z-first}
        - assert:
            resource: {<<: *second, status: {setupCompleted: true, selectedNodes: 2}}
        - error:
            resource: {apiVersion: v1, kind: Node, (status.capacity."kata.peerpods.io/vm" != '7'): true}
        - assert:
            resource: {apiVersion: apps/v1, kind: DaemonSet, metadata: {ownerReferences: [{name: a-second}]}}

    - name: and pods are mutated
      use: {template: ../../steps/mutated.yaml}
