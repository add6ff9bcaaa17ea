apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: slots
spec:
  description: The limit decides how many peer pods run on each of two nodes.
  concurrent: false
  bindings: [{name: home, value: confidential-containers-system}]
  steps:
    - name: a limit of 1, and someone else's RuntimeClass
      try:
        # An ordinary node has no handler kata-remote, and would start no pod of the operator's own class.
        - create:
            resource: {apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: kata-remote}, handler: runc}
        - create:
            resource:
              apiVersion: confidentialcontainers.org/v1alpha1
              kind: PeerPodConfig
              metadata: &config {name: peer-pods, namespace: ($home)}
              spec:
                limit: "1"
                nodeSelector: {kubernetes.io/os: linux}
        - assert:
            resource:
              apiVersion: confidentialcontainers.org/v1alpha1
              kind: PeerPodConfig
              metadata: *config
              status:
                setupCompleted: true
                selectedNodes: 2
                daemonNodes: 2
                (conditions[?type == 'RuntimeClassReady']): [{reason: Provided}]

    - name: two peer pods run
      try:
        - create: {file: pod.yaml, bindings: [{name: name, value: first}]}
        - create: {file: pod.yaml, bindings: [{name: name, value: second}]}
        - assert:
            resource: {apiVersion: v1, kind: Pod, metadata: {name: first}, status: {phase: Running}}
        - assert:
            resource: {apiVersion: v1, kind: Pod, metadata: {name: second}, status: {phase: Running}}

    - name: a third stays Pending
      try:
        - create: {file: pod.yaml, bindings: [{name: name, value: third}]}
        - assert:
            resource:
              apiVersion: v1
              kind: Pod
              metadata:
                name: third
                annotations: {seatrial/hold-for: 500ms}
              status:
                phase: Pending
                (conditions[?type == 'PodScheduled']):
                  - {status: "False", "(contains(message, '2 Insufficient kata.peerpods.io/vm'))": true}

    - name: until the limit is raised
      try:
        - patch:
            resource:
              apiVersion: confidentialcontainers.org/v1alpha1
              kind: PeerPodConfig
              metadata: *config
              spec: {limit: "2"}
        - assert:
            resource: {apiVersion: v1, kind: Pod, metadata: {name: third}, status: {phase: Running}}

    - name: the RuntimeClass outlives the config
      try:
        - delete:
            ref: {apiVersion: confidentialcontainers.org/v1alpha1, kind: PeerPodConfig, name: peer-pods, namespace: ($home)}
        - assert:
            resource: {apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: kata-remote}, handler: runc}
        # All at once is quicker than the clean-up's one by one.
        - delete:
            ref: {apiVersion: v1, kind: Pod, labels: {app: peer}}
