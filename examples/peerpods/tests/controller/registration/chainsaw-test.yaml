apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: registration
spec:
  description: The webhook fails closed, but never stands in the way of the pods that it needs.
  concurrent: false
  steps:
    - name: a refused request shows in the status
      try:
        - create:
            resource:
              <<: &quota {apiVersion: v1, kind: ResourceQuota, metadata: {name: obstacle}}
              spec: {hard: {services: "0", pods: "0"}}
        - assert:
            resource: {<<: *quota, status: {used: {services: "0", pods: "0"}}}
        - create: {file: ../webhook-only.yaml}
        - assert:
            resource:
              apiVersion: confidentialcontainers.org/v1alpha1
              kind: PeerPodConfig
              (status.conditions[?type == 'WebhookReady']):
                - {status: "False", reason: RequestFailed, "(contains(message, 'exceeded quota'))": true}

    - name: with no pod to answer, nothing is intercepted
      try:
        - patch:
            resource: {<<: *quota, spec: {hard: {services: "1"}}}
        - assert:
            resource:
              apiVersion: confidentialcontainers.org/v1alpha1
              kind: PeerPodConfig
              (status.conditions[?type == 'WebhookReady']): [{reason: Starting}]
        - assert:
            resource:
              apiVersion: admissionregistration.k8s.io/v1
              kind: MutatingWebhookConfiguration
              metadata:
                name: peerpodconfig-webhook
                annotations: {seatrial/hold-for: 300ms}
              (webhooks[0]): {name: mwebhook.peerpods.io, (clientConfig.caBundle != null): true, (rules == null): true}
        - error:
            resource: {apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: kata-remote}}

    - name: the pod may start
      try:
        - patch:
            resource: {<<: *quota, spec: {hard: {pods: "10"}}}
        - assert:
            resource: {apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: kata-remote}}

    - name: peer pods are mutated from the moment that they are admitted
      use: {template: ../../steps/mutated.yaml}

    - name: but not in its own namespace
      use: {template: ../../steps/exempt.yaml, with: {bindings: [{name: in, value: ($namespace)}]}}

    - name: nor in the operator's
      use: {template: ../../steps/exempt.yaml, with: {bindings: [{name: in, value: confidential-containers-system}]}}

    - name: nor in kube-system
      use: {template: ../../steps/exempt.yaml, with: {bindings: [{name: in, value: kube-system}]}}

    - name: in an outage peer pods are refused, and no others
      try:
        - patch:
            resource: {<<: *quota, spec: {hard: {pods: "0"}}}
        - assert:
            resource: {<<: *quota, status: {hard: {pods: "0"}}}
        - delete:
            ref: {apiVersion: v1, kind: Pod, labels: {app.kubernetes.io/name: peerpodconfig-webhook}}
        - assert:
            resource:
              apiVersion: confidentialcontainers.org/v1alpha1
              kind: PeerPodConfig
              (status.conditions[?type == 'WebhookReady']): [{reason: Starting}]
        - create:
            dryRun: true
            resource:
              <<: &pod {apiVersion: v1, kind: Pod, metadata: {name: probe, namespace: default}}
              spec: {runtimeClassName: kata-remote, containers: &containers [{name: app, image: example.com/app}]}
            expect:
              - check: {"(contains($error, 'failed calling webhook'))": true}
        - create:
            dryRun: true
            resource: {<<: *pod, spec: {containers: *containers}}
