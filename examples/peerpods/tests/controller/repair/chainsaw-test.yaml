apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: repair
spec:
  description: All that a config owns is restored when it is edited or deleted, and goes with the config.
  concurrent: false
  steps:
    - name: the daemon runs without its Secret, and the status says so
      try:
        - create:
            resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: peer-pods-cm}, data: {CLOUD_REGION: north}}
        - create:
            resource:
              <<: &config {apiVersion: confidentialcontainers.org/v1alpha1, kind: PeerPodConfig, metadata: {name: peer-pods}}
              spec:
                nodeSelector:
                  kubernetes.io/hostname: (x_k8s_list($client, 'v1', 'Node').items[0].metadata.labels."kubernetes.io/hostname")
        - assert:
            resource:
              <<: *config
              status:
                setupCompleted: true
                (conditions[?type == 'SettingsFound']):
                  - {status: "False", "(contains(message, 'without Secret peer-pods-secret, not found'))": true}
        - assert:
            resource: {apiVersion: v1, kind: Event, type: Normal, reason: SetupCompleted}

    - name: it restarts with the Secret
      try:
        - create:
            resource: {apiVersion: v1, kind: Secret, metadata: {name: peer-pods-secret}, stringData: {CLOUD_KEY: made-up-key}}
        - assert:
            resource:
              <<: *config
              status:
                setupCompleted: true
                (conditions[?type == 'SettingsFound']): [{status: "True"}]
        - script:
            content: kubectl logs --namespace "$NAMESPACE" daemonset/peerpodconfig-ctrl-caa-daemon
            check:
              (contains($stdout, 'CLOUD_REGION is set')): true
              (contains($stdout, 'CLOUD_KEY is set')): true

    - name: restarting the operator changes nothing
      try:
        - script:
            content: sh versions.sh
            check: {"(contains($stdout, 'RuntimeClass') && contains($stdout, 'Certificate'))": true}
            outputs: [{name: before, value: ($stdout)}]
        - delete:
            ref: {apiVersion: v1, kind: Pod, namespace: confidential-containers-system, labels: {app.kubernetes.io/name: peerpodconfig-operator}}
        # This field has no effect, but its generation shows when the new pod has made a pass.
        - patch:
            resource: {<<: *config, spec: {instanceType: any}}
        - assert:
            resource: {<<: *config, status: {setupCompleted: true, inForce: {instanceType: any}}}
        - script:
            content: sh versions.sh
            check: {($stdout): ($before)}

    - name: edits are undone, additions included
      try:
        - patch:
            resource:
              <<: &registration {apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: peerpodconfig-webhook}}
              webhooks: []
        - assert:
            resource: {<<: *registration, "(webhooks[0])": {failurePolicy: Fail, rules: [{resources: [pods]}]}}
        - patch:
            resource: {<<: &class {apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: kata-remote}}, overhead: {podFixed: {cpu: 1}}}
        - assert:
            resource: {<<: *class, handler: kata-remote, (overhead == null): true}
        - patch:
            resource: {<<: &service {apiVersion: v1, kind: Service, metadata: {name: peerpodconfig-webhook}}, spec: {ports: [{name: https, port: 80}]}}
        - assert:
            resource: {<<: *service, spec: {ports: [{port: 443, targetPort: 9443}]}}
        - patch:
            resource: {<<: &deployment {apiVersion: apps/v1, kind: Deployment, metadata: {name: peerpodconfig-webhook}}, spec: {paused: true}}
        - assert:
            resource: {<<: *deployment, (spec.paused == null): true}
        - patch:
            resource:
              <<: &daemon {apiVersion: apps/v1, kind: DaemonSet, metadata: {name: peerpodconfig-ctrl-caa-daemon}}
              metadata: {name: peerpodconfig-ctrl-caa-daemon, labels: {app.kubernetes.io/managed-by: someone}}
              spec: {updateStrategy: {type: OnDelete}}
        - assert:
            resource: {<<: *daemon, spec: {updateStrategy: {type: RollingUpdate}, template: {spec: {hostNetwork: true}}}}
        - patch:
            resource:
              <<: &certificate {apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: peerpodconfig-webhook}}
              spec: {revisionHistoryLimit: 7}
        - assert:
            resource: {<<: *certificate, (spec.revisionHistoryLimit == `7`): false}

    - name: a deleted RuntimeClass comes back
      use:
        template: ../../steps/recreated.yaml
        with:
          bindings: [{name: apiVersion, value: node.k8s.io/v1}, {name: kind, value: RuntimeClass}, {name: name, value: kata-remote}, {name: in, value: ""}]

    - name: so does the registration
      use:
        template: ../../steps/recreated.yaml
        with:
          bindings: [{name: apiVersion, value: admissionregistration.k8s.io/v1}, {name: kind, value: MutatingWebhookConfiguration}, {name: in, value: ""}]

    - name: the ServiceAccount
      use:
        template: ../../steps/recreated.yaml
        with:
          bindings: [{name: apiVersion, value: v1}, {name: kind, value: ServiceAccount}]

    - name: the Service
      use:
        template: ../../steps/recreated.yaml
        with:
          bindings: [{name: apiVersion, value: v1}, {name: kind, value: Service}]

    - name: an Issuer
      use:
        template: ../../steps/recreated.yaml
        with:
          bindings: [{name: apiVersion, value: cert-manager.io/v1}, {name: kind, value: Issuer}, {name: name, value: peerpodconfig-webhook-ca}]

    - name: the certificate's Secret
      use:
        template: ../../steps/recreated.yaml
        with:
          bindings: [{name: apiVersion, value: v1}, {name: kind, value: Secret}, {name: name, value: peerpodconfig-webhook-cert}]

    - name: the Certificate
      use:
        template: ../../steps/recreated.yaml
        with:
          bindings: [{name: apiVersion, value: cert-manager.io/v1}, {name: kind, value: Certificate}]

    - name: the DaemonSet
      use:
        template: ../../steps/recreated.yaml
        with:
          bindings: [{name: apiVersion, value: apps/v1}, {name: kind, value: DaemonSet}, {name: name, value: peerpodconfig-ctrl-caa-daemon}]

    - name: the Deployment
      use:
        template: ../../steps/recreated.yaml
        with:
          bindings: [{name: apiVersion, value: apps/v1}, {name: kind, value: Deployment}]

    - name: all is in order again
      try:
        - assert:
            resource: {<<: *deployment, status: {availableReplicas: 1}}
        - assert:
            resource: {<<: *config, status: {setupCompleted: true}}

    - name: and pods are mutated
      use: {template: ../../steps/mutated.yaml}

    - name: deleting the config
      try:
        - delete:
            ref: {apiVersion: confidentialcontainers.org/v1alpha1, kind: PeerPodConfig, name: peer-pods}

    - name: withdraws everything
      use: {template: ../../steps/withdrawn.yaml}
