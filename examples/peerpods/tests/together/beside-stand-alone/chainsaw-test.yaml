apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: beside-stand-alone
spec:
  description: A config works beside the stand-alone webhook, even in its namespace, and takes nothing of it along.
  concurrent: false
  steps:
    - name: both are registered
      try:
        - create:
            resource:
              <<: &config
                apiVersion: confidentialcontainers.org/v1alpha1
                kind: PeerPodConfig
                metadata: {name: peer-pods, namespace: peer-pods-webhook-system}
              spec:
                nodeSelector: {example.com/no-node: has-this}
        - assert:
            resource:
              <<: *config
              status:
                (conditions[?type == 'WebhookReady']): [{status: "True"}]
                (conditions[?type == 'RuntimeClassReady']): [{status: "True", reason: Provided}]

    - name: a pod that passes through both takes one slot
      use: {template: ../../steps/mutated.yaml}

    - name: the config goes
      try:
        - delete:
            ref: {apiVersion: confidentialcontainers.org/v1alpha1, kind: PeerPodConfig, name: peer-pods, namespace: peer-pods-webhook-system}
        - error:
            resource: {apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: peerpodconfig-webhook}}
        - assert:
            resource: {apiVersion: v1, kind: Secret, metadata: {name: webhook-server-cert, namespace: peer-pods-webhook-system}}

    - name: the stand-alone webhook and its RuntimeClass still work
      use: {template: ../../steps/mutated.yaml}
