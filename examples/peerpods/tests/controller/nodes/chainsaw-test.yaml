apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: nodes
spec:
  description: Slots and the daemon follow the nodes that the selector matches.
  concurrent: false
  bindings:
    - {name: nodes, value: "(x_k8s_list($client, 'v1', 'Node').items[].metadata.name)"}
    - {name: first, value: "($nodes[0])"}
    - {name: second, value: "($nodes[1])"}
  steps:
    - name: no node is selected
      try:
        - create:
            resource:
              apiVersion: confidentialcontainers.org/v1alpha1
              kind: PeerPodConfig
              metadata: {name: peer-pods}
              spec:
                limit: "4"
                nodeSelector: {example.com/peer-pods: here}
        - assert:
            resource: {apiVersion: v1, kind: Event, type: Warning, reason: NoNodeSelected}
      cleanup:
        - script:
            content: kubectl label nodes --all example.com/peer-pods-

    - name: a node is labelled
      try:
        - patch:
            resource: {apiVersion: v1, kind: Node, metadata: {name: ($first), labels: {example.com/peer-pods: here}}}
        - assert:
            resource:
              apiVersion: v1
              kind: Node
              metadata: {name: ($first)}
              status: &four
                capacity: {kata.peerpods.io/vm: "4"}
                allocatable: {kata.peerpods.io/vm: "4"}
        - assert:
            resource:
              apiVersion: v1
              kind: Node
              metadata: {name: ($second)}
              status: &none
                (capacity."kata.peerpods.io/vm" == null): true
                (allocatable."kata.peerpods.io/vm" == null): true
        # A container that is stopped as it starts can miss the signal, and then takes its whole grace period.
        - assert:
            resource:
              apiVersion: v1
              kind: Pod
              metadata: {labels: {name: peerpodconfig-ctrl-caa-daemon}}
              spec: {nodeName: ($first)}
              status: {phase: Running}

    - name: the label moves to the other node
      try:
        - patch:
            resource: {apiVersion: v1, kind: Node, metadata: {name: ($first), labels: {example.com/peer-pods: elsewhere}}}
        - patch:
            resource: {apiVersion: v1, kind: Node, metadata: {name: ($second), labels: {example.com/peer-pods: here}}}
        - assert:
            resource: {apiVersion: v1, kind: Node, metadata: {name: ($first)}, status: *none}
        - assert:
            resource: {apiVersion: v1, kind: Node, metadata: {name: ($second)}, status: *four}
        - assert:
            resource:
              apiVersion: v1
              kind: Pod
              metadata: {labels: {name: peerpodconfig-ctrl-caa-daemon}}
              spec: {nodeName: ($second)}
              status: {phase: Running}
        # Once all has settled, only a node's own change can cause the passes below.
        - assert:
            resource:
              apiVersion: confidentialcontainers.org/v1alpha1
              kind: PeerPodConfig
              status: {setupCompleted: true, selectedNodes: 1, daemonNodes: 1}

    - name: a node joins
      try:
        - create:
            resource: {apiVersion: v1, kind: Node, metadata: {name: ($namespace), labels: {example.com/peer-pods: here}}}
        - assert:
            resource: {apiVersion: v1, kind: Node, metadata: {name: ($namespace)}, status: *four}
        - assert:
            resource: {apiVersion: confidentialcontainers.org/v1alpha1, kind: PeerPodConfig, status: {selectedNodes: 2}}

    - name: and leaves
      try:
        - delete:
            ref: {apiVersion: v1, kind: Node, name: ($namespace)}
        - assert:
            resource:
              apiVersion: confidentialcontainers.org/v1alpha1
              kind: PeerPodConfig
              status: {setupCompleted: true, selectedNodes: 1}

    - name: capacity that is removed comes back
      try:
        - patch:
            subresource: status
            resource:
              apiVersion: v1
              kind: Node
              metadata: {name: ($second)}
              status:
                capacity: {kata.peerpods.io/vm: null}
            expect:
              - check: {(status.capacity."kata.peerpods.io/vm" == null): true}
        - assert:
            resource: {apiVersion: v1, kind: Node, metadata: {name: ($second)}, status: *four}

    - name: so does the finalizer
      try:
        - patch:
            resource: {apiVersion: confidentialcontainers.org/v1alpha1, kind: PeerPodConfig, metadata: {name: peer-pods, finalizers: []}}
        - assert:
            resource:
              apiVersion: confidentialcontainers.org/v1alpha1
              kind: PeerPodConfig
              metadata: {name: peer-pods, finalizers: [confidentialcontainers.org/withdraw]}

    - name: the config is deleted
      try:
        - delete:
            ref: {apiVersion: confidentialcontainers.org/v1alpha1, kind: PeerPodConfig, name: peer-pods}

    - name: and all is withdrawn
      use: {template: ../../steps/withdrawn.yaml}
