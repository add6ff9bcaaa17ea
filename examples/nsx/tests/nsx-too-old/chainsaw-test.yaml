apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: nsx-too-old
spec:
  description: An NSX that is too old fails the account, quietly, until it is upgraded.
  concurrent: false
  steps:
    - name: NSX 4.0.0
      try:
        - script:
            content: |
              ../simulator.sh set '{"version": "4.0.0.1"}'
        - create:
            resource:
              apiVersion: nsx.vmware.com/v1alpha1
              kind: NSXServiceAccount
              metadata: {name: guest}
              spec: {enableCertRotation: true}
      cleanup:
        - script:
            content: ../simulator.sh set '{}'
    - name: the account says so
      use:
        template: ../common/step-failed.yaml
        with:
          bindings:
            - {name: cause, value: NSX 4.0.0.1 is too old; upgrade it to 4.0.1}
    - name: retries write nothing
      try:
        - script:
            content: kubectl get nsxserviceaccount guest -n "$NAMESPACE" -o 'jsonpath={.metadata.resourceVersion}'
            outputs: [{name: version, value: ($stdout)}]
        - script:
            content: |
              ../simulator.sh --all fault '{"call": "version"}'
              ../simulator.sh --all await-hits 2
        - assert:
            resource:
              apiVersion: nsx.vmware.com/v1alpha1
              kind: NSXServiceAccount
              metadata:
                name: guest
                resourceVersion: ($version)
        - script:
            content: ../simulator.sh state
            check:
              (json_parse($stdout)):
                identities: []
                certificates: []
                controlPlanes: []
      cleanup:
        - script:
            content: ../simulator.sh --all clear
    - name: NSX 4.1.2
      try:
        - script:
            content: |
              ../simulator.sh set '{"version": "4.1.2"}'
    - name: it is still too old for rotation
      use:
        template: ../common/step-failed.yaml
        with:
          bindings:
            - {name: cause, value: too old to rotate certificates}
    - name: NSX 4.1.3
      try:
        - script:
            content: |
              ../simulator.sh set '{"version": "4.1.3"}'
    - name: the account recovers
      use: {template: ../common/step-in-order.yaml}
