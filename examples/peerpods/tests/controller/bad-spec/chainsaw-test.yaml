apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: bad-spec
spec:
  description: An invalid spec ends in a condition and an event, and what was in force stays so.
  concurrent: false
  bindings:
    - {name: node, value: "(x_k8s_list($client, 'v1', 'Node').items[0].metadata.name)"}
  steps:
    - name: a config that was never valid sets nothing up
      try:
        - create:
            resource:
              <<: &config {apiVersion: confidentialcontainers.org/v1alpha1, kind: PeerPodConfig, metadata: {name: peer-pods}}
              spec:
                limit: plenty
                nodeSelector: {kubernetes.io/os: linux}
        - assert:
            resource:
              <<: *config
              status:
                (inForce == null): true
                (conditions[?type == 'Ready']): [{status: "False", reason: InvalidLimit}]
        - assert:
            resource: {apiVersion: v1, kind: Event, type: Warning, reason: InvalidLimit}
        - error:
            resource: {apiVersion: apps/v1, kind: DaemonSet}

    - name: it is corrected
      try:
        - patch:
            resource: {<<: *config, spec: {limit: "3"}}
        - assert:
            resource: {<<: *config, status: {setupCompleted: true}}

    - name: a selector that is no label
      try:
        - patch:
            resource: {<<: *config, spec: {nodeSelector: {"two words": x}}}
        - assert:
            resource: {<<: *config, "(status.conditions[?type == 'Accepted'])": [{reason: InvalidNodeSelector}]}

    - name: a name that no Secret can have
      try:
        - patch:
            resource: {<<: *config, spec: {nodeSelector: {"two words": null}, cloudSecretName: Not_A_Name}}
        - assert:
            resource: {<<: *config, "(status.conditions[?type == 'Accepted'])": [{reason: InvalidName}]}

    - name: a limit that is no number
      use: {template: ../../steps/bad-limit.yaml, with: {bindings: [{name: limit, value: many}]}}

    - name: a negative limit
      use: {template: ../../steps/bad-limit.yaml, with: {bindings: [{name: limit, value: "-1"}]}}

    - name: a limit that overflows
      use: {template: ../../steps/bad-limit.yaml, with: {bindings: [{name: limit, value: "99999999999999999999"}]}}

    - name: the limit in force is still kept up
      try:
        - patch:
            subresource: status
            resource: {apiVersion: v1, kind: Node, metadata: {name: ($node)}, status: {capacity: {kata.peerpods.io/vm: "9"}}}
        - assert:
            resource: {apiVersion: v1, kind: Node, metadata: {name: ($node)}, status: {capacity: {kata.peerpods.io/vm: "3"}}}

    - name: and the config is left in peace
      bindings:
        - name: version
          value: (x_k8s_get($client, 'confidentialcontainers.org/v1alpha1', 'PeerPodConfig', $namespace, 'peer-pods').metadata.resourceVersion)
      try:
        - assert:
            resource:
              <<: *config
              metadata:
                resourceVersion: ($version)
                annotations: {seatrial/hold-for: 500ms}
        # An event that is recorded again becomes a series.
        - error:
            resource: {apiVersion: v1, kind: Event, reason: InvalidLimit, (series != null): true}
